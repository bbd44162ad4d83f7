/* Weaves one function's loops and inlined calls into one tree of scopes. */
#ifndef STRUCT_NEST_H
#define STRUCT_NEST_H

#include "struct/debug/debug.h"
#include "struct/flow/graph.h"
#include "struct/outline.h"
#include "struct/source/statements.h"

/* As in an outline, but scopes are numbered within the function, and unknown strings are NULL. */
struct nest {
    struct outline_scope *scopes;
    size_t scope_count;
    struct outline_span *spans;
    size_t span_count;
};

struct nest nest_create(struct flow *flow, const struct function_source *source,
                        struct sources *sources, uint64_t entry);
void nest_free(struct nest *nest);

#endif

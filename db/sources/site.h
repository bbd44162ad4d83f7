/* Builds contexts from the named code of other tools' files, from the outside in. */
#ifndef DB_SOURCES_SITE_H
#define DB_SOURCES_SITE_H

#include "db/merge/merge.h"

#define UNKNOWN_FUNCTION "<unknown procedure>"

/* A place in the tree of calls. A zeroed one is the root. */
struct site {
    uint32_t context;          /* the innermost frame or loop */
    uint32_t function, module; /* of the innermost frame */
    uint32_t file, line;       /* within it, if known */
    uint32_t loop_line, loops_on_line;
    uint32_t instruction; /* a scope, if known */
};

uint32_t site_module(struct merge *merge, const char *path);

/* `kind` is KIND_FUNCTION or KIND_INLINE. Of `function`, the kind is filled in. */
struct site site_call(struct merge *merge, struct site caller, enum kind kind,
                      struct scope function);
struct site site_call_named(struct merge *merge, struct site caller, const char *name);
/* Outside any function, these three get an unknown one around them. */
struct site site_loop(struct merge *merge, struct site outer, uint32_t file, uint32_t line,
                      uint64_t address);
struct site site_line(struct merge *merge, struct site outer, uint32_t file, uint32_t line);
struct site site_instruction(struct merge *merge, struct site outer, uint32_t module,
                             uint64_t address);

/* The context that takes the cost measured at the site. */
uint32_t site_leaf(struct merge *merge, struct site site);

#endif

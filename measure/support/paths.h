/* Call paths that are found again quickly, and that any thread can charge to. */
#ifndef MEASURE_SUPPORT_PATHS_H
#define MEASURE_SUPPORT_PATHS_H

#include "measure/runtime/thread.h"
#include "measure/support/map.h"

/* Never changed or freed. */
struct path {
    struct link link;
    /* For whoever made it. */
    uint32_t kind, outer_depth;
    uint64_t outer_frames[2];

    size_t depth;
    uint64_t frames[]; /* as in a stack */
};

enum { PATH_TRAILS = 32 };

/* One for each thread. Start zeroed. */
struct paths {
    struct map known;
    struct trail trails[PATH_TRAILS];
    struct unwinder unwinder; /* apart from the ticks', which may come at any time */
};

/* Turns the thread's `stack`, as it was unwound, into the path, and may fill in its head. */
typedef void path_maker(struct thread *thread, struct path *head, const void *argument);

/* That of the caller. `salt` must differ wherever the maker's result can. NULL without memory. */
const struct path *paths_find(struct paths *paths, struct thread *thread, uint64_t salt,
                              path_maker *make, const void *argument);
/* Inside thread_enter: the node of a path, less so many of its innermost frames. */
uint32_t path_node(struct thread *thread, const struct path *path, size_t left_out);

/* The file's name; "" for a marker, and for code outside any file. Async-signal-safe. */
const char *frame_module_name(uint64_t frame);
/* Removes so many of the innermost frames. */
void stack_pop(struct stack *stack, size_t count);
/* Adds an innermost frame, if need be in place of the present one. */
void stack_push(struct stack *stack, uint64_t frame);

#endif

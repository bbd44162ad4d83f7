/* What a thread keeps for the collectors of measure/collector.h, and for named regions. */
#ifndef MEASURE_RUNTIME_GUEST_H
#define MEASURE_RUNTIME_GUEST_H

#include "measure/runtime/slots.h"
#include "measure/runtime/thread.h"

enum { DEEPEST_REGION = 64, TRAILS = 128 };

struct guest {
    uintptr_t inside;   /* the stack pointer at which a collector entered, or 0 */
    const void *caller; /* as it was given then */
    uintptr_t entered_from;
    struct slots by_stack; /* for as long as the stream lasts */
    struct slots rows;     /* likewise the thread */

    volatile size_t region_count; /* of those that are open; only so many as fit are listed */
    struct open_region {
        const struct opening *opening;
        uint64_t name, begin, outer_key;
    } regions[DEEPEST_REGION];

    struct unwinder unwinder; /* apart from the ticks', which may come at any time */
    struct trail trails[TRAILS];
};

/* As a collector's `enter` and `leave`. */
bool guest_enter(const void *caller);
void guest_leave(void);
/* Leaves for a collector that a signal handler has jumped out of. */
void guest_notice_jump(void);
/* Likewise in a tick, once the thread's stack is unwound. */
void guest_notice_stack(const struct thread *thread);
/* Does work of the toolkit's own, such as a look-up that allocates, where no collector counts it.
 */
#define UNCOUNTED(work)                                                                            \
    do {                                                                                           \
        const bool has_entered = guest_enter(NULL);                                                \
        (work);                                                                                    \
        if (has_entered)                                                                           \
            guest_leave();                                                                         \
    } while (0)

/* The calling thread's, which it gets if it has none; or NULL. */
struct guest *guest_self(void);
/* For a thread that takes another's place; and for one in the child of a fork. */
void guest_reset(struct thread *thread);
void guest_forget(struct thread *thread);

/* Inside thread_enter: turns the thread's `stack`, as it was unwound, into a value; 0 on failure.
 */
typedef uint64_t stack_reader(struct thread *thread, uint64_t salt);
/* That of the caller's stack, made once. `salt` must differ wherever the reader's result can. */
uint64_t guest_by_stack(uint64_t salt, stack_reader *read);

#endif

/* What the runtime keeps for each thread of the program. */
#ifndef MEASURE_RUNTIME_THREAD_H
#define MEASURE_RUNTIME_THREAD_H

#include <signal.h>

#include "measure/runtime/collector.h"
#include "measure/runtime/coroutine.h"
#include "measure/runtime/signal_mask.h"
#include "measure/runtime/stream.h"
#include "measure/runtime/ticker.h"
#include "measure/runtime/unwind.h"

enum { WORK_STACK_SIZE = 128 * 1024 };

/* Never freed: when a thread ends, a later one takes its place. */
struct thread {
    struct thread *next;
    _Atomic bool in_use;
    volatile bool busy; /* in the runtime's own code, whose calls the wrappers just pass on */
    uint32_t number;    /* in order of creation; the first is 0 */
    int kernel_id;
    int destructor_rounds;

    void *routine, *argument; /* from its creator */
    size_t stack_size;
    uint64_t inherited_blocked;
    _Atomic uint32_t attachments; /* a futex that its creator waits on */

    /* The signal state that the program asked for, where the real one differs. */
    struct signal_mask mask;
    stack_t alternate_stack;
    stack_t signal_stack, spare_stack;
    struct coroutine coroutine;

    uint64_t cpu_time;  /* at the latest charge */
    uint32_t last_node; /* of the latest sample; 0 before the first */

    struct mpi_thread *mpi; /* NULL until it makes an MPI call; stays with the stream */
    struct omp_thread *omp; /* likewise */
    struct cuda_thread *cuda;
    struct guest *guest;
    uint64_t stack_key, region_key; /* from the shaper of stacks, and from named regions */
    struct ticker ticker;
    /* Zeroed before each collector's `attach`. */
    _Alignas(16) char collector_state[COLLECTOR_COUNT][COLLECTOR_STATE_SIZE];

    _Alignas(16) char work_stack[WORK_STACK_SIZE]; /* for thread_work */
    struct stack stack;
    struct stream stream;
    struct unwinder unwinder;
};

/* NULL on a thread that is not measured. */
extern __thread struct thread *thread_self;

/* Differs wherever equal stacks are shaped differently; see sample.h. */
static inline uint64_t thread_shape_key(const struct thread *thread)
{
    return thread->stack_key ^ thread->region_key;
}

/* Sets up the calling thread as the process's first, without starting the collectors. */
struct thread *thread_adopt_first(void);
/* Begins to measure the calling thread, whose start was not seen. NULL on failure. */
struct thread *thread_adopt(void);
/* One that stands for a GPU's stream, for whichever thread records that. NULL without memory. */
struct thread *thread_create_for_gpu(uint32_t device, uint32_t stream);
/* Also those that have ended. */
void thread_visit_all(void (*visit)(struct thread *thread));
/* In the child of a fork: keeps only the calling thread, and gives it a fresh stream. */
void thread_keep_only(struct thread *thread);

/* Between these, the thread gets no signal and errno is kept. They nest. */
struct thread_guard {
    uint64_t mask;
    int saved_errno;
    bool was_busy;
};

struct thread_guard thread_enter(struct thread *thread);
void thread_leave(struct thread *thread, const struct thread_guard *guard);
/*
 * Calls `work` between the two, and on a stack of our own: the thread's may be nearly full. But not
 * in the child of a vfork, which could be killed there and leave its parent busy.
 */
void thread_work(struct thread *thread, void (*work)(void *), void *argument);
/* In such work: fills the thread's `stack` outside a tick, with any of the thread's unwinders. */
void thread_unwind(struct thread *thread, struct unwinder *unwinder,
                   uint64_t registers[ARCH_REGISTERS]);

#endif

/*
 * The one source of ticks on a thread's CPU time, user and system, for all collectors that want it.
 *
 * Two clocks tick. The task clock has the rate that was asked for, but is silent while the thread
 * is in the kernel. A CPU-time timer fires only on kernel ticks, but there too, and its signal
 * arrives as the system call returns. The thread's CPU clock keeps the account: each task clock
 * tick is worth its step, and the periods that it missed stay owed until a timer tick finds the
 * thread in the kernel. Where perf_event_open is forbidden, the timer takes all that is owed.
 *
 * A clock with a fixed step can lock to a program's own cycle, and see only one phase of it. So the
 * step keeps changing around the period.
 *
 * A thread that ends leaves its unfinished period to the next one, whose first tick comes that much
 * sooner. So threads shorter than a period are sampled as evenly as one long thread would be.
 */
#ifndef MEASURE_RUNTIME_TICKER_H
#define MEASURE_RUNTIME_TICKER_H

#include <stddef.h>

#include "measure/runtime/counter.h"
#include "measure/runtime/sample.h"

enum {
    MAX_LISTENERS = 4,
    /* Enough that rare brief calls do not displace a long one which the ticks keep missing. */
    KERNEL_PLACES = 128,
};

struct ticker {
    struct counter task_clock; /* has a descriptor only while its period changes */
    int timer;
    bool has_timer;
    bool deferred;       /* the task clock starts only if the thread lives to see the timer */
    int64_t charged;     /* on the thread's CPU clock */
    uint64_t last_tick;  /* likewise, of the task clock */
    uint64_t last_heard; /* likewise, of the timer */
    uint64_t ticks_all, ticks_user;
    struct kernel_hit {
        uint64_t cpu_time, time;
        uintptr_t instruction;
        uint32_t node, node_before;
        unsigned activity;
    } in_kernel[KERNEL_PLACES]; /* the latest that the timer found there */
    size_t kernel_hits, shares_given;
    uint64_t last_time;     /* of the task clock's latest tick, on the log's clock */
    uint64_t last_gap;      /* between that and the one before */
    uint64_t forgotten;     /* the CPU time up to which hits no longer count */
    unsigned estimates;     /* of the CPU clock, since it was last read */
    uint64_t phase;         /* ticks are due whole periods after this CPU time */
    unsigned early_periods; /* that have ended */
    uint64_t step;          /* the task clock's period */
    unsigned ticks;
    bool varies;

    /* These outlast the thread. */
    uint64_t carried; /* the unfinished period */
    uint64_t lasted;  /* its CPU time; while it runs, the clock at its start */
    uint64_t owed[MAX_LISTENERS];
};

/*
 * Gets `weight`: the CPU time since its previous call, a multiple of its period where possible.
 * Called while measuring is paused too. Async-signal-safe.
 */
typedef void tick_listener(struct sample *sample, uint64_t weight);

/* While the process starts. */
void ticker_listen(tick_listener *listener, uint64_t hertz);
/*
 * Likewise: also passes every signal on, with its descriptor, to a collector with its own counters.
 * The interrupt of one that `skids`, as hardware does, can come just after a system call has begun.
 */
void ticker_share_signal(void (*receiver)(struct sample *sample, int fd), bool skids);
/* Whether a tick can make a blocking call fail. */
bool ticker_can_interrupt(void);

/* By a thread's creator. Whether attaching it will open the task clock. */
bool ticker_plan(struct thread *thread);

/* These are for the runtime, inside thread_enter. */
void ticker_attach(struct thread *thread);
/* As late as possible before the program's code. CPU time from `since` on counts as start-up. */
void ticker_start(struct thread *thread, uint64_t since);
/* Hands out what is owed: all of it, or if the thread `is_leaving` the whole periods. */
void ticker_settle(struct thread *thread, bool is_leaving);
/* Likewise, as measuring pauses or resumes; but what the next tick stands for stays owed. */
void ticker_catch_up(struct thread *thread);
/* Up to where on its CPU clock the thread's time is in the log. */
uint64_t ticker_charged(const struct thread *thread);
/* Stops the ticks; the account can still be settled. */
void ticker_detach(struct thread *thread);

#endif

/*
 * What omptp keeps while regions run.
 *
 * No runtime tells a worker when the barrier at a region's end is over. So each thread's account of
 * an instance lies in the team, where the thread that opened it closes them all.
 */
#ifndef MEASURE_OMP_STATE_H
#define MEASURE_OMP_STATE_H

#include "common/omp_format.h"
#include "measure/support/paths.h"
#include "measure/support/stopwatch.h"

enum { LARGEST_TEAM = 4096, DEEPEST_TASK_WAIT = 256 };

/* A stretch that a trace draws. */
enum { STRETCH_NODE, STRETCH_BEGIN, STRETCH_END, STRETCH_BEFORE, STRETCH_FIELDS };

/* One thread's rows in the log, for one region's path and one number in the team. */
struct share {
    struct link link;
    const struct path *region;
    uint32_t number;
    uint32_t node, outer_node; /* of the region, and of the place that opens it */
    uint64_t *totals;          /* if this thread opens it */
    uint64_t *work;
    uint64_t *pauses[ACTIVITIES]; /* at the region itself; NULL until there is one */
};

/* One thread's account of one instance. */
struct member {
    _Alignas(64) uint64_t serial; /* the team's, if it takes part */
    uint64_t since, work;
    uint8_t activity;
    bool is_nested;      /* it works in a further region */
    uint32_t node;       /* of the region */
    struct share *share; /* for its own thread alone, which may have ended when the region does */
    uint64_t *row;       /* of its activity; may be NULL */
    uint64_t *barrier;   /* the row for the latest that it has reached */
    uint64_t *task_wait; /* and for the innermost wait for tasks */
    uint64_t *open,
        *wait_end;  /* for the opener to end: its thread's stretch, and its wait for walltime */
    uint64_t *rest; /* of a worker: see `struct omp_thread` */
};

/* A thread's stay in a region. A tick may read it at any time. */
struct visit {
    struct visit *outer;
    const struct path *region;
    struct team *team; /* NULL for a task that a helper thread runs */
    uint64_t serial;   /* the stay is over once the team has another */
    bool is_opener;
    struct member *member; /* NULL if nothing is counted */
    volatile enum activity activity;
};

/* Never freed. The thread that opened it uses it again. */
struct team {
    _Atomic uint64_t serial;
    const struct path *region;
    uint64_t begin, bytes;
    bool is_counted;
    void (*body)(void *); /* for libgomp */
    void *data;
    const void *library;

    _Alignas(64) struct visit visit; /* the opener's */
    unsigned size;
    uint64_t *unfinished;
    uint32_t unfinished_thread_plus_one;
    struct team *next_spare;
    struct member members[LARGEST_TEAM];
};

struct omp_thread {
    struct thread *thread;
    uint32_t number_plus_one; /* of the thread that the rest is for */
    struct visit *volatile visit;
    struct visit as_worker;
    struct team *spare_teams;
    const void *next_body, *return_address; /* of the region that is about to be opened, if known */
    uint32_t device_line; /* of the directive for a device that it is carrying out, if known */

    volatile enum activity awaited; /* a lock that it has asked for; or WORKING */
    uint64_t asked_at;

    /* A worker's last barrier, as a stretch that the opener completes, and the share that it is of.
     */
    uint64_t *rest, untraced_rest[STRETCH_FIELDS];
    struct share *rest_share;
    uint64_t *open, lost_open[OPEN_FIELDS];
    uint64_t *outer_task_waits[DEEPEST_TASK_WAIT];
    size_t task_wait_depth;
    uint64_t paused_time; /* when it last joined */

    struct map shares, sites;
    struct stopwatch watch;
    struct paths paths;
};

/* NULL if it has never been in a region. */
static inline struct omp_thread *omp_thread_of(const struct thread *thread)
{
    return thread->omp && thread->omp->number_plus_one == thread->number + 1 ? thread->omp : NULL;
}

static inline bool visit_is_over(const struct visit *visit)
{
    return visit->team && visit->team->serial != visit->serial;
}

#endif

/* Where a run's time went, by activity, thread, function and loop: what the findings start from. */
#ifndef DB_QUERY_SUMMARY_SURVEY_H
#define DB_QUERY_SUMMARY_SURVEY_H

#include "db/query/profile.h"
#include "db/query/summary/activity.h"
#include "db/query/workers.h"

enum { SURVEYED_FUNCTIONS = 48, SURVEYED_LOOPS = 8, FEW_SAMPLES = 100 };

/* All amounts are in the scale of `metric`. */
struct survey {
    struct profile *profile; /* selected, but unfiltered */
    struct database *db;
    uint32_t selected_ranks; /* at least 1 */
    bool has_samples;        /* without them there is nothing below `workers` */
    uint32_t metric;         /* elapsed time if there is one; else CPU time; else the first */
    uint32_t busy;           /* CPU time, or else the same */
    double second;           /* its amount for one, or 0 if it is no time */
    uint64_t elapsed;        /* the run's length */
    double period;
    struct workers workers; /* the first thread of each has the amounts of all */

    uint64_t activities[ACTIVITIES], total; /* of the threads that are no helpers */
    uint64_t unexplained;   /* the part of BLOCKED that is known only as a lack of CPU time */
    uint64_t unmeasured;    /* the part of `total` that no collector saw */
    uint64_t unsampled_mpi; /* the part of IN_MPI that only MPI's collector saw */
    uint64_t busy_total, busy_measuring; /* of all selected threads */

    struct surveyed_thread {
        uint64_t of[ACTIVITIES], total;
        uint64_t preempted; /* part of BLOCKED */
        uint64_t in_locks;
        uint64_t timed_mpi; /* by its collector */
        uint32_t rank;      /* its position in `ranks`, or their count */
        bool counts;        /* it is selected, and no helper */
    } * threads;
    uint32_t rank_count; /* 0 unless there are several */
    struct surveyed_rank {
        int32_t number;
        uint32_t first, threads; /* that count */
        uint64_t useful;
    } * ranks;
    struct range process; /* the threads of the busiest */

    /* The costliest by their own work, with what is inlined in them and the system's code. */
    size_t function_count, loop_count;
    struct surveyed_function {
        uint64_t cost;
        uint64_t in_callees;  /* the part that is not its exclusive cost */
        uint64_t lonely_cost; /* of that process's first thread, below callers that no other has */
        uint64_t lonely_most; /* the part below `lonely_caller` */
        uint32_t scope, lonely_caller;
        bool is_in_region;             /* of OpenMP, wherever that process runs it */
        uint64_t *by_rank, *by_thread; /* the latter of `process` */
    } functions[SURVEYED_FUNCTIONS];
    struct surveyed_loop {
        uint64_t cost, inclusive;
        uint32_t context; /* the costliest */
    } loops[SURVEYED_LOOPS];

    /* The program's own costliest, with the system's code that it calls; and the one with most of
     * the latter. */
    struct surveyed_line {
        uint64_t cost, in_library, largest;
        uint32_t file, line;
        uint32_t context; /* the one with the largest part */
    } line, library_line;

    uint64_t lock_wait; /* as samples show it */
    uint32_t lock_context;
    bool is_lock_of_openmp;
};

void survey_take(struct survey *survey, struct profile *profile);
void survey_free(struct survey *survey);

/* Of the selection; an estimate, and 0 for an exact metric. */
static inline double survey_samples(const struct survey *survey)
{
    const uint64_t sampled =
        survey->total - survey->unexplained - survey->unsampled_mpi - survey->unmeasured;
    return survey->period > 0 ? (double)sampled / survey->period : 0;
}

static inline bool survey_has_few_samples(const struct survey *survey)
{
    return survey->has_samples && survey->period > 0 && survey_samples(survey) < FEW_SAMPLES;
}

/* Where its imbalance shows. `balance` has exclusive costs only. It may be NULL. */
static inline const char *survey_view_of_imbalance(const struct surveyed_function *function)
{
    return function && function->in_callees > function->cost / 2 ? "top-down" : "balance";
}

/* Outside MPI, OpenMP's runtime, waits and measuring. */
static inline uint64_t survey_useful(const struct surveyed_thread *thread)
{
    return thread->of[COMPUTING] + thread->of[IN_IO] + thread->of[IN_SYSTEM] + thread->of[IN_GPU];
}

#endif

/* What each finder of a fault gets and gives. To add one, list it in summary.c. */
#ifndef DB_QUERY_SUMMARY_FINDINGS_H
#define DB_QUERY_SUMMARY_FINDINGS_H

#include "db/query/format.h"
#include "db/query/summary/summary.h"
#include "db/query/summary/survey.h"

/* A fault is worth a word from this share of the run's length on. */
#define NOTABLE_SHARE 0.05

struct inquiry {
    struct view *view;
    struct survey survey;
    struct buffer items;
};

typedef void finder(struct inquiry *inquiry);
finder find_uneven_ranks, find_uneven_timed_ranks, find_late_rank, find_thread_faults,
    find_uneven_region, find_shared_cores, find_contended_lock, find_tiny_requests,
    find_tiny_messages, find_scalar_loop, find_growing_heap;

/* It moves when the next is added. */
struct item *inquiry_add(struct inquiry *inquiry, enum section section, const char *name);
/* `saving` is of the run's length, in the survey's scale. The place is the subject's. */
struct item *inquiry_find(struct inquiry *inquiry, const char *name, double saving,
                          const char *view, struct subject subject);
/* About a function's scope, or 0. `in` gets " in NAME", or "". For a function of the system, name
 * and place are those of the program's own costliest call of it. */
struct item *inquiry_find_in(struct inquiry *inquiry, const char *name, double saving,
                             const char *view, uint32_t function, const char **in);
/* These last as long as the view. */
const char *inquiry_text(struct inquiry *inquiry, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *inquiry_amount(struct inquiry *inquiry, double amount);
const char *inquiry_cell(struct inquiry *inquiry, struct cell cell);
const char *inquiry_function(struct inquiry *inquiry, uint32_t scope);
/* How many were at it at once, on average. */
double inquiry_count_workers(const struct survey *survey);
/* Whether it matters, and is more than the noise of sampling in an amount of `among`. That is 0
 * for a saving that rests on no samples; any other needs FEW_SAMPLES in all. */
bool inquiry_is_notable(const struct inquiry *inquiry, double saving, double among);

/* The rows of another view of the same profile, which the caller destroys. None if it fails. */
struct consulted {
    struct view *view;
    struct row *const *rows;
    size_t count;
};

struct consulted inquiry_consult(struct inquiry *inquiry, const char *view);
struct cell consulted_cell(const struct consulted *consulted, size_t row, const char *column);
/* The ranks' times in ns, as MPI's collector has them. */
struct timed_ranks {
    size_t count;
    uint64_t all, in_mpi, longest;
    uint64_t most, busiest; /* outside MPI, and that rank */
};

struct timed_ranks inquiry_timed_ranks(struct inquiry *inquiry);
/* A cell of time, in the survey's scale. */
double inquiry_time(const struct inquiry *inquiry, struct cell cell);
/* Gives a finding the program's own line behind a context, and returns that line's function. */
const char *inquiry_place_at(struct inquiry *inquiry, struct item *finding, uint32_t context);

#endif

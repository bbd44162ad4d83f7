/*
 * Several runs as one profile, on which the views of code work as on any other. It has one tree, in
 * which matching code is one row, and each run's copy of each metric that all of them have.
 */
#ifndef DB_QUERY_COMPARE_COMPARISON_H
#define DB_QUERY_COMPARE_COMPARISON_H

#include "db/query/view.h"

enum { MOST_COMPARED = 8 };

/* Metric `kind * run_count + run` is that run's. Changes are from run 0. */
struct comparison {
    uint32_t run_count;
    bool has_scaling; /* the runs differ in their numbers of ranks */
    struct compared_run {
        const char *path, *command;
        uint64_t duration; /* of the whole run; 0 if it is not known */

        uint32_t ranks;
        bool is_incomplete; /* its program, or that of a rank, was killed or still runs */
    } runs[MOST_COMPARED];
    const char **kinds;
    double *clumps;  /* by metric: the least noise */
    double *periods; /* by metric: what one sample weighs, or 0 if the metric is exact */
};

/* Of 2 to MOST_COMPARED runs, each narrowed by the selection in `lens`. NULL on failure. */
struct profile *comparison_open(struct profile *const *originals, char *const *paths, size_t count,
                                const struct lens *lens, struct error *err);
/* NULL for the profile of one run. */
const struct comparison *comparison_of(const struct profile *profile);

static inline char comparison_letter(const struct comparison *comparison, uint32_t metric)
{
    return (char)('A' + metric % comparison->run_count);
}

static inline uint32_t comparison_baseline(const struct comparison *comparison, uint32_t metric)
{
    return metric - metric % comparison->run_count;
}

/* As the `index` of a change or of the order by name, in the list of loops: it is of their bodies.
 */
enum { OF_BODY = 1 };

static inline bool sort_is_of_body(struct sort sort)
{
    return sort.key == SORT_BODY ||
           ((sort.key == SORT_NAME || sort_key_compares(sort.key)) && sort.index == OF_BODY);
}

/* The column with a run's own cost, of the kind that `sort` is of. */
static inline struct sort comparison_cost(struct sort sort, uint32_t metric)
{
    return (struct sort){ metric, sort.cost, .key = sort_is_of_body(sort) ? SORT_BODY : SORT_COST };
}

/* The column with a change of that cost. */
static inline struct sort comparison_change(struct sort sort, uint32_t metric, enum sort_key key)
{
    return (struct sort){ metric, sort.cost, .key = key,
                          .index = sort_is_of_body(sort) ? OF_BODY : 0 };
}

enum verdict { VERDICT_SAME, VERDICT_NOISE, VERDICT_MORE, VERDICT_LESS, VERDICT_NEW, VERDICT_GONE };

/* Of a row's cost in a metric, against run 0's. */
struct change {
    uint64_t before, after;
    uint64_t size; /* of the difference */
    double noise;  /* the largest that sampling alone would explain */
    enum verdict verdict;
};

struct change change_of(const struct view *view, const struct row *row, uint32_t metric,
                        enum cost cost);
/* The same for the metric and the cost of a column, which may be the body. */
struct change change_in(struct view *view, const struct row *row, struct sort column);
const char *change_verdict_name(enum verdict verdict);
/* For the keys from SORT_CHANGE to SORT_WEAK. */
struct cell change_value(struct view *view, const struct row *row, struct sort column);
/* The same briefly, as in "+1.20 s", with a "~" before what is within noise. Returns `text`. */
const char *change_format(char *text, struct view *view, const struct row *row, struct sort column);
/* As in "B-A". Returns `text`, which like the one above has FORMAT_SIZE bytes. */
const char *change_title(char *text, const struct comparison *comparison, struct sort column);

#endif

/*
 * Decides which code of several runs is the same. Functions go by name, and loops and lines by the
 * text of their sources, or else by their place in their function. The last run's lines are kept.
 */
#ifndef DB_QUERY_COMPARE_MATCHING_H
#define DB_QUERY_COMPARE_MATCHING_H

#include "common/intern.h"
#include "db/merge/merge.h"
#include "db/query/compare/comparison.h"

struct matching {
    struct merge *merge;
    const char *folder; /* for copies of sources, until the merge is written */
    struct profile *const *profiles;
    uint32_t count;
    uint32_t *scopes[MOST_COMPARED]; /* by run and its scope: the merge's */

    /* Private. */
    struct common_function {
        uint32_t scope;         /* the merge's */
        uint32_t run, original; /* the latest that has it, and its scope there */
        uint32_t file;          /* in that run; of its first line, if it has none itself */
        struct buffer loops;    /* struct piece, as in the merge */
    } * functions;
    uint32_t *function_of[MOST_COMPARED]; /* by scope */
    struct key_table function_keys, pairs, copied;
    struct line_map *maps; /* by pair of files */
    size_t map_capacity;
};

/* Give it the first four members. Free it in any case. */
void matching_run(struct matching *matching);
void matching_free(struct matching *matching);

/* For the files of this folder alone. */

/* The id of the module that has a run's function, or "". */
const char *matching_build(const struct matching *matching, uint32_t run, uint32_t function);
/* The merge's string for a run's file, which gets its text. `is_apart` names the run in it too. */
uint32_t matching_file(struct matching *matching, uint32_t run, uint32_t file, bool is_apart);
/* Without lines unless both runs have the texts that they were built from. */
struct line_map matching_lines(struct matching *matching, uint32_t run, uint32_t file,
                               uint32_t other_run, uint32_t other_file);
/* Joins functions that have other names in other runs, once all runs have `function_of`. */
void matching_pair_leftovers(struct matching *matching);
/* The loops and lines of a run, once its functions are matched. */
void matching_add_pieces(struct matching *matching, uint32_t run);

#endif

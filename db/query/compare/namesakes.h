/* Pairs functions that only their places tell apart, as the lambdas of one function. */
#ifndef DB_QUERY_COMPARE_NAMESAKES_H
#define DB_QUERY_COMPARE_NAMESAKES_H

#include "db/query/compare/matching.h"

enum { MOST_PLACES = 6 };

struct namesake {
    uint32_t group; /* what it shares with those that it may be */
    uint32_t scope;
    struct name_place {
        uint32_t file, line, column; /* each is 0 if it is not known */
    } places[MOST_PLACES];
    uint32_t number; /* from 1, and the same in all runs for one function */
};

/* A run's source files, by their base names. */
struct file_names {
    struct string_table bases;
    uint32_t *files;
};

/*
 * Adds `length` bytes of the name of a function in `file` to `out`, without the lines and columns
 * in them. Those of lambdas and of unnamed classes go to `places`, and leave its last one free.
 * Returns how many.
 */
size_t namesakes_cut_places(struct buffer *out, const char *name, size_t length, uint32_t file,
                            const struct file_names *files, struct name_place *places);

/* Sorts and numbers `lists[run]`. The later runs have had their turn. `count` is of the numbers. */
void namesakes_pair(struct matching *matching, struct buffer *lists, uint32_t run, uint32_t *count);

#endif

/*
 * Turns the values of all members from the order of threads into the order of keys, in bounded
 * memory. The keys are cut into ranges of about equally many values. Each member writes some
 * neighbouring ranges, one at a time, for which all others send it what they have.
 */
#ifndef DB_MERGE_TRANSPOSE_H
#define DB_MERGE_TRANSPOSE_H

#include "common/radix.h"
#include "db/store/writer.h"

struct transposer;

struct transposer *transposer_create(const char *folder, const struct overview *overview,
                                     struct team *team);
void transposer_destroy(struct transposer *transposer);

/* First count every value. */
void transposer_count(struct transposer *transposer, const struct value *value);
/* Collective. Gives the metrics' totals. False if one is too large. */
bool transposer_plan(struct transposer *transposer, uint64_t *totals);
/* Then add them, thread after thread, and by key. */
void transposer_add(struct transposer *transposer, uint32_t thread,
                    const struct keyed_value *values, size_t count);
/* Collective, but the result is this member's. */
bool transposer_write(struct transposer *transposer, struct writer *writer, struct error *err);

#endif

/*
 * Random access to a file of columns. A chunk is verified and decoded when it is first touched, and
 * a bounded number of them is kept. One thread at a time.
 *
 * Damage is sticky: the read gives zero and column_file_damage says what happened. Nothing that
 * was computed may be shown before that has been checked.
 */
#ifndef DB_STORE_COLUMN_READER_H
#define DB_STORE_COLUMN_READER_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

struct column_file;

struct column {
    const char *name;
    uint64_t rows;

    /* Private. */
    uint64_t current_start, current_rows;
    const uint64_t *current;
    struct column_file *file;
    unsigned coding;
    const uint8_t *entries;
    size_t chunk_count;
    uint64_t **chunks;
};

struct column_file *column_file_open(const char *path, struct error *err);
void column_file_close(struct column_file *file);
/* NULL if there is no such column. */
struct column *column_file_find(struct column_file *file, const char *name);
size_t column_file_size(const struct column_file *file);
/* Decodes every chunk of every column. */
void column_file_verify(struct column_file *file);

/* The first damage that was met, or NULL. */
const struct error *column_file_damage(const struct column_file *file);
/* Records that a row holds a value that cannot be right. */
void column_reject(const struct column *column, uint64_t row, const char *cause);

uint64_t column_fetch(struct column *column, uint64_t row);

static inline uint64_t column_get(struct column *column, uint64_t row)
{
    const uint64_t within = row - column->current_start;
    return within < column->current_rows ? column->current[within] : column_fetch(column, row);
}

/* The first of the ascending rows [from, to) that is at least `value`, or `to`. */
uint64_t column_search(struct column *column, uint64_t from, uint64_t to, uint64_t value);

#endif

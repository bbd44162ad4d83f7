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
#include "db/store/chunk.h"

/* How a message about a damaged file ends. */
#define DAMAGE_ADVICE "; copy or build the database again"

struct column_file;

struct column {
    const char *name;
    uint64_t rows;
    uint64_t repeats; /* rows that the index alone shows to equal the one before */
    bool is_streamed; /* set it for one that is read in order: only its current chunk is kept */

    /* Private. */
    uint64_t current_start, current_rows;
    const uint64_t *current;
    struct column_file *file;
    uint64_t coding;
    const uint8_t *entries;
    size_t chunk_count;
    uint64_t **chunks, *own;
};

struct column_file *column_file_open(const char *path, struct error *err);
/* The same file, for another thread. Closing it passes its damage on. */
struct column_file *column_file_twin(struct column_file *file);
void column_file_close(struct column_file *file);
/* NULL if there is no such column. */
struct column *column_file_find(struct column_file *file, const char *name);
size_t column_file_size(const struct column_file *file);
/* Verifies every byte, and decodes each chunk whose coding chunk.h knows. */
void column_file_verify(struct column_file *file);
/* Frees the chunks that are kept. */
void column_file_forget(struct column_file *file);
struct chunk_coder *column_file_coder(struct column_file *file);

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

/* For a pass over a column: keeps none of the chunks that it decodes. */
void column_read(struct column *column, uint64_t first, size_t count, uint64_t *values);

/* A chunk as it is stored, and verified. The bytes last until the file's next read. */
struct stored_chunk {
    uint64_t first_row, rows, first_value;
    const uint8_t *bytes; /* NULL on damage */
    size_t size;
};

struct stored_chunk column_stored_chunk(struct column *column, uint64_t row);
/* The part of the ascending rows [*from, *to), in one chunk, in or at whose end `value` belongs. */
void column_narrow(struct column *column, uint64_t *from, uint64_t *to, uint64_t value);
/* The first of the ascending rows [from, to) that is at least `value`, or `to`. */
uint64_t column_search(struct column *column, uint64_t from, uint64_t to, uint64_t value);

#endif

/*
 * Writes a file of named integer columns, holding one chunk of each in memory. In a team, a column
 * is what the members appended under its name, one member after the other.
 */
#ifndef DB_STORE_COLUMN_WRITER_H
#define DB_STORE_COLUMN_WRITER_H

#include "db/store/chunk.h"
#include "db/team/team.h"

struct column_writer;

struct new_column {
    /* Private. */
    uint64_t *pending;
    size_t pending_count, pending_capacity, chunk_rows;
    uint64_t written_rows;
    struct column_writer *writer;
    unsigned coding;
    struct buffer entries;
};

/* Never fails: column_writer_finish reports the first failure. */
struct column_writer *column_writer_create(const char *folder, const char *name, struct team *team);
/* The column belongs to the writer. Columns may be filled in any interleaving. */
struct new_column *column_writer_add(struct column_writer *writer, const char *name,
                                     unsigned coding, size_t chunk_rows);
/* Whether it is no use to go on. */
bool column_writer_has_failed(const struct column_writer *writer);
/* Collective. Joins the members' parts and writes the index. With `durable`, waits for the disk. */
bool column_writer_finish(struct column_writer *writer, bool durable, struct error *err);
void column_writer_destroy(struct column_writer *writer);

void column_make_room(struct new_column *column);

static inline void column_append(struct new_column *column, uint64_t value)
{
    if (column->pending_count == column->pending_capacity)
        column_make_room(column);
    column->pending[column->pending_count++] = value;
}

/* For a column whose chunks have a coding of their own. */
void column_append_chunk(struct new_column *column, uint64_t rows, uint64_t first_value,
                         const struct buffer *bytes);

/* By this member. */
static inline uint64_t column_appended(const struct new_column *column)
{
    return column->written_rows + column->pending_count;
}

#endif

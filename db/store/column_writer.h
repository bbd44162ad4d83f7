/* Writes a file of named integer columns, holding one chunk of each in memory. */
#ifndef DB_STORE_COLUMN_WRITER_H
#define DB_STORE_COLUMN_WRITER_H

#include "common/error.h"
#include "db/store/chunk.h"

struct column_writer;
struct new_column;

struct column_writer *column_writer_create(const char *path, struct error *err);
/* The column belongs to the writer. Columns may be filled in any interleaving. */
struct new_column *column_writer_add(struct column_writer *writer, const char *name,
                                     unsigned coding);
void column_append(struct new_column *column, uint64_t value);
uint64_t column_appended(const struct new_column *column);
/* Writes the index and reports the first failure of any write. With `durable`, waits for the disk.
 */
bool column_writer_finish(struct column_writer *writer, bool durable, struct error *err);
void column_writer_destroy(struct column_writer *writer);

#endif

/* The open database, for the files that implement database.h. */
#ifndef DB_STORE_DATABASE_PRIVATE_H
#define DB_STORE_DATABASE_PRIVATE_H

#include "common/arena.h"
#include "db/store/column_reader.h"
#include "db/store/database.h"
#include "db/store/schema.h"
#include "db/store/trace_block.h"

/* The block that was read last. Start zeroed. */
struct trace_reader {
    uint64_t first_row;
    struct trace_block block;
    bool has_times;
    uint32_t *contexts, symbol_count; /* by symbol, once they are needed */
};

void trace_reader_free(struct trace_reader *reader);

struct database {
    struct overview overview;
    struct arena arena;
    struct column_file *file;
#define X(table, field, coding) struct column *table##_##field;
    SCHEMA(X)
#undef X
    struct column **sums;
    const char **strings; /* those read so far */
    struct trace_reader *trace;
    struct shape shape; /* the first of the contexts, if any were loaded; if it is reshaped, all */

    /* Only if it is reshaped. It then borrows all of the above, but for the shape. */
    struct database *original;
    uint64_t *shaped_sums;
};

/* These reject a value that is out of range, and give one that is not. */
uint32_t database_below(struct column *column, uint64_t row, uint64_t limit);
uint32_t database_stored_context(struct database *db, struct column *column, uint64_t row);
/* The rows of `target` that belong to `row`, from a column of where each one's end. */
struct range database_range(struct column *ends, uint64_t row, const struct column *target);
/* Likewise, for the bytes of a text. */
struct range database_text_range(struct column *ends, uint64_t row, const struct column *bytes);

/* 0 is the rows' threads, and then come the fields. NULL if there is no such column. */
struct column *database_cells_column(struct database *db, size_t table, size_t number);

void reshape_free(struct database *db);

#endif

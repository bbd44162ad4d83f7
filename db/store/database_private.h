/* The open database, for the files that implement database.h. */
#ifndef DB_STORE_DATABASE_PRIVATE_H
#define DB_STORE_DATABASE_PRIVATE_H

#include "common/arena.h"
#include "db/store/column_reader.h"
#include "db/store/database.h"
#include "db/store/schema.h"

struct database {
    struct overview overview;
    struct arena arena;
    struct column_file *file;
#define X(table, field, coding) struct column *table##_##field;
    SCHEMA(X)
#undef X
    struct column **sums;
    const char **strings; /* those read so far */

    /* Only if it is reshaped. It then borrows all of the above. */
    struct database *original;
    struct shape shape;
    uint64_t *shaped_sums;
};

/* These reject a value that is out of range, and give one that is not. */
uint32_t database_below(struct column *column, uint64_t row, uint64_t limit);
uint32_t database_stored_context(struct database *db, struct column *column, uint64_t row);
/* The rows of `target` that belong to `row`, from a column of where each one's end. */
struct range database_range(struct column *ends, uint64_t row, const struct column *target);

void reshape_free(struct database *db);

#endif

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
};

#endif

/* Short ways to the names and frames of a database's code. */
#ifndef DB_QUERY_CODE_H
#define DB_QUERY_CODE_H

#include "db/store/database.h"

static inline const char *scope_name(struct database *db, uint32_t scope)
{
    return database_string(db, database_scope(db, scope).name);
}

static inline const char *module_name(struct database *db, uint32_t module)
{
    return database_string(db, database_module(db, module).name);
}

/* The innermost real or inlined frame that a context is, or is in; or else the root. */
static inline uint32_t frame_around(struct database *db, uint32_t context)
{
    while (context && !kind_is_frame(database_context_kind(db, context)))
        context = database_context(db, context).parent;
    return context;
}

/* The root for a frame that nothing called. */
static inline uint32_t frame_caller(struct database *db, uint32_t frame)
{
    return frame_around(db, database_context(db, frame).parent);
}

#endif

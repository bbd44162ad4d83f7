/* The manifest: a database's overview, as XML. */
#ifndef DB_STORE_MANIFEST_H
#define DB_STORE_MANIFEST_H

#include "common/arena.h"
#include "common/buffer.h"
#include "common/error.h"
#include "db/model.h"

void manifest_format(struct buffer *out, const struct overview *overview);
/* The overview's strings and arrays go into `arena`. `path` is for messages. */
bool manifest_parse(struct overview *overview, struct arena *arena, const void *bytes, size_t size,
                    const char *path, struct error *err);

#endif

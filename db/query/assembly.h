/* The machine code around a function, loop or line, with the cost of each instruction. */
#ifndef DB_QUERY_ASSEMBLY_H
#define DB_QUERY_ASSEMBLY_H

#include "db/query/lens.h"
#include "struct/listing.h"

/* Start zeroed. */
struct assembly {
    struct listing listing;
    uint64_t *costs; /* by instruction, without those of what it calls */
    size_t hottest;  /* of the scope's own instructions */
    char *path;
    const char *warning; /* if the database has no build id to compare the binary's with; or NULL */
    struct error failure;
    bool lacks_binary; /* is why it failed */

    uint32_t module; /* private */
};

/* Reads the binary only if the scope lies in another function than before. `lens` may be NULL. */
bool assembly_update(struct assembly *assembly, struct profile *profile, uint32_t scope,
                     uint32_t metric, const struct lens *lens);
void assembly_free(struct assembly *assembly);

#endif

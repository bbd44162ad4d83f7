/* database_reshape: the same database with another tree of contexts, which is kept in memory. */
#include <stdlib.h>

#include "common/memory.h"
#include "db/store/database_private.h"

struct database *database_reshape(struct database *original, const struct shape *shape)
{
    struct database *db = memory_new(1, sizeof *db);
    *db = *original;
    db->arena = (struct arena){ 0 };
    db->original = original;
    db->shape = *shape;
    db->overview.contexts = shape->count;
    const size_t length = (size_t)shape->count + 1;
    db->shaped_sums = memory_new(db->overview.metric_count * length, sizeof(uint64_t));
    for (uint32_t metric = 0; metric < db->overview.metric_count; metric++) {
        uint64_t *sums = db->shaped_sums + metric * length, before = 0;
        for (uint32_t at = 0; at < original->overview.contexts; at++) {
            const uint64_t after = database_sum_before(original, metric, at + 1);
            sums[shape->places[at] + 1] += after - before;
            before = after;
        }
        for (size_t at = 1; at < length; at++)
            sums[at] += sums[at - 1];
    }
    return db;
}

void reshape_free(struct database *db)
{
    free(db->shape.contexts);
    free(db->shape.sizes);
    free(db->shape.places);
    free(db->shaped_sums);
    free(db);
}

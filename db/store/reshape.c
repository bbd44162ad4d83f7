/* database_reshape: the same database with another tree of contexts, which is kept in memory. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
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
    uint64_t *stored = memory_new(original->overview.contexts + 1, sizeof *stored);
    for (uint32_t metric = 0; metric < db->overview.metric_count &&
                              progress_show("filtering", metric, db->overview.metric_count);
         metric++) {
        uint64_t *sums = db->shaped_sums + metric * length;
        if (!db->overview.metrics[metric].total)
            continue;
        database_read_sums(original, metric, 0, original->overview.contexts + 1, stored);
        for (uint32_t at = 0; at < original->overview.contexts; at++)
            sums[shape->places[at] + 1] += stored[at + 1] - stored[at];
        for (size_t at = 1; at < length; at++)
            sums[at] += sums[at - 1];
    }
    free(stored);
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

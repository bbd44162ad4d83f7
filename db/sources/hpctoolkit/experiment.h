/* What an experiment.xml holds: one tree, with values that are sums over all threads. */
#ifndef DB_SOURCES_HPCTOOLKIT_EXPERIMENT_H
#define DB_SOURCES_HPCTOOLKIT_EXPERIMENT_H

#include "db/sources/hpctoolkit/tree.h"
#include "db/sources/stream.h"

/* The inclusive values of a metric in each .metric-db file of one group of measurements. */
struct thread_column {
    uint32_t metric; /* of the tree */
    uint32_t prefix; /* of those files' names, as a string of the merge; 0 if all files have it */
    uint64_t position;
};

struct experiment {
    struct hpc_tree tree; /* with the sums as its values */
    uint32_t title;       /* a string of the merge */
    struct thread_column *columns;
    size_t column_count, column_capacity;
};

/* Free the experiment in any case. */
bool experiment_read(struct experiment *experiment, struct merge *merge, struct stream *stream,
                     const char *name, const char *folder, struct error *err);
void experiment_free(struct experiment *experiment);

#endif

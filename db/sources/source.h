/* A source reads one input format into a merge. To add one, list it in build.c. */
#ifndef DB_SOURCES_SOURCE_H
#define DB_SOURCES_SOURCE_H

#include "common/intern.h"
#include "db/merge/merge.h"
#include "db/sources/input.h"

struct source_options {
    unsigned jobs;
    struct team *team; /* the merge's; for a build, NULL or the MPI ranks that share it */
    const struct string_table *remaps; /* as in remap.h, or NULL; only for a measured run */
};

struct source {
    const char *name;
    bool merges_inputs; /* or takes only one */
    bool is_shared;     /* by a team, whose leader alone gets the inputs */
    enum source_files {
        FILES_GROW, /* so a conversion is never kept */
        FILES_ONE,
        FILES_IN_FOLDER, /* those beside the input count too */
    } files;
    /* By content, and quickly. */
    bool (*recognises)(struct input *input);
    /* On success some merge has a thread and a metric. */
    bool (*read)(struct merge *merge, struct input *inputs, size_t count,
                 const struct source_options *options, struct error *err);
};

extern const struct source measurement_source, hpctoolkit_source, experiment_source,
    perf_data_source, perf_script_source, folded_source;

#endif

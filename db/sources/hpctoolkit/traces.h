/* trace.db: for some of the profiles, the context that the thread was in over time. */
#ifndef DB_SOURCES_HPCTOOLKIT_TRACES_H
#define DB_SOURCES_HPCTOOLKIT_TRACES_H

#include "db/sources/hpctoolkit/meta.h"

/* A zeroed one has no traces. */
struct traces {
    struct hpc_file file;
    struct hpc_table *lines; /* by profile */
    uint64_t start, end;
    uint64_t unlisted; /* records so far whose context the tree lacks */
};

/* Succeeds without a trace.db too. Close it in any case. */
bool traces_open(struct traces *traces, const char *folder, uint64_t profile_count,
                 struct error *err);
void traces_close(struct traces *traces);
/* For the merge's current thread. No context has an id above `last_id`. */
bool traces_merge(struct traces *traces, struct meta *meta, uint64_t profile, uint32_t last_id,
                  bool is_gpu_stream);

#endif

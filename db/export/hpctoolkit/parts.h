/* The parts of an HPCToolkit database. Values and traces add nodes, so meta.db is written last. */
#ifndef DB_EXPORT_HPCTOOLKIT_PARTS_H
#define DB_EXPORT_HPCTOOLKIT_PARTS_H

#include "db/export/hpctoolkit/layout.h"
#include "db/export/hpctoolkit/nodes.h"
#include "db/query/profile.h"

/* Metric m has its values under the ids m * SCOPE_COUNT + scope, in threads and sums alike. */
enum { SCOPE_POINT, SCOPE_FUNCTION, SCOPE_LEX_AWARE, SCOPE_EXECUTION, SCOPE_COUNT };
#define SCOPE_NAMES                                                                                \
    {                                                                                              \
        "point", "function", "lex_aware", "execution"                                              \
    }

/* The kinds of a thread's ids, as hpcprof numbers them. */
enum { ID_NODE = 1, ID_RANK, ID_THREAD, ID_CORE = 7, ID_KINDS };
#define ID_NAMES                                                                                   \
    {                                                                                              \
        "SUMMARY", "NODE", "RANK", "THREAD", "GPUDEVICE", "GPUCONTEXT", "GPUSTREAM", "CORE"        \
    }

struct parts {
    struct profile *profile;
    struct database *db;
    const char *folder, *selection;
    struct nodes nodes;
    uint32_t *threads; /* those selected; profile 0 has the sums, and profile i + 1 thread i */
    uint32_t thread_count;
    char **metric_names;
};

bool write_traces(struct parts *parts, struct error *err);
/* profile.db and cct.db. */
bool write_values(struct parts *parts, struct error *err);
/* Appends the section of the threads' ids, and fills in where each one's are. */
void write_ids(struct parts *parts, struct layout *layout, uint64_t *positions);
bool write_meta(struct parts *parts, struct error *err);
/* Appends the sections of strings, modules, files, functions and contexts, and copies the sources.
 */
bool write_code(struct parts *parts, struct layout *layout, struct error *err);

#endif

/* Writes a profile for another tool. To add a format, write a `struct exporter` and list it in
 * export.c. */
#ifndef DB_EXPORT_EXPORT_H
#define DB_EXPORT_EXPORT_H

#include "db/export/output.h"
#include "db/query/profile.h"

/* The frame for cost that a filter has left at the root. */
#define FILTERED_OUT "<filtered out>"

struct export
{
    struct profile *profile;
    const char *selection; /* the options that narrowed the profile, or "" */
    uint32_t metric;
    double least_percent;
    bool with_loops;
    struct error remark; /* for the user, about what was written */
};

struct exporter {
    const char *name, *summary;
    bool has_one_metric, needs_trace, can_show_loops;
    double least_percent; /* by default; 0 if it leaves nothing out */
    void (*write)(struct export *export, struct output *out);

    /* Instead, for a format that is a folder: the default name, and how to fill an empty one. */
    const char *folder;
    bool (*fill)(struct export *export, const char *folder, struct error *err);
};

extern const struct exporter *const exporters[];
extern const size_t exporter_count;

/* To standard output if `path` is NULL or "-". A file appears only when it is whole. */
bool export_write(struct export *export, const struct exporter *exporter, const char *path,
                  struct error *err);

/* For the exporters. */
extern const struct exporter folded_exporter, flamegraph_exporter, dot_exporter, perfetto_exporter,
    hpctoolkit_exporter;

const struct metric *export_metric(const struct export *export);
/* Whether a cost is above zero, and not under the least share of the total. */
bool export_keeps(const struct export *export, uint64_t cost);
/* Appends "1.20 s, 45.0%". */
void export_cost(const struct export *export, uint64_t cost, struct buffer *out);
/* Appends what ran, the metric with its total, and the selection. */
void export_title(const struct export *export, struct buffer *out);

#endif

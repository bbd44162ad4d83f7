/* HPCToolkit's database of version 4, for hpcviewer and Hatchet. */
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/export/export.h"
#include "db/export/hpctoolkit/parts.h"

/* Hatchet finds the time only under HPCToolkit's own names for it. */
static char *name_metric(const struct metric *metric, struct string_table *taken)
{
    static const char *const clocks[][2] = { { "cpu time", "CPUTIME (sec)" },
                                             { "cpu-clock", "CPUTIME (sec)" },
                                             { "task-clock", "CPUTIME (sec)" },
                                             { "wall time", "REALTIME (sec)" },
                                             { "trace time", "REALTIME (sec)" } };
    const bool in_seconds = strcmp(metric->unit, "s") == 0;
    char *name =
        memory_printf("%s%s", metric->name,
                      in_seconds && strcmp(hpc_unit(metric->name), "s") != 0 ? " (sec)" : "");
    if (path_has_suffix(name, ":Sum"))
        *strrchr(name, ':') = '\0';
    const char *chosen = name;
    for (size_t i = 0; in_seconds && i < LENGTH(clocks); i++)
        if (strncmp(name, clocks[i][0], strlen(clocks[i][0])) == 0 &&
            string_table_find(taken, clocks[i][1]) == INTERN_MISSING)
            chosen = clocks[i][1];
    char *result = string_table_find(taken, chosen) == INTERN_MISSING
                       ? memory_string(chosen)
                       : memory_printf("%s #%u", chosen, taken->count + 1);
    string_table_add(taken, result);
    free(name);
    return result;
}

static void put_inputs(struct buffer *yaml, size_t metric, const char *name)
{
    static const char *const scopes[] = SCOPE_NAMES;
    for (int scope = SCOPE_FUNCTION; scope < SCOPE_COUNT; scope++) {
        buffer_printf(yaml, "  - &m%zu-%s\n    metric: ", metric, scopes[scope]);
        text_json(yaml, name);
        buffer_printf(yaml, "\n    scope: %s\n    formula: $$\n    combine: sum\n", scopes[scope]);
    }
}

static void put_root(struct buffer *yaml, size_t metric, const char *name, const char *description)
{
    buffer_printf(yaml, "  - name: ");
    text_json(yaml, name);
    buffer_printf(yaml, "\n    description: ");
    text_json(yaml, description);
    buffer_printf(
        yaml,
        "\n    variants:\n      Sum:\n        render: [number, percent]\n        formula:\n"
        "          inclusive:\n            standard: *m%zu-execution\n"
        "          exclusive:\n            custom: *m%zu-lex_aware\n"
        "            standard: *m%zu-function\n",
        metric, metric, metric);
}

/* From it hpcviewer makes its columns. */
static bool write_taxonomy(struct parts *parts, struct error *err)
{
    const struct overview *overview = profile_overview(parts->profile);
    struct buffer yaml = { 0 };
    buffer_printf(&yaml, "version: 0\ninputs:\n");
    for (size_t i = 0; i < overview->metric_count; i++)
        put_inputs(&yaml, i, parts->metric_names[i]);
    buffer_printf(&yaml, "roots:\n");
    for (size_t i = 0; i < overview->metric_count; i++)
        put_root(&yaml, i, parts->metric_names[i], overview->metrics[i].description);
    char *folder = path_join(parts->folder, "metrics"), *path = path_join(folder, "default.yaml");
    const bool ok =
        file_make_folders(folder, err) && file_replace(path, yaml.bytes, yaml.size, err);
    free(path);
    free(folder);
    buffer_free(&yaml);
    return ok;
}

static bool fill_database(struct export *export, const char *folder, struct error *err)
{
    const struct overview *overview = profile_overview(export->profile);
    struct parts parts = { .profile = export->profile,
                           .db = profile_database(export->profile),
                           .folder = folder,
                           .selection = export->selection,
                           .threads = memory_new(overview->threads, sizeof *parts.threads),
                           .metric_names = memory_new(overview->metric_count, sizeof(char *)) };
    bool has_tracks = false;
    for (uint32_t thread = 0; thread < overview->threads; thread++) {
        if (profile_has_thread(export->profile, thread))
            parts.threads[parts.thread_count++] = thread;
        has_tracks |= database_tracks(parts.db, thread).end > 0;
    }
    if (has_tracks)
        error_format(&export->remark,
                     "the tracks were left out: this format has no place for them");
    struct string_table names = { 0 };
    for (size_t i = 0; i < overview->metric_count; i++)
        parts.metric_names[i] = name_metric(&overview->metrics[i], &names);
    string_table_free(&names);
    nodes_create(&parts.nodes, parts.db);
    const bool ok = (!overview->trace_records || write_traces(&parts, err)) &&
                    write_values(&parts, err) && write_meta(&parts, err) &&
                    write_taxonomy(&parts, err);
    nodes_free(&parts.nodes);
    for (size_t i = 0; i < overview->metric_count; i++)
        free(parts.metric_names[i]);
    free(parts.metric_names);
    free(parts.threads);
    return ok;
}

const struct exporter hpctoolkit_exporter = {
    .name = "hpctoolkit",
    .summary = "a database of version 4, for hpcviewer and Hatchet",
    .folder = "hpctoolkit-database",
    .fill = fill_database,
};

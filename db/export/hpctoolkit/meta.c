/* meta.db: the title, the kinds of ids and the metrics. code.c writes its other sections. */
#include <string.h>

#include "common/memory.h"
#include "config.h"
#include "db/export/hpctoolkit/parts.h"

enum { METRICS_HEADER_SIZE = 32, NO_BIT = 255 };

/* Hatchet reads these texts as ASCII. */
static void put_ascii(struct layout *layout, const char *before, const char *text)
{
    buffer_printf(&layout->out.pending, "%s", before);
    for (const uint8_t *c = (const uint8_t *)text; *c; c++)
        buffer_printf(&layout->out.pending, *c < ' ' || *c > '~' ? "\\x%02x" : "%c", *c);
}

static void put_description(struct parts *parts, struct layout *layout)
{
    const struct overview *overview = profile_overview(parts->profile);
    put_ascii(layout, HPC_OUR_MARK " " PACKAGE_VERSION " from ", overview->origin);
    if (*overview->command)
        put_ascii(layout, "\n- Command: ", overview->command);
    if (*parts->selection)
        put_ascii(layout, HPC_SELECTION, parts->selection);
    if (parts->nodes.has_inferred_entries)
        put_ascii(layout, HPC_INFERRED_ENTRIES, "");
    for (size_t i = 0; i < overview->note_count; i++)
        put_ascii(layout, "\n- Note: ", overview->notes[i]);
    for (size_t i = 0; i < overview->metric_count; i++) {
        const struct metric *metric = &overview->metrics[i];
        const bool is_renamed = strcmp(parts->metric_names[i], metric->name) != 0;
        if (!is_renamed && strcmp(hpc_unit(metric->name), metric->unit) == 0)
            continue;
        buffer_printf(&layout->out.pending, HPC_RENAMED "%zu", i);
        put_ascii(layout, " in ", metric->unit);
        if (is_renamed)
            put_ascii(layout, " was: ", metric->name);
    }
}

static void put_general(struct parts *parts, struct layout *layout)
{
    const char *program = database_string(parts->db, database_thread(parts->db, 0).program);
    layout_begin_section(layout, HPC_GENERAL);
    const uint64_t title = layout_number(layout, 0, 8), description = layout_number(layout, 0, 8);
    layout_point(layout, title, layout_position(layout));
    put_ascii(layout, "", *program ? program : profile_overview(parts->profile)->origin);
    layout_point(layout, description, layout_number(layout, 0, 1) + 1);
    put_description(parts, layout);
    layout_number(layout, 0, 1);
    layout_end_section(layout);
}

static void put_id_names(struct layout *layout)
{
    static const char *const names[] = ID_NAMES;
    layout_begin_section(layout, HPC_ID_NAMES);
    const uint64_t pointers = layout_position(layout) + 16;
    layout_number(layout, pointers, 8);
    layout_number(layout, LENGTH(names), 8);
    for (size_t i = 0; i < LENGTH(names); i++)
        layout_number(layout, 0, 8);
    for (size_t i = 0; i < LENGTH(names); i++)
        layout_point(layout, pointers + 8 * i, layout_string(layout, names[i]));
    layout_end_section(layout);
}

/* Returns where they start. */
static uint64_t put_scopes(struct layout *layout)
{
    static const char *const names[] = SCOPE_NAMES;
    static const unsigned types[] = { HPC_POINT, HPC_TRANSITIVE, HPC_CUSTOM, HPC_EXECUTION };
    uint64_t texts[SCOPE_COUNT];
    for (int i = 0; i < SCOPE_COUNT; i++)
        texts[i] = layout_string(layout, names[i]);
    const uint64_t start = layout_align(layout, 8);
    for (int i = 0; i < SCOPE_COUNT; i++) {
        layout_number(layout, texts[i], 8);
        layout_number(layout, types[i], 1);
        layout_number(layout, i == SCOPE_FUNCTION ? 0 : NO_BIT, 7);
    }
    return start;
}

/* Appends what the metric's record at `record` points to. */
static void put_metric(struct layout *layout, uint64_t record, uint64_t metric, const char *name,
                       uint64_t scopes)
{
    layout_point(layout, record, layout_string(layout, name));
    const uint64_t identity = layout_string(layout, "$$");
    layout_point(layout, record + 8, layout_align(layout, 8));
    for (uint64_t scope = 0; scope < SCOPE_COUNT; scope++) {
        layout_number(layout, scopes + scope * HPC_SCOPE_SIZE, 8);
        layout_number(layout, metric * SCOPE_COUNT + scope, 8);
    }
    layout_point(layout, record + 16, layout_position(layout));
    for (uint64_t scope = 0; scope < SCOPE_COUNT; scope++) {
        layout_number(layout, scopes + scope * HPC_SCOPE_SIZE, 8);
        layout_number(layout, identity, 8);
        layout_number(layout, HPC_COMBINE_SUM, 2);
        layout_number(layout, metric * SCOPE_COUNT + scope, 6);
    }
}

static void put_metrics(struct parts *parts, struct layout *layout)
{
    const size_t count = profile_overview(parts->profile)->metric_count;
    layout_begin_section(layout, HPC_METRICS);
    const uint64_t records = layout_position(layout) + METRICS_HEADER_SIZE;
    layout_number(layout, records, 8);
    layout_number(layout, count, 4);
    layout_number(layout, HPC_METRIC_SIZE, 1);
    layout_number(layout, HPC_INSTANCE_SIZE, 1);
    layout_number(layout, HPC_STATISTIC_SIZE, 2);
    const uint64_t pointer = layout_number(layout, 0, 8);
    layout_number(layout, SCOPE_COUNT, 2);
    layout_number(layout, HPC_SCOPE_SIZE, 6);
    for (size_t i = 0; i < count; i++) {
        for (int field = 0; field < 3; field++)
            layout_number(layout, 0, 8);
        layout_number(layout, SCOPE_COUNT, 2);
        layout_number(layout, SCOPE_COUNT, 6);
    }
    const uint64_t scopes = put_scopes(layout);
    layout_point(layout, pointer, scopes);
    for (size_t i = 0; i < count; i++)
        put_metric(layout, records + i * HPC_METRIC_SIZE, i, parts->metric_names[i], scopes);
    layout_end_section(layout);
}

bool write_meta(struct parts *parts, struct error *err)
{
    struct layout layout = layout_create(parts->folder, HPC_META);
    struct error second;
    put_general(parts, &layout);
    put_id_names(&layout);
    put_metrics(parts, &layout);
    const bool ok = write_code(parts, &layout, err);
    return layout_close(&layout, ok ? err : &second) && ok;
}

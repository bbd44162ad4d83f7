/* CSV and JSON: every row, with exact values in base units. */
#include <inttypes.h>
#include <math.h>

#include "common/text.h"
#include "db/query/format.h"
#include "db/report/report.h"

struct syntax {
    void (*text)(struct buffer *out, const char *text);
    const char *empty;
    bool has_keys;
    const char *row_start, *row_end, *between_rows, *between_cells;
};

static void put_cell(struct buffer *out, struct cell cell, const struct syntax *syntax)
{
    char number[FORMAT_SIZE];
    if (cell.type == CELL_TEXT)
        syntax->text(out, cell.text);
    else if (cell.type == CELL_NUMBER)
        buffer_printf(out, "%" PRIu64, cell.number);
    else if (cell.type == CELL_AMOUNT)
        buffer_printf(
            out, "%s",
            format_exact(number, &(struct metric){ .decimals = cell.decimals }, cell.number));
    else if ((cell.type == CELL_REAL || cell.type == CELL_SHARE) && isfinite(cell.real))
        buffer_printf(out, "%.15g", cell.real);
    else
        buffer_printf(out, "%s", syntax->empty);
}

static void put_rows(struct buffer *out, struct view *view, const struct syntax *syntax)
{
    struct walk walk = walk_start(view, view->top);
    const char *separator = "";
    for (struct row *row;
         !profile_damage(view->profile) && !view->is_cut && (row = walk_next(&walk));) {
        if (view->type->shape != SHAPE_TREE || !report_omits_depth(view, row->level + 1))
            walk_descend(&walk, row);
        if ((row == view->root && view->type->shape != SHAPE_TREE) || report_omits_row(view, row))
            continue;
        buffer_printf(out, "%s%s", separator, syntax->row_start);
        for (size_t column = 0; column < view->column_count; column++) {
            buffer_printf(out, "%s", column ? syntax->between_cells : "");
            if (syntax->has_keys) {
                syntax->text(out, view->columns[column]);
                buffer_printf(out, ": ");
            }
            put_cell(out, view_cell(view, row, column), syntax);
        }
        buffer_printf(out, "%s", syntax->row_end);
        separator = syntax->between_rows;
    }
    walk_end(&walk);
}

void report_csv(struct buffer *out, struct view *view)
{
    for (size_t column = 0; column < view->column_count; column++) {
        text_csv(out, view->columns[column]);
        buffer_printf(out, "%s", column + 1 < view->column_count ? "," : "\n");
    }
    put_rows(out, view, &(struct syntax){ text_csv, "", false, "", "\n", "", "," });
}

void report_json(struct buffer *out, struct view *view)
{
    buffer_printf(out, "[");
    put_rows(out, view, &(struct syntax){ text_json, "null", true, "\n{", "}", ",", ", " });
    buffer_printf(out, "\n]\n");
}

void info_json(struct buffer *out, const struct profile *profile)
{
    const struct overview *o = profile_overview(profile);
    const struct metric nanoseconds = { .decimals = 9 };
    char number[FORMAT_SIZE];
    buffer_printf(out,
                  "{\n  \"format_version\": %u,\n  \"ranks\": %" PRIu64 ",\n  \"threads\": %" PRIu64
                  ",\n  \"contexts\": %" PRIu64 ",\n  \"samples\": %" PRIu64
                  ",\n  \"partial_stacks\": %" PRIu64 ",\n  \"lost_samples\": %" PRIu64
                  ",\n  \"trace_records\": %" PRIu64 ",\n  \"notes\": [",
                  o->format_version, o->ranks, o->threads, o->contexts, o->samples,
                  o->partial_stacks, o->lost_samples, o->trace_records);
    for (size_t i = 0; i < o->note_count; i++) {
        buffer_printf(out, "%s\n    ", i ? "," : "");
        text_json(out, o->notes[i]);
    }
    buffer_printf(out, "%s],\n  \"metrics\": [", o->note_count ? "\n  " : "");
    for (size_t i = 0; i < o->metric_count; i++) {
        const struct metric *metric = &o->metrics[i];
        buffer_printf(out, "%s\n    {\"name\": ", i ? "," : "");
        text_json(out, metric->name);
        buffer_printf(out, ", \"unit\": ");
        text_json(out, metric->unit);
        buffer_printf(
            out, ", \"total\": %s, \"description\": ", format_exact(number, metric, metric->total));
        text_json(out, metric->description);
        buffer_printf(out, "}");
    }
    buffer_printf(out,
                  "\n  ],\n  \"hidden_metrics\": %" PRIu64 ",\n  \"command\": ", o->hidden_metrics);
    text_json(out, o->command);
    buffer_printf(out, ",\n  \"origin\": ");
    text_json(out, o->origin);
    buffer_printf(out, ",\n  \"start_s\": %s",
                  overview_has_date(o) ? format_exact(number, &nanoseconds, o->start) : "null");
    buffer_printf(out, ",\n  \"duration_s\": %s,\n  \"has_gaps\": %s\n}\n",
                  format_exact(number, &nanoseconds, o->duration), o->has_gaps ? "true" : "false");
}

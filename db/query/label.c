/* The names and the columns of rows of code. */
#include <inttypes.h>

#include "common/file.h"
#include "common/memory.h"
#include "db/query/rows.h"

enum { DEPTH, KIND, NAME, FILE_NAME, LINE, MODULE, FIRST_VALUE };

const char *kind_name(uint32_t kind)
{
    static const char *const names[] = { "root",   "module", "file", "function",
                                         "inline", "loop",   "line", "instruction" };
    return names[kind];
}

void code_name(struct database *db, uint32_t kind, const struct scope *scope, struct buffer *out)
{
    if (kind == KIND_LOOP)
        buffer_printf(out, "loop at ");
    if (kind_is_frame(kind))
        buffer_printf(out, "%s", database_string(db, scope->name));
    else if (scope->line)
        buffer_printf(out, "%s:%" PRIu32, path_base(database_string(db, scope->file)), scope->line);
    else if (kind == KIND_LOOP && scope->address)
        buffer_printf(out, "0x%" PRIx64, scope->address);
    else
        buffer_printf(out, "<no line>");
}

static const char *make_name(struct view *view, const struct row *row, const struct scope *scope,
                             const struct label *label)
{
    struct buffer *text = &view->text;
    text->size = 0;
    if (row->kind == KIND_ROOT)
        return "total";
    if (row->kind == KIND_MODULE)
        return *label->module ? label->module : "<no module>";
    if (row->kind == KIND_FILE)
        return *label->file ? path_base(label->file) : "<no source file>";
    if (kind_is_frame(row->kind))
        return database_string(view->db, scope->name);
    code_name(view->db, row->kind, scope, text);
    /* In a list nothing above the row says where it is. */
    const uint32_t function = scope->function ? scope->function : row->scope;
    if (view->type->shape == SHAPE_LIST)
        buffer_printf(text, " in %s",
                      database_string(view->db, database_scope(view->db, function).name));
    return buffer_text(text);
}

struct label view_label(struct view *view, const struct row *row)
{
    struct database *db = view->db;
    struct scope scope = database_scope(db, row->scope);
    if (row->kind == KIND_MODULE)
        scope.module = row->subject;
    if (row->kind == KIND_FILE) {
        scope.file = row->subject;
        scope.module = row->parent->subject;
    }
    if (row->kind == KIND_LINE && scope.kind != KIND_LINE) /* the rest of a function */
        scope.line = 0;
    struct label label = { .file = database_string(db, scope.file),
                           .module = database_string(db, database_module(db, scope.module).name),
                           .call_file = database_string(db, row->call_file),
                           .line = scope.line,
                           .call_line = row->call_line,
                           .file_number = scope.file,
                           .call_file_number = row->call_file };
    label.name = make_name(view, row, &scope, &label);
    return label;
}

void code_add_columns(struct view *view)
{
    static const char *const first[] = { "depth", "kind", "name", "file", "line", "module" };
    for (size_t i = 0; i < LENGTH(first); i++)
        view_add_column(view, first[i], "");
    for (size_t metric = 0; metric < view->metric_count; metric++) {
        const char *name = profile_overview(view->profile)->metrics[metric].name;
        view_add_column(view, name, " (I)");
        view_add_column(view, name, " (E)");
    }
    view->ratio_count = ratios_find(profile_overview(view->profile), view->ratios);
    for (size_t i = 0; i < view->ratio_count; i++) {
        view_add_column(view, view->ratios[i].name, " (I)");
        view_add_column(view, view->ratios[i].name, " (E)");
    }
    if (view->type->shape == SHAPE_TREE) {
        view_add_column(view, "call_file", "");
        view_add_column(view, "call_line", "");
    }
}

static struct cell text_cell(const char *text)
{
    return (struct cell){ .type = *text ? CELL_TEXT : CELL_EMPTY, .text = text };
}

static struct cell line_cell(uint32_t line)
{
    return (struct cell){ .type = line ? CELL_NUMBER : CELL_EMPTY, .number = line };
}

struct cell code_cell(struct view *view, const struct row *row, size_t column)
{
    const size_t first_ratio = FIRST_VALUE + 2 * view->metric_count;
    const size_t first_extra = first_ratio + 2 * view->ratio_count;
    if (column == DEPTH)
        return (struct cell){ .type = CELL_NUMBER,
                              .number = row->depth - (view->type->shape == SHAPE_LIST) };
    if (column == KIND)
        return text_cell(kind_name(row->kind));
    if (column >= FIRST_VALUE && column < first_ratio)
        return amount_cell(view, (uint32_t)(column - FIRST_VALUE) / 2,
                           row->values[column - FIRST_VALUE]);
    if (column >= first_ratio && column < first_extra)
        return view_ratio(view, row, (column - first_ratio) / 2, (column - first_ratio) % 2);
    const struct label label = view_label(view, row);
    switch (column) {
    case NAME:
        return text_cell(label.name);
    case FILE_NAME:
        return text_cell(label.file);
    case LINE:
        return line_cell(label.line);
    case MODULE:
        return text_cell(label.module);
    default:
        return column == first_extra ? text_cell(label.call_file) : line_cell(label.call_line);
    }
}

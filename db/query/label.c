/* The names of rows of code. */
#include <inttypes.h>

#include "common/file.h"
#include "db/query/code.h"
#include "db/query/rows.h"

const char *kind_name(uint32_t kind)
{
    static const char *const names[] = { "root",   "module", "file", "function",
                                         "inline", "loop",   "line", "instruction" };
    return names[kind];
}

void widths_name(uint32_t widths, struct buffer *out)
{
    const char *before = widths & WIDTH_SCALAR ? " or vector " : "vector ";
    if (widths & WIDTH_SCALAR)
        buffer_printf(out, "scalar");
    for (uint32_t bits = 2 * WIDTH_SCALAR; bits && bits <= widths; bits *= 2) {
        if (widths & bits) {
            buffer_printf(out, "%s%" PRIu32, before, bits);
            before = "/";
        }
    }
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
    if (row->kind == KIND_LINE && !scope->line && profile_is_filtered(view->profile))
        buffer_printf(text, "<filtered, or no line>");
    else
        code_name(view->db, row->kind, scope, text);
    /* In a list nothing above the row says where it is. */
    const uint32_t function = scope->function ? scope->function : row->scope;
    if (view->type->shape == SHAPE_LIST || row == view->top || (view->flatten && row->level == 1))
        buffer_printf(text, " in %s", scope_name(view->db, function));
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
                           .module = module_name(db, scope.module),
                           .call_file = database_string(db, row->call_file),
                           .line = scope.line,
                           .call_line = row->call_line,
                           .widths = row->kind == KIND_LOOP ? scope.widths : 0,
                           .file_number = scope.file,
                           .call_file_number = row->call_file };
    for (uint32_t at = row->parts ? row->parts->context : 0;
         row->kind == KIND_LOOP && database_context_kind(db, at) == KIND_LOOP;
         at = database_context(db, at).parent)
        label.loop_depth++;
    if (label.widths && row->parts && !row->parts->next)
        label.widths = database_context(db, row->parts->context).width;
    label.name = make_name(view, row, &scope, &label);
    return label;
}

/* Fits a row's name and its place into a width. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/query/format.h"

/* As "libm.so.6+0x1f00" and HPCToolkit's "exp [libm.so.6]" do. */
static bool names_module(const char *name, const char *module)
{
    const size_t length = strlen(module);
    const char *bracket = strrchr(name, '[');
    return strncmp(name, module, length) == 0 ||
           (bracket && strncmp(bracket + 1, module, length) == 0);
}

/* As that of an OpenMP region does. */
static bool names_call_site(const struct label *label)
{
    return strstr(label->name, " at ") && label->call_line == label->line &&
           label->call_file_number == label->file_number;
}

bool format_names_place(const char *name, const char *file, uint32_t line)
{
    char *place = memory_printf(" at %s:%" PRIu32, path_base(file), line);
    const bool names = path_has_suffix(name, place);
    free(place);
    return names;
}

static void describe_place(const struct view *view, const struct row *row,
                           const struct label *label, struct buffer *place)
{
    if (row->is_waiting) {
        buffer_printf(place, " (waiting)");
        return;
    }
    if (row->kind == KIND_INLINE)
        buffer_printf(place, " (inlined)");
    if (row->kind == KIND_LOOP && (!label->line || label->widths)) {
        buffer_printf(place, " (");
        if (!label->line)
            buffer_printf(place, "depth %" PRIu32 "%s", label->loop_depth,
                          label->widths ? ", " : "");
        widths_name(label->widths, place);
        buffer_printf(place, ")");
    }
    if (label->call_line && !view->type->shows_callers && names_call_site(label))
        return;
    if (label->call_line)
        buffer_printf(place, " %s %s:%" PRIu32, view->type->shows_callers ? "at" : "from",
                      path_base(label->call_file), label->call_line);
    else if (row->kind == KIND_FILE && row->level <= 1 && *label->module)
        buffer_printf(place, " [%s]", label->module);
    else if (!kind_is_frame(row->kind) || format_names_place(label->name, label->file, label->line))
        return;
    else if (label->line && (view->type->shape == SHAPE_LIST || row->level <= 1))
        buffer_printf(place, " %s:%" PRIu32, path_base(label->file), label->line);
    else if ((row->parent->kind != KIND_FILE || row->level <= 1) && *label->module &&
             !names_module(label->name, label->module))
        buffer_printf(place, *label->module == '[' ? " %s" : " [%s]", label->module);
}

/* Of "PLACE in FUNCTION" the place stays whole, since it is what tells the rows apart. */
static size_t format_placed(struct buffer *out, const char *name, size_t width)
{
    enum { LEAST_FUNCTION = 16 };
    const char *in = strstr(name, " in ");
    if (!in || text_width(name) <= width)
        return format_name(out, name, width);
    if (strncmp(name, "loop at ", 8) == 0 && (size_t)(in - name) + 4 + LEAST_FUNCTION > width)
        name += 8;
    char *place = memory_printf("%.*s", (int)(in - name), name);
    size_t used = text_fit(out, place, width, CUT_START);
    free(place);
    if (used + 8 > width)
        return used;
    buffer_printf(out, " in ");
    return used + 4 + format_name(out, in + 4, width - used - 4);
}

void format_row(struct view *view, const struct row *row, size_t width, struct buffer *name,
                struct buffer *place)
{
    const struct label label = view_label(view, row);
    struct buffer raw = { 0 };
    describe_place(view, row, &label, &raw);
    /* A call site tells two rows of one function apart, so a long name gives way to it. */
    const size_t wanted = text_width(buffer_text(&raw));
    const size_t reserved = (label.call_line || row->is_waiting || row->kind == KIND_LOOP) &&
                                    wanted <= width / (label.call_line && !row->is_waiting ? 3 : 2)
                                ? wanted
                                : 0;
    const size_t left = width - (row->kind == KIND_LOOP || row->kind == KIND_LINE
                                     ? format_placed
                                     : format_name)(name, label.name, width - reserved);
    if (wanted <= left || (left >= 24 && label.line))
        text_fit(place, buffer_text(&raw), left, CUT_MIDDLE);
    buffer_free(&raw);
}

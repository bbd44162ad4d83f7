#include "struct/print.h"

#include <inttypes.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"

static const char text_heading[] = "Outline of ";
static const char csv_heading[] =
    "depth,kind,name,file,line,call_file,call_line,address,module,vector_bits\n";

static int depth_of(const struct outline *outline, const struct outline_scope *scope)
{
    int depth = 0;
    for (; scope->parent != OUTLINE_NO_PARENT; scope = &outline->scopes[scope->parent])
        depth++;
    return depth;
}

static void print_place(struct buffer *out, const char *before, const char *file, uint32_t line)
{
    if (!*file)
        return;
    buffer_printf(out, "%s", before);
    text_printable(out, file);
    buffer_printf(out, ":%" PRIu32, line);
}

static void print_scope(struct buffer *out, const struct outline_scope *scope)
{
    switch (scope->kind) {
    case OUTLINE_FUNCTION:
        text_printable(out, scope->name);
        print_place(out, "  ", scope->file, scope->line);
        break;
    case OUTLINE_INLINE:
        buffer_printf(out, "inline ");
        text_printable(out, scope->name);
        print_place(out, "  ", path_base(scope->file), scope->line);
        print_place(out, ", called at ", path_base(scope->call_file), scope->call_line);
        break;
    case OUTLINE_LOOP:
        if (*scope->file)
            print_place(out, "loop at ", path_base(scope->file), scope->line);
        else
            buffer_printf(out, "loop at 0x%" PRIx64, scope->address);
        if (scope->vector_bits)
            buffer_printf(out, " (vector %u)", scope->vector_bits);
        else
            buffer_printf(out, " (scalar)");
        break;
    }
}

static void print_text(const struct outline *outline, struct buffer *out)
{
    buffer_printf(out, "%s%s", out->size ? "\n" : "", text_heading);
    text_printable(out, outline->path);
    buffer_add(out, "\n", 1);
    for (size_t i = 0; i < outline->scope_count; i++) {
        buffer_printf(out, "%*s", 2 + 2 * depth_of(outline, &outline->scopes[i]), "");
        print_scope(out, &outline->scopes[i]);
        buffer_add(out, "\n", 1);
    }
}

static void print_csv(const struct outline *outline, struct buffer *out)
{
    if (!out->size)
        buffer_printf(out, "%s", csv_heading);
    for (size_t i = 0; i < outline->scope_count; i++) {
        const struct outline_scope *scope = &outline->scopes[i];
        buffer_printf(out, "%d,%s,", depth_of(outline, scope), outline_kinds[scope->kind]);
        text_csv(out, scope->name);
        buffer_add(out, ",", 1);
        text_csv(out, scope->file);
        buffer_printf(out, ",%" PRIu32 ",", scope->line);
        text_csv(out, scope->call_file);
        buffer_printf(out, ",%" PRIu32 ",0x%" PRIx64 ",", scope->call_line, scope->address);
        text_csv(out, path_base(outline->path));
        buffer_add(out, ",", 1);
        if (scope->kind == OUTLINE_LOOP)
            buffer_printf(out, "%u", scope->vector_bits);
        buffer_add(out, "\n", 1);
    }
}

const struct printer *printer_named(const char *name)
{
    static const struct printer printers[] = {
        { .name = "text", .signature = text_heading, .print = print_text },
        { .name = "csv", .signature = csv_heading, .print = print_csv },
    };
    for (size_t i = 0; i < LENGTH(printers); i++)
        if (strcmp(name, printers[i].name) == 0)
            return &printers[i];
    return NULL;
}

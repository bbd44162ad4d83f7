#include "struct/debug/line_header.h"

#include <stdlib.h>

#include "common/memory.h"
#include "struct/debug/library.h"

struct parser {
    struct cursor c;
    const struct sections *sections;
    unsigned offset_size;
};

static void add_path(struct line_paths *paths, struct line_path path)
{
    paths->items = memory_grow(paths->items, &paths->capacity, paths->count + 1, sizeof path);
    paths->items[paths->count++] = path;
}

static void read_old_paths(struct cursor *c, struct line_header *header, const char *unit_folder)
{
    add_path(&header->folders, (struct line_path){ unit_folder, 0 });
    for (const char *name; *(name = cursor_string(c));)
        add_path(&header->folders, (struct line_path){ name, 0 });
    add_path(&header->files, (struct line_path){ NULL, 0 });
    for (const char *name; *(name = cursor_string(c));) {
        add_path(&header->files, (struct line_path){ name, cursor_varint(c) });
        cursor_varint(c); /* its time */
        cursor_varint(c); /* its size */
    }
}

static const char *string_in(struct parser *p, enum debug_section section)
{
    struct cursor text = section_from(p->sections, section, cursor_fixed(&p->c, p->offset_size));
    const char *string = cursor_string(&text);
    p->c.failed |= text.failed;
    return string;
}

/* A string comes back as the name, and a number as the folder. */
static struct line_path read_field(struct parser *p, uint64_t form)
{
    struct line_path field = { NULL, 0 };
    switch (form) {
    case DW_FORM_string:
        return (struct line_path){ cursor_string(&p->c), 0 };
    case DW_FORM_line_strp:
        return (struct line_path){ string_in(p, SECTION_LINE_STR), 0 };
    case DW_FORM_strp:
        return (struct line_path){ string_in(p, SECTION_STR), 0 };
    case DW_FORM_udata:
        return (struct line_path){ NULL, cursor_varint(&p->c) };
    case DW_FORM_data1:
        return (struct line_path){ NULL, cursor_fixed(&p->c, 1) };
    case DW_FORM_data2:
        return (struct line_path){ NULL, cursor_fixed(&p->c, 2) };
    case DW_FORM_data4:
        return (struct line_path){ NULL, cursor_fixed(&p->c, 4) };
    case DW_FORM_data8:
        return (struct line_path){ NULL, cursor_fixed(&p->c, 8) };
    case DW_FORM_data16:
        cursor_take(&p->c, 16);
        return field;
    case DW_FORM_block:
        cursor_take(&p->c, cursor_varint(&p->c));
        return field;
    default:
        p->c.failed = true;
        return field;
    }
}

/* From DWARF 5 on, a list says first which fields its items have. */
static void read_paths(struct parser *p, struct line_paths *paths)
{
    const uint64_t field_count = cursor_fixed(&p->c, 1);
    const struct cursor layout = p->c;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_varint(&p->c);
    for (uint64_t left = cursor_varint(&p->c); left && field_count && !p->c.failed; left--) {
        struct line_path path = { NULL, 0 };
        struct cursor fields = layout;
        for (uint64_t i = 0; i < field_count; i++) {
            const uint64_t meaning = cursor_varint(&fields);
            const struct line_path field = read_field(p, cursor_varint(&fields));
            if (meaning == DW_LNCT_path)
                path.name = field.name;
            else if (meaning == DW_LNCT_directory_index)
                path.folder = field.folder;
        }
        add_path(paths, path);
    }
}

bool line_header_read(struct line_header *header, const struct sections *sections, uint64_t offset,
                      const char *unit_folder)
{
    struct cursor rest = section_from(sections, SECTION_LINE, offset);
    struct parser p = { .sections = sections };
    struct cursor *c = &p.c;
    *c = take_counted(&rest, &p.offset_size);
    const uint64_t version = cursor_fixed(c, 2);
    cursor_take(c, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    const uint64_t header_size = cursor_fixed(c, p.offset_size);
    struct cursor program = *c;
    cursor_take(&program, header_size);
    header->instruction_size = cursor_fixed(c, 1);
    cursor_take(c, version >= 4 ? 1 : 0); /* operations in an instruction */
    cursor_take(c, 1);                    /* default_is_stmt */
    header->line_base = (int8_t)cursor_fixed(c, 1);
    header->line_range = cursor_fixed(c, 1);
    header->opcode_base = cursor_fixed(c, 1);
    header->operand_counts = cursor_take(c, header->opcode_base - UINT64_C(1));
    if (version >= 5) {
        read_paths(&p, &header->folders);
        read_paths(&p, &header->files);
    } else {
        read_old_paths(c, header, unit_folder);
    }
    if (c->failed || program.failed || version < 2 || version > 5 || !header->line_range) {
        header->files.count = 0;
        return false;
    }
    header->program = program;
    return true;
}

void line_header_free(struct line_header *header)
{
    free(header->folders.items);
    free(header->files.items);
}

/* Frees `path`, unless it is returned. */
static char *inside_folder(const struct line_header *header, uint64_t number, char *path)
{
    const char *folder = number < header->folders.count ? header->folders.items[number].name : NULL;
    if (*path == '/' || !folder || !*folder)
        return path;
    char *longer = memory_printf("%s/%s", folder, path);
    free(path);
    return longer;
}

char *line_header_path(const struct line_header *header, uint64_t file)
{
    if (file >= header->files.count || !header->files.items[file].name)
        return NULL;
    const struct line_path *entry = &header->files.items[file];
    char *path = inside_folder(header, entry->folder, memory_string(entry->name));
    return entry->folder ? inside_folder(header, 0, path) : path;
}

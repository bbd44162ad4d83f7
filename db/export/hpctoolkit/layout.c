#include "db/export/hpctoolkit/layout.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/text.h"

struct layout layout_create(const char *folder, struct hpc_file_type type)
{
    struct layout layout = { .type = type, .path = path_join(folder, type.name) };
    layout.out = output_create(layout.path);
    buffer_printf(&layout.out.pending, HPC_MAGIC "%s", type.tag);
    layout_number(&layout, HPC_MAJOR_VERSION, 2);
    for (unsigned i = 0; i < 2 * type.sections; i++)
        layout_number(&layout, 0, 8);
    return layout;
}

bool layout_close(struct layout *layout, struct error *err)
{
    layout_align(layout, 8);
    buffer_printf(&layout->out.pending, "%s", layout->type.footer);
    const bool ok = output_close(&layout->out, layout->path, err);
    free(layout->path);
    return ok;
}

void layout_begin_section(struct layout *layout, unsigned section)
{
    layout->section = section;
    layout->section_start = layout_align(layout, 8);
}

void layout_end_section(struct layout *layout)
{
    const uint64_t entry = HPC_HEADER_SIZE + layout->section * HPC_SECTION_SIZE;
    output_patch(&layout->out, entry, layout_position(layout) - layout->section_start);
    output_patch(&layout->out, entry + 8, layout->section_start);
}

uint64_t layout_position(const struct layout *layout)
{
    return output_position(&layout->out);
}

uint64_t layout_align(struct layout *layout, unsigned alignment)
{
    while (layout_position(layout) % alignment)
        layout_number(layout, 0, 1);
    return layout_position(layout);
}

uint64_t layout_number(struct layout *layout, uint64_t value, unsigned size)
{
    output_drain(&layout->out);
    buffer_fixed(&layout->out.pending, value, size);
    return layout_position(layout) - size;
}

uint64_t layout_double(struct layout *layout, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return layout_number(layout, bits, sizeof bits);
}

uint64_t layout_string(struct layout *layout, const char *text)
{
    const uint64_t start = layout_position(layout);
    text_clean(&layout->out.pending, text);
    layout_number(layout, 0, 1);
    return start;
}

void layout_point(struct layout *layout, uint64_t position, uint64_t target)
{
    output_patch(&layout->out, position, target);
}

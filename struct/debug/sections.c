#include "struct/debug/sections.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "common/parallel.h"
#include "struct/debug/library.h"

enum { COMPRESSION_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack */
enum { SPARE_ROOM = 1 << 20 }; /* beyond MOST_EXPANSION, for tiny files */

const char *const section_names[SECTION_COUNT] = {
    [SECTION_INFO] = ".debug_info",         [SECTION_LINE] = ".debug_line",
    [SECTION_ABBREV] = ".debug_abbrev",     [SECTION_STR] = ".debug_str",
    [SECTION_LINE_STR] = ".debug_line_str", [SECTION_STR_OFFSETS] = ".debug_str_offsets",
    [SECTION_ADDR] = ".debug_addr",         [SECTION_RANGES] = ".debug_ranges",
    [SECTION_RNGLISTS] = ".debug_rnglists", [SECTION_CU_INDEX] = ".debug_cu_index",
};

struct loading {
    struct dwarf_file *file;
    struct cursor packed[SECTION_COUNT];
    enum debug_section which[SECTION_COUNT];
    Elf64_Chdr headers[SECTION_COUNT];
    size_t count;
    uint64_t room; /* for the rest, once decompressed */
    atomic_bool failed;
};

/* ELF's header for compressed data, or the older "ZLIB" and a big-endian size. */
static Elf64_Chdr take_compression(const struct section *section, struct cursor *c)
{
    Elf64_Chdr header = { .ch_type = ELFCOMPRESS_ZLIB };
    if (section->flags & SHF_COMPRESSED) {
        header.ch_type = (uint32_t)cursor_fixed(c, 8);
        header.ch_size = cursor_fixed(c, 8);
        cursor_take(c, sizeof header.ch_addralign);
    } else {
        cursor_take(c, 4);
        header.ch_size = __builtin_bswap64(cursor_fixed(c, 8));
    }
    return header;
}

static bool decompress(const Elf64_Chdr *header, struct cursor packed, void *bytes)
{
    uLongf size = header->ch_size;
    if (header->ch_type == COMPRESSION_ZSTD)
        return ZSTD_decompress(bytes, size, packed.at, cursor_left(&packed)) == size;
    return header->ch_type == ELFCOMPRESS_ZLIB &&
           uncompress(bytes, &size, packed.at, cursor_left(&packed)) == Z_OK &&
           size == header->ch_size;
}

static void add_packed(struct loading *loading, enum debug_section which,
                       const struct section *section)
{
    struct cursor packed = cursor_over(section->bytes, section->size);
    const Elf64_Chdr header = take_compression(section, &packed);
    if (packed.failed) {
        loading->failed = true;
    } else if (header.ch_size > loading->room) {
        loading->file->is_too_large = true;
    } else if (header.ch_size) {
        loading->room -= header.ch_size;
        loading->which[loading->count] = which;
        loading->headers[loading->count] = header;
        loading->packed[loading->count++] = packed;
    }
}

static void inflate_section(void *state, size_t item, unsigned worker)
{
    (void)worker;
    struct loading *loading = state;
    const Elf64_Chdr *header = &loading->headers[item];
    /* Not memory_new: a size that cannot be had may be damage, and is no reason to exit. */
    void *bytes = loading->file->inflated[loading->which[item]] = malloc(header->ch_size);
    if (bytes && decompress(header, loading->packed[item], bytes))
        loading->file->sections.of[loading->which[item]] = cursor_over(bytes, header->ch_size);
    else
        loading->failed = true;
}

void dwarf_file_load(struct dwarf_file *file, const struct binary *binary, bool is_split,
                     unsigned jobs)
{
    struct loading loading = { .file = file,
                               .room = MOST_EXPANSION * (uint64_t)binary->file.size + SPARE_ROOM };
    *file = (struct dwarf_file){ 0 };
    for (enum debug_section i = 0; i < SECTION_COUNT; i++) {
        const char *suffix = is_split && i != SECTION_CU_INDEX ? ".dwo" : "";
        char name[32], old_name[32];
        snprintf(name, sizeof name, "%s%s", section_names[i], suffix);
        snprintf(old_name, sizeof old_name, ".z%s%s", section_names[i] + 1, suffix);
        const struct section *section = binary_last_section(binary, name);
        file->sections.of[i] = cursor_over("", 0);
        if (section && !(section->flags & SHF_COMPRESSED))
            file->sections.of[i] = cursor_over(section->bytes, section->size);
        else if (section || (section = binary_last_section(binary, old_name)))
            add_packed(&loading, i, section);
    }
    parallel_for(loading.count, jobs, inflate_section, &loading);
    file->is_damaged = loading.failed;
}

void dwarf_file_free(struct dwarf_file *file)
{
    for (size_t i = 0; i < SECTION_COUNT; i++)
        free(file->inflated[i]);
}

struct cursor section_from(const struct sections *sections, enum debug_section section,
                           uint64_t offset)
{
    struct cursor c = sections->of[section];
    cursor_take(&c, offset);
    return c;
}

struct cursor take_counted(struct cursor *c, unsigned *offset_size)
{
    uint64_t size = cursor_fixed(c, 4);
    *offset_size = size == UINT32_MAX ? 8 : 4;
    if (size == UINT32_MAX)
        size = cursor_fixed(c, 8);
    const uint8_t *bytes = cursor_take(c, size);
    return c->failed ? *c : cursor_over(bytes, size);
}

bool unit_header_read(struct unit_header *header, const struct sections *sections, uint64_t offset)
{
    struct cursor all = section_from(sections, SECTION_INFO, offset);
    *header = (struct unit_header){ .bytes = all };
    struct cursor c = take_counted(&all, &header->offset_size);
    header->bytes.end = c.failed ? header->bytes.at : c.end;
    header->version = cursor_fixed(&c, 2);
    const bool is_new = header->version >= 5;
    const uint64_t type = is_new ? cursor_fixed(&c, 1) : DW_UT_compile;
    uint64_t address_size = is_new ? cursor_fixed(&c, 1) : 0;
    header->abbreviations = cursor_fixed(&c, header->offset_size);
    if (!is_new)
        address_size = cursor_fixed(&c, 1);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        header->split_id = cursor_fixed(&c, 8);
    header->holds_types = type == DW_UT_type || type == DW_UT_split_type;
    header->root = (uint64_t)(c.at - header->bytes.at);
    return cursor_left(&c) && header->version >= 2 && header->version <= 5 && address_size == 8 &&
           type >= DW_UT_compile && type <= DW_UT_split_type &&
           header->abbreviations < cursor_left(&sections->of[SECTION_ABBREV]);
}

/* The DWARF sections of one file, decompressed, and the headers of the units in them. */
#ifndef STRUCT_DEBUG_SECTIONS_H
#define STRUCT_DEBUG_SECTIONS_H

#include "struct/debug/debug.h"

/* Those that are never needed, such as the large location lists, are not listed. */
enum debug_section {
    SECTION_INFO,
    SECTION_LINE,
    SECTION_ABBREV,
    SECTION_STR,
    SECTION_LINE_STR,
    SECTION_STR_OFFSETS,
    SECTION_ADDR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_CU_INDEX,
    SECTION_COUNT,
};

extern const char *const section_names[SECTION_COUNT];

/* What is missing is empty. */
struct sections {
    struct cursor of[SECTION_COUNT];
};

struct dwarf_file {
    struct sections sections;
    void *inflated[SECTION_COUNT];
    bool is_damaged;   /* a section cannot be decompressed */
    bool is_too_large; /* one was left out, because of MOST_EXPANSION */
};

/* `binary` must outlive `file`. With `is_split`, takes the sections that end in `.dwo`. */
void dwarf_file_load(struct dwarf_file *file, const struct binary *binary, bool is_split,
                     unsigned jobs);
/* Accepts a zeroed file. */
void dwarf_file_free(struct dwarf_file *file);

/* A section from `offset` on; failed if that is past its end. */
struct cursor section_from(const struct sections *sections, enum debug_section section,
                           uint64_t offset);
/* Steps over a length and what it counts, and returns the latter. */
struct cursor take_counted(struct cursor *c, unsigned *offset_size);

struct unit_header {
    struct cursor bytes;    /* of the whole unit */
    uint64_t root;          /* the offset of its first entry among them */
    uint64_t abbreviations; /* the offset of its table of them */
    uint64_t split_id;      /* from DWARF 5 on */
    unsigned version, offset_size;
    bool holds_types; /* and nothing else */
};

/* False unless a plausible unit starts at `offset`. `bytes` is empty if its length is wrong. */
bool unit_header_read(struct unit_header *header, const struct sections *sections, uint64_t offset);

#endif

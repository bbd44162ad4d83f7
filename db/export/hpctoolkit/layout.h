/* Lays out the records of one of HPCToolkit's files. */
#ifndef DB_EXPORT_HPCTOOLKIT_LAYOUT_H
#define DB_EXPORT_HPCTOOLKIT_LAYOUT_H

#include "db/export/output.h"
#include "db/sources/hpctoolkit/format.h"

struct layout {
    struct output out;
    struct hpc_file_type type;
    char *path;
    unsigned section;
    uint64_t section_start;
};

struct layout layout_create(const char *folder, struct hpc_file_type type);
bool layout_close(struct layout *layout, struct error *err);
void layout_begin_section(struct layout *layout, unsigned section);
void layout_end_section(struct layout *layout);

uint64_t layout_position(const struct layout *layout);
/* Pads to a multiple of `alignment`, and returns the position. */
uint64_t layout_align(struct layout *layout, unsigned alignment);
/* Each of these returns where it put the value. */
uint64_t layout_number(struct layout *layout, uint64_t value, unsigned size);
uint64_t layout_double(struct layout *layout, double value);
uint64_t layout_string(struct layout *layout, const char *text);
/* Makes the pointer at `position` point to `target`. */
void layout_point(struct layout *layout, uint64_t position, uint64_t target);

#endif

/* What the files of this folder share. An entry is what DWARF calls a DIE. */
#ifndef STRUCT_DEBUG_READER_H
#define STRUCT_DEBUG_READER_H

#include <stdatomic.h>

#include "common/intern.h"
#include "struct/debug/debug.h"
#include "struct/debug/library.h"
#include "struct/debug/line_header.h"

#define NO_NODE UINT32_MAX

enum language { LANGUAGE_FLAT, LANGUAGE_SCOPED, LANGUAGE_FORTRAN };

struct unit {
    uint64_t offset;      /* of its first entry */
    uint64_t base;        /* what its range lists are relative to */
    uint64_t range_lists; /* where the table of them is */
    enum language language;
    atomic_bool damaged, elsewhere;
};

struct range_list {
    struct owned_range *items;
    size_t count, capacity;
};

struct debug_info {
    const struct binary *binary;
    const struct symbols *symbols;
    struct names *names;
    struct library_sections sections;
    struct cursor range_lists; /* a section that libdwarf is not given */
    struct unit *units;        /* sorted */
    size_t unit_count, unit_capacity;
    struct range_list coverage;
    bool incomplete; /* the list of units ends early */
    struct debug_reader *first_reader;
};

/* An entry that is a function, an inlined call, or something that qualifies their names. */
struct node {
    uint64_t offset;
    uint32_t parent, end; /* its descendants are the nodes that follow, up to `end` */
    uint16_t tag;
};

/* What one reader has loaded of one unit. Each part is loaded when it is first needed. */
struct unit_cache {
    bool has_header, has_nodes;
    struct line_header header;
    const char **files; /* those of the header that have been asked for */
    struct node *nodes; /* in pre-order, and so sorted */
    size_t node_count, node_capacity;
    struct range_list functions; /* owned by nodes */
};

/* An out-of-line copy of the function that is declared by the entry at `origin`. */
struct copy {
    uint64_t origin;
    const struct symbol *symbol;
};

struct debug_reader {
    struct debug_info *info;
    struct library_session *session;
    Dwarf_Debug handle;
    Dwarf_Error error;
    struct unit_cache *caches; /* for each unit */

    uint32_t unit; /* the current one, which the rest is about; or NO_UNIT */
    bool has_rows, has_copies;
    struct line_row *rows;
    size_t row_count, row_capacity;
    struct copy *copies; /* sorted */
    size_t copy_count, copy_capacity;
    struct key_table identified; /* offsets of entries */
    struct context *identities;
    size_t identity_capacity;
};

/* entries.c: what fails in these counts as absent, and marks the current unit as damaged. */

/* Is `result`, of a libdwarf call that was given `&reader->error`, a success? */
bool reader_ok(struct debug_reader *reader, int result);
/* These return NULL if there is none. Free the result with dwarf_dealloc_die. */
Dwarf_Die entry_at(struct debug_reader *reader, uint64_t offset);
Dwarf_Die entry_child(struct debug_reader *reader, Dwarf_Die entry);
Dwarf_Die entry_sibling(struct debug_reader *reader, Dwarf_Die entry);
uint64_t entry_offset(struct debug_reader *reader, Dwarf_Die entry);
bool entry_has(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name);
bool entry_number(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name, uint64_t *number);
bool entry_form_number(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name,
                       Dwarf_Half *form, uint64_t *number);
/* NULL if absent. Lives as long as the sections. */
const char *entry_string(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name);
/* The offset of the entry that this one is an instance or the definition of, or 0. */
uint64_t entry_origin(struct debug_reader *reader, Dwarf_Die entry);

/* ranges.c */

/* Appends the code of `entry`, which is in `unit`, less what the linker discarded. */
void entry_ranges(struct debug_reader *reader, Dwarf_Die entry, uint32_t unit, uint32_t owner,
                  struct range_list *list);

/* units.c */

/* Sorts a list for ranges_find. Where ranges overlap the first keeps the overlap. */
void ranges_sort(struct range_list *list);
const struct owned_range *ranges_find(const struct range_list *list, uint64_t address);
/* The unit that holds the entry at `offset`, or NO_UNIT. */
uint32_t unit_of_entry(const struct debug_info *info, uint64_t offset);
/* Makes the unit that covers `address` the current one. False if there is none. */
bool reader_enter(struct debug_reader *reader, uint64_t address);

/* nodes.c */

/* The cache of `unit`, with `nodes` and `functions` loaded. */
const struct unit_cache *unit_nodes(struct debug_reader *reader, uint32_t unit);

/* lines.c */

/* The path of a unit's file, or NULL. */
const char *unit_file(struct debug_reader *reader, uint32_t unit, uint64_t number);
/* Fills `rows` for the current unit. */
void reader_load_rows(struct debug_reader *reader);

/* identity.c */

/* The name and definition of the function at `offset`, as the current unit knows it. */
struct context reader_identify(struct debug_reader *reader, uint64_t offset);

#endif

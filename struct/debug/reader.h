/* What the files of this folder share. An entry is what DWARF calls a DIE. */
#ifndef STRUCT_DEBUG_READER_H
#define STRUCT_DEBUG_READER_H

#include <stdatomic.h>

#include "common/intern.h"
#include "struct/debug/debug.h"
#include "struct/debug/library.h"
#include "struct/debug/line_header.h"
#include "struct/debug/split.h"

#define NO_NODE UINT32_MAX
#define NO_LINES UINT64_MAX

/* An entry is known by its unit's number and its offset in that unit. 0 is no entry. */
static inline uint64_t entry_id(uint32_t unit, uint64_t offset)
{
    return offset <= UINT32_MAX ? (uint64_t)unit << 32 | offset : 0;
}

static inline uint32_t unit_of_entry(uint64_t id)
{
    return id >> 32;
}

enum language { LANGUAGE_UNKNOWN, LANGUAGE_FLAT, LANGUAGE_SCOPED, LANGUAGE_FORTRAN, LANGUAGE_RUST };

struct unit {
    uint64_t offset; /* in its file's .debug_info; UINT64_MAX if it is only a line table */
    uint64_t lines;  /* the offset of its line table, or NO_LINES */
    atomic_bool is_damaged, lacks_shared;
    _Atomic(const char *) missing_split; /* the path of its .dwo file, if that was not found */
};

/* A file's sections, and the run of units that are in them. */
struct unit_file {
    struct dwarf_file dwarf;
    uint32_t first, count;
};

struct range_list {
    struct owned_range *items;
    size_t count, capacity;
    uint64_t bytes_read; /* of range lists, to fill it */
};

struct debug_info {
    const struct binary *binary;
    const struct symbols *symbols;
    struct names *names;
    struct unit_file own, shared; /* the latter holds what dwz has factored out */
    struct binary *shared_binary;
    const char *shared_name;
    struct split_file package;
    struct unit *units;
    size_t unit_count, unit_capacity;
    size_t lost_units; /* whose headers are damaged */
    struct range_list coverage;
};

/* An entry that is a function, an inlined call, or something that qualifies their names. */
struct node {
    uint64_t id;
    uint32_t parent, end; /* its descendants are the nodes that follow, up to `end` */
    uint16_t tag;
};

/*
 * A unit as one thread has it. libdwarf is shown each unit by itself, as if it were the only one:
 * it searches its list of units for every entry that is asked for, and stops at a damaged one.
 */
struct open_unit {
    struct debug_info *info;
    uint32_t number;
    const struct unit_file *file;
    struct split_file split; /* its .dwo file */
    bool is_split;
    struct sections sections; /* that its entries refer to */
    struct unit_header header;
    struct library_session *session; /* NULL if it has no entries that can be read */
    Dwarf_Debug handle;
    Dwarf_Error error;

    /* From its first entry. */
    enum language language;
    const char *folder;
    uint64_t lines;
    uint64_t base;                                    /* what its range lists are relative to */
    uint64_t addresses, strings, range_lists, ranges; /* where its parts of those sections are */

    /* Loaded when first needed. */
    bool has_line_header, has_nodes;
    struct line_header line_header;
    const char **files; /* those of the header that have been asked for */
    struct node *nodes; /* in pre-order, and so sorted */
    size_t node_count, node_capacity;
    uint32_t *ordinals;          /* for each node, among its namesakes; see identity.c */
    struct range_list functions; /* owned by nodes */
};

/* Absent if `die` is NULL. */
struct entry {
    Dwarf_Die die;
    struct open_unit *unit;
};

/* An out-of-line copy of the function that is declared by the entry `origin`. */
struct copy {
    uint64_t origin;
    const struct symbol *symbol;
};

struct line_rows {
    struct line_row *items;
    size_t count, capacity;
};

struct home {
    struct place place; /* its line may be 0 */
    const char *name;   /* if a symbol has a fuller one than the entry; or NULL */
};

struct debug_reader {
    struct debug_info *info;
    struct open_unit **units; /* by number; NULL unless it is open */
    size_t open_count;

    struct open_unit *unit; /* the current one, which the rest is about; or NULL */
    bool has_rows, has_copies;
    struct line_rows rows;
    struct copy *copies; /* sorted */
    size_t copy_count, copy_capacity;
    struct key_table identified; /* ids of entries */
    struct context *identities;
    size_t identity_capacity;
    struct key_table origins; /* ids of entries; empty until homes.c needs them */
    struct home *homes;
};

/* open_unit.c */

/* Never NULL. A split unit is opened as its skeleton. */
struct open_unit *unit_open(struct debug_info *info, uint32_t number);
/* Goes from a skeleton to the unit that it stands for, if it is one and that can be found. */
void unit_follow_split(struct open_unit *unit);
void unit_close(struct open_unit *unit);
void unit_mark_damaged(const struct open_unit *unit);

/* entries.c: what fails in these counts as absent, and marks the unit as damaged. */

/* Free the results with entry_free. */
struct entry entry_at(struct open_unit *unit, uint64_t offset);
struct entry entry_child(struct entry entry);
struct entry entry_sibling(struct entry entry);
void entry_free(struct entry entry);
uint64_t entry_offset(struct entry entry);
uint16_t entry_tag(struct entry entry);
bool entry_has(struct entry entry, Dwarf_Half name);
/* Can entry_sibling get past it without reading the entries inside it? */
bool entry_is_skipped_whole(struct entry entry);

/* A constant, an offset in a section or an address. `form` is 0 if it is absent. */
struct number {
    uint64_t value;
    Dwarf_Half form;
    bool is_address;
};

struct number entry_number(struct entry entry, Dwarf_Half name);
/* NULL if absent. Lives as long as the unit is open. */
const char *entry_string(struct entry entry, Dwarf_Half name);
/* The id of the entry that this one is an instance or the definition of, or 0. */
uint64_t entry_origin(struct entry entry);
/* Where an inlined call stands. */
struct place entry_call(struct entry entry);
/* An item of the unit's table of addresses, or 0. */
uint64_t unit_address(const struct open_unit *unit, uint64_t index);

/* ranges.c */

/* Appends a range, unless it is of code that the linker discarded. */
void ranges_add(struct range_list *list, const struct binary *binary, struct owned_range range);
/* Appends the code of `entry`. */
void entry_ranges(struct entry entry, uint32_t owner, struct range_list *list);
/* Sorts a list for ranges_find. Where ranges overlap the first keeps the overlap. */
void ranges_sort(struct range_list *list);
const struct owned_range *ranges_find(const struct range_list *list, uint64_t address);

/* reader.c */

/* Stays open until the reader enters another unit. */
struct open_unit *reader_unit(struct debug_reader *reader, uint32_t number);
struct entry reader_entry(struct debug_reader *reader, uint64_t id);
/* Makes the unit that covers `address` the current one. False if there is none. */
bool reader_enter(struct debug_reader *reader, uint64_t address);

/* nodes.c */

/* `unit`, with `nodes` and `functions` loaded. */
const struct open_unit *unit_nodes(struct open_unit *unit);

/* lines.c */

/* The path of a unit's file, or NULL. */
const char *unit_file(struct open_unit *unit, uint64_t number);
/* Replaces the contents of `rows`. */
void unit_rows(struct open_unit *unit, struct line_rows *rows);

/* homes.c */

/* The first line of the code at `entry`. */
struct place rows_function_start(const struct line_rows *rows, uint64_t entry);
/* What the current unit's rows, which must be loaded, say about the function `origin`. */
struct home reader_home(struct debug_reader *reader, uint64_t origin);

/* identity.c */

/* The name and definition of the function `id`, as the current unit knows it. */
struct context reader_identify(struct debug_reader *reader, uint64_t id);

#endif

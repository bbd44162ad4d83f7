/*
 * What DWARF says about a function: its name, the calls inlined into it and its lines.
 *
 * One debug_info holds the sections and knows which compilation unit covers an address. Each thread
 * reads through a debug_reader of its own, which keeps one unit loaded, so asking unit by unit is
 * fastest. Damage costs only the unit that has it.
 */
#ifndef STRUCT_DEBUG_DEBUG_H
#define STRUCT_DEBUG_DEBUG_H

#include "struct/elf/binary.h"
#include "struct/elf/symbols.h"
#include "struct/names.h"

#define NO_UNIT UINT32_MAX
#define NO_CONTEXT UINT32_MAX

enum { DEEPEST_INLINE = 160 }; /* what is inlined deeper is part of its host */
enum { MOST_EXPANSION = 64 };  /* of a file's compressed sections, against its whole size */

struct debug_info;
struct debug_reader;

/* All strings are kept in the `names` given to debug_open. */
struct place {
    const char *file; /* NULL if unknown */
    uint32_t line;
};

/* The function itself, which is context 0, or a call inlined into it. Calls alike are one. */
struct context {
    const char *name; /* NULL if unknown */
    struct place definition, call;
    uint32_t parent; /* an earlier context */
    uint32_t depth;
    uint32_t first_line; /* of its code, if the definition has none; it may be inside a loop */
};

/* The line that a function is known by. */
static inline uint32_t context_line(const struct context *context)
{
    return context->definition.line ? context->definition.line : context->first_line;
}

/* Code, and the number of the context, unit or entry that it belongs to. */
struct owned_range {
    struct range range;
    uint32_t owner;
};

/* Holds from `address` up to the next row. Of the rows at one address, the last counts. */
struct line_row {
    uint64_t address;
    const char *file;
    uint32_t line;
};

struct function_source {
    struct context *contexts;
    size_t context_count, context_capacity;
    struct owned_range *ranges; /* of the contexts; a later range overrides an earlier */
    size_t range_count;
    const struct line_row *rows; /* of the whole unit, sorted; valid until the next is read */
    size_t row_count;
};

/* `file` holds the DWARF for `binary`, and may be the same. NULL if it holds none. */
struct debug_info *debug_open(const struct binary *file, const struct binary *binary,
                              const struct symbols *symbols, struct names *names, unsigned jobs);
void debug_close(struct debug_info *info);
/* The unit that covers `address`, or NO_UNIT. */
uint32_t debug_unit_at(const struct debug_info *info, uint64_t address);

struct debug_losses {
    size_t damaged; /* units that could not be read in full */
    bool has_damaged_section, has_oversized_section;
    size_t split;            /* units whose .dwo file was not found */
    const char *split_path;  /* one of those */
    const char *shared_path; /* the dwz file, if it was needed and not found */
};

/* Counts among the units that were read. */
struct debug_losses debug_losses(const struct debug_info *info);

struct debug_reader *debug_reader_create(struct debug_info *info);
void debug_reader_destroy(struct debug_reader *reader);

/* Where the run of a function's code that holds `address` ends, or 0. */
uint64_t debug_function_end(struct debug_reader *reader, uint64_t address);
/* Describes the function at `entry`. There is always a context 0, even with no `reader`. */
struct function_source debug_describe(struct debug_reader *reader, uint64_t entry);
/* The innermost context at one address. */
uint32_t function_source_context(const struct function_source *source, uint64_t address);
void function_source_free(struct function_source *source);

#endif

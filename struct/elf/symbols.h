/* The names that a binary gives its code and the functions it imports. Names are still mangled. */
#ifndef STRUCT_ELF_SYMBOLS_H
#define STRUCT_ELF_SYMBOLS_H

#include "struct/elf/binary.h"

struct symbol {
    uint64_t address, size; /* the size is 0 if no alias has one */
    const char *name;
    unsigned rank; /* among aliases, the lowest is the name that people know */
};

/* A word that the loader fills with a function's address. */
struct slot {
    uint64_t address;
    const char *name;
    uint64_t definition; /* in this binary, or 0 */
};

struct symbols {
    struct symbol *items; /* sorted; for each address the best of its aliases */
    size_t count, capacity;
    struct slot *slots; /* sorted */
    size_t slot_count, slot_capacity;
};

/* Fills a zeroed `symbols`. The names point into the two files; `debug_file` may be NULL. */
void symbols_read(struct symbols *symbols, const struct binary *binary,
                  const struct binary *debug_file);
void symbols_free(struct symbols *symbols);

/* The one that holds `address`. */
bool symbols_find_variable(const struct binary *binary, uint64_t address, struct symbol *found);

/* What starts exactly at `address`, or NULL. */
const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address);
const struct slot *symbols_slot(const struct symbols *symbols, uint64_t address);
bool symbol_is_better(const struct symbol *a, const struct symbol *b);

#endif

/* The machine code of one function, as text. */
#ifndef STRUCT_LISTING_H
#define STRUCT_LISTING_H

#include "common/error.h"
#include "common/intern.h"

struct listed_instruction {
    uint64_t address;
    const char *text; /* with the name of what it calls, if that is known */
    const char *file;
    uint32_t line;
    uint32_t loop_depth, size;
};

struct listing {
    const char *function;
    struct listed_instruction *instructions; /* by address */
    size_t count;
    struct string_table texts;
};

/* The address of the only symbol that has this demangled name, or 0. */
uint64_t listing_find(const char *path, const char *function);
/* Of the function that holds `address`. Free it in any case. */
bool listing_create(struct listing *listing, const char *path, uint64_t address, struct error *err);
void listing_free(struct listing *listing);

#endif

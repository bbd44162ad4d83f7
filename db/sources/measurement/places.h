/* Turns the addresses of a call stack into contexts: functions, inlined calls, loops and lines. */
#ifndef DB_SOURCES_MEASUREMENT_PLACES_H
#define DB_SOURCES_MEASUREMENT_PLACES_H

#include "db/sources/measurement/binaries.h"

struct places;
struct place;

/* A frame of a stack, once it is in the tree. A zeroed one is the root. */
struct position {
    uint32_t context;  /* the innermost function, inlined call or loop at its address */
    uint32_t function; /* the context of its real function */
    const struct place *place;
    const struct place *region; /* if it is an OpenMP region, whose body the next frame may be */
    uint64_t marker;            /* of a region that the next frame locates; or 0 */
    const struct place *opener; /* of a named frame: its caller, in which the next may go on */
    uint32_t opener_function;
    uint32_t scope; /* and its own scope */
    uint32_t named; /* of the frame after such a one: the context of that */
};

/* The binaries have their outlines, and outlive the result, as `remaps` do. The run began at
 * `start_real`. */
struct places *places_create(struct merge *merge, const struct binaries *binaries,
                             const struct string_table *remaps, uint64_t start_real);
void places_destroy(struct places *places);

/* The frame at an address that `caller` called. */
struct position places_enter(struct places *places, struct position caller, uint32_t binary,
                             uint64_t address);
/* A frame that stands for no code. */
struct position places_enter_named(struct places *places, struct position caller, const char *name);
/* That of a node without a binary. */
struct position places_enter_marker(struct places *places, struct position caller, uint64_t marker);
/* The context that takes cost measured in the frame itself. */
uint32_t places_leaf(struct places *places, struct position position);

#endif

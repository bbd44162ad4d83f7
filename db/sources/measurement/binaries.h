/* The binaries of a run, and their outlines: from a structure file, or analysed on demand. */
#ifndef DB_SOURCES_MEASUREMENT_BINARIES_H
#define DB_SOURCES_MEASUREMENT_BINARIES_H

#include "db/sources/source.h"
#include "struct/outline.h"

struct binary {
    struct measured_module module;
    struct key_table addresses; /* those that occur in stacks */
    struct outline *outline;    /* NULL if there is none to be had */
    uint16_t *loop_widths;      /* for each of its scopes */
    char *found_at;             /* where the same binary is now, or NULL */
};

/* A zeroed set is ready. */
struct binaries {
    struct string_table ids;
    struct binary *list; /* by the number of the id */
    size_t capacity;
    bool is_borrowed; /* the outlines are the leader's, and last only until it frees them */
};

uint32_t binaries_add(struct binaries *binaries, const char *id, const char *path);
/*
 * Collective. Gets the outlines of all members' binaries, looking in the current folder and `runs`.
 * Notes what is missing. Fails if the ranks of a team do not see the same.
 */
bool binaries_outline(struct binaries *binaries, const struct string_table *runs,
                      const struct source_options *options, struct merge *merge, struct error *err);
void binaries_free(struct binaries *binaries);

#endif

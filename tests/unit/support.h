/* What the unit tests share: cmocka, seeded randomness and small databases. */
#ifndef TESTS_UNIT_SUPPORT_H
#define TESTS_UNIT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "db/merge/merge.h"
#include "db/query/view.h"

static inline uint64_t random_next(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state ^ *state >> 32;
}

static inline uint32_t random_below(uint64_t *state, uint32_t limit)
{
    return (uint32_t)((random_next(state) >> 16) % limit);
}

/* A new folder, and a merge into it that has the metric `cost`. */
struct scratch {
    char *folder;
    struct merge *merge;
};

struct scratch scratch_create(void);
/* Writes the database, checks it and opens it. */
struct profile *scratch_open(struct scratch *scratch);
void scratch_destroy(struct scratch *scratch);

/* The context of a call to `name`, which is defined in `file`. */
uint32_t scratch_call(struct scratch *scratch, uint32_t parent, const char *name, const char *file);
/* The child of that name; fails the test without one. */
struct row *child_named(struct view *view, struct row *parent, const char *name);

#endif

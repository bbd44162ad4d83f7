/* Derived metrics: formulas over a row's costs. man/db.1 has their language. */
#ifndef DB_QUERY_FORMULA_H
#define DB_QUERY_FORMULA_H

#include "common/error.h"
#include "db/model.h"

enum cost { INCLUSIVE, EXCLUSIVE };

static inline const char *cost_name(enum cost cost)
{
    return cost == INCLUSIVE ? "inclusive" : "exclusive";
}

static inline size_t value_index(uint32_t metric, enum cost cost)
{
    return 2 * (size_t)metric + cost;
}

struct derived {
    char *name, *short_name;
    char *text; /* the formula */
    struct operation *operations;
    size_t operation_count;
};

/* `NAME=FORMULA`. On failure there is nothing to free, and `position` is where the fault lies. */
bool derived_parse(struct derived *derived, const char *definition, const struct overview *overview,
                   size_t *position, struct error *err);
/* Checks all that does not depend on which metrics there are. */
bool derived_check(const char *definition, struct error *err);
/* The same, with its metrics by name and not by position. The caller frees it. */
char *derived_with_names(const char *definition, const struct overview *overview);
struct derived derived_ratio(const char *name, const char *short_name, uint32_t numerator,
                             uint32_t denominator);
void derived_free(struct derived *derived);
/* From a row's and the root's values, at value_index. Not a number where it has no finite value. */
double derived_value(const struct derived *derived, const struct metric *metrics,
                     const uint64_t *row, const uint64_t *root_values, enum cost cost);

#endif

/* What each view should show, counted sample by sample, with no tree. */
#ifndef TESTS_UNIT_VIEW_MODEL_H
#define TESTS_UNIT_VIEW_MODEL_H

#include "common/intern.h"
#include "tests/unit/random_run.h"

enum { BUTTERFLY_SUBJECT = 1 }; /* the function whose butterfly is counted */

/* The expected rows, by their path of names. */
struct model {
    struct string_table paths;
    struct expected {
        uint64_t costs[2][RUN_RANKS];
        const struct sample *counted; /* a sample adds to an inclusive cost once */
    } * rows;
    size_t capacity;
    uint64_t total;
    bool is_filtered;
};

struct model model_create(const char *view, const struct random_run *run,
                          const struct selection *selection, const struct filter *filters,
                          size_t filter_count);
void model_free(struct model *model);

#endif

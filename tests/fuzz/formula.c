/* Formulas: what parses can be computed, and means the same with its metrics named. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/formula.h"
#include "tests/fuzz/support.h"

static struct metric metrics[] = {
    { .name = "cpu time", .unit = "s", .decimals = 9 },
    { .name = "PAPI_TOT_CYC", .unit = "" },
    { .name = "GKER (sec)", .unit = "s", .decimals = 6 },
    { .name = "odd }{'\" name", .unit = "bytes" },
    { .name = "CPU TIME", .unit = "s" },
    { .name = "2", .unit = "" },
};
static const uint64_t row[2 * LENGTH(metrics)] = { 7000,       3000, 11, 0, 0, 0,
                                                   UINT64_MAX, 1,    4,  2, 9, 8 },
                              totals[2 * LENGTH(metrics)] = { 9000,       9000, 13, 13, 0, 0,
                                                              UINT64_MAX, 5,    6,  6,  9, 9 };

void fuzz_one(const uint8_t *bytes, size_t size)
{
    const struct overview overview = { .metrics = metrics, .metric_count = LENGTH(metrics) };
    char *text = fuzz_text(bytes, size);
    struct derived first, second;
    struct error err;
    size_t position;
    const bool is_sound = derived_check(text, &err);
    if (derived_parse(&first, text, &overview, &position, &err)) {
        char *named = derived_with_names(text, &overview);
        FUZZ_EXPECT(is_sound && derived_parse(&second, named, &overview, &position, &err));
        for (enum cost cost = INCLUSIVE; cost <= EXCLUSIVE; cost++) {
            const double value = derived_value(&first, metrics, row, totals, cost),
                         again = derived_value(&second, metrics, row, totals, cost);
            FUZZ_EXPECT(isnan(value) ? isnan(again) : isfinite(value) && value == again);
        }
        derived_free(&first);
        derived_free(&second);
        free(named);
    } else {
        FUZZ_EXPECT(position <= strlen(text) && err.text[0]);
    }
    free(text);
}

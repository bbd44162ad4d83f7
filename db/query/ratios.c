#include "db/query/ratios.h"

#include <string.h>

#include "common/memory.h"

#define CYCLES "PAPI_TOT_CYC CYCLES CPU-CYCLES PERF_COUNT_HW_CPU_CYCLES UNHALTED_CORE_CYCLES"
#define INSTRUCTIONS "PAPI_TOT_INS INSTRUCTIONS PERF_COUNT_HW_INSTRUCTIONS INSTRUCTION_RETIRED"

/* Each side lists the events that may stand there. */
static const struct {
    const char *name, *short_name, *numerator, *denominator;
} known[] = {
    { "instructions per cycle", "IPC", INSTRUCTIONS, CYCLES },
    { "flops per cycle", "flop/cyc", "PAPI_FP_OPS PAPI_DP_OPS PAPI_SP_OPS", CYCLES },
    { "L1 miss rate", "L1 miss", "PAPI_L1_DCM L1-DCACHE-LOAD-MISSES",
      "PAPI_L1_DCA PAPI_LST_INS L1-DCACHE-LOADS" },
    { "L2 miss rate", "L2 miss", "PAPI_L2_TCM", "PAPI_L2_TCA" },
    { "L2 data miss rate", "L2d miss", "PAPI_L2_DCM", "PAPI_L2_DCA PAPI_L1_DCM" },
    { "L3 miss rate", "L3 miss", "PAPI_L3_TCM", "PAPI_L3_TCA PAPI_L2_TCM" },
    { "cache miss rate", "LLC miss", "CACHE-MISSES PERF_COUNT_HW_CACHE_MISSES",
      "CACHE-REFERENCES PERF_COUNT_HW_CACHE_REFERENCES" },
    { "branch miss rate", "br miss", "PAPI_BR_MSP BRANCH-MISSES",
      "PAPI_BR_CN PAPI_BR_INS BRANCHES BRANCH-INSTRUCTIONS" },
    { "floating-point share", "FP share", "PAPI_FP_INS", INSTRUCTIONS },
    { "vector share", "vec share", "PAPI_VEC_INS PAPI_VEC_DP PAPI_VEC_SP", INSTRUCTIONS },
    { "data references per instruction", "refs/ins", "PAPI_LST_INS PAPI_L1_DCA", INSTRUCTIONS },
    { "major fault rate", "major", "MAJOR-FAULTS", "PAGE-FAULTS FAULTS" },
};

_Static_assert(LENGTH(known) <= MAX_RATIOS, "all may be present at once");

/* The position among `names` of a metric's, or SIZE_MAX. A prefix such as `perf::` is ignored. */
static size_t find_name(const struct metric *metric, const char *names)
{
    const char *unit = strstr(metric->name, "::"), *name = unit ? unit + 2 : metric->name;
    for (size_t at = 0, length; (length = strcspn(names + at, " "));
         at += length + (names[at + length] == ' '))
        if (strlen(name) == length && strncasecmp(name, names + at, length) == 0)
            return at;
    return SIZE_MAX;
}

/* The metric of the earliest of `names` that comes from the same runs as `other`. */
static bool find_partner(const struct overview *overview, const char *names,
                         const struct metric *other, uint32_t *metric)
{
    size_t best = SIZE_MAX;
    for (uint32_t i = 0; i < overview->metric_count; i++) {
        const size_t at = find_name(&overview->metrics[i], names);
        if (at < best && overview->metrics[i].run_set == other->run_set) {
            best = at;
            *metric = i;
        }
    }
    return best != SIZE_MAX;
}

size_t ratios_find(const struct overview *overview, struct ratio ratios[MAX_RATIOS])
{
    size_t count = 0;
    for (size_t i = 0; i < LENGTH(known); i++) {
        struct ratio ratio = { known[i].name, known[i].short_name, 0, 0 };
        size_t best = SIZE_MAX;
        for (uint32_t k = 0; k < overview->metric_count; k++) {
            const struct metric *metric = &overview->metrics[k];
            const size_t at = find_name(metric, known[i].numerator);
            if (at < best &&
                find_partner(overview, known[i].denominator, metric, &ratio.denominator)) {
                best = at;
                ratio.numerator = k;
            }
        }
        if (best != SIZE_MAX)
            ratios[count++] = ratio;
    }
    return count;
}

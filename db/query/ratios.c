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

/* The metric of the earliest of `names` that there is. A prefix such as `perf::` is ignored. */
static bool find_metric(const struct overview *overview, const char *names, uint32_t *metric)
{
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' ')) {
        for (*metric = 0; *metric < overview->metric_count; ++*metric) {
            const char *name = overview->metrics[*metric].name, *unit = strstr(name, "::");
            name = unit ? unit + 2 : name;
            if (strlen(name) == length && strncasecmp(name, names, length) == 0)
                return true;
        }
    }
    return false;
}

size_t ratios_find(const struct overview *overview, struct ratio ratios[MAX_RATIOS])
{
    size_t count = 0;
    for (size_t i = 0; i < LENGTH(known); i++) {
        struct ratio ratio = { known[i].name, known[i].short_name, 0, 0 };
        if (find_metric(overview, known[i].numerator, &ratio.numerator) &&
            find_metric(overview, known[i].denominator, &ratio.denominator))
            ratios[count++] = ratio;
    }
    return count;
}

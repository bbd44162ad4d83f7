#include "measure/kernel_events.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "measure/shared/task_clock.h"

static const struct {
    const char *name;
    uint32_t type, config;
} events[] = {
    { "PAPI_TOT_CYC", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
    { "PAPI_TOT_INS", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
    { "perf::CYCLES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
    { "perf::INSTRUCTIONS", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
    { "perf::CACHE-REFERENCES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
    { "perf::CACHE-MISSES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
    { "perf::BRANCHES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
    { "perf::BRANCH-MISSES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
    { "perf::CPU-CLOCK", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
    { "perf::TASK-CLOCK", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
    { "perf::PAGE-FAULTS", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
    { "perf::MINOR-FAULTS", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
    { "perf::MAJOR-FAULTS", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
};

/* On failure errno says why. */
static bool opens(const struct perf_event_attr *attributes)
{
    const long fd = syscall(SYS_perf_event_open, attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0)
        close((int)fd);
    return fd >= 0;
}

const char *kernel_refusal(void)
{
    const struct perf_event_attr attributes = task_clock_attributes(NS_PER_S);
    if (opens(&attributes))
        return NULL;
    return errno == EACCES ? "perf_event_open is forbidden here (it needs "
                             "kernel.perf_event_paranoid at 2 or below)"
                           : "perf_event_open is not available here (a container may forbid it)";
}

const char *kernel_hardware_refusal(void)
{
    const struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE,
                                            .size = PERF_ATTR_SIZE_VER0,
                                            .config = PERF_COUNT_HW_CPU_CYCLES,
                                            .exclude_kernel = 1,
                                            .exclude_hv = 1 };
    const char *refusal = kernel_refusal();
    return refusal || opens(&cycles)
               ? refusal
               : "this machine has no hardware counters, as is common in a virtual machine";
}

bool kernel_event_try(const char *name, struct encoding *encoding)
{
    enum { ANY_PERIOD = 1000000 };
    for (size_t i = 0; i < LENGTH(events); i++) {
        if (strcasecmp(name, events[i].name) != 0)
            continue;
        const struct term term = { .type = events[i].type,
                                   .config = events[i].config,
                                   .factor = 1 };
        const struct perf_event_attr attributes = term_attributes(&term, ANY_PERIOD);
        if (!opens(&attributes))
            return false;
        *encoding = (struct encoding){ .term_count = 1, .terms = { term } };
        return true;
    }
    return false;
}

void kernel_event_explain(const char *name, struct trial *trial)
{
    if (trial->verdict != TRIAL_UNKNOWN)
        return;
    if (strcasecmp(name, "perf::CONTEXT-SWITCHES") == 0 ||
        strcasecmp(name, "perf::CPU-MIGRATIONS") == 0)
        *trial = (struct trial){ TRIAL_FAILED, .cause = ONLY_IN_KERNEL };
    for (size_t i = 0; i < LENGTH(events); i++)
        if (strcasecmp(name, events[i].name) == 0)
            *trial =
                (struct trial){ TRIAL_UNAVAILABLE, .cause = "the kernel cannot sample it here" };
}

void kernel_events_list(struct buffer *catalogue)
{
    for (size_t i = 0; i < LENGTH(events); i++) {
        struct encoding encoding;
        char *line = memory_printf("+%s\n", events[i].name);
        if (!strstr(buffer_text(catalogue), line) && kernel_event_try(events[i].name, &encoding))
            buffer_printf(catalogue, "%s", line);
        free(line);
    }
}

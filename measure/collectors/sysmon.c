/* What `measure` cannot see of a process by polling: a brief thread's affinity, and the first and
 * last figures. */
#include <fcntl.h>
#include <sys/resource.h>

#include "common/clock.h"
#include "measure/runtime/collector.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/system.h"
#include "measure/shared/fields.h"
#include "measure/shared/usage.h"

enum { MOST_CPUS = 8192, TEXT_SIZE = sizeof((struct monitor_record *)0)->text };

static const struct tview_host *host;
static unsigned table;
static __thread uint64_t latest;

static char *put_number(char *out, unsigned number)
{
    for (unsigned power = 1000; power; power /= 10)
        if (number >= power || power == 1)
            *out++ = (char)('0' + number / power % 10);
    return out;
}

static bool has_cpu(const uint8_t *set, unsigned cpu)
{
    return cpu < MOST_CPUS && set[cpu / 8] >> cpu % 8 & 1;
}

/* As the kernel writes it, and cut where the launcher's is. */
static void note_affinity(void)
{
    uint8_t set[MOST_CPUS / 8] = { 0 };
    char text[TEXT_SIZE + 16] = "", *out = text;
    const long size = SYSTEM(sched_getaffinity, 0, sizeof set, set);
    for (unsigned cpu = 0; size > 0 && cpu < size * 8 && out < text + TEXT_SIZE; cpu++) {
        const bool follows = cpu && has_cpu(set, cpu - 1);
        if (!has_cpu(set, cpu) || (follows && has_cpu(set, cpu + 1)))
            continue;
        if (out > text)
            *out++ = follows ? '-' : ',';
        out = put_number(out, cpu);
    }
    text[TEXT_SIZE - 1] = '\0';
    const uint64_t cpus = host->name(text);
    if (cpus != latest)
        host->tally(table, (uint64_t[]){ host->now(), latest = cpus }, AFFINITY_FIELDS);
}

/* The kernel's counts outlast an exec, so an image's are those since its start. Our own reading
 * and writing fall outside. */
static void add_record(enum monitor_kind kind)
{
    struct monitor_record record = { kind, .pid = log_header->pid };
    struct rusage usage = { 0 }, children = { 0 };
    SYSTEM(getrusage, RUSAGE_SELF, &usage);
    SYSTEM(getrusage, RUSAGE_CHILDREN, &children);
    const char *own = children.ru_minflt ? "/proc/thread-self" : "/proc/self";
    record.values[USE_CPU] = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    record.values[USE_FAULTS] = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
    record.values[USE_SWITCHES] = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    if (kind == MONITOR_PROCESS)
        usage_add_io(own, record.values);
    const bool is_known = usage_of("/proc/self", record.values);
    if (kind == MONITOR_START) {
        const size_t size = usage_add_io(own, record.values);
        record.values[USE_READ] += size;
        record.values[USE_WRITTEN] += sizeof record;
    }
    const long folder = is_known ? SYSTEM(openat, AT_FDCWD, log_folder(), O_PATH | O_CLOEXEC) : -1,
               fd = SYSTEM(openat, folder, MONITOR_FILE, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd >= 0 && !usage_append((int)fd, &record))
        host->note("sysmon could not write the figures of a process");
    SYSTEM(close, fd);
    SYSTEM(close, folder);
}

static void attach(void)
{
    static uint32_t started_pid;
    latest = 0;
    note_affinity();
    if (started_pid == log_header->pid)
        return;
    started_pid = log_header->pid;
    add_record(MONITOR_START);
}

static void finish(void)
{
    add_record(MONITOR_PROCESS);
}

static const char *start(const struct tview_host *given, const struct tview_event *event)
{
    (void)event;
    static const struct tview_table affinity = { AFFINITY_TABLE, AFFINITY_DESCRIPTION,
                                                 .fields = { TIME("time_s"), NAMED("cpus") } };
    host = given;
    table = host->declare_table(&affinity);
    return NULL;
}

const struct tview_collector sysmon_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "sysmon",
    .start = start,
    .attach = attach,
    .settle = note_affinity,
    .before_exec = finish,
    .finish = finish,
};

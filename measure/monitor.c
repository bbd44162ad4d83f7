#include "measure/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/intern.h"
#include "common/memory.h"
#include "measure/neighbours.h"
#include "measure/process_status.h"
#include "measure/shared/usage.h"

/* Each so many polls the rate halves, so that a long run's file stays small. */
enum { DEFAULT_POLLS = 10, POLLS_AT_ONE_RATE = 2048, MOST_PROCESSES = 4096 };

struct monitor {
    int fd;
    uint64_t period, polls;
    uint32_t program;
    struct neighbours *neighbours; /* NULL if another launcher on this host looks at them */
    struct key_table affinities;   /* those that were last written: a thread, and a hash */
};

/* One launcher of a run on each host does. */
static bool claim_host(const struct run *run)
{
    char *path = memory_printf("%s/../monitor-%s", run->folder, run->record.host);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    free(path);
    return fd >= 0 && close(fd) == 0;
}

struct monitor *monitor_create(const struct run *run, uint64_t hertz)
{
    char *path = path_join(run->folder, MONITOR_FILE);
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        cli_message("warning: sysmon records nothing: %s: %s", path, strerror(errno));
    free(path);
    if (fd < 0)
        return NULL;
    struct monitor *monitor = memory_new(1, sizeof *monitor);
    *monitor =
        (struct monitor){ fd, NS_PER_S / (hertz ? hertz : DEFAULT_POLLS),
                          .neighbours = claim_host(run) ? neighbours_create(run->folder) : NULL };
    return monitor;
}

int monitor_descriptor(const struct monitor *monitor)
{
    return monitor ? monitor->fd : -1;
}

static void append(struct monitor *monitor, struct monitor_record *record)
{
    if (monitor->fd >= 0 && !usage_append(monitor->fd, record)) {
        cli_message("warning: sysmon stops here, since its file cannot be written");
        close(monitor->fd);
        monitor->fd = -1;
    }
}

static void poll_host(struct monitor *monitor)
{
    struct monitor_record record = { MONITOR_HOST, .pid = monitor->program };
    char text[4096];
    usage_read("/proc", "meminfo", text, sizeof text);
    record.values[HOST_AVAILABLE] = usage_number(usage_field(text, "MemAvailable:")) * 1024;
    record.values[HOST_MEMORY] = usage_number(usage_field(text, "MemTotal:")) * 1024;
    usage_read("/proc", "loadavg", text, sizeof text);
    record.values[HOST_LOAD] = usage_number(text) * 100 + usage_number(usage_field(text, "."));
    record.values[HOST_CPUS] = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    append(monitor, &record);
}

struct round {
    struct monitor *monitor;
    struct key_table pids, affinities;
};

static uint64_t poll_thread(struct round *round, uint32_t pid, const char *folder)
{
    struct monitor_record record = { MONITOR_AFFINITY, pid,
                                     .values[AFFINITY_THREAD] = usage_number(path_base(folder)) };
    char text[32768];
    usage_read(folder, "children", text, sizeof text);
    for (char *rest = text, *word;
         (word = strsep(&rest, " ")) && rest && round->pids.count < MOST_PROCESSES;)
        key_table_add(&round->pids, &(uint32_t){ (uint32_t)usage_number(word) });
    usage_read(folder, "status", text, sizeof text);
    const char *cpus = usage_field(text, "\nCpus_allowed_list:");
    snprintf(record.text, sizeof record.text, "%.*s", (int)strcspn(cpus, "\n"), cpus);
    const uint64_t key = hash_text(record.text, record.values[AFFINITY_THREAD]);
    key_table_add(&round->affinities, &key);
    if (*cpus && key_table_find(&round->monitor->affinities, &key) == INTERN_MISSING)
        append(round->monitor, &record);
    return usage_number(usage_field(text, "\nvoluntary_ctxt_switches:")) +
           usage_number(usage_field(text, "\nnonvoluntary_ctxt_switches:"));
}

static void poll_process(struct round *round, uint32_t pid)
{
    struct monitor_record record = { MONITOR_PROCESS, .pid = pid };
    struct process_status status;
    struct file_list threads;
    clockid_t clock;
    char folder[32], *tasks = memory_printf("/proc/%u/task", pid);
    snprintf(folder, sizeof folder, "/proc/%u", pid);
    const bool exists = process_status_read(folder, &status);
    if (exists && file_list(&threads, tasks, &(struct error){ 0 })) {
        for (size_t i = 0; i < threads.count; i++) {
            record.values[USE_SWITCHES] += poll_thread(round, pid, threads.paths[i]);
            if (status.has_reaped)
                usage_add_io(threads.paths[i], record.values);
        }
        file_list_free(&threads);
    }
    free(tasks);
    const bool had_reaped = exists && status.has_reaped;
    if (!had_reaped)
        usage_add_io(folder, record.values);
    if (!process_status_read(folder, &status) || status.has_reaped != had_reaped ||
        !usage_of(folder, record.values))
        return;
    struct timespec used;
    record.values[USE_CPU] =
        clock_getcpuclockid((pid_t)pid, &clock) == 0 && clock_gettime(clock, &used) == 0
            ? clock_to_ns(used)
            : status.cpu_time;
    record.values[USE_FAULTS] = status.faults;
    append(round->monitor, &record);
}

static void append_other(void *monitor, struct monitor_record *record)
{
    record->pid = ((struct monitor *)monitor)->program;
    append(monitor, record);
}

uint64_t monitor_poll(struct monitor *monitor, pid_t program)
{
    struct round round = { monitor, .pids.key_size = sizeof(uint32_t),
                           .affinities.key_size = sizeof(uint64_t) };
    monitor->program = (uint32_t)program;
    monitor->affinities.key_size = round.affinities.key_size;
    key_table_add(&round.pids, &monitor->program);
    for (uint32_t i = 0; i < round.pids.count; i++)
        poll_process(&round, ((const uint32_t *)round.pids.keys)[i]);
    poll_host(monitor);
    if (monitor->neighbours)
        neighbours_look(monitor->neighbours, false, append_other, monitor);
    key_table_free(&round.pids);
    key_table_free(&monitor->affinities);
    monitor->affinities = round.affinities;
    if (++monitor->polls % POLLS_AT_ONE_RATE == 0)
        monitor->period *= 2;
    return monitor->period;
}

void monitor_destroy(struct monitor *monitor)
{
    if (!monitor)
        return;
    if (monitor->neighbours && monitor->program)
        neighbours_look(monitor->neighbours, true, append_other, monitor);
    neighbours_destroy(monitor->neighbours);
    key_table_free(&monitor->affinities);
    if (monitor->fd >= 0)
        close(monitor->fd);
    free(monitor);
}

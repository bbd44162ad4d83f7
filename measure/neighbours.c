#include "measure/neighbours.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/intern.h"
#include "common/memory.h"
#include "measure/process_status.h"
#include "measure/shared/settings.h"
#include "measure/shared/usage.h"

/* Busy is one part in BUSY_RATIO of a CPU, between two looks. These come ever more rarely. */
enum { BUSY_RATIO = 20, LEAST_BUSY_NS = 30 * 1000 * 1000, GAP_RATIO = 16 };

struct neighbours {
    char *mark; /* in the environment of the job's processes */
    uint64_t begin, latest;
    struct key_table keys; /* pid and start */
    struct seen {
        uint64_t first, latest, peak;
    } * list;
    size_t capacity;
};

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_ino == second.st_ino &&
           first.st_dev == second.st_dev;
}

static bool has_started_us(uint64_t pid)
{
    struct process_status status = { .parent = (uint32_t)getppid() };
    char folder[32];
    do
        snprintf(folder, sizeof folder, "/proc/%u", status.parent);
    while (status.parent != pid && process_status_read(folder, &status));
    return status.parent == pid;
}

/* A process of the job is a launcher, or has the run's folder in its environment. */
static bool is_jobs(const struct neighbours *neighbours, const char *folder)
{
    char *program = path_join(folder, "exe"), *path = path_join(folder, "environ"), *entry = NULL;
    bool is = is_same_file(program, "/proc/self/exe");
    FILE *environment = fopen(path, "re");
    for (size_t size = 0; environment && !is && getdelim(&entry, &size, '\0', environment) > 0;)
        is = strncmp(entry, neighbours->mark, strlen(neighbours->mark)) == 0;
    if (environment)
        fclose(environment);
    free(entry);
    free(path);
    free(program);
    return is;
}

static void describe(struct monitor_record *record, const char *folder, const char *name)
{
    struct stat owner = { 0 };
    const struct passwd *user = stat(folder, &owner) == 0 ? getpwuid(owner.st_uid) : NULL;
    if (user)
        snprintf(record->text, sizeof record->text, "%.*s %s", (int)strcspn(user->pw_name, " "),
                 user->pw_name, name);
    else
        snprintf(record->text, sizeof record->text, "%u %s", owner.st_uid, name);
}

/* Without `report` it is the first look. A process that starts later counts from nothing. */
static void look(struct neighbours *neighbours, void (*report)(void *, struct monitor_record *),
                 void *state)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC), gap = now - neighbours->latest;
    struct file_list all;
    neighbours->latest = now;
    if (!file_list(&all, "/proc", &(struct error){ 0 }))
        return;
    for (size_t i = 0; i < all.count; i++) {
        const uint64_t pid = usage_number(path_base(all.paths[i]));
        struct process_status status;
        if (!pid || !process_status_read(all.paths[i], &status) || (report && !status.cpu_time))
            continue;
        const uint32_t number = key_table_add(&neighbours->keys, (uint64_t[]){ pid, status.start });
        neighbours->list = memory_grow(neighbours->list, &neighbours->capacity, number + 1,
                                       sizeof *neighbours->list);
        struct seen *seen = &neighbours->list[number];
        const uint64_t used = status.cpu_time - seen->latest;
        *seen = (struct seen){ report ? seen->first : status.cpu_time, status.cpu_time,
                               status.resident > seen->peak ? status.resident : seen->peak };
        if (!report || used < LEAST_BUSY_NS || used < gap / BUSY_RATIO || has_started_us(pid) ||
            is_jobs(neighbours, all.paths[i]))
            continue;
        struct monitor_record record = { MONITOR_OTHER,
                                         .values = { [USE_CPU] = seen->latest - seen->first,
                                                     [OTHER_PID] = pid,
                                                     [OTHER_WATCHED] = now - neighbours->begin,
                                                     [USE_PEAK] = seen->peak } };
        describe(&record, all.paths[i], status.name);
        report(state, &record);
    }
    file_list_free(&all);
}

struct neighbours *neighbours_create(const char *folder)
{
    struct neighbours *neighbours = memory_new(1, sizeof *neighbours);
    neighbours->mark =
        memory_printf(SETTING_FOLDER "=%.*s", (int)(path_base(folder) - folder), folder);
    neighbours->keys.key_size = 2 * sizeof(uint64_t);
    look(neighbours, NULL, NULL);
    neighbours->begin = neighbours->latest;
    return neighbours;
}

void neighbours_destroy(struct neighbours *neighbours)
{
    if (!neighbours)
        return;
    key_table_free(&neighbours->keys);
    free(neighbours->list);
    free(neighbours->mark);
    free(neighbours);
}

void neighbours_look(struct neighbours *neighbours, bool is_last,
                     void (*report)(void *state, struct monitor_record *record), void *state)
{
    const uint64_t gap = clock_ns(CLOCK_MONOTONIC) - neighbours->latest;
    if (is_last || (gap >= NS_PER_S && gap >= (neighbours->latest - neighbours->begin) / GAP_RATIO))
        look(neighbours, report, state);
}

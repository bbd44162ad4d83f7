#include "db/sources/measurement/run_notes.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/memory.h"

enum { HEARTBEAT_PATIENCE_S = 5 };

/* The processes of which the same thing is to be said, so that a large job gets one note. */
struct tally {
    struct string_table facts;
    struct group {
        size_t count;
        char first[128];
    } * groups;
    size_t capacity;
};

static void count_fact(struct tally *tally, const struct log_header *process, const char *fact)
{
    const uint32_t number = string_table_add(&tally->facts, fact);
    tally->groups = memory_grow(tally->groups, &tally->capacity, number + 1, sizeof *tally->groups);
    struct group *group = &tally->groups[number];
    if (group->count++)
        return;
    const bool has_rank = process->rank != LOG_NO_RANK;
    snprintf(group->first, sizeof group->first, "%.64s (%s %u)", process->program,
             has_rank ? "rank" : "pid", has_rank ? (unsigned)process->rank : process->pid);
}

static void describe_signal(char *text, size_t size, int number)
{
    static const struct {
        int number;
        const char *name;
    } names[] = { { SIGHUP, "HUP" },   { SIGINT, "INT" },   { SIGQUIT, "QUIT" },
                  { SIGILL, "ILL" },   { SIGABRT, "ABRT" }, { SIGBUS, "BUS" },
                  { SIGFPE, "FPE" },   { SIGKILL, "KILL" }, { SIGUSR1, "USR1" },
                  { SIGSEGV, "SEGV" }, { SIGUSR2, "USR2" }, { SIGPIPE, "PIPE" },
                  { SIGALRM, "ALRM" }, { SIGTERM, "TERM" }, { SIGXCPU, "XCPU" } };
    snprintf(text, size, "killed by signal %d", number);
    for (size_t i = 0; i < LENGTH(names); i++)
        if (names[i].number == number)
            snprintf(text, size, "killed by SIG%s", names[i].name);
}

static bool is_launched(const struct log_header *process, const struct log_launch *launch)
{
    return launch->pid == process->pid && strcmp(launch->host, process->host) == 0;
}

static void count_ending(struct tally *tally, const struct log_header *process,
                         const struct log_launch *launch)
{
    const bool is_program = launch && is_launched(process, launch);
    const int status = is_program && launch->ended ? (int)launch->wait_status : 0;
    char fact[64] = "killed, or still running";
    if (process->ending == LOG_REPLACED_BY_EXEC || (process->ending == LOG_EXITED && !status))
        return;
    if (WIFSIGNALED(status))
        describe_signal(fact, sizeof fact, WTERMSIG(status));
    else if (status)
        snprintf(fact, sizeof fact, "exited with status %d", WEXITSTATUS(status));
    else if (is_program && launch->ended)
        return; /* it left by a raw system call */
    else if (launch && !launch->ended && launch->heartbeat_real &&
             launch->heartbeat_real + HEARTBEAT_PATIENCE_S * NS_PER_S < clock_ns(CLOCK_REALTIME))
        snprintf(fact, sizeof fact, "killed together with its launcher");
    count_fact(tally, process, fact);
}

static void count_log(struct tally *tally, struct log *log)
{
    char *path =
        memory_printf("%.*s" LAUNCH_FILE, (int)(path_base(log->path) - log->path), log->path);
    struct log_launch launch;
    const struct log_header *header = &log->header;
    const bool has_launch = launch_read(&launch, path);
    free(path);
    if (log_header_samples(header))
        count_ending(tally, header, has_launch ? &launch : NULL);
    if (has_launch && is_launched(header, &launch) && header->ending == LOG_OPEN &&
        launch.heartbeat_real > header->start_real + log->known_until &&
        launch.heartbeat_real < INT64_MAX)
        log->known_until = launch.heartbeat_real - header->start_real;
    if (header->was_paused)
        count_fact(tally, header, "measuring was paused for part of the run");
    if (log->header.stop_cause) {
        char fact[160];
        snprintf(fact, sizeof fact, "the recording stopped early: %s",
                 strerror((int)log->header.stop_cause));
        count_fact(tally, &log->header, fact);
    }
}

/* Returns whether the launcher saw its program end. */
static bool add_launch(struct merge *merge, const char *path, struct usage *usage)
{
    struct log_launch launch;
    if (!launch_read(&launch, path)) {
        merge_note(merge, "%s is damaged, so it is not known how the program ended", path);
        return false;
    }
    merge_span(merge, log_rounded(launch.start_real), log_rounded(launch.start_real),
               launch.command);
    for (char *rest = launch.notes, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            merge_note(merge, "%s", line);
    usage->user += launch.user_time;
    usage->system += launch.system_time;
    return launch.ended;
}

static void note_ranks(struct merge *merge, const struct log *logs, size_t count)
{
    struct key_table ranks = { .key_size = sizeof(int32_t) };
    struct key_table launches = { .key_size = 2 * sizeof(uint64_t) };
    uint32_t expected = 0;
    for (size_t i = 0; i < count; i++) {
        if (logs[i].header.rank != LOG_NO_RANK)
            key_table_add(&ranks, &logs[i].header.rank);
        if (logs[i].header.job)
            key_table_add(&launches,
                          (uint64_t[]){ (uint64_t)logs[i].header.rank, logs[i].header.job });
        if (logs[i].header.rank_count > expected)
            expected = logs[i].header.rank_count;
    }
    if (ranks.count < expected)
        merge_note(merge, "only %u of the job's %u ranks are in this data", ranks.count, expected);
    if (launches.count > ranks.count)
        merge_note(merge,
                   "several parallel launches are added up, rank by rank; to keep them apart, "
                   "put measure after each mpirun or srun");
    key_table_free(&launches);
    key_table_free(&ranks);
}

struct usage run_notes_add(struct merge *merge, const struct run_files *files, struct log *logs,
                           size_t count)
{
    struct usage usage = { 0 };
    bool all_ended = true;
    for (uint32_t i = 0; i < files->launches.count; i++)
        all_ended = add_launch(merge, files->launches.texts[i], &usage) && all_ended;
    struct tally tally = { 0 };
    for (size_t i = 0; i < count; i++)
        count_log(&tally, &logs[i]);
    for (uint32_t i = 0; tally.groups && i < tally.facts.count; i++) {
        const struct group *group = &tally.groups[i];
        if (group->count == 1)
            merge_note(merge, "%s: %s", group->first, tally.facts.texts[i]);
        else
            merge_note(merge, "%s and %zu more: %s", group->first, group->count - 1,
                       tally.facts.texts[i]);
    }
    string_table_free(&tally.facts);
    free(tally.groups);
    note_ranks(merge, logs, count);
    return all_ended ? usage : (struct usage){ 0 };
}

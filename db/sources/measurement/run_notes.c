#include "db/sources/measurement/run_notes.h"

#include <inttypes.h>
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

static void count_fact(struct tally *tally, const struct process *process, const char *fact)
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

static void describe_ending(char *fact, size_t size, const struct log_header *process,
                            const struct log_launch *launch)
{
    const bool is_program = launch && is_launched(process, launch);
    const int status = is_program && launch->ended ? (int)launch->wait_status : 0;
    if (process->ending == LOG_REPLACED_BY_EXEC || (process->ending == LOG_EXITED && !status))
        return;
    if (WIFSIGNALED(status))
        describe_signal(fact, size, WTERMSIG(status));
    else if (status)
        snprintf(fact, size, "exited with status %d", WEXITSTATUS(status));
    else if (is_program && launch->ended)
        return; /* it left by a raw system call */
    else if (launch && !launch->ended && launch->heartbeat_real &&
             launch->heartbeat_real + HEARTBEAT_PATIENCE_S * NS_PER_S < clock_ns(CLOCK_REALTIME))
        snprintf(fact, size, "killed together with its launcher");
    else
        snprintf(fact, size, "killed, or still running");
}

struct process process_of(const struct log *log)
{
    const struct log_header *header = &log->header;
    struct process process = { .path = log->path,
                               .size = log->file.size,
                               .rank = header->rank,
                               .pid = header->pid,
                               .rank_count = header->rank_count,
                               .stop_cause = header->stop_cause,
                               .job = header->job,
                               .start_real = header->start_real,
                               .start_monotonic = header->start_monotonic,
                               .cpu_time = header->cpu_time,
                               .known_until = log->known_until,
                               .is_traced = header->traced,
                               .was_paused = header->was_paused,
                               .holds_gpu_records = header->gpu_launches_unflushed,
                               .lost_gpu_records = header->lost_gpu_records,
                               .has_calls = header->has_calls,
                               .wants_calls = header->wants_calls };
    memcpy(process.host, header->host, sizeof process.host);
    memcpy(process.program, header->program, sizeof process.program - 1);
    char *path =
        memory_printf("%.*s" LAUNCH_FILE, (int)(path_base(log->path) - log->path), log->path);
    struct log_launch launch;
    const bool has_launch = launch_read(&launch, path);
    free(path);
    if (log_header_samples(header) || header->has_calls)
        describe_ending(process.ending, sizeof process.ending, header, has_launch ? &launch : NULL);
    if (has_launch && is_launched(header, &launch) && header->ending == LOG_OPEN &&
        launch.heartbeat_real > header->start_real + log->known_until &&
        launch.heartbeat_real < INT64_MAX)
        process.known_until = launch.heartbeat_real - header->start_real;
    return process;
}

static void count_process(struct tally *tally, const struct process *process)
{
    if (*process->ending)
        count_fact(tally, process, process->ending);
    if (process->was_paused)
        count_fact(tally, process, "measuring was paused for part of the run");
    char fact[160];
    if (process->holds_gpu_records)
        count_fact(tally, process,
                   "it ended without a last flush, so its latest GPU operations may be missing");
    if (process->lost_gpu_records) {
        snprintf(fact, sizeof fact,
                 "%" PRIu64
                 " GPU operation%s missing: dropped by CUPTI, or still running at the end",
                 process->lost_gpu_records, process->lost_gpu_records == 1 ? " is" : "s are");
        count_fact(tally, process, fact);
    }
    if (process->stop_cause) {
        snprintf(fact, sizeof fact, "the recording stopped early: %s",
                 strerror((int)process->stop_cause));
        count_fact(tally, process, fact);
    }
}

/* Returns whether the launcher saw its program end. */
static bool add_launch(struct merge *merge, const char *path, struct usage *usage,
                       struct buffer *starts)
{
    struct log_launch launch;
    if (!launch_read(&launch, path)) {
        merge_note(merge, "%s is damaged, so it is not known how the program ended", path);
        return false;
    }
    buffer_varint(starts, log_rounded(launch.start_real));
    buffer_string(starts, launch.command);
    for (char *rest = launch.notes, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            merge_note(merge, "%s", line);
    usage->user += launch.user_time;
    usage->system += launch.system_time;
    return launch.ended;
}

static void note_ranks(struct merge *merge, const struct process *processes, size_t count)
{
    struct key_table ranks = { .key_size = sizeof(int32_t) };
    struct key_table launches = { .key_size = 2 * sizeof(uint64_t) };
    uint32_t expected = 0;
    for (size_t i = 0; i < count; i++) {
        if (processes[i].rank != LOG_NO_RANK)
            key_table_add(&ranks, &processes[i].rank);
        if (processes[i].job)
            key_table_add(&launches, (uint64_t[]){ (uint64_t)processes[i].rank, processes[i].job });
        if (processes[i].rank_count > expected)
            expected = processes[i].rank_count;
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

struct usage run_notes_add_launches(struct merge *merge, struct cursor *paths, struct team *team,
                                    struct buffer *starts)
{
    struct usage usage = { 0 };
    uint64_t unended = 0;
    for (const char *path; *(path = cursor_string(paths));)
        unended += !add_launch(merge, path, &usage, starts);
    uint64_t sums[] = { unended, usage.user, usage.system };
    team_sum(team, sums, LENGTH(sums));
    return sums[0] ? (struct usage){ 0 } : (struct usage){ sums[1], sums[2] };
}

void run_notes_add_starts(struct merge *merge, const struct buffer *starts)
{
    for (struct cursor in = team_read(starts); cursor_left(&in);) {
        const uint64_t start = cursor_varint(&in);
        merge_span(merge, start, start, cursor_string(&in));
    }
}

void run_notes_skip(struct merge *merge, const struct error *cause, struct error *first)
{
    merge_note(merge, "a log was skipped: %s", cause->text);
    if (!*first->text)
        *first = *cause;
}

void run_notes_add_processes(struct merge *merge, const struct process *processes, size_t count)
{
    struct tally tally = { 0 };
    for (size_t i = 0; i < count; i++)
        count_process(&tally, &processes[i]);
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
    note_ranks(merge, processes, count);
}

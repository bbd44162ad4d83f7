#include "db/sources/measurement/run_notes.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "db/sources/pulse.h"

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

/* Of one whose end nobody saw. `launch` may be NULL. */
static const char *fate_of(const struct log_header *process, const struct log_launch *launch)
{
    const bool is_watched = launch && !launch->ended && launch->heartbeat_real;
    const bool is_gone = pulse_is_gone(process->host, process->pid);
    if (is_watched && !pulse_is_recent(launch))
        return is_gone ? "killed together with its launcher"
                       : "killed together with its launcher, or suspended";
    if (is_gone)
        return "killed";
    if (is_watched && (is_launched(process, launch) || pulse_has_seen(launch, process)))
        return "still running";
    return "killed, or still running";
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
    else
        snprintf(fact, size, "%s", fate_of(process, launch));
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
    char *path = log_path_beside(log, LAUNCH_FILE);
    struct log_launch launch;
    const bool has_launch = log_read_launch(&launch, path, &(struct error){ 0 }) == LOG_READ;
    free(path);
    const bool is_killed = has_launch && is_launched(header, &launch) && launch.ended &&
                           WIFSIGNALED((int)launch.wait_status);
    if (log_header_samples(header) || header->has_calls || is_killed)
        describe_ending(process.ending, sizeof process.ending, header, has_launch ? &launch : NULL);
    if (has_launch && is_launched(header, &launch) && header->ending == LOG_OPEN &&
        launch.heartbeat_real > header->start_real + log->known_until)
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

static void add_launch(struct merge *merge, struct log_launch *launch, struct buffer *starts)
{
    buffer_varint(starts, log_rounded(launch->start_real));
    buffer_string(starts, launch->command);
    for (char *rest = launch->notes, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            merge_note(merge, "%s", line);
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

bool run_notes_add_launches(struct merge *merge, struct cursor *paths, struct team *team,
                            struct usage *usage, struct buffer *starts, struct error *err)
{
    enum { UNENDED, USER, SYSTEM, SUMS };
    uint64_t sums[SUMS] = { 0 };
    bool ok = true;
    for (const char *path; *(path = cursor_string(paths));) {
        struct log_launch launch;
        struct error cause;
        const enum log_result result = log_read_launch(&launch, path, &cause);
        sums[UNENDED] += result != LOG_READ || !launch.ended;
        if (result == LOG_READ) {
            add_launch(merge, &launch, starts);
            sums[USER] += launch.user_time;
            sums[SYSTEM] += launch.system_time;
        } else if (result == LOG_UNREADABLE) {
            merge_note(merge, "%s is damaged, so it is not known how the program ended", path);
        } else if (ok) {
            ok = error_set(err, "%s", cause.text);
        }
    }
    team_sum(team, sums, SUMS);
    *usage = sums[UNENDED] ? (struct usage){ 0 } : (struct usage){ sums[USER], sums[SYSTEM] };
    return ok;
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

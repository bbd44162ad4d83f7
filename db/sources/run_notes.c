#include "db/sources/run_notes.h"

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

static void count_ending(struct tally *tally, const struct log_header *process,
                         const struct log_launch *launch)
{
    const bool is_program =
        launch && launch->pid == process->pid && strcmp(launch->host, process->host) == 0;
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
    else if (launch && !launch->ended &&
             launch->heartbeat_real + HEARTBEAT_PATIENCE_S * NS_PER_S < clock_ns(CLOCK_REALTIME))
        snprintf(fact, sizeof fact, "killed together with its launcher");
    count_fact(tally, process, fact);
}

static void count_log(struct tally *tally, const struct log *log)
{
    char *path =
        memory_printf("%.*s" LAUNCH_FILE, (int)(path_base(log->path) - log->path), log->path);
    struct log_launch launch;
    if (log_header_samples(&log->header))
        count_ending(tally, &log->header, launch_read(&launch, path) ? &launch : NULL);
    free(path);
    if (log->header.stop_cause) {
        char fact[160];
        snprintf(fact, sizeof fact, "the recording stopped early: %s",
                 strerror((int)log->header.stop_cause));
        count_fact(tally, &log->header, fact);
    }
}

static void add_launch(struct merge *merge, const char *path)
{
    struct log_launch launch;
    if (!launch_read(&launch, path)) {
        merge_note(merge, "%s is damaged, so it is not known how the program ended", path);
        return;
    }
    merge_span(merge, launch.start_real / 1000, launch.start_real / 1000, launch.command);
    for (char *rest = launch.notes, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            merge_note(merge, "%s", line);
}

static void note_missing_ranks(struct merge *merge, const struct log *logs, size_t count)
{
    struct key_table ranks = { .key_size = sizeof(int32_t) };
    uint32_t expected = 0;
    for (size_t i = 0; i < count; i++) {
        if (logs[i].header.rank != LOG_NO_RANK)
            key_table_add(&ranks, &logs[i].header.rank);
        if (logs[i].header.rank_count > expected)
            expected = logs[i].header.rank_count;
    }
    if (ranks.count < expected)
        merge_note(merge, "only %u of the job's %u ranks are in this data", ranks.count, expected);
    key_table_free(&ranks);
}

void run_notes_add(struct merge *merge, const struct run_files *files, const struct log *logs,
                   size_t count)
{
    for (uint32_t i = 0; i < files->launches.count; i++)
        add_launch(merge, files->launches.texts[i]);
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
    note_missing_ranks(merge, logs, count);
}

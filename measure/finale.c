#include "measure/finale.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/run_folder.h"
#include "measure/relay.h"

enum { SILENCE_S = 6, LATECOMERS_S = 2, FIRST_PAUSE_NS = 5 * 1000 * 1000 };

void finale_prepare(struct finale *finale)
{
    size_t count = 0;
    while (environ[count])
        count++;
    if (finale->kind)
        finale->environment =
            memcpy(memory_new(count + 1, sizeof *environ), environ, count * sizeof *environ);
}

/* Counts the launchers that are there, and says whether any is still at work. */
static bool any_runs(const struct run *run, uint32_t *count, bool *has_failed)
{
    struct run_files files = { 0 };
    struct log_launch launch;
    bool runs = false;
    run_files_add(&files, run->path);
    for (uint32_t i = 0; !runs && i < files.launches.count; i++) {
        if (!launch_read(&launch, files.launches.texts[i]))
            continue;
        runs = !launch.ended &&
               launch.heartbeat_real + SILENCE_S * NS_PER_S > clock_ns(CLOCK_REALTIME);
        *has_failed |= launch.wait_status != 0;
    }
    *count = files.launches.count;
    run_files_free(&files);
    return runs;
}

/* False if the job has failed. Then the launcher must soon hear of it, since the others may be
 * waiting for this rank.
 */
static bool wait_for_ranks(const struct run *run)
{
    const uint64_t patience = clock_ns(CLOCK_MONOTONIC) + LATECOMERS_S * NS_PER_S;
    bool has_failed = run->record.wait_status;
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    for (uint64_t pause = FIRST_PAUSE_NS;; pause += pause < NS_PER_S / 2 ? pause / 2 : 0) {
        uint32_t count;
        const bool runs = any_runs(run, &count, &has_failed),
                   is_early = clock_ns(CLOCK_MONOTONIC) < patience;
        const bool waits = runs ? !run->record.wait_status || pause < NS_PER_S / 10
                                : is_early && count < run->record.rank_count;
        if (!waits || sigtimedwait(&ending, NULL, &(struct timespec){ 0, (long)pause }) > 0)
            return !waits && !has_failed;
    }
}

static char *find_sibling(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL),
         *path = self ? memory_printf("%.*s%s", (int)(path_base(self) - self), self, name)
                      : memory_string(name);
    free(self);
    return path;
}

/* `terminal` is NULL, or one to make its own. Returns its pid, or 0. */
static pid_t start(char *const *words, char *const *environment, const char *terminal)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t none;
    pid_t child = 0;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | (terminal ? POSIX_SPAWN_SETSID : 0));
    posix_spawn_file_actions_init(&actions);
    if (terminal) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, terminal, O_RDWR, 0);
        posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
    }
    const int failure = posix_spawn(&child, *words, &actions, &attributes, words, environment);
    if (failure)
        cli_message("warning: %s cannot be run: %s", *words, strerror(failure));
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure ? 0 : child;
}

/* What would end us ends it. The terminal's own signals reach it anyway. */
static void wait_for(pid_t child)
{
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGHUP);
    while (child && waitpid(child, NULL, WNOHANG) == 0) {
        const int number = sigwaitinfo(&watched, NULL);
        if (number == SIGTERM || number == SIGHUP)
            kill(child, number);
    }
}

void finale_show(struct finale *finale, const struct run *run)
{
    const bool is_rank = run->record.rank != LOG_NO_RANK,
               is_at_terminal = isatty(STDOUT_FILENO) && (!is_rank || isatty(STDIN_FILENO));
    if (finale->kind && run->record.rank <= 0) {
        const bool may_stay = !is_rank || run->is_separated || wait_for_ranks(run);
        struct relay *relay = finale->kind == FINALE_VIEW && !is_at_terminal && is_rank && may_stay
                                  ? relay_open()
                                  : NULL;
        const bool views = finale->kind == FINALE_VIEW && (is_at_terminal || relay);
        char *program = find_sibling(views ? cli_tview : cli_db),
             *const viewer[] = { program, "--", run->path, NULL },
             *const report[] = { program, "report", "summary", "--", run->path, NULL };
        if (finale->kind == FINALE_VIEW && !views)
            cli_message("%s, so this is the viewer's first page",
                        may_stay ? "there is no terminal here" : "the job is being ended");
        const pid_t child = start(views ? viewer : report, finale->environment,
                                  relay ? relay_terminal(relay) : NULL);
        if (relay)
            relay_run(relay, child);
        wait_for(child);
        free(program);
    }
    free(finale->environment);
}

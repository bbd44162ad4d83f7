#include "measure/finale.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "measure/relay.h"
#include "measure/supervise.h"

enum { PATIENCE_S = 3, PAUSE_NS = 10 * 1000 * 1000 };

#define FAILED "-failed"

void finale_prepare(struct finale *finale)
{
    size_t count = 0;
    while (environ[count])
        count++;
    if (finale->kind)
        finale->environment =
            memcpy(memory_new(count + 1, sizeof *environ), environ, count * sizeof *environ);
}

/* Each rank that has ended leaves a file in a hidden folder of the run. */
struct tally {
    size_t present, ended;
    bool has_failed;
};

static void sign_off(const struct run *run, const char *folder)
{
    char *path =
        memory_printf("%s/%d%s", folder, run->record.rank, run->record.wait_status ? FAILED : "");
    mkdir(folder, 0777);
    file_create(path, "", 0, false, &(struct error){ 0 });
    free(path);
}

static struct tally take_tally(const struct run *run, const char *folder)
{
    struct tally tally = { 0 };
    struct file_list entries;
    file_list(&entries, folder, &(struct error){ 0 });
    for (tally.ended = 0; tally.ended < entries.count; tally.ended++)
        tally.has_failed |= path_has_suffix(entries.paths[tally.ended], FAILED);
    file_list_free(&entries);
    file_list(&entries, run->path, &(struct error){ 0 });
    for (size_t i = 0; i < entries.count; i++)
        tally.present += strncmp(path_base(entries.paths[i]), "rank-", strlen("rank-")) == 0;
    file_list_free(&entries);
    return tally;
}

/*
 * Whether all have ended. It waits for ranks that have not begun, and if `lingers` for those that
 * run; but never for long, since they may be waiting for the launcher to hear that this one is
 * gone.
 */
static bool is_last(const struct run *run, const char *folder, bool lingers, bool *has_failed)
{
    const uint64_t patience = clock_ns(CLOCK_MONOTONIC) + PATIENCE_S * NS_PER_S;
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    for (;;) {
        const struct tally tally = take_tally(run, folder);
        const bool is_all = tally.ended >= tally.present;
        *has_failed = tally.has_failed;
        if ((is_all ? tally.present >= run->record.rank_count : !lingers) || tally.has_failed ||
            clock_ns(CLOCK_MONOTONIC) > patience ||
            sigtimedwait(&ending, NULL, &(struct timespec){ 0, PAUSE_NS }) > 0)
            return is_all;
    }
}

/* The last rank to end shows the run. Only the first gets the keys, so for a view it asks first. */
static bool is_chosen(const struct finale *finale, const struct run *run, bool *may_view)
{
    char *folder = path_join(run->path, ".ended"), *claim = path_join(run->path, ".shown");
    bool has_failed = false,
         has_claim = finale->kind == FINALE_VIEW && !run->record.rank && mkdir(claim, 0777) == 0;
    sign_off(run, folder);
    if (has_claim && !is_last(run, folder, true, &has_failed))
        has_claim = rmdir(claim) != 0;
    *may_view = has_claim && !has_failed;
    has_claim = has_claim || (is_last(run, folder, false, &has_failed) && mkdir(claim, 0777) == 0);
    free(folder);
    free(claim);
    return has_claim;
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
    for (int status = 0; child;) {
        const pid_t changed = waitpid(child, &status, WNOHANG | WUNTRACED);
        if (changed && !(changed > 0 && WIFSTOPPED(status)))
            return;
        if (changed) /* only now has the viewer given the terminal back */
            supervise_accept_stop();
        const int number = sigwaitinfo(&watched, NULL);
        if (number == SIGTERM || number == SIGHUP)
            kill(child, number);
    }
}

void finale_show(struct finale *finale, const struct run *run)
{
    const bool is_rank = run->record.rank != LOG_NO_RANK,
               is_at_terminal = isatty(STDOUT_FILENO) && (!is_rank || isatty(STDIN_FILENO));
    bool may_stay = true;
    if (finale->kind && (!is_rank || run->is_separated ? run->record.rank <= 0
                                                       : is_chosen(finale, run, &may_stay))) {
        struct relay *relay = finale->kind == FINALE_VIEW && !is_at_terminal && is_rank && may_stay
                                  ? relay_open()
                                  : NULL;
        const bool views = finale->kind == FINALE_VIEW && (is_at_terminal || relay);
        char *program = find_sibling(views ? cli_tview : cli_db),
             *const viewer[] = { program, "--", run->path, NULL },
             *const report[] = { program, "report", "summary", "--", run->path, NULL };
        if (finale->kind == FINALE_VIEW && !views)
            cli_message("%s, so this is the viewer's first page",
                        may_stay ? "there is no terminal here"
                                 : "a rank has failed, or ended long after the first");
        const pid_t child = start(views ? viewer : report, finale->environment,
                                  relay ? relay_terminal(relay) : NULL);
        if (relay)
            relay_run(relay, child);
        wait_for(child);
        free(program);
    }
    free(finale->environment);
}

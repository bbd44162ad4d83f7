#include "measure/support/alone.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/memory.h"
#include "measure/run.h"
#include "measure/runtime/process.h"
#include "measure/runtime/system.h"

char *alone_start(const char *output, const struct rank *rank, const char *events,
                  struct error *err)
{
    struct run run;
    if (!run_create(&run, output, rank, (char *[]){ program_invocation_name, NULL }, "", err))
        return NULL;
    run_leave(&run);
    char *path = process_start_late(run.folder, events) ? memory_string(run.path) : NULL;
    if (!path)
        error_format(err, "%s: no log can be written there", run.path);
    run_close(&run);
    return path;
}

char *alone_own_folder(void)
{
    Dl_info info;
    char *path =
        dladdr((const void *)alone_own_folder, &info) ? realpath(info.dli_fname, NULL) : NULL;
    if (path)
        strrchr(path, '/')[1] = '\0';
    return path;
}

/* The caller frees it. */
static char *find_db(void)
{
    char *folder = alone_own_folder();
    char *path = memory_printf("%s" BIN_FROM_RUNTIME "/%s", folder ? folder : "", cli_db);
    if (access(path, X_OK) != 0) {
        free(path);
        path = memory_printf("%s../../bin/%s", folder ? folder : "", cli_db);
    }
    free(folder);
    return path;
}

struct errand {
    char *const *command, *const *variables;
    const posix_spawn_file_actions_t *actions;
};

static int spawn_and_wait(void *opaque)
{
    const struct errand *errand = opaque;
    const uint64_t default_action[4] = { 0 };
    posix_spawnattr_t attributes;
    pid_t child;
    int status = 1;
    SYSTEM(rt_sigaction, SIGCHLD, default_action, NULL, sizeof(uint64_t));
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    if (posix_spawn(&child, *errand->command, errand->actions, &attributes, errand->command,
                    errand->variables) == 0)
        SYSTEM(wait4, child, &status);
    return status != 0;
}

/* Through a child that sends no SIGCHLD, which one that execs always does. */
static bool run_unnoticed(struct errand *errand)
{
    enum { STACK_SIZE = 256 * 1024 };
    const uint64_t all = UINT64_MAX;
    uint64_t mask;
    int status = 1;
    char *stack = system_allocate(STACK_SIZE);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    const pid_t child =
        stack ? clone(spawn_and_wait, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, errand) : -1;
    if (child > 0)
        SYSTEM(wait4, child, &status, __WALL);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    system_free(stack, STACK_SIZE);
    return !status;
}

/* With little of the environment, so that it is neither measured nor taken for a rank. */
bool alone_report(const char *view, const char *input, const char *variable, int output)
{
    static const char *const kept[] = {
        "PATH", "HOME", "TMPDIR", "TZ", "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "TVIEW_DEBUG_PATH"
    };
    char *const command[] = { find_db(), "report", (char *)view, "--", (char *)input, NULL };
    char *variables[LENGTH(kept) + 2] = { variable ? memory_string(variable) : NULL };
    for (size_t i = 0, used = variable != NULL; i < LENGTH(kept); i++)
        if (getenv(kept[i]))
            variables[used++] = memory_printf("%s=%s", kept[i], getenv(kept[i]));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    const bool ok = run_unnoticed(&(struct errand){ command, variables, &actions });
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; variables[i]; i++)
        free(variables[i]);
    free(*command);
    return ok;
}

#include "measure/support/alone.h"

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/memory.h"
#include "measure/run.h"
#include "measure/runtime/process.h"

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
    pid_t child;
    int status = 0; /* stays so if the program reaps its children by itself */
    const bool has_started = posix_spawn(&child, *command, &actions, NULL, command, variables) == 0;
    while (has_started && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; variables[i]; i++)
        free(variables[i]);
    free(*command);
    return has_started && !status;
}

#include "measure/mpi/alone.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "measure/mpi/library.h"
#include "measure/run.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/shared/settings.h"

static bool is_alone;

void alone_begin(bool is_known, int rank, int size)
{
    if (getenv(SETTING_FOLDER))
        return;
    cli_name_messages(cli_measure);
    if (!is_known) {
        cli_message("warning: MPI is not measured, since the library is of no known kind");
        return;
    }
    static struct mpip_flags flags;
    mpip_flags_parse(&flags, getenv(MPIP_VARIABLE));
    struct rank launched = rank_from_environment();
    launched.number = rank;
    launched.count = (uint32_t)size;
    const char *setting = getenv(SETTING_OUTPUT);
    char *output =
        setting && *setting ? memory_string(setting) : path_join(flags.folder, "measurements");
    char *events = memory_printf("mpip:depth=%u", flags.depth ? flags.depth : 1);
    struct run run;
    struct error err;
    if (run_create(&run, output, &launched, (char *[]){ program_invocation_name, NULL }, "",
                   &err)) {
        run_leave(&run);
        is_alone = process_start_late(run.folder, events);
        run_close(&run);
    } else {
        cli_message("warning: MPI is not measured: %s", err.text);
    }
    free(events);
    free(output);
}

bool alone_is_so(void)
{
    return is_alone;
}

/* The caller frees it. */
static char *find_db(void)
{
    char *folder = library_own_folder();
    char *path = memory_printf("%s" BIN_FROM_RUNTIME "/%s", folder ? folder : "", cli_db);
    if (access(path, X_OK) != 0) {
        free(path);
        path = memory_printf("%s../../bin/%s", folder ? folder : "", cli_db);
    }
    free(folder);
    return path;
}

/* With little of the environment, so that it is neither measured nor taken for a rank. */
static bool run_db(char *const *command, int output, const char *style)
{
    static const char *const kept[] = {
        "PATH", "HOME", "TMPDIR", "TZ", "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "TVIEW_DEBUG_PATH"
    };
    const char *own = getenv(MPIP_VARIABLE);
    char *variables[LENGTH(kept) + 2] = { memory_printf(MPIP_VARIABLE "=%s%s%s", own ? own : "",
                                                        *style ? " " : "", style) };
    for (size_t i = 0, count = 1; i < LENGTH(kept); i++)
        if (getenv(kept[i]))
            variables[count++] = memory_printf("%s=%s", kept[i], getenv(kept[i]));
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
    return has_started && !status;
}

void alone_report(const struct mpip_flags *flags, const char *style)
{
    static unsigned count;
    cli_name_messages(cli_measure);
    const char *own = log_folder();
    char *run = memory_printf("%.*s", (int)(path_base(own) - 1 - own), own), *db = find_db();
    char *path = memory_printf("%s/%s.%u.%u.%u.mpiP", flags->folder, log_header->program,
                               log_header->rank_count, log_header->pid, ++count);
    const int output = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (output < 0) {
        cli_message("warning: %s: %s\n'%s report mpip %s' prints the report", path, strerror(errno),
                    cli_db, run);
    } else if (run_db((char *[]){ db, "report", "mpip", run, NULL }, output, style)) {
        cli_message("mpiP's report is in %s; for more, run: %s %s", path, cli_tview, run);
    } else {
        unlink(path);
        cli_message("warning: %s failed; '%s report mpip %s' prints the report", db, cli_db, run);
    }
    if (output >= 0)
        close(output);
    free(path);
    free(db);
    free(run);
}

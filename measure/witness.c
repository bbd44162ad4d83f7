#include "measure/witness.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"

enum { PATIENCE_MS = 100 };

struct report {
    uint64_t signal, time;
};

_Noreturn static void keep_watch(pid_t launcher, int reports, const char *arguments_end)
{
    /* Under another name, so that `pkill measure` does not look like a signal to all. */
    prctl(PR_SET_NAME, "(witness)");
    memset(program_invocation_name, 0, (size_t)(arguments_end - program_invocation_name));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(STDERR_FILENO);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    while (getppid() == launcher) {
        const int number = sigwaitinfo(&all, NULL);
        const struct report report = { (uint64_t)number, clock_ns(CLOCK_MONOTONIC) };
        if (number > 0 && !file_write_all(reports, &report, sizeof report))
            break;
    }
    _exit(0);
}

struct witness witness_start(const char *arguments_end)
{
    int ends[2];
    const pid_t launcher = getpid();
    if (pipe(ends) != 0)
        return (struct witness){ 0 };
    const pid_t pid = fork();
    if (pid == 0)
        keep_watch(launcher, ends[1], arguments_end);
    close(ends[1]);
    return (struct witness){ .pid = pid > 0 ? pid : 0, .reports = ends[0] };
}

bool witness_saw(struct witness *witness, int signal)
{
    const uint64_t patience = PATIENCE_MS * (NS_PER_S / 1000), asked = clock_ns(CLOCK_MONOTONIC);
    struct pollfd waiting = { .fd = witness->reports, .events = POLLIN };
    struct report report;
    while (witness->seen_at[signal] + 10 * patience < asked) {
        if (!witness->pid || poll(&waiting, 1, PATIENCE_MS) <= 0 ||
            read(witness->reports, &report, sizeof report) != sizeof report)
            return false;
        witness->seen_at[report.signal % NSIG] = report.time;
    }
    witness->seen_at[signal] = 0;
    return true;
}

void witness_stop(const struct witness *witness)
{
    if (witness->pid && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
}

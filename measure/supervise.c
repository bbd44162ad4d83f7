#include "measure/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "measure/program.h"
#include "measure/shared/settings.h"
#include "measure/witness.h"

/* What the program would have inherited without us. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

_Noreturn static void become_program(const char *path, char *const *arguments, pid_t launcher,
                                     const struct inheritance *inherited, int report_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == launcher) {
        sigaction(SIGCHLD, &inherited->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        execvp(path, arguments); /* unlike execv, it runs a script that has no #! line */
        const int cause = errno;
        file_write_all(report_fd, &cause, sizeof cause);
    }
    _exit(EXIT_CANNOT_RUN);
}

struct watch {
    struct run *run;
    pid_t program;
    struct witness witness;
    int pause_signal;
    struct log_toggles *toggles;
};

static void forward(struct watch *watch, const siginfo_t *info)
{
    const int number = info->si_signo;
    /* The terminal signals the program itself, and what the program sends must not come back. */
    const bool from_terminal = info->si_code == SI_KERNEL && number != SIGALRM &&
                               !(number == SIGHUP && getsid(0) == getpid());
    if (number == watch->pause_signal && watch->toggles) {
        toggles_count(watch->toggles);
        return;
    }
    if (number == SIGCHLD)
        return;
    const bool went_to_all =
        witness_saw(&watch->witness, number) && getpgid(watch->program) == getpgrp();
    if (from_terminal || went_to_all || (info->si_code <= 0 && info->si_pid == watch->program))
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(watch->program, number, info->si_value);
    else
        kill(watch->program, number);
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * 1000;
}

static void wait_for(struct watch *watch, const sigset_t *watched)
{
    struct log_launch *record = &watch->run->record;
    int status = 0;
    struct rusage usage = { 0 };
    record->pid = (uint32_t)watch->program;
    run_update(watch->run);
    while (wait4(watch->program, &status, WNOHANG, &usage) != watch->program) {
        siginfo_t info;
        if (sigtimedwait(watched, &info, &(struct timespec){ .tv_sec = 1 }) > 0)
            forward(watch, &info);
        else
            run_update(watch->run);
    }
    record->wait_status = (uint32_t)status;
    record->user_time = nanoseconds(usage.ru_utime);
    record->system_time = nanoseconds(usage.ru_stime);
    record->ended = 1;
    run_update(watch->run);
}

static int explain_failure(const char *path, int cause, struct error *err)
{
    if (cause == ENOENT) {
        error_format(err, "%s: its interpreter is missing; check its #! line or its loader", path);
        return EXIT_NOT_FOUND;
    }
    error_format(err, "%s: cannot be run: %s", path, strerror(cause));
    return EXIT_CANNOT_RUN;
}

int supervise(struct run *run, int pause_signal, const char *path, char *const *arguments,
              struct error *err)
{
    /* Job control keeps its default, so that the shell sees this process stop with the program. */
    sigset_t watched;
    sigfillset(&watched);
    sigdelset(&watched, SIGTSTP);
    sigdelset(&watched, SIGTTIN);
    sigdelset(&watched, SIGTTOU);
    struct inheritance inherited;
    sigprocmask(SIG_BLOCK, &watched, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited.on_child);

    int report[2];
    const pid_t launcher = getpid(), program = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    if (program < 0) {
        error_format(err, "cannot start a process: %s", strerror(errno));
        return EXIT_MEASURE_FAILED;
    }
    if (program == 0)
        become_program(path, arguments, launcher, &inherited, report[1]);
    close(report[1]);
    int cause = 0;
    const bool failed = read(report[0], &cause, sizeof cause) == sizeof cause;
    close(report[0]);
    if (failed) {
        waitpid(program, NULL, 0);
        return explain_failure(path, cause, err);
    }
    /* Whoever writes to the program, or reads from it, must see it close its end. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    struct watch watch = { run, program, witness_start(), pause_signal,
                           pause_signal ? toggles_map(run->folder) : NULL };
    wait_for(&watch, &watched);
    witness_stop(&watch.witness);
    return 0;
}

void supervise_exit(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        exit(WEXITSTATUS(wait_status));
    const int number = WTERMSIG(wait_status);
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the program's */
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    _exit(128 + number);
}

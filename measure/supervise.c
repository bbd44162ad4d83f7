#include "measure/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "measure/lookout/lookout.h"
#include "measure/program.h"
#include "measure/shared/settings.h"
#include "measure/witness.h"

struct start {
    const char *path;
    char *const *arguments;
    pid_t launcher;
    int failure; /* the errno of exec */
    /* What the program would have inherited without us. */
    sigset_t mask;
    struct sigaction on_child;
};

/* Runs in our memory until it execs, as after vfork. posix_spawn could not tie its life to ours. */
static int become_program(void *opaque)
{
    struct start *start = opaque;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == start->launcher) {
        sigaction(SIGCHLD, &start->on_child, NULL);
        sigprocmask(SIG_SETMASK, &start->mask, NULL);
        execvp(start->path,
               start->arguments); /* unlike execv, it runs a script without a #! line */
        start->failure = errno;
    }
    return EXIT_CANNOT_RUN;
}

static pid_t start_program(struct start *start)
{
    size_t size = 256 * 1024; /* and execvp may copy the arguments */
    for (char *const *word = start->arguments; *word; word++)
        size += 2 * sizeof *word;
    char *stack = memory_resize(NULL, size, 1);
    const pid_t pid = clone(become_program, stack + size, CLONE_VM | CLONE_VFORK | SIGCHLD, start);
    free(stack);
    return pid;
}

enum { FIRST_PAUSE_NS = 10 * 1000 * 1000 };

struct watch {
    struct run *run;
    pid_t program;
    struct witness witness;
    int pause_signal;
    struct log_toggles *toggles;
    char *arguments_end;
    struct monitor *monitor;
    bool keeps_streams;
    pid_t lookout;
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
    /* A write of our own may have raised SIGXFSZ or SIGPIPE. */
    if (number == SIGCHLD || (info->si_code == SI_USER && info->si_pid == getpid()))
        return;
    const bool went_to_all = witness_saw(&watch->witness, number) || from_terminal;
    const pid_t group = getpgid(watch->program);
    if (info->si_code <= 0 && info->si_pid == watch->program)
        return;
    /* In our place it would have led this group, and making one of its own would not leave it. */
    if (went_to_all && group == watch->program && getpgrp() == getpid() &&
        getsid(group) == getsid(0))
        kill(-group, number);
    else if (from_terminal || (went_to_all && group == getpgrp()))
        return;
    else if (info->si_code == SI_QUEUE)
        sigqueue(watch->program, number, info->si_value);
    else
        kill(watch->program, number);
}

static void mask_signal(int how, int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(how, &only, NULL);
}

void supervise_accept_stop(void)
{
    mask_signal(SIG_UNBLOCK, SIGTSTP);
    mask_signal(SIG_BLOCK, SIGTSTP);
}

/* So that the shell sees the job stop. Unlike SIGSTOP, this does nothing where no shell is. */
static void stop_too(void)
{
    sigset_t pending;
    sigpending(&pending);
    if (sigismember(&pending, SIGCONT))
        return;
    raise(SIGTSTP);
    supervise_accept_stop();
}

/* Only a job in the foreground follows a stop: elsewhere, nobody might continue us. */
static bool has_ended(pid_t program, int *status, struct rusage *usage)
{
    if (wait4(program, status, WNOHANG | WUNTRACED, usage) != program)
        return false;
    if (WIFSTOPPED(*status) && tcgetpgrp(STDERR_FILENO) == getpid())
        stop_too();
    return !WIFSTOPPED(*status);
}

/* A record lock outlasts an exec but not a fork, so one that was meant for the program is ours. */
static bool holds_lock(int fd)
{
    struct flock lock = { .l_type = F_WRLCK };
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid == getpid();
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * 1000;
}

/*
 * Whoever shares a pipe or a lock with the program must see it let go. But when Hydra sees that of
 * its socket, it kills us before we can pass on the program's exit status.
 */
static void close_inherited(int own, int monitors, bool keeps_streams)
{
    const char *setting = getenv("PMI_FD");
    const long hydras = setting && *setting ? strtol(setting, NULL, 10) : -1;
    struct file_list open_ones;
    struct error ignored;
    file_list(&open_ones, "/proc/self/fd", &ignored);
    for (size_t i = 0; i < open_ones.count; i++) {
        const long fd = strtol(path_base(open_ones.paths[i]), NULL, 10);
        if ((keeps_streams ? fd > STDERR_FILENO : fd != STDERR_FILENO) && fd != own &&
            fd != monitors && fd != hydras && !holds_lock((int)fd))
            close((int)fd);
    }
    file_list_free(&open_ones);
}

enum chore { BEAT, POLL, LOOK, CHORES };

/* Returns the time until it is due again. */
static uint64_t do_chore(struct watch *watch, enum chore chore)
{
    if (chore == POLL)
        return monitor_poll(watch->monitor, watch->program);
    if (chore == LOOK) {
        watch->lookout = lookout_start(watch->run);
        return UINT64_MAX / 2;
    }
    if (!watch->witness.pid) {
        close_inherited(watch->run->record_fd, monitor_descriptor(watch->monitor),
                        watch->keeps_streams);
        watch->witness = witness_start(watch->arguments_end);
    }
    run_update(watch->run);
    return NS_PER_S;
}

static void wait_for(struct watch *watch, const sigset_t *watched)
{
    struct log_launch *record = &watch->run->record;
    int status = 0;
    struct rusage usage = { 0 };
    record->pid = (uint32_t)watch->program;
    /* At first we keep out of the way of the program's own start. */
    const uint64_t start = clock_ns(CLOCK_MONOTONIC);
    uint64_t dues[CHORES] = { start + FIRST_PAUSE_NS,
                              watch->monitor ? start + FIRST_PAUSE_NS : UINT64_MAX,
                              start + LOOKOUT_FIRST_NS };
    while (!has_ended(watch->program, &status, &usage)) {
        siginfo_t info;
        enum chore next = BEAT;
        for (enum chore chore = POLL; chore < CHORES; chore++)
            next = dues[chore] < dues[next] ? chore : next;
        const uint64_t now = clock_ns(CLOCK_MONOTONIC),
                       left = dues[next] > now ? dues[next] - now : 0;
        if (sigtimedwait(watched, &info,
                         &(struct timespec){ (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) }) >
            0) {
            forward(watch, &info);
            if (info.si_signo == SIGTSTP)
                stop_too();
        } else if (!left) {
            const uint64_t pause = do_chore(watch, next);
            dues[next] = clock_ns(CLOCK_MONOTONIC) + pause;
        }
    }
    lookout_stop(watch->lookout);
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

int supervise(struct run *run, struct monitor *monitor, int pause_signal, bool keeps_streams,
              const char *path, char *const *arguments, struct error *err)
{
    /* These two keep their default, so that the shell sees this process stop with the program. */
    sigset_t watched;
    sigfillset(&watched);
    sigdelset(&watched, SIGTTIN);
    sigdelset(&watched, SIGTTOU);
    struct start start = { .path = path, .arguments = arguments, .launcher = getpid() };
    sigprocmask(SIG_BLOCK, &watched, &start.mask);
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &start.on_child);

    const pid_t program = start_program(&start);
    if (program < 0) {
        error_format(err, "cannot start a process: %s", strerror(errno));
        return EXIT_MEASURE_FAILED;
    }
    if (start.failure) {
        waitpid(program, NULL, 0);
        return explain_failure(path, start.failure, err);
    }
    while (arguments[1])
        arguments++;
    struct watch watch = { run,
                           program,
                           { 0 },
                           pause_signal,
                           pause_signal ? toggles_map(run->folder) : NULL,
                           strchr(*arguments, 0),
                           monitor,
                           keeps_streams,
                           0 };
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
    signal(number, SIG_DFL);
    raise(number);
    mask_signal(SIG_UNBLOCK, number);
    _exit(128 + number);
}

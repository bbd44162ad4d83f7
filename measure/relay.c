#include "measure/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/pattern.h"
#include "measure/process_status.h"

enum { LOOK_MS = 100 };

struct relay {
    int real, ours, theirs; /* the last is held so that ours does not hang up early */
    char path[64];
};

static bool is_launcher(const char *name)
{
    return glob_matches("mpirun*", name) || glob_matches("mpiexec*", name) ||
           glob_matches("?rterun", name) || strcmp(name, "srun") == 0;
}

static int open_launchers_terminal(void)
{
    struct process_status status = { .parent = (uint32_t)getppid() };
    char folder[32];
    do
        snprintf(folder, sizeof folder, "/proc/%u", status.parent);
    while (process_status_read(folder, &status) && !is_launcher(status.name));
    char *input = path_join(folder, "fd/0"), *output = path_join(folder, "fd/1");
    struct stat in, out;
    const bool is_one = is_launcher(status.name) && status.is_in_foreground &&
                        stat(input, &in) == 0 && stat(output, &out) == 0 && S_ISCHR(in.st_mode) &&
                        S_ISCHR(out.st_mode) && in.st_rdev == out.st_rdev;
    const int fd = is_one ? open(output, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    free(input);
    free(output);
    return fd;
}

static void copy_size(const struct relay *relay)
{
    struct winsize size;
    if (ioctl(relay->real, TIOCGWINSZ, &size) == 0)
        ioctl(relay->ours, TIOCSWINSZ, &size);
}

static void relay_free(struct relay *relay)
{
    const int all[] = { relay->real, relay->ours, relay->theirs };
    for (size_t i = 0; i < LENGTH(all); i++)
        if (all[i] >= 0)
            close(all[i]);
    free(relay);
}

struct relay *relay_open(void)
{
    struct relay *relay = memory_new(1, sizeof *relay);
    *relay = (struct relay){ open_launchers_terminal(), posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC),
                             .theirs = -1 };
    if (isatty(relay->real) && unlockpt(relay->ours) == 0 &&
        ptsname_r(relay->ours, relay->path, sizeof relay->path) == 0 &&
        (relay->theirs = open(relay->path, O_RDWR | O_NOCTTY | O_CLOEXEC)) >= 0) {
        copy_size(relay);
        return relay;
    }
    relay_free(relay);
    return NULL;
}

const char *relay_terminal(const struct relay *relay)
{
    return relay->path;
}

static bool pass_on(const struct pollfd *from, int to)
{
    char bytes[4096];
    const ssize_t size = from->revents ? read(from->fd, bytes, sizeof bytes) : 0;
    return !from->revents || (size > 0 && file_write_all(to, bytes, (size_t)size));
}

static bool goes_on(pid_t child)
{
    siginfo_t ended = { 0 };
    sigset_t pending;
    sigpending(&pending);
    return waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid &&
           !sigismember(&pending, SIGTERM) && !sigismember(&pending, SIGHUP);
}

void relay_run(struct relay *relay, pid_t child)
{
    struct termios usual = { 0 }, raw;
    sigset_t background;
    sigemptyset(&background);
    sigaddset(&background, SIGTTOU);
    sigprocmask(SIG_BLOCK, &background, NULL);
    const bool has_modes = tcgetattr(relay->real, &usual) == 0;
    raw = usual;
    cfmakeraw(&raw);
    for (bool ok = child && has_modes && tcsetattr(relay->real, TCSANOW, &raw) == 0; ok;) {
        struct pollfd both[] = { { STDIN_FILENO, POLLIN, 0 }, { relay->ours, POLLIN, 0 } };
        const bool is_there = goes_on(child);
        poll(both, LENGTH(both), is_there ? LOOK_MS : 0);
        ok = pass_on(&both[0], relay->ours) && pass_on(&both[1], relay->real) &&
             (is_there || both[1].revents);
        copy_size(relay);
    }
    if (has_modes)
        tcsetattr(relay->real, TCSANOW, &usual);
    relay_free(relay);
}

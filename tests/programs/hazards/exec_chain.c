/*
 * Replaces itself through each member of the exec family, once from a second thread, and at last
 * with an empty environment. Each image but the last computes for 0.012 s before an exec that
 * fails and as long after it.
 */
#include "hazard.h"

#include <fcntl.h>
#include <sys/syscall.h>

enum { IMAGES = 11 };

static char self[] = "/proc/self/exe", next[16];
static char *arguments[] = { "exec_chain", next, NULL };

NOINLINE static void before_failure(void)
{
    spin(0.012);
    sink = 1;
}

NOINLINE static void after_failure(void)
{
    spin(0.012);
    sink = 2;
}

static void *exec_from_thread(void *unused)
{
    execv(self, arguments);
    return unused;
}

static int replace(int image)
{
    switch (image) {
    case 0:
        return execl(self, arguments[0], next, (char *)NULL);
    case 1:
        return execlp(self, arguments[0], next, (char *)NULL);
    case 2:
        return execle(self, arguments[0], next, (char *)NULL, environ);
    case 3:
        return execv(self, arguments);
    case 4:
        return execvp(self, arguments);
    case 5:
        return execvpe(self, arguments, environ);
    case 6:
        return fexecve(open(self, O_RDONLY | O_CLOEXEC), arguments, environ);
    case 7:
        return execveat(AT_FDCWD, self, arguments, environ, 0);
    case 8:
        return (int)syscall(SYS_execve, self, arguments, environ);
    case 9:
        return finish(start(exec_from_thread, NULL)) != NULL;
    default:
        return execve(self, arguments, (char *[]){ NULL });
    }
}

int main(int argc, char **argv)
{
    const int image = argc > 1 ? atoi(argv[1]) : 0;
    dprintf(STDOUT_FILENO, "image %d\n", image);
    if (image == IMAGES) {
        compute(0.003);
        return environ[0] != NULL;
    }
    before_failure();
    REQUIRE(execv("/nonexistent", arguments) == -1 && errno == ENOENT);
    after_failure();
    snprintf(next, sizeof next, "%d", image + 1);
    replace(image);
    return 1;
}

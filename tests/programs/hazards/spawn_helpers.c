/*
 * Starts helpers with vfork, posix_spawn, system and popen; a profiler must keep their output and
 * statuses and go on sampling the parent.
 */
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;
static char *shell[] = { "sh", "-c", "exit 7", NULL };

__attribute__((noinline)) static uint64_t churn(uint64_t x, long steps)
{
    while (steps-- > 0)
        x = (x ^ (x >> 29)) * 6364136223846793005u + 1;
    return x;
}

static int exits_with_seven(pid_t child)
{
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 7 << 8;
}

__attribute__((noinline)) static pid_t start_with_vfork(void)
{
    pid_t child = vfork();
    if (child == 0) {
        execv("/bin/sh", shell);
        _exit(127);
    }
    return child;
}

int main(void)
{
    int vforked = 0, spawned = 0, shelled = 0, piped = 0;
    uint64_t result = 1;
    for (int round = 0; round < 10; round++) {
        pid_t child;
        char text[128] = "";
        vforked += exits_with_seven(start_with_vfork());
        if (posix_spawn(&child, "/bin/sh", NULL, NULL, shell, environ) == 0)
            spawned += exits_with_seven(child);
        shelled += system("exit 7") == 7 << 8;
        FILE *helper = popen("/bin/echo ready 2>&1", "r");
        if (helper && fread(text, 1, sizeof text - 1, helper) > 0)
            piped += strcmp(text, "ready\n") == 0;
        if (!helper || pclose(helper) != 0)
            return 1;
        result = churn(result, 25000000);
    }
    printf("vfork %d, posix_spawn %d, system %d, popen %d\n", vforked, spawned, shelled, piped);
    printf("result %016" PRIx64 "\n", result);
    return 0;
}

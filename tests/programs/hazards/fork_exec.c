/*
 * Runs copies of itself by fork and exec after one failed exec; a profiler must keep exit codes,
 * survive the failure and keep every image's profile.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) static uint64_t churn(uint64_t x, long steps)
{
    while (steps-- > 0)
        x = (x ^ (x >> 29)) * 6364136223846793005u + 1;
    return x;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return churn(atoi(argv[1]), 40000000) % 100;

    execl("/nonexistent/helper", "helper", (char *)NULL);
    printf("missing helper: %s\n", errno == ENOENT ? "ENOENT" : "unexpected errno");
    for (int job = 0; job < 4; job++) {
        char argument[] = { '0' + job, '\0' };
        int status = 0;
        pid_t child = fork();
        if (child == 0) {
            execl("/proc/self/exe", argv[0], argument, (char *)NULL);
            _exit(127);
        }
        uint64_t result = churn(job, 40000000);
        if (child < 0 || waitpid(child, &status, 0) != child)
            return 1;
        printf("job %d: status %#x, parent %016" PRIx64 "\n", job, status, result);
    }
    return 0;
}

/*
 * Puts a file of its own on every descriptor below 1024, and goes on in the same thread, a new
 * one and a child; a profiler must not read, write, map or close any of them.
 */
#include "hazard.h"

#include <fcntl.h>
#include <sys/resource.h>

static const char record[] = "application data\n";
static int end;

static void *work_and_check(void *unused)
{
    compute(0.06);
    for (int fd = STDERR_FILENO + 1; fd < end; fd++) {
        char text[64];
        REQUIRE(lseek(fd, 0, SEEK_CUR) == 0 && !(fcntl(fd, F_GETFL) & O_ASYNC));
        REQUIRE(pread(fd, text, sizeof text, 0) == sizeof record && is(text, record));
    }
    return unused;
}

int main(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    end = limit.rlim_cur < 1024 + 32 ? (int)limit.rlim_cur - 32 : 1024;
    compute(0.02);
    const int own = open("data", O_RDWR | O_CREAT | O_TRUNC, 0600);
    REQUIRE(pwrite(own, record, sizeof record, 0) == sizeof record);
    for (int fd = STDERR_FILENO + 1; fd < end; fd++)
        REQUIRE(dup2(own, fd) == fd);
    finish(start(work_and_check, NULL));
    const pid_t child = fork();
    work_and_check(NULL);
    if (child == 0)
        return 0;
    REQUIRE(exit_status(child) == 0);
    printf("descriptor %d and its copies are intact\n", own);
    return 0;
}

/*
 * Built with _FORTIFY_SOURCE and 64-bit file offsets, it reaches the checking and 64-bit entry
 * points of libc. They must work, and still stop the overrun that a child attempts.
 */
#include "hazard.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* Values that the compiler cannot know, so that the checks are left to libc. */
static volatile size_t one = 1, too_many = 64;
static volatile int read_only = O_RDONLY;

static void call_each(const int *pair)
{
    char text[8];
    struct pollfd idle[1] = { { .fd = pair[0], .events = POLLIN } };
    REQUIRE(poll(idle, one, 1) == 0 && ppoll(idle, one, &(struct timespec){ 0, 1000 }, NULL) == 0);
    REQUIRE(write(pair[1], "abc", 3) == 3 && read(pair[0], text, one) == 1 && *text == 'a');
    REQUIRE(recv(pair[0], text, one, 0) == 1 && *text == 'b');
    REQUIRE(recvfrom(pair[0], text, one, 0, NULL, NULL) == 1 && *text == 'c');
    const int fd = open("/dev/zero", read_only), other = openat(AT_FDCWD, "/dev/zero", read_only);
    REQUIRE(pread(fd, text, one, (off_t)1 << 33) == 1 && close(fd) == 0 && close(other) == 0);
    FILE *file = fopen("/dev/zero", "r");
    REQUIRE(file && fgets(text, (int)one + 1, file) && fread(text, 1, one, file) == 1);
    fclose(file);
}

int main(void)
{
    int pair[2], status;
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    for (int round = 0; round < 20; round++) {
        call_each(pair);
        compute(0.01);
    }
    if (fork() == 0) {
        char text[8];
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
        return read(-1, text, too_many) < 0;
    }
    REQUIRE(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    puts("the overrun was stopped");
    return 0;
}

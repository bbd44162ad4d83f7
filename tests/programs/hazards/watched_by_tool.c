/*
 * Runs under libraries/other_tool.c and prints what that counted; the tool must see each of the
 * program's calls and none that a sample makes.
 */
#include "hazard.h"

#include <dlfcn.h>
#include <fcntl.h>

static void *work(void *unused)
{
    const volatile long *calls = dlsym(RTLD_DEFAULT, "other_tool_calls");
    REQUIRE(calls);
    const long before = *calls;
    for (int round = 0; round < 100; round++) {
        char byte;
        const int fd = open("/dev/zero", O_RDONLY);
        REQUIRE(read(fd, &byte, 1) == 1 && close(fd) == 0);
        compute(0.001);
    }
    printf("the tool saw %ld calls\n", *calls - before);
    return unused;
}

int main(void)
{
    work(NULL);
    finish(start(work, NULL));
    return 0;
}

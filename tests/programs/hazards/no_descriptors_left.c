/*
 * Uses up its descriptors and then starts a thread, for which no counter can be opened; the thread
 * must run all the same.
 */
#include "hazard.h"

#include <sys/resource.h>

static void *work(void *unused)
{
    compute(0.1);
    return unused;
}

int main(void)
{
    int opened = 0;
    compute(0.05);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, 32 }) == 0);
    while (dup(STDOUT_FILENO) >= 0)
        opened++;
    finish(start(work, NULL));
    compute(0.05);
    printf("opened %d\n", opened);
    return 0;
}

/* Sixteen threads compute at once, for 0.04 s each; each must be sampled at the rate asked for. */
#include "hazard.h"

static void *work(void *unused)
{
    compute(0.04);
    return unused;
}

int main(void)
{
    pthread_t threads[16];
    for (int i = 0; i < COUNT(threads); i++)
        threads[i] = start(work, NULL);
    for (int i = 0; i < COUNT(threads); i++)
        finish(threads[i]);
    puts("done");
    return 0;
}

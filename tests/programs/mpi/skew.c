/* Preloaded, it sets the clock of the day SKEW_NS ahead, as on a host whose clock is off. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static int (*next)(clockid_t, struct timespec *);
    if (!next)
        next = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
    const int result = next(clock, time);
    const char *skew = clock == CLOCK_REALTIME ? getenv("SKEW_NS") : NULL;
    if (skew) {
        const long long now = time->tv_sec * 1000000000LL + time->tv_nsec + strtoll(skew, NULL, 10);
        *time = (struct timespec){ now / 1000000000, now % 1000000000 };
    }
    return result;
}

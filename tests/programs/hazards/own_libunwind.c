/* Walks its own stack with libunwind on two threads, without pause, and flushes its caches. */
#include "hazard.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

NOINLINE static int count_frames(int depth)
{
    volatile int frames = depth ? count_frames(depth - 1) : 0;
    unw_context_t context;
    unw_cursor_t cursor;
    if (depth)
        return frames;
    REQUIRE(unw_getcontext(&context) == 0 && unw_init_local(&cursor, &context) == 0);
    while (unw_step(&cursor) > 0)
        frames++;
    return frames;
}

static void *walk(void *unused)
{
    const int expected = count_frames(0) + 10;
    while (cpu_seconds() < 0.1) {
        for (int i = 0; i < 20; i++)
            REQUIRE(count_frames(10) == expected);
        unw_flush_cache(unw_local_addr_space, 0, 0);
    }
    return unused;
}

int main(void)
{
    printf("frames above main: %d\n", count_frames(0));
    const pthread_t other = start(walk, NULL);
    walk(NULL);
    finish(other);
    return 0;
}

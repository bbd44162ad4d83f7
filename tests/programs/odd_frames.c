/* Computes below each kind of frame that a simple unwinder gets wrong. */
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

#include "work.h"

#define SECONDS 0.06

NOINLINE static void leaf(volatile char *keep)
{
    spin(SECONDS);
    *keep = 0;
}

NOINLINE static void with_alloca(size_t size)
{
    leaf(alloca(size));
    sink++;
}

/* Realigning a frame of variable size makes GCC describe it by DWARF expressions. */
NOINLINE static void realigned(size_t size)
{
    _Alignas(128) volatile char aligned[128];
    aligned[0] = 1;
    leaf(alloca(size));
    leaf(aligned);
    sink++;
}

NOINLINE static void large_frame(void)
{
    volatile char large[300000];
    leaf(large);
    sink++;
}

static int compare(const void *a, const void *b)
{
    char keep;
    leaf(&keep);
    return *(const int *)a - *(const int *)b;
}

NOINLINE static void through_libc(void)
{
    int pair[] = { 2, 1 };
    qsort(pair, 2, sizeof *pair, compare);
    sink = (uint64_t)pair[0];
}

static void handler(int number)
{
    char keep = (char)number;
    leaf(&keep); /* NOLINT(bugprone-signal-handler) */
    sink++;
}

NOINLINE static void in_handler(int flags)
{
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
    raise(SIGUSR1);
    sink++;
}

NOINLINE static void on_other_stack(void)
{
    static char stack[65536];
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    in_handler(SA_ONSTACK);
    sink++;
}

NOINLINE static void in_vdso(void)
{
    struct timespec now;
    for (const double end = cpu_seconds() + SECONDS; cpu_seconds() < end;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

/* The second library usually lands where the first one was. */
NOINLINE static void in_plugins(char **paths)
{
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        ((void (*)(double))dlsym(library, "run"))(SECONDS);
        dlclose(library);
    }
}

int main(int argc, char **argv)
{
    with_alloca((size_t)argc * 100);
    realigned((size_t)argc * 100);
    large_frame();
    through_libc();
    in_handler(0);
    on_other_stack();
    in_vdso();
    in_plugins(argv + 1);
    return 0;
}

#ifdef OLD_LOADER
/* Stands in front of glibc's, as if this were a glibc before 2.35. */
int _dl_find_object(void *address, struct dl_find_object *result)
{
    (void)address, (void)result;
    return -1;
}
#endif

/*
 * Another preloaded tool. It counts allocations and I/O under a lock, and finds libc's functions
 * only when they are first called.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

long other_tool_calls;

static void *enter(void **next, const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    other_tool_calls++;
    pthread_mutex_unlock(&lock);
    if (!*next)
        *next = dlsym(RTLD_NEXT, name);
    return *next;
}

#define WRAP(name)                                                                                 \
    long counted_##name(long, long, long, long, long, long) __asm__(#name);                        \
    long counted_##name(long a, long b, long c, long d, long e, long f)                            \
    {                                                                                              \
        static void *next;                                                                         \
        return ((long (*)(long, ...))enter(&next, #name))(a, b, c, d, e, f);                       \
    }

WRAP(malloc)
WRAP(calloc)
WRAP(open)
WRAP(read)
WRAP(write)
WRAP(close)
WRAP(mmap)
WRAP(munmap)
WRAP(ioctl)
WRAP(pthread_create)

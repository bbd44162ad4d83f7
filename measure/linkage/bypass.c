#include "measure/linkage/bypass.h"

#include <dlfcn.h>
#include <stddef.h>
#include <time.h>

#include "measure/runtime/system.h"

#define SYMBOL(name) __asm__(#name)

void *checked_copy(void *to, const void *from, size_t size, size_t room) SYMBOL(__memcpy_chk);
void *checked_move(void *to, const void *from, size_t size, size_t room) SYMBOL(__memmove_chk);
void *checked_fill(void *to, int byte, size_t size, size_t room) SYMBOL(__memset_chk);
char *copy_text_to_end(char *to, const char *from) SYMBOL(__stpcpy);

void *bypass_copy(void *to, const void *from, size_t size) SYMBOL(memcpy);
void *bypass_move(void *to, const void *from, size_t size) SYMBOL(memmove);
void *bypass_fill(void *to, int byte, size_t size) SYMBOL(memset);
char *bypass_copy_text(char *to, const char *from) SYMBOL(strcpy);
int bypass_read_clock(clockid_t clock, struct timespec *time) SYMBOL(clock_gettime);

/* A compiler would turn a direct call back into one of its caller. */
#define HIDDEN_FROM_COMPILER(function) (*(__typeof__(function) *volatile[]){ function })

extern void __tsan_init(void) __attribute__((weak, visibility("default")));

typedef int clock_reader(clockid_t clock, struct timespec *time);
static clock_reader *_Atomic read_clock;

void bypass_find_clock(void)
{
    /* The sanitizer's has no version. Any other replacement decides the program's time, and ours.
     */
    read_clock = (clock_reader *)(__tsan_init ? dlvsym(RTLD_DEFAULT, "clock_gettime", "GLIBC_2.17")
                                              : dlsym(RTLD_DEFAULT, "clock_gettime"));
}

#ifndef __SANITIZE_THREAD__ /* then it is to watch us */
void *bypass_copy(void *to, const void *from, size_t size)
{
    return HIDDEN_FROM_COMPILER(checked_copy)(to, from, size, size);
}

void *bypass_move(void *to, const void *from, size_t size)
{
    return HIDDEN_FROM_COMPILER(checked_move)(to, from, size, size);
}

void *bypass_fill(void *to, int byte, size_t size)
{
    return HIDDEN_FROM_COMPILER(checked_fill)(to, byte, size, size);
}

char *bypass_copy_text(char *to, const char *from)
{
    HIDDEN_FROM_COMPILER(copy_text_to_end)(to, from);
    return to;
}

int bypass_read_clock(clockid_t clock, struct timespec *time)
{
    clock_reader *const reader = read_clock;
    return reader ? reader(clock, time) : SYSTEM(clock_gettime, clock, time) < 0 ? -1 : 0;
}
#endif

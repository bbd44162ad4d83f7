#include "measure/linkage/bypass.h"

#include <dlfcn.h>
#include <stddef.h>
#include <time.h>

#include "measure/runtime/system.h"

/* With other names in C, the compiler does not turn one of these back into the other. */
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

typedef int clock_reader(clockid_t clock, struct timespec *time);
static clock_reader *_Atomic read_clock;

void bypass_find_clock(void)
{
    /* A replacement has no version. */
    read_clock = (clock_reader *)dlvsym(RTLD_DEFAULT, "clock_gettime", "GLIBC_2.17");
}

#ifndef __SANITIZE_THREAD__ /* then it is to watch us */
void *bypass_copy(void *to, const void *from, size_t size)
{
    return checked_copy(to, from, size, size);
}

void *bypass_move(void *to, const void *from, size_t size)
{
    return checked_move(to, from, size, size);
}

void *bypass_fill(void *to, int byte, size_t size)
{
    return checked_fill(to, byte, size, size);
}

char *bypass_copy_text(char *to, const char *from)
{
    copy_text_to_end(to, from);
    return to;
}

int bypass_read_clock(clockid_t clock, struct timespec *time)
{
    clock_reader *const reader = read_clock;
    return reader ? reader(clock, time) : SYSTEM(clock_gettime, clock, time) < 0 ? -1 : 0;
}
#endif

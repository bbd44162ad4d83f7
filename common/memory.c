#include "common/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "common/cli.h"

void memory_exhausted(void)
{
    cli_message("out of memory");
    exit(EXIT_FAILURE);
}

static void *checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

void *memory_new(size_t count, size_t size)
{
    enum { HUGE_PAGE = 2 * 1024 * 1024 };
    char *block = checked(calloc(count ? count : 1, size));
    /* A large table otherwise costs more in page faults than in anything done with it. */
    const size_t lead = -(uintptr_t)block % HUGE_PAGE;
    if (count * size >= lead + HUGE_PAGE)
        madvise(block + lead, (count * size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return block;
}

void *memory_resize(void *items, size_t count, size_t size)
{
    return checked(reallocarray(items, count ? count : 1, size));
}

void *memory_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;
    size_t larger = *capacity < 4 ? 8 : *capacity * 2;
    if (larger < needed)
        larger = needed;
    char *grown = memory_resize(items, larger, size);
    memset(grown + *capacity * size, 0, (larger - *capacity) * size);
    *capacity = larger;
    return grown;
}

void memory_trim(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

char *memory_string(const char *text)
{
    return checked(strdup(text));
}

char *memory_vprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    return text;
}

void memory_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

int compare_keys(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/*
 * Allocation for the four commands. These functions never return NULL: without memory they print
 * a message and exit with status 1, which runs the exit handlers. Not for the preloaded runtime.
 */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

/* For when a library could not allocate. */
_Noreturn void memory_exhausted(void);

/* `count` zeroed items. */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* Returns `items` with room for `needed`, at least doubling `*capacity`. New room is zeroed. */
void *memory_grow(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));
/* Gives what has been freed back to the system. */
void memory_trim(void);
char *memory_string(const char *text) __attribute__((returns_nonnull));
char *memory_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_vprintf(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* qsort that accepts an empty array at NULL. */
void memory_sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *, const void *));

/* Compares items that start with a uint64_t, by that. */
int compare_keys(const void *a, const void *b);

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#endif

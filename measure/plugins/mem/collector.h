/* What mem's wrappers share. */
#ifndef MEASURE_PLUGINS_MEM_COLLECTOR_H
#define MEASURE_PLUGINS_MEM_COLLECTOR_H

#include "measure/plugins/mem/account.h"

/* clang-format off */
#define MEM_FUNCTIONS(X) \
    X(malloc) X(calloc) X(realloc) X(memalign) X(aligned_alloc) X(posix_memalign) X(valloc) \
    X(pvalloc) X(mmap) X(mremap)

enum mem_function {
#define X(name) MEM_##name,
    MEM_FUNCTIONS(X)
#undef X
    MEM_NEW,
    MEM_NEW_ARRAY,
    MEM_FUNCTION_COUNT
};
/* clang-format on */

extern uint64_t mem_names[MEM_FUNCTION_COUNT];
/* The thread is in `new`, which counts in place of the next allocation. */
extern __thread bool mem_is_in_new;

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define SANITIZER(name) extern void name(void) __attribute__((weak, visibility("default")))
SANITIZER(__asan_init);
SANITIZER(__lsan_init);
SANITIZER(__tsan_init);

/* Its allocator judges a block by its caller, so a wrapper must then leave by a tail call. */
static inline bool mem_is_sanitized(void)
{
    return __asan_init || __lsan_init || __tsan_init;
}

/* Whether that is the code of an allocator other than libc's. */
bool mem_is_allocator(const void *caller);
/* Before an allocation, in case it is the first of a library's constructor. */
void mem_prepare(const void *caller);
/* Returns `address`, which may be NULL. */
void *mem_allocated(void *address, size_t size, enum mem_function function, const void *caller);
/* Before it is freed, or may be. False if it is not known. */
bool mem_release(const void *address, struct block *block);
/* Likewise, if it surely will be. */
void mem_forget(const void *address);
/* If it was not freed after all. */
void mem_restore(const struct block *block);

#endif

/* The wrappers of C's allocation functions. reallocarray and the like call these. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "measure/plugins/mem/collector.h"
#include "measure/plugins/mem/leftovers.h"

#define FUNCTIONS(X)                                                                               \
    X(malloc)                                                                                      \
    X(calloc) X(realloc) X(free) X(memalign) X(aligned_alloc) X(posix_memalign) X(valloc) X(pvalloc)

static struct {
#define X(name) __typeof__(&(name)) name; /* NOLINT(bugprone-macro-parentheses) */
    FUNCTIONS(X)
#undef X
} next;

/* For what dlsym allocates while it looks for those. */
static _Alignas(64) char early[8192];

static bool is_early(const void *address)
{
    return (uintptr_t)address - (uintptr_t)early < sizeof early;
}

static void *allocate_early(size_t size)
{
    static size_t used;
    if (size > sizeof early - used)
        return NULL;
    char *block = early + used;
    used += (size + 15) / 16 * 16;
    return block;
}

/* False while that is under way. The process has one thread then. */
static bool find_all(void)
{
    static bool is_looking;
    if (is_looking)
        return false;
    is_looking = true;
    static void *_Atomic unused;
#define X(name) next.name = (__typeof__(next.name))wrapping_find(&unused, #name);
    FUNCTIONS(X)
#undef X
    is_looking = false;
    return true;
}

static inline bool prepare(const void *caller)
{
    if (!next.pvalloc && !find_all())
        return false;
    if (!host)
        mem_prepare(caller);
    return true;
}

#define ALLOCATE(name, size, otherwise, ...)                                                       \
    if (!prepare(CALLER))                                                                          \
        return otherwise;                                                                          \
    if (mem_is_sanitized())                                                                        \
        return next.name(__VA_ARGS__);                                                             \
    return mem_allocated(next.name(__VA_ARGS__), size, MEM_##name, CALLER)

EXPORTED void *malloc(size_t size)
{
    ALLOCATE(malloc, size, allocate_early(size), size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    ALLOCATE(calloc, count * size, allocate_early(count * size), count, size);
}

__attribute__((noinline)) static void *reallocate(void *address, size_t size, const void *caller)
{
    struct block old;
    const bool was_known = mem_release(address, &old);
    void *moved = next.realloc(address, size);
    if (was_known && !moved && size)
        mem_restore(&old);
    return mem_allocated(moved, size, MEM_realloc, caller);
}

EXPORTED void *realloc(void *address, size_t size)
{
    if (prepare(CALLER) && !is_early(address))
        return mem_is_sanitized() ? next.realloc(address, size) : reallocate(address, size, CALLER);
    void *moved = malloc(size);
    const size_t rest = address ? (size_t)(early + sizeof early - (char *)address) : 0;
    return moved && address ? memmove(moved, address, size < rest ? size : rest) : moved;
}

EXPORTED void free(void *address)
{
    mem_forget(address);
    if (!is_early(address) && !leftovers_are_released && (next.pvalloc || find_all()))
        next.free(address);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    ALLOCATE(memalign, size, NULL, alignment, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    ALLOCATE(aligned_alloc, size, NULL, alignment, size);
}

EXPORTED int posix_memalign(void **address, size_t alignment, size_t size)
{
    if (!prepare(CALLER))
        return ENOMEM;
    if (mem_is_sanitized())
        return next.posix_memalign(address, alignment, size);
    const int failure = next.posix_memalign(address, alignment, size);
    mem_allocated(failure ? NULL : *address, size, MEM_posix_memalign, CALLER);
    return failure;
}

EXPORTED void *valloc(size_t size)
{
    ALLOCATE(valloc, size, NULL, size);
}

EXPORTED void *pvalloc(size_t size)
{
    ALLOCATE(pvalloc, size, NULL, size);
}

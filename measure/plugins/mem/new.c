/*
 * The wrappers of C++'s new and delete, which some allocators have of their own. All arguments are
 * integers. An exception may pass through, and so nothing is left to undo after a call.
 */
#include <unistd.h>

#include "measure/plugins/mem/collector.h"
#include "measure/plugins/mem/leftovers.h"

/* clang-format off */
#define NEW_FORMS(X, stem, kind) \
    X(stem##m, kind) X(stem##mRKSt9nothrow_t, kind) X(stem##mSt11align_val_t, kind) \
    X(stem##mSt11align_val_tRKSt9nothrow_t, kind)
#define DELETE_FORMS(X, stem) \
    X(stem##Pv) X(stem##Pvm) X(stem##PvRKSt9nothrow_t) X(stem##PvSt11align_val_t) \
    X(stem##PvmSt11align_val_t) X(stem##PvSt11align_val_tRKSt9nothrow_t)
/* clang-format on */

/* A module that was loaded privately has its C++ library to itself. */
static void *find_privately(void *_Atomic *cache, const char *name, const void *caller)
{
    enum { EXIT_NOT_FOUND = 127 };
    Dl_info info = { 0 };
    dladdr(caller, &info);
    const char *const holders[] = { "libstdc++.so.6", "libc++.so.1", info.dli_fname };
    for (size_t i = 0; i < sizeof holders / sizeof *holders; i++) {
        void *library =
            holders[i] && *holders[i] ? dlopen(holders[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *found = library ? dlsym(library, name) : NULL;
        dlerror();
        if (found) {
            *cache = found;
            return found;
        }
    }
    _exit(EXIT_NOT_FOUND);
}

static inline void *find(void *_Atomic *cache, const char *name, const void *caller)
{
    void *found = wrapping_next(cache, name, NULL);
    if (found)
        return found;
    const bool has_entered = host && host->enter(NULL);
    found = find_privately(cache, name, caller);
    if (has_entered)
        host->leave();
    return found;
}

static inline void *allocate(void *(*next)(size_t, long, long), size_t size, long b, long c,
                             enum mem_function function, const void *caller)
{
    if (mem_is_in_new) /* one form calls another */
        return next(size, b, c);
    if (!host)
        mem_prepare(caller);
    mem_is_in_new = true;
    void *address = next(size, b, c);
    mem_is_in_new = false;
    return mem_allocated(address, size, function, caller);
}

#define NEW(name, function)                                                                        \
    EXPORTED void *name(size_t size, long b, long c);                                              \
    void *name(size_t size, long b, long c)                                                        \
    {                                                                                              \
        static void *_Atomic next;                                                                 \
        return allocate((void *(*)(size_t, long, long))find(&next, #name, CALLER), size, b, c,     \
                        function, CALLER);                                                         \
    }
NEW_FORMS(NEW, _Znw, MEM_NEW)
NEW_FORMS(NEW, _Zna, MEM_NEW_ARRAY)

#define DELETE(name)                                                                               \
    EXPORTED void name(void *address, long b, long c);                                             \
    void name(void *address, long b, long c)                                                       \
    {                                                                                              \
        static void *_Atomic next;                                                                 \
        mem_release(address, &(struct block){ 0 });                                                \
        if (!leftovers_are_released)                                                               \
            ((void (*)(void *, long, long))find(&next, #name, CALLER))(address, b, c);             \
    }
DELETE_FORMS(DELETE, _Zdl)
DELETE_FORMS(DELETE, _Zda)

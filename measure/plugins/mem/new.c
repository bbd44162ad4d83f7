/*
 * The wrappers of C++'s new and delete, which some allocators have of their own. All arguments are
 * integers. An exception may pass through, and so nothing is left to undo after a call.
 */
#include <stdlib.h>

#include "measure/plugins/mem/collector.h"
#include "measure/plugins/mem/exports.h"
#include "measure/plugins/mem/leftovers.h"

/* clang-format off */
#define NEW_FORMS(X, stem, kind) \
    X(stem##m, kind) X(stem##mRKSt9nothrow_t, kind) X(stem##mSt11align_val_t, kind) \
    X(stem##mSt11align_val_tRKSt9nothrow_t, kind)
#define DELETE_FORMS(X, stem) \
    X(stem##Pv) X(stem##Pvm) X(stem##PvRKSt9nothrow_t) X(stem##PvSt11align_val_t) \
    X(stem##PvmSt11align_val_t) X(stem##PvSt11align_val_tRKSt9nothrow_t)
/* clang-format on */

typedef void *any_form(size_t a, long b, long c);

/* For a library that was bound to a wrapper before that could be withdrawn. */
static void *allocate_plainly(size_t size, long b, long c)
{
    enum { WIDEST_USUAL_ALIGNMENT = 4096 };
    (void)c;
    return b > 0 && b <= WIDEST_USUAL_ALIGNMENT && !(b & (b - 1)) ? aligned_alloc((size_t)b, size)
                                                                  : malloc(size);
}

static void *free_plainly(size_t address, long b, long c)
{
    (void)b, (void)c;
    free((void *)address);
    return NULL;
}

static inline any_form *find(void *_Atomic *cache, const char *name, any_form *otherwise)
{
    void *found = wrapping_next(cache, name);
    return found ? (any_form *)found : otherwise;
}

static inline void *allocate(any_form *next, size_t size, long b, long c,
                             enum mem_function function, const void *caller)
{
    if (mem_is_in_new /* one form calls another */ || mem_is_sanitized())
        return next(size, b, c);
    if (!host)
        mem_prepare(caller);
    mem_is_in_new = true;
    void *address = next(size, b, c);
    mem_is_in_new = false;
    return mem_allocated(address, size, function, caller);
}

#define NEW(name, function)                                                                        \
    static void *_Atomic next##name;                                                               \
    EXPORTED any_form name;                                                                        \
    void *name(size_t size, long b, long c)                                                        \
    {                                                                                              \
        return allocate(find(&next##name, #name, allocate_plainly), size, b, c, function, CALLER); \
    }
NEW_FORMS(NEW, _Znw, MEM_NEW)
NEW_FORMS(NEW, _Zna, MEM_NEW_ARRAY)

#define DELETE(name)                                                                               \
    static void *_Atomic next##name;                                                               \
    EXPORTED any_form name;                                                                        \
    void *name(size_t address, long b, long c)                                                     \
    {                                                                                              \
        mem_forget((void *)address);                                                               \
        return leftovers_are_released ? NULL                                                       \
                                      : find(&next##name, #name, free_plainly)(address, b, c);     \
    }
DELETE_FORMS(DELETE, _Zdl)
DELETE_FORMS(DELETE, _Zda)

/* A program without C++ may load modules that have it to themselves. Theirs end in malloc. */
__attribute__((constructor)) static void find_all(void)
{
#define X(name, ...)                                                                               \
    if (!wrapping_find(&next##name, #name))                                                        \
        exports_withdraw((const void *)(name));
    NEW_FORMS(X, _Znw, 0)
    NEW_FORMS(X, _Zna, 0)
    DELETE_FORMS(X, _Zdl)
    DELETE_FORMS(X, _Zda)
#undef X
}

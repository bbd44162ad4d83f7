/*
 * The functions that stand in front of MPI's. Each is there as MPI_ and as PMPI_, since the
 * bindings for Fortran call the latter once they have converted their handles and sentinels. So one
 * wrapper serves all languages, and only the outermost call of a thread counts.
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#include "measure/mpi/absent.h"
#include "measure/mpi/collector.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/linkage.h"

const struct call_type call_types[CALL_COUNT] = {
#define X(name, kind, letters, is_large) { "MPI_" #name, letters, CALL_##kind, is_large },
    MPI_CALLS(X)
#undef X
};

static struct call_layout layouts[CALL_COUNT];
static const void *_Atomic targets[2 * CALL_COUNT]; /* the odd ones are for PMPI_ */

/* The assembler counts them, in the order of call_types. */
#define X(name, kind, letters, is_large)                                                           \
    ARCH_NUMBERED_STUB("MPI_" #name) ARCH_NUMBERED_STUB("PMPI_" #name)
__asm__(ARCH_NUMBERED_STUBS("intercept", MPI_CALLS(X)));
#undef X

#define X(name, kind, letters, is_large) extern const char MPI_##name[], PMPI_##name[];
MPI_CALLS(X)
#undef X

static const void *resolve(unsigned stub, const void *caller)
{
    const struct call_type *type = &call_types[stub / 2];
    char name[64];
    for (size_t i = 0; type->letters[i]; i++)
        if (type->letters[i] != '-')
            layouts[stub / 2].of[type->letters[i] - '!'] = (uint8_t)(i + 1);
    snprintf(name, sizeof name, "%s%s", stub % 2 ? "P" : "", type->name);
    const void *target;
    UNCOUNTED(target = library_next(name, caller));
    if (!target)
        absent_fail(name);
    targets[stub] = target;
    return target;
}

int intercept(unsigned stub, const struct arch_entry *entry);

__attribute__((used)) int intercept(unsigned stub, const struct arch_entry *entry)
{
    struct call call;
    call.number = stub / 2;
    call.type = &call_types[call.number];
    call.layout = &layouts[call.number];
    call.function = atomic_load_explicit(&targets[stub], memory_order_acquire);
    if (!call.function)
        call.function = resolve(stub, (const void *)entry->return_address);
    /* Word by word: a wider load would have to wait for the stores that it spans. */
    const volatile long *const registers = (const long *)entry->in_registers;
    const volatile long *const stack = (const long *)entry->on_stack;
#pragma GCC unroll 16
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        call.arguments[i] =
            i < ARCH_ARGUMENT_REGISTERS ? registers[i] : stack[i - ARCH_ARGUMENT_REGISTERS];
    return mpi_measure(&call, entry);
}

/* NULL if the function is not wrapped. */
static void *stub_of(const char *name)
{
    static const char *const stubs[CALL_COUNT][2] = {
#define X(name, kind, letters, is_large) { MPI_##name, PMPI_##name },
        MPI_CALLS(X)
#undef X
    };
    const bool is_inner = *name == 'P';
    for (unsigned i = 0; library_is_mpi_name(name) && i < CALL_COUNT; i++)
        if (strcmp(call_types[i].name, name + is_inner) == 0)
            return (void *)stubs[i][is_inner];
    return NULL;
}

/* For a program that loads MPI by itself, or that asks whether there is such a function. */
static void *look_up_mpi(void *handle, const char *name)
{
    void *found = library_dlsym()(handle, name);
    if (linkage_is_own_code((uintptr_t)found)) {
        if (library_next(name, __builtin_return_address(0)))
            return found;
        /* Fails, and so sets dlerror. As a tail call it would search from the program on. */
        void *volatile none = library_dlsym()(RTLD_NEXT, name);
        return none;
    }
    if (!found || handle == RTLD_DEFAULT)
        return found;
    library_suggest(handle);
    return library_next(name, NULL) == found ? stub_of(name) : found;
}

void *choose_dlsym(void *handle, const char *name);

/* RTLD_NEXT depends on who calls, so the wrapper must jump to what this returns. */
__attribute__((used)) void *choose_dlsym(void *handle, const char *name)
{
    return handle != RTLD_NEXT && stub_of(name) ? (void *)look_up_mpi : (void *)library_dlsym();
}

__asm__(ARCH_CHOOSING_STUB("dlsym", "choose_dlsym"));

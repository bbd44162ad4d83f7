#include "measure/mpi/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure/runtime/arch.h"
#include "measure/runtime/linkage.h"
#include "measure/support/alone.h"

struct mpi_library mpi;

static void *_Atomic suggested;

void *(*library_dlsym(void))(void *, const char *)
{
    static void *_Atomic found;
    if (!found)
        found = dlvsym(RTLD_NEXT, "dlsym", ARCH_FIRST_GLIBC);
    return (void *(*)(void *, const char *))found;
}

/* A handle that keeps the library at `address` loaded, or NULL. */
static void *hold(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) && info.dli_fname && *info.dli_fname
               ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
               : NULL;
}

static void *find_in(void *handle, const char *name)
{
    void *found = handle ? library_dlsym()(handle, name) : NULL;
    if (!found)
        dlerror();
    return linkage_is_own_code((uintptr_t)found) ? NULL : found;
}

void library_suggest(void *handle)
{
    void *held = suggested ? NULL : hold(find_in(handle, "PMPI_Init"));
    if (held)
        suggested = held;
}

/* A library that was loaded with RTLD_LOCAL is seen only from what depends on it. */
void *library_next(const char *name, const void *caller)
{
    void *found = find_in(RTLD_NEXT, name);
    if (!found && !suggested)
        library_suggest(hold(caller));
    return found ? found : find_in(suggested, name);
}

static const char *soname_of(void *handle)
{
    struct link_map *map;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) != 0)
        return NULL;
    const char *strings = NULL;
    size_t offset = 0;
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            strings = (const char *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_SONAME)
            offset = entry->d_un.d_val;
    }
    return strings && offset ? strings + offset : NULL;
}

static bool ask_adapter(void *library)
{
    const char *soname = soname_of(library);
    char *folder = alone_own_folder(), *path = NULL;
    void *adapter =
        soname && folder && asprintf(&path, "%s" ADAPTER_PREFIX "%s", folder, soname) > 0
            ? dlopen(path, RTLD_LAZY)
            : NULL;
    __typeof__(&tview_describe_mpi) describe = find_in(adapter, ADAPTER_FUNCTION);
    if (describe)
        describe(&mpi.abi);
    free(path);
    free(folder);
    return describe != NULL;
}

/* The program may have its own copy, which is then the one in use. */
static mpi_handle object_named(void *library, const char *name)
{
    void *global = library_dlsym()(RTLD_DEFAULT, name);
    return (mpi_handle)(global ? global : find_in(library, name));
}

static bool describe_open_mpi(void *library)
{
    mpi.abi = (struct mpi_abi){ .handle_size = sizeof(void *),
                                .status_size = 24,
                                .tag_offset = 4,
                                .error_offset = 8,
                                .truncated = 15,
                                .in_status = 18,
                                .proc_null = -2,
                                .root = -4,
                                .cartesian = 1,
                                .graph = 2,
                                .in_place = 1,
                                .world = object_named(library, "ompi_mpi_comm_world"),
                                .comm_null = object_named(library, "ompi_mpi_comm_null"),
                                .type_null = object_named(library, "ompi_mpi_datatype_null"),
                                .byte = object_named(library, "ompi_mpi_byte"),
                                .no_op = object_named(library, "ompi_mpi_op_no_op") };
    return find_in(library, "ompi_mpi_comm_world");
}

/* Intel's, Cray's and MVAPICH's libraries keep to the same interface, in which this is a symbol. */
static bool describe_mpich(void *library)
{
    mpi.abi = (struct mpi_abi){ .handle_size = sizeof(int),
                                .status_size = 20,
                                .source_offset = 8,
                                .tag_offset = 12,
                                .error_offset = 16,
                                .truncated = 14,
                                .in_status = 17,
                                .proc_null = -1,
                                .root = -3,
                                .cartesian = 2,
                                .graph = 1,
                                .in_place = UINTPTR_MAX,
                                .status_ignore = 1,
                                .statuses_ignore = 1,
                                .world = 0x44000000,
                                .comm_null = 0x04000000,
                                .type_null = 0x0c000000,
                                .byte = 0x4c00010d,
                                .no_op = 0x5800000e };
    return find_in(library, "MPIR_Dup_fn");
}

bool library_describe(const void *caller)
{
    void *library = hold(library_next("PMPI_Type_size_x", caller));
    bool ok = ask_adapter(library) || describe_open_mpi(library) || describe_mpich(library);
#define X(name, ...) ok = ok && (mpi.name = find_in(library, "PMPI_" #name));
    LIBRARY_HELPERS(X)
#undef X
    return ok;
}

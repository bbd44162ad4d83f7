#include "measure/plugins/io/streams.h"

#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "measure/plugins/io/calls.h"

enum { READ, WRITE, SEEK, CLOSE, HOOKS };

enum { FIRST_HOOK = 14 }; /* of a table's words */

typedef long stream_function(FILE *stream, long a, long b);

static stream_function *originals[HOOKS];

static long follow(size_t hook, FILE *stream, long a, long b)
{
    static const char *const functions[HOOKS] = { "read", "write", "lseek", "close" };
    static const enum io_kind kinds[HOOKS] = { READS, WRITES, SEEKS, CLOSES };
    static _Atomic uint64_t names[HOOKS];
    struct io_call call = { functions[hook],
                            &names[hook],
                            kinds[hook],
                            .fd = stream->_fileno,
                            .requested = hook <= WRITE ? (uint64_t)b : 0,
                            .offset = AT_POSITION };
    const bool counts = io_begin(&call);
    const long result = originals[hook](stream, a, b);
    /* One that writes nothing has failed. */
    call.result = hook == CLOSE ? (int)result : hook == WRITE && b && !result ? -1 : result;
    if (counts)
        io_end(&call);
    return result;
}

#define HOOK(name, hook)                                                                           \
    static long name(FILE *stream, long a, long b)                                                 \
    {                                                                                              \
        return follow(hook, stream, a, b);                                                         \
    }
HOOK(follow_read, READ)
HOOK(follow_write, WRITE)
HOOK(follow_seek, SEEK)
HOOK(follow_close, CLOSE)

struct search {
    uintptr_t table;
    bool is_done;
};

/* Streams of wide characters and of popen have tables of their own, which are not exported. */
static void replace_all(stream_function **start, stream_function **end)
{
    static stream_function *const hooks[HOOKS] = { follow_read, follow_write, follow_seek,
                                                   follow_close };
    for (stream_function **at = start; at + HOOKS <= end; at++) {
        const bool is_table = at[READ] == originals[READ] && at[WRITE] == originals[WRITE];
        for (size_t i = 0; is_table && i < HOOKS; i++)
            if (at[i] == originals[i])
                at[i] = hooks[i];
    }
}

static int patch_holder(struct dl_phdr_info *module, size_t size, void *opaque)
{
    (void)size;
    struct search *search = opaque;
    const uintptr_t page = (uintptr_t)getpagesize();
    const ElfW(Phdr) *data = NULL;
    uintptr_t locked = 0, locked_size = 0;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        const uintptr_t start = module->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;
        const uintptr_t first = start / page * page,
                        length = end / page * page - first; /* as the loader protects it */
        const bool holds = search->table >= start && search->table < end;
        if (holds && part->p_type == PT_LOAD && part->p_flags & PF_W)
            data = part;
        if (holds && part->p_type == PT_GNU_RELRO) {
            locked = first;
            locked_size = length;
        }
    }
    if (!data || SYSTEM(mprotect, locked, locked_size, PROT_READ | PROT_WRITE) != 0)
        return 0;
    const uintptr_t start = module->dlpi_addr + data->p_vaddr,
                    end = locked_size ? locked + locked_size : start + data->p_filesz;
    replace_all((stream_function **)((start + 7) / 8 * 8), (stream_function **)(end / 8 * 8));
    SYSTEM(mprotect, locked, locked_size, PROT_READ);
    return search->is_done = true;
}

bool streams_follow(void)
{
    static const char *const names[HOOKS] = { "_IO_file_read", "_IO_file_write", "_IO_file_seek",
                                              "_IO_file_close" };
    void *_Atomic unused;
    stream_function **table = wrapping_find(&unused, "_IO_file_jumps");
    for (size_t i = 0; i < HOOKS; i++)
        if (!table || (originals[i] = table[FIRST_HOOK + i]) !=
                          (stream_function *)wrapping_find(&unused, names[i]))
            return false;
    struct search search = { (uintptr_t)table, false };
    dl_iterate_phdr(patch_holder, &search);
    return search.is_done;
}

bool streams_hold_output(void)
{
    enum { MOST_STREAMS = 1024 };
    extern FILE *_IO_list_all;
    struct _IO_FILE copy = { ._chain = _IO_list_all };
    for (size_t i = 0;
         i < MOST_STREAMS && copy._chain && system_read(&copy, (uintptr_t)copy._chain, sizeof copy);
         i++)
        if (copy._IO_write_ptr > copy._IO_write_base)
            return true;
    return false;
}

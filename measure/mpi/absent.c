#include "measure/mpi/absent.h"

#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/cli.h"
#include "measure/mpi/library.h"
#include "measure/runtime/linkage.h"

enum { EXIT_NOT_FOUND = 127, MOST_REFERENCES = 1024 };

/* A word that holds a function's address. */
struct reference {
    uintptr_t *word;
    const char *name;
    bool is_protected;
};

/* Listed first, since nothing can be looked up while the loader's list is being walked. */
struct references {
    struct reference list[MOST_REFERENCES];
    size_t count;
};

static const Elf64_Phdr *segment_at(const struct dl_phdr_info *module, uint32_t type,
                                    uintptr_t address)
{
    for (const Elf64_Phdr *each = module->dlpi_phdr; each < module->dlpi_phdr + module->dlpi_phnum;
         each++)
        if (each->p_type == type &&
            (!address || address - module->dlpi_addr - each->p_vaddr < each->p_memsz))
            return each;
    return NULL;
}

/* The loader has added the module's base to those that are addresses. */
static uintptr_t dynamic_entry(const struct dl_phdr_info *module, const Elf64_Phdr *dynamic,
                               int64_t tag)
{
    const Elf64_Dyn *entry = (const Elf64_Dyn *)(module->dlpi_addr + dynamic->p_vaddr);
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static int list_references(struct dl_phdr_info *module, size_t size, void *opaque)
{
    (void)size;
    struct references *found = opaque;
    const Elf64_Phdr *dynamic = segment_at(module, PT_DYNAMIC, 0);
    if (!dynamic || !(dynamic->p_flags & PF_W))
        return 0;
    const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic_entry(module, dynamic, DT_RELA);
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(module, dynamic, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(module, dynamic, DT_STRTAB);
    if (!relocations || !symbols || !names)
        return 0;
    const size_t count = dynamic_entry(module, dynamic, DT_RELASZ) / sizeof *relocations;
    for (size_t i = dynamic_entry(module, dynamic, DT_RELACOUNT);
         i < count && found->count < MOST_REFERENCES; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF ||
            !library_is_mpi_name(names + symbol->st_name))
            continue;
        const uintptr_t address = module->dlpi_addr + relocations[i].r_offset;
        const Elf64_Phdr *loaded = segment_at(module, PT_LOAD, address);
        /* The loader protects whole pages only. */
        const uintptr_t page_end = address | ((uintptr_t)getpagesize() - 1);
        if (loaded && loaded->p_flags & PF_W && linkage_is_own_code(*(uintptr_t *)address))
            found->list[found->count++] =
                (struct reference){ (uintptr_t *)address, names + symbol->st_name,
                                    segment_at(module, PT_GNU_RELRO, page_end) };
    }
    return 0;
}

__attribute__((constructor)) void absent_unbind(void)
{
    static struct references found;
    const size_t page_size = (size_t)getpagesize();
    found.count = 0;
    dl_iterate_phdr(list_references, &found);
    for (const struct reference *each = found.list; each < found.list + found.count; each++) {
        void *page = (void *)((uintptr_t)each->word / page_size * page_size);
        if (library_next(each->name, each->word) ||
            (each->is_protected && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0))
            continue;
        *each->word = 0;
        if (each->is_protected)
            mprotect(page, page_size, PROT_READ);
    }
}

void absent_fail(const char *name)
{
    cli_name_messages(cli_measure);
    cli_message("the program called %s, which none of its libraries has", name);
    _exit(EXIT_NOT_FOUND);
}

#include "measure/omp/imports.h"

#include <string.h>

#include "measure/runtime/linkage.h"

static uintptr_t dynamic_entry(const struct module *module, long tag, bool is_address)
{
    const struct link_map *map = module->link_map;
    for (const ElfW(Dyn) *entry = map ? map->l_ld : NULL; entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val +
                   (is_address && entry->d_un.d_val < module->bias ? module->bias : 0);
    return 0;
}

static const void *search(const struct module *module, const char *const *starts, long table_tag,
                          long size_tag)
{
    const ElfW(Sym) *symbols = (const void *)dynamic_entry(module, DT_SYMTAB, true);
    const char *names = (const void *)dynamic_entry(module, DT_STRTAB, true);
    const ElfW(Rela) *table = (const void *)dynamic_entry(module, table_tag, true);
    const size_t count =
        table && symbols && names ? dynamic_entry(module, size_tag, false) / sizeof *table : 0;
    for (size_t i = 0; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx != SHN_UNDEF)
            continue;
        for (const char *const *start = starts; *start; start++) {
            if (strncmp(names + symbol->st_name, *start, strlen(*start)) != 0)
                continue;
            uintptr_t target;
            memcpy(&target, (const void *)(module->bias + table[i].r_offset), sizeof target);
            if (target && (target < module->start || target >= module->end) &&
                !linkage_is_own_code(target))
                return (const void *)target;
        }
    }
    return NULL;
}

const void *imports_find_bound(const struct module *module, const char *const *starts)
{
    const void *found = search(module, starts, DT_JMPREL, DT_PLTRELSZ);
    return found ? found : search(module, starts, DT_RELA, DT_RELASZ);
}

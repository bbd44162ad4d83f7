#include "struct/elf/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/radix.h"

/* Reasons to prefer another alias, the weakest first. */
enum { RANK_LOCAL = 1, RANK_SUFFIX = 2, RANK_UNDERSCORE = 4, RANK_NOT_FUNCTION = 1024 };

/* False if `index` is not a named symbol of `table`. */
static bool read_symbol(const struct binary *binary, const struct section *table, uint64_t index,
                        Elf64_Sym *symbol, const char **name)
{
    if (index >= table->size / sizeof *symbol || table->link >= binary->section_count)
        return false;
    memcpy(symbol, table->bytes + index * sizeof *symbol, sizeof *symbol);
    *name = section_string(&binary->sections[table->link], symbol->st_name);
    return **name != '\0';
}

static bool names_code(const struct binary *binary, const Elf64_Sym *symbol, const char *name)
{
    const unsigned type = ELF64_ST_TYPE(symbol->st_info);
    /* Assembly often exports a function with no type; a local symbol like that is a mere label. */
    const bool untyped = type == STT_NOTYPE && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
                         strncmp(name, "__start_", 8) != 0 && strncmp(name, "__stop_", 7) != 0;
    return (type == STT_FUNC || type == STT_GNU_IFUNC || untyped) &&
           symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
           binary_code_at(binary, symbol->st_value);
}

static unsigned rank_of(const Elf64_Sym *symbol, const char *name)
{
    const bool local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
    return (unsigned)strspn(name, "_") * RANK_UNDERSCORE + (local ? RANK_LOCAL : 0) +
           (local && strchr(name, '.') ? RANK_SUFFIX : 0) +
           (ELF64_ST_TYPE(symbol->st_info) == STT_NOTYPE ? RANK_NOT_FUNCTION : 0);
}

static void read_tables(struct symbols *symbols, const struct binary *binary,
                        const struct binary *source)
{
    for (size_t s = 0; s < source->section_count; s++) {
        const struct section *table = &source->sections[s];
        if (table->type != SHT_SYMTAB && table->type != SHT_DYNSYM)
            continue;
        const size_t count = table->size / sizeof(Elf64_Sym);
        symbols->items = memory_grow(symbols->items, &symbols->capacity, symbols->count + count + 1,
                                     sizeof *symbols->items);
        for (size_t i = 0; i < count; i++) {
            Elf64_Sym symbol;
            const char *name;
            if (read_symbol(source, table, i, &symbol, &name) && names_code(binary, &symbol, name))
                symbols->items[symbols->count++] = (struct symbol){ symbol.st_value, symbol.st_size,
                                                                    name, rank_of(&symbol, name) };
        }
    }
}

bool symbols_find_variable(const struct binary *binary, uint64_t address, struct symbol *found)
{
    for (const struct section *table = binary->sections;
         table < binary->sections + binary->section_count; table++) {
        for (size_t i = 0; (table->type == SHT_SYMTAB || table->type == SHT_DYNSYM) &&
                           i < table->size / sizeof(Elf64_Sym);
             i++) {
            Elf64_Sym symbol;
            const char *name;
            if (read_symbol(binary, table, i, &symbol, &name) &&
                ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT &&
                address - symbol.st_value < symbol.st_size) {
                *found = (struct symbol){ symbol.st_value, symbol.st_size, name, 0 };
                return true;
            }
        }
    }
    return false;
}

bool symbol_is_better(const struct symbol *a, const struct symbol *b)
{
    if (a->rank != b->rank)
        return a->rank < b->rank;
    const size_t a_length = strcspn(a->name, "@"), b_length = strcspn(b->name, "@");
    return a_length != b_length ? a_length < b_length : strcmp(a->name, b->name) < 0;
}

static void merge_aliases(struct symbols *symbols)
{
    radix_sort_items(symbols->items, symbols->count, sizeof *symbols->items);
    size_t kept = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        const struct symbol next = symbols->items[i];
        if (!kept || symbols->items[kept - 1].address != next.address) {
            symbols->items[kept++] = next;
            continue;
        }
        struct symbol *best = &symbols->items[kept - 1];
        const uint64_t size = best->size > next.size ? best->size : next.size;
        if (symbol_is_better(&next, best))
            *best = next;
        best->size = size;
    }
    symbols->count = kept;
}

static void add_slot(struct symbols *symbols, const struct binary *binary,
                     const struct section *table, const Elf64_Rela *relocation)
{
    struct slot slot = { .address = relocation->r_offset };
    Elf64_Sym symbol;
    if (ELF64_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
        const struct symbol *resolver = symbols_at(symbols, (uint64_t)relocation->r_addend);
        if (!resolver)
            return;
        slot.name = resolver->name;
    } else if (!ELF64_R_SYM(relocation->r_info) ||
               ELF64_R_TYPE(relocation->r_info) == R_X86_64_64 ||
               !read_symbol(binary, table, ELF64_R_SYM(relocation->r_info), &symbol, &slot.name)) {
        return;
    } else if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
        slot.definition = symbol.st_value;
    }
    symbols->slots = memory_grow(symbols->slots, &symbols->slot_capacity, symbols->slot_count + 1,
                                 sizeof *symbols->slots);
    symbols->slots[symbols->slot_count++] = slot;
}

static void read_slots(struct symbols *symbols, const struct binary *binary)
{
    for (size_t s = 0; s < binary->section_count; s++) {
        const struct section *section = &binary->sections[s];
        if (section->type != SHT_RELA || !(section->flags & SHF_ALLOC) ||
            section->link >= binary->section_count)
            continue;
        for (size_t i = 0; i < section->size / sizeof(Elf64_Rela); i++) {
            Elf64_Rela relocation;
            memcpy(&relocation, section->bytes + i * sizeof relocation, sizeof relocation);
            add_slot(symbols, binary, &binary->sections[section->link], &relocation);
        }
    }
    radix_sort_items(symbols->slots, symbols->slot_count, sizeof *symbols->slots);
}

void symbols_read(struct symbols *symbols, const struct binary *binary,
                  const struct binary *debug_file)
{
    read_tables(symbols, binary, binary);
    if (debug_file)
        read_tables(symbols, binary, debug_file);
    merge_aliases(symbols);
    if (binary->header.e_machine == EM_X86_64)
        read_slots(symbols, binary);
}

void symbols_free(struct symbols *symbols)
{
    free(symbols->items);
    free(symbols->slots);
}

const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address)
{
    const size_t n = count_up_to(symbols->items, symbols->count, sizeof *symbols->items, address);
    return n && symbols->items[n - 1].address == address ? &symbols->items[n - 1] : NULL;
}

const struct slot *symbols_slot(const struct symbols *symbols, uint64_t address)
{
    const size_t n =
        count_up_to(symbols->slots, symbols->slot_count, sizeof *symbols->slots, address);
    return n && symbols->slots[n - 1].address == address ? &symbols->slots[n - 1] : NULL;
}

#include "struct/elf/binary.h"

#include <libelf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

enum { MOST_SEGMENTS = 256, MOST_CODE_GIB = 3 };

static bool in_file(const struct binary *binary, uint64_t offset, uint64_t size)
{
    return offset <= binary->file.size && size <= binary->file.size - offset;
}

static bool damaged(const struct binary *binary, const char *what, struct error *err)
{
    return error_set(err, "%s: is truncated or damaged: %s\ncopy or build it again", binary->path,
                     what);
}

static bool check_magic(const struct binary *binary, struct error *err)
{
    const struct mapped_file *file = &binary->file;
    if (file->size >= SELFMAG && memcmp(file->bytes, ELFMAG, SELFMAG) == 0)
        return true;
    if (file->size >= 2 && memcmp(file->bytes, "#!", 2) == 0)
        return error_set(err,
                         "%s: is a script, not an ELF binary\n"
                         "name the compiled program that it starts",
                         binary->path);
    return error_set(err, "%s: is %snot an ELF binary\nname a compiled program or shared library",
                     binary->path, file->size ? "" : "empty, ");
}

static bool read_header(struct binary *binary, bool is_linked, struct error *err)
{
    Elf64_Ehdr *header = &binary->header;
    if (binary->file.size < sizeof *header)
        return damaged(binary, "it ends inside its ELF header", err);
    memcpy(header, binary->file.bytes, sizeof *header);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return error_set(err,
                         "%s: is not a 64-bit little-endian binary, the only kind supported\n"
                         "build the program for such a machine",
                         binary->path);
    if (is_linked && header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return error_set(err, "%s: is %s\nname a linked program or shared library", binary->path,
                         header->e_type == ET_REL ? "an object file" : "not executable code");
    if ((header->e_phentsize != sizeof(Elf64_Phdr) && (is_linked || header->e_phnum)) ||
        header->e_phoff % 8 ||
        !in_file(binary, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
        return damaged(binary, "its program headers cannot be read", err);
    if (header->e_phnum > MOST_SEGMENTS)
        return error_set(err, "%s: has %u segments, and the limit is %d\nlink it with fewer",
                         binary->path, header->e_phnum, MOST_SEGMENTS);
    if (header->e_shoff % 8 ||
        !in_file(binary, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return damaged(binary, "its section headers lie beyond its end", err);
    binary->image = (struct module_image){
        .segments = (const Elf64_Phdr *)(binary->file.bytes + header->e_phoff),
        .segment_count = header->e_phnum,
        .base = (uintptr_t)binary->file.bytes,
        .file_size = binary->file.size,
    };
    return true;
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

/* Not by elf_strptr, which would decompress a table of any size. */
static void read_section(struct binary *binary, size_t index, const struct section *names)
{
    struct section *section = &binary->sections[index];
    *section = (struct section){ .name = "", .bytes = binary->file.bytes };
    const Elf64_Shdr *header = elf64_getshdr(elf_getscn(binary->elf, index));
    if (!header)
        return;
    section->name = section_string(names, header->sh_name);
    section->type = header->sh_type;
    section->link = header->sh_link;
    section->flags = header->sh_flags;
    section->address = header->sh_addr;
    section->entry_size = header->sh_entsize;
    if (header->sh_type != SHT_NOBITS && in_file(binary, header->sh_offset, header->sh_size)) {
        section->bytes += header->sh_offset;
        section->size = header->sh_size;
    }
}

static bool read_sections(struct binary *binary, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    const int fd = file_open(binary->path, err);
    if (fd < 0)
        return false;
    binary->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_cntl(binary->elf, ELF_C_FDREAD);
    close(fd);
    size_t count, names;
    if (elf_getshdrnum(binary->elf, &count) != 0 || elf_getshdrstrndx(binary->elf, &names) != 0)
        return damaged(binary, "its section headers cannot be read", err);
    binary->sections = memory_new(count, sizeof *binary->sections);
    binary->section_count = count;
    struct section table = { 0 };
    if (names < count) {
        read_section(binary, names, &table);
        table = binary->sections[names];
    }
    for (size_t i = 0; i < count; i++)
        read_section(binary, i, &table);
    return true;
}

static void add_code(struct binary *binary, uint64_t start, uint64_t size)
{
    const struct cursor loaded = binary_at(binary, start);
    if (size && size <= cursor_left(&loaded) && start + size > start)
        binary->code[binary->code_count++] = (struct range){ start, start + size };
}

static void find_code(struct binary *binary)
{
    const struct module_image *image = &binary->image;
    binary->code = memory_new(binary->section_count + image->segment_count, sizeof *binary->code);
    for (size_t i = 0; i < binary->section_count; i++)
        if (binary->sections[i].flags & SHF_EXECINSTR)
            add_code(binary, binary->sections[i].address, binary->sections[i].size);
    for (size_t i = 0; i < image->segment_count && !binary->section_count; i++)
        if (image->segments[i].p_type == PT_LOAD && image->segments[i].p_flags & PF_X)
            add_code(binary, image->segments[i].p_vaddr, image->segments[i].p_filesz);
    memory_sort(binary->code, binary->code_count, sizeof *binary->code, compare_keys);
    size_t kept = 0;
    for (size_t i = 0; i < binary->code_count; i++)
        if (!kept || binary->code[i].start >= binary->code[kept - 1].end)
            binary->code[kept++] = binary->code[i];
    binary->code_count = kept;
}

/* Without section headers, which come last in a file, only the segments show a truncation. */
static bool check_segments(const struct binary *binary, struct error *err)
{
    for (size_t i = 0; i < binary->image.segment_count && !binary->section_count; i++) {
        const Elf64_Phdr *segment = &binary->image.segments[i];
        if (segment->p_type == PT_LOAD && !in_file(binary, segment->p_offset, segment->p_filesz))
            return damaged(binary, "a segment lies beyond its end", err);
    }
    return true;
}

/* Headers that name the same bytes again and again would make a small file endless work. */
static bool check_sizes(const struct binary *binary, struct error *err)
{
    const uint64_t too_much = 2 * (uint64_t)binary->file.size;
    uint64_t contents = 0, code = 0;
    for (size_t i = 0; i < binary->section_count && contents < too_much; i++)
        contents += binary->sections[i].size;
    for (size_t i = 0; i < binary->code_count; i++)
        code += binary->code[i].end - binary->code[i].start;
    if (contents >= too_much || code >= too_much)
        return damaged(binary, "its sections or segments overlap", err);
    return code <= (uint64_t)MOST_CODE_GIB << 30 ||
           error_set(err, "%s: has more code than the limit of %d GiB\nsplit it into libraries",
                     binary->path, MOST_CODE_GIB);
}

static struct binary *open_elf(const char *path, bool is_linked, struct error *err)
{
    struct binary *binary = memory_new(1, sizeof *binary);
    char *real = realpath(path, NULL);
    binary->path = memory_string(path);
    binary->real_path = real ? real : memory_string(path);
    if (!file_map(&binary->file, path, err)) {
        error_append(err, "\ngive the path of a compiled program or shared library");
    } else if (check_magic(binary, err) && read_header(binary, is_linked, err) &&
               read_sections(binary, err) && check_segments(binary, err)) {
        find_code(binary);
        if (check_sizes(binary, err))
            return binary;
    }
    binary_close(binary);
    return NULL;
}

struct binary *binary_open(const char *path, struct error *err)
{
    return open_elf(path, true, err);
}

struct binary *binary_open_companion(const char *path)
{
    struct error ignored;
    return open_elf(path, false, &ignored);
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    free(binary->sections);
    free(binary->code);
    elf_end(binary->elf);
    file_unmap(&binary->file);
    free(binary->path);
    free(binary->real_path);
    free(binary);
}

const char *section_string(const struct section *table, uint64_t offset)
{
    return offset < table->size && !table->bytes[table->size - 1]
               ? (const char *)table->bytes + offset
               : "";
}

const struct section *binary_section(const struct binary *binary, const char *name)
{
    for (size_t i = 0; i < binary->section_count; i++)
        if (binary->sections[i].size && strcmp(binary->sections[i].name, name) == 0)
            return &binary->sections[i];
    return NULL;
}

const struct section *binary_last_section(const struct binary *binary, const char *name)
{
    for (size_t i = binary->section_count; i--;)
        if (binary->sections[i].size && strcmp(binary->sections[i].name, name) == 0)
            return &binary->sections[i];
    return NULL;
}

bool binary_has_dwarf(const struct binary *binary)
{
    return binary_section(binary, ".debug_info") || binary_section(binary, ".zdebug_info") ||
           binary_section(binary, ".debug_line") || binary_section(binary, ".zdebug_line");
}

char *binary_path_beside(const struct binary *binary, const char *name)
{
    const int folder = *name == '/' ? 0 : (int)(path_base(binary->real_path) - binary->real_path);
    return memory_printf("%.*s%s", folder, binary->real_path, name);
}

struct cursor binary_at(const struct binary *binary, uint64_t address)
{
    for (size_t i = 0; i < binary->image.segment_count; i++) {
        const Elf64_Phdr *segment = &binary->image.segments[i];
        const uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz &&
            in_file(binary, segment->p_offset, segment->p_filesz))
            return cursor_over(binary->file.bytes + segment->p_offset + offset,
                               segment->p_filesz - offset);
    }
    return cursor_over(binary->file.bytes, 0);
}

const struct range *binary_code_at(const struct binary *binary, uint64_t address)
{
    const size_t n = count_up_to(binary->code, binary->code_count, sizeof *binary->code, address);
    return n && address < binary->code[n - 1].end ? &binary->code[n - 1] : NULL;
}

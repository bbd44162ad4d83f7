#include "measure/lookout/remote.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "common/file.h"
#include "common/memory.h"

enum { PAGE = 4096, KEPT_PAGES = 64, MOST_SEGMENTS = 64 };

struct remote {
    pid_t pid;
    struct remote_module *modules;
    size_t count, capacity;
    uintptr_t page_numbers[KEPT_PAGES]; /* 0 for none */
    uint8_t pages[KEPT_PAGES][PAGE];
};

static void add_mapping(struct remote *remote, char *line, uintptr_t *first)
{
    char *rest;
    const uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
    char *path = strchr(rest, '/');
    if (!path)
        return;
    path[strcspn(path, "\n")] = '\0';
    if (path_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    *first = strtoul(rest + strlen(" rwxp "), NULL, 16) ? *first : start;
    if (rest[strlen(" rw")] != 'x')
        return;
    remote->modules =
        memory_grow(remote->modules, &remote->capacity, remote->count + 1, sizeof *remote->modules);
    remote->modules[remote->count++] =
        (struct remote_module){ start, end, *first, .path = memory_string(path) };
}

struct remote *remote_open(pid_t pid)
{
    struct remote *remote = memory_new(1, sizeof *remote);
    char *path = memory_printf("/proc/%ld/maps", (long)pid), *line = NULL;
    FILE *maps = fopen(path, "re");
    uintptr_t first = 0;
    remote->pid = pid;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;)
        add_mapping(remote, line, &first);
    if (maps)
        fclose(maps);
    free(line);
    free(path);
    return remote;
}

void remote_close(struct remote *remote)
{
    if (!remote)
        return;
    for (size_t i = 0; i < remote->count; i++)
        free(remote->modules[i].path);
    free(remote->modules);
    free(remote);
}

bool remote_read(struct remote *remote, void *bytes, uintptr_t address, size_t size)
{
    for (size_t part; size; size -= part, address += part) {
        const uintptr_t number = address / PAGE;
        uint8_t *page = remote->pages[number % KEPT_PAGES];
        uintptr_t *held = &remote->page_numbers[number % KEPT_PAGES];
        if (*held != number)
            *held = process_vm_readv(remote->pid, &(struct iovec){ page, PAGE }, 1,
                                     &(struct iovec){ (void *)(number * PAGE), PAGE }, 1, 0) == PAGE
                        ? number
                        : 0;
        if (!*held)
            return false;
        part = PAGE - address % PAGE < size ? PAGE - address % PAGE : size;
        bytes = mempcpy(bytes, page + address % PAGE, part);
    }
    return true;
}

void remote_forget(struct remote *remote)
{
    memset(remote->page_numbers, 0, sizeof remote->page_numbers);
}

/* A build id is in the first page, and is taken from memory, since the file may have been replaced.
 */
static void identify(struct remote_module *module, struct module_image image)
{
    struct mapped_file file;
    if (module_build_id(&image, module->id) || !file_map(&file, module->path, &(struct error){ 0 }))
        return;
    image.base = (uintptr_t)file.bytes;
    image.file_size = file.size;
    if (file.size)
        module_id(&image, module->id);
    file_unmap(&file);
}

static void read_module(struct remote *remote, struct remote_module *module)
{
    union {
        Elf64_Ehdr header;
        uint8_t bytes[PAGE];
    } start;
    Elf64_Phdr segments[MOST_SEGMENTS];
    module->is_read = true;
    if (!remote_read(remote, &start, module->first, PAGE) ||
        memcmp(start.bytes, ELFMAG, SELFMAG) != 0 || start.header.e_phnum > MOST_SEGMENTS ||
        !remote_read(remote, segments, module->first + start.header.e_phoff,
                     start.header.e_phnum * sizeof *segments))
        return;
    for (size_t i = start.header.e_phnum; i-- > 0;)
        if (segments[i].p_type == PT_LOAD)
            module->bias = module->first - (segments[i].p_vaddr - segments[i].p_offset);
    for (size_t i = 0; i < start.header.e_phnum; i++)
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            module->frame_index = module->bias + segments[i].p_vaddr;
    identify(module,
             (struct module_image){ segments, start.header.e_phnum, (uintptr_t)&start, PAGE });
}

const struct remote_module *remote_module_at(struct remote *remote, uintptr_t address)
{
    for (struct remote_module *module = remote->modules; module < remote->modules + remote->count;
         module++) {
        if (address < module->start || address >= module->end)
            continue;
        if (!module->is_read)
            read_module(remote, module);
        return *module->id ? module : NULL;
    }
    return NULL;
}

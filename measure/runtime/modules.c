#include "measure/runtime/modules.h"

#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "common/hash.h"
#include "common/log_format.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/system.h"

enum { MAX_SEGMENTS = 64, MAX_LINK_MAPS = 10000 };

/* The result of _dl_find_object on x86-64; the headers of glibc before 2.35 lack it. */
struct found_object {
    unsigned long long flags;
    uintptr_t start, end;
    const struct link_map *link_map;
    uintptr_t frame_index;
    unsigned long long reserved[7];
};

/* A module as the loader describes it now. */
struct sighting {
    const struct link_map *address;
    struct link_map map;
    Elf64_Phdr segments[MAX_SEGMENTS];
    struct module_image image;
    char name[PATH_MAX];
};

static int (*find_object)(uintptr_t address, struct found_object *result);
static const struct link_map *program_map;
static uintptr_t program_segments, page_size;
static size_t program_segment_count;

static struct module *_Atomic modules[MODULE_LIMIT];
static _Atomic uint32_t module_count = LOG_FIRST_MODULE;
static _Atomic uint64_t unloads = 1;
static _Atomic unsigned unloading;

void modules_start(void)
{
    struct found_object self;
    find_object = (__typeof__(find_object))linkage_find_object();
    if (find_object && find_object((uintptr_t)modules_start, &self) != 0)
        find_object = NULL;
    program_map = linkage_link_maps();
    program_segments = getauxval(AT_PHDR);
    program_segment_count = getauxval(AT_PHNUM);
    page_size = getauxval(AT_PAGESZ);
}

uint64_t modules_unload_count(void)
{
    return unloads;
}

void modules_begin_unload(void)
{
    unloading++;
}

void modules_end_unload(void)
{
    unloads++;
    unloading--;
}

/* The only module that can hold `address`. The list may change under us, so reads are checked. */
static const struct link_map *nearest_link_map(uintptr_t address)
{
    const struct link_map *nearest = NULL, *at = program_map;
    uintptr_t nearest_bias = 0;
    struct link_map map;
    for (int i = 0; i < MAX_LINK_MAPS && at && system_read(&map, (uintptr_t)at, sizeof map); i++) {
        if (map.l_addr <= address && map.l_addr >= nearest_bias) {
            nearest = at;
            nearest_bias = map.l_addr;
        }
        at = map.l_next;
    }
    return nearest;
}

static void read_name(char name[PATH_MAX], uintptr_t from)
{
    for (size_t done = 0, part; done < PATH_MAX - 1; done += part) {
        part = page_size - (from + done) % page_size;
        if (part > PATH_MAX - 1 - done)
            part = PATH_MAX - 1 - done;
        if (!system_read(name + done, from + done, part))
            break;
        if (memchr(name + done, '\0', part))
            return;
    }
    *name = '\0';
}

static bool sight(struct sighting *seen, uintptr_t address)
{
    struct found_object found = { 0 };
    if (find_object && find_object(address, &found) != 0)
        return false;
    seen->address = find_object ? found.link_map : nearest_link_map(address);
    if (!system_read(&seen->map, (uintptr_t)seen->address, sizeof seen->map))
        return false;
    uintptr_t segments = program_segments;
    size_t count = program_segment_count;
    if (seen->address != program_map) {
        const uintptr_t start = find_object ? found.start : seen->map.l_addr;
        Elf64_Ehdr header;
        if (!system_read(&header, start, sizeof header) ||
            memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
            return false;
        segments = start + header.e_phoff;
        count = header.e_phnum;
    }
    if (count > MAX_SEGMENTS || !system_read(seen->segments, segments, count * sizeof(Elf64_Phdr)))
        return false;
    seen->image = (struct module_image){ seen->segments, count, seen->map.l_addr, 0 };
    read_name(seen->name, (uintptr_t)seen->map.l_name);
    return true;
}

static const Elf64_Phdr *loaded_segment(const struct module_image *image, uintptr_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD &&
            address - image->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

/* Tells a module from another that was loaded in its place, more cheaply than its id. */
static uint64_t fingerprint(const struct sighting *seen)
{
    uint64_t hash = hash_text(seen->name, seen->image.base);
    hash = hash_bytes(seen->segments, seen->image.segment_count * sizeof(Elf64_Phdr), hash);
    char id[MODULE_ID_SIZE];
    if (module_build_id(&seen->image, id))
        return hash_text(id, hash);
    struct stat status = { 0 };
    SYSTEM(newfstatat, AT_FDCWD, seen->name, &status, 0);
    return hash_bytes(&status.st_mtim, sizeof status.st_mtim, hash + status.st_ino);
}

static char *put_hex(char *out, uintptr_t value)
{
    for (int shift = value ? (63 - __builtin_clzl(value)) & ~3 : 0; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[value >> shift & 15];
    *out = '\0';
    return out;
}

/* The loader's name may be empty, or relative to a folder that the program has since left. */
static void find_path(struct module *module, const struct sighting *seen)
{
    const Elf64_Phdr *first = loaded_segment(&seen->image, module->start);
    if (*seen->name != '/' && first) {
        char link[64];
        char *end = put_hex(stpcpy(link, "/proc/self/map_files/"), module->start & -page_size);
        put_hex(stpcpy(end, "-"), (module->start + first->p_filesz + page_size - 1) & -page_size);
        if (SYSTEM(readlinkat, AT_FDCWD, link, module->path, PATH_MAX - 1) > 0)
            return;
    }
    if (!*seen->name) {
        SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", module->path, PATH_MAX - 1);
        return;
    }
    char *end = module->path;
    const long room = PATH_MAX - 2 - (long)strlen(seen->name);
    if (*seen->name != '/' && strchr(seen->name, '/') && room > 0 && SYSTEM(getcwd, end, room) > 0)
        end = stpcpy(end + strlen(end), "/");
    stpcpy(end, seen->name);
}

static void describe(struct module *module, const struct sighting *seen)
{
    module->bias = seen->image.base;
    module->start = UINTPTR_MAX;
    for (size_t i = 0; i < seen->image.segment_count; i++) {
        const Elf64_Phdr *segment = &seen->segments[i];
        const uintptr_t start = module->bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            module->start = start < module->start ? start : module->start;
            module->end = end > module->end ? end : module->end;
        }
        const Elf64_Phdr *around = loaded_segment(&seen->image, start);
        if (segment->p_type == PT_GNU_EH_FRAME && around && around->p_flags & PF_R) {
            module->frame_index = start;
            module->tables_start = (module->bias + around->p_vaddr) & -page_size;
            module->tables_end = (module->bias + around->p_vaddr + around->p_memsz + 7) & ~7UL;
        }
    }
    module->link_map = seen->address;
    module_id(&seen->image, module->id);
    find_path(module, seen);
}

static uint32_t numbers_used(void)
{
    const uint32_t count = module_count;
    return count < MODULE_LIMIT ? count : MODULE_LIMIT;
}

/* Two threads may add the same module at once; the reader merges them by id. */
static struct module *identify(uintptr_t address)
{
    const uint64_t epoch = unloading ? 0 : unloads;
    struct sighting seen;
    if (!sight(&seen, address) || !loaded_segment(&seen.image, address))
        return NULL;
    const uint64_t print = fingerprint(&seen);
    for (uint32_t number = LOG_FIRST_MODULE; number < numbers_used(); number++) {
        struct module *known = modules[number];
        if (known && known->fingerprint == print && known->link_map == seen.address) {
            known->verified = epoch;
            return known;
        }
    }
    if (numbers_used() == MODULE_LIMIT)
        return NULL;
    const uint32_t number = module_count++;
    struct module *module = number < MODULE_LIMIT ? system_allocate(sizeof *module) : NULL;
    if (!module)
        return NULL;
    describe(module, &seen);
    module->number = number;
    module->fingerprint = print;
    module->verified = epoch;
    modules[number] = module;
    return module;
}

static bool surely_holds(const struct module *module, uintptr_t address)
{
    if (module->link_map == program_map)
        return true;
    if (unloading || module->verified != unloads)
        return false;
    /* libc unloads its own plug-ins without passing our dlclose. */
    struct found_object found;
    return !find_object ||
           (find_object(address, &found) == 0 && found.link_map == module->link_map &&
            found.frame_index == module->frame_index);
}

struct module *module_at(uintptr_t address)
{
    for (uint32_t number = LOG_FIRST_MODULE; number < numbers_used(); number++) {
        struct module *known = modules[number];
        if (known && address >= known->start && address < known->end &&
            surely_holds(known, address))
            return known;
    }
    return identify(address);
}

bool module_holds(struct module *module, uintptr_t address)
{
    return surely_holds(module, address) || identify(address) == module;
}

const struct module *module_numbered(uint32_t number)
{
    return modules[number];
}

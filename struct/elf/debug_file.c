#include "struct/elf/debug_file.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* What a candidate must match: the build id if there is one, else the debug link's checksum. */
struct identity {
    bool has_id;
    char id[MODULE_ID_SIZE];
    uint32_t checksum;
};

static uint32_t crc32_of(const struct mapped_file *file)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < LENGTH(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < file->size; i++)
        crc = table[(crc ^ file->bytes[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

static bool matches(const struct binary *candidate, const struct identity *wanted)
{
    char id[MODULE_ID_SIZE];
    if (!binary_has_dwarf(candidate) &&
        (candidate->code_count || !binary_section(candidate, ".symtab")))
        return false;
    if (wanted->has_id)
        return module_build_id(&candidate->image, id) && strcmp(id, wanted->id) == 0;
    return crc32_of(&candidate->file) == wanted->checksum;
}

/* Frees `path`. */
static struct binary *try_path(char *path, const struct identity *wanted)
{
    struct error ignored;
    struct binary *candidate = binary_open(path, &ignored);
    free(path);
    if (candidate && matches(candidate, wanted))
        return candidate;
    binary_close(candidate);
    return NULL;
}

static struct binary *follow_link(const struct binary *binary, struct identity *wanted)
{
    static const char *const places[] = { "%s/%s", "%s/.debug/%s", (DEBUG_ROOT "%s/%s") };
    const struct section *section = binary_section(binary, ".gnu_debuglink");
    if (!section)
        return NULL;
    struct cursor link = cursor_over(section->bytes, section->size);
    const char *name = cursor_string(&link);
    cursor_take(&link, 3 - strlen(name) % 4);
    wanted->checksum = cursor_fixed(&link, 4);
    char *folder = link.failed ? NULL : realpath(binary->path, NULL);
    if (!folder)
        return NULL;
    *strrchr(folder, '/') = '\0';
    struct binary *found = NULL;
    for (size_t i = 0; i < LENGTH(places) && !found; i++)
        found = try_path(memory_printf(places[i], folder, name), wanted);
    free(folder);
    return found;
}

struct binary *debug_file_open(const struct binary *binary)
{
    if (binary_has_dwarf(binary))
        return NULL;
    struct identity wanted = { 0 };
    wanted.has_id = module_build_id(&binary->image, wanted.id);
    struct binary *found = NULL;
    if (wanted.has_id)
        found =
            try_path(memory_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", wanted.id, wanted.id + 2),
                     &wanted);
    return found ? found : follow_link(binary, &wanted);
}

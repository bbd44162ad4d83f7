#include "struct/elf/debug_file.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/memory.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct search {
    bool (*matches)(const struct binary *candidate, const struct search *search);
    char id[MODULE_ID_SIZE]; /* empty if there is none */
    uint32_t checksum;
    struct binary *found;
    char *stale;
};

/* Frees `path`. */
static void try_path(struct search *search, char *path)
{
    struct binary *candidate = search->found ? NULL : binary_open_companion(path);
    free(path);
    /* A debug link may name the stripped binary itself. */
    const bool is_debug_file =
        candidate && (binary_has_dwarf(candidate) || binary_section(candidate, ".debug_str") ||
                      (!candidate->code_count && binary_section(candidate, ".symtab")));
    if (is_debug_file && search->matches(candidate, search)) {
        search->found = candidate;
        return;
    }
    if (is_debug_file && !search->stale)
        search->stale = memory_string(candidate->path);
    binary_close(candidate);
}

/* Looks in the user's folders of debug files, and then in the system's. Frees `inside`. */
static void try_roots(struct search *search, char *inside)
{
    const char *roots = getenv("TVIEW_DEBUG_PATH");
    for (size_t length; roots && *roots; roots += length + (roots[length] == ':')) {
        length = strcspn(roots, ":");
        if (length)
            try_path(search, memory_printf("%.*s/%s", (int)length, roots, inside));
    }
    try_path(search, memory_printf(DEBUG_ROOT "%s%s", *inside == '/' ? "" : "/", inside));
    free(inside);
}

static void try_build_id(struct search *search)
{
    if (*search->id)
        try_roots(search, memory_printf(".build-id/%.2s/%s.debug", search->id, search->id + 2));
}

static bool is_debug_file_of(const struct binary *candidate, const struct search *search)
{
    char id[MODULE_ID_SIZE];
    if (*search->id)
        return module_build_id(&candidate->image, id) && strcmp(id, search->id) == 0;
    return crc32_z(0, candidate->file.bytes, candidate->file.size) == search->checksum;
}

static struct cursor contents_of(const struct binary *binary, const char *name)
{
    const struct section *section = binary_section(binary, name);
    return section ? cursor_over(section->bytes, section->size) : cursor_over("", 0);
}

static void follow_link(const struct binary *binary, struct search *search)
{
    struct cursor link = contents_of(binary, ".gnu_debuglink");
    const char *name = cursor_string(&link);
    cursor_take(&link, 3 - strlen(name) % 4);
    search->checksum = cursor_fixed(&link, 4);
    if (link.failed)
        return;
    char *hidden = path_join(".debug", name);
    try_path(search, binary_path_beside(binary, name));
    try_path(search, binary_path_beside(binary, hidden));
    try_roots(search, binary_path_beside(binary, name));
    try_roots(search, memory_string(name));
    free(hidden);
}

struct binary *debug_file_open(const struct binary *binary, char **stale)
{
    struct search search = { .matches = is_debug_file_of };
    if (!binary_has_dwarf(binary)) {
        module_build_id(&binary->image, search.id);
        try_build_id(&search);
        follow_link(binary, &search);
    }
    *stale = search.found ? NULL : search.stale;
    free(search.found ? search.stale : NULL);
    return search.found;
}

/* DWARF 5's link, which both files have: a version, a flag, a name and a checksum. */
static const char *read_standard_link(const struct binary *file, char id[MODULE_ID_SIZE])
{
    struct cursor link = contents_of(file, ".debug_sup");
    cursor_take(&link, 3);
    const char *name = cursor_string(&link);
    const uint64_t size = cursor_varint(&link);
    const uint8_t *checksum = cursor_take(&link, size);
    module_id_of_bytes(checksum, link.failed ? 0 : size, id);
    return link.failed ? NULL : name;
}

static bool is_shared_file(const struct binary *candidate, const struct search *search)
{
    enum { NOTE_HEADER = 16 };
    char id[MODULE_ID_SIZE];
    const char *name = read_standard_link(candidate, id);
    if (!name || *name) {
        struct cursor note = contents_of(candidate, ".note.gnu.build-id");
        cursor_take(&note, NOTE_HEADER);
        module_id_of_bytes(note.at, cursor_left(&note), id);
    }
    return strcmp(id, search->id) == 0;
}

struct binary *debug_file_open_shared(const struct binary *file, const char **name)
{
    struct search search = { .matches = is_shared_file };
    struct cursor link = contents_of(file, ".gnu_debugaltlink");
    *name = cursor_string(&link);
    module_id_of_bytes(link.at, cursor_left(&link), search.id);
    if (link.failed)
        *name = read_standard_link(file, search.id);
    if (!*name || !**name)
        return NULL;
    try_path(&search, binary_path_beside(file, *name));
    try_build_id(&search);
    /* A package of debug files may have been unpacked elsewhere. */
    if (strncmp(*name, DEBUG_ROOT "/", sizeof DEBUG_ROOT) == 0)
        try_roots(&search, memory_string(*name + sizeof DEBUG_ROOT));
    try_path(&search, binary_path_beside(file, path_base(*name)));
    free(search.stale);
    return search.found;
}

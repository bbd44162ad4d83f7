#include "struct/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"
#include "config.h"
#include "struct/elf/debug_file.h"
#include "struct/names.h"
#include "struct/source_marks.h"
#include "struct/xml/xml.h"

enum { UNUSED_SECONDS = 30 * 24 * 60 * 60 };

/*
 * The module id covers only the code: a stripped copy has the same. So the name of an entry also
 * hashes all else that the result depends on, down to the build of the program that analyses.
 */
static char *entry_path(const char *folder, const struct outline_request *request)
{
    struct error ignored;
    struct binary *binary = binary_open(request->path, &ignored);
    if (!binary)
        return NULL;
    char id[MODULE_ID_SIZE];
    uint64_t hash = hash_text(PACKAGE_VERSION, 0);
    if (outline_binary_id("/proc/self/exe", id, &ignored))
        hash = hash_text(id, hash);
    hash = hash_text(request->name ? request->name : path_base(request->path), hash);
    hash = hash_bytes(binary->file.bytes, binary->file.size, hash);
    char *stale;
    struct binary *debug_file = debug_file_open(binary, &stale);
    hash = hash_text(stale ? stale : "", hash);
    free(stale);
    if (debug_file)
        hash = hash_bytes(debug_file->file.bytes, debug_file->file.size, hash);
    module_id(&binary->image, id);
    binary_close(debug_file);
    binary_close(binary);
    if (request->id && strcmp(request->id, id) != 0)
        return NULL;
    return memory_printf("%s/%s-%016" PRIx64 ".struct", folder, id, hash);
}

static struct outline *load(const char *entry, const char *binary)
{
    struct error ignored;
    struct outline *outline = outline_read(entry, &ignored);
    if (!outline || !source_marks_hold(outline, binary, entry)) {
        outline_destroy(outline);
        return NULL;
    }
    utime(entry, NULL);
    struct names names = { &outline->strings, PTHREAD_MUTEX_INITIALIZER };
    outline->path = names_real_path(&names, binary);
    return outline;
}

static void store(const char *entry, const struct outline *outline,
                  const struct outline_request *request)
{
    struct error ignored;
    struct buffer xml = { 0 };
    xml_write(outline, request->jobs, &xml);
    source_marks_write(outline, request->path, &xml);
    file_replace(entry, xml.bytes, xml.size, &ignored);
    buffer_free(&xml);
}

static void remove_unused(const char *folder)
{
    struct error ignored;
    struct file_list list;
    file_list(&list, folder, &ignored);
    for (size_t i = 0; i < list.count; i++) {
        struct stat status;
        if (strstr(path_base(list.paths[i]), ".struct") && lstat(list.paths[i], &status) == 0 &&
            status.st_mtime < time(NULL) - UNUSED_SECONDS)
            unlink(list.paths[i]);
    }
    file_list_free(&list);
}

struct outline *cache_analyse(const struct outline_request *request, bool *hit, struct error *err)
{
    char *folder = path_cache("struct");
    char *entry = folder ? entry_path(folder, request) : NULL;
    struct outline *outline = entry ? load(entry, request->path) : NULL;
    *hit = outline != NULL;
    if (!outline)
        outline = outline_analyse(request, err);
    /* What a warning misses, such as a .dwo file, may be there next time. */
    if (outline && entry && !*hit && !outline->warning_count) {
        store(entry, outline, request);
        remove_unused(folder);
    }
    free(entry);
    free(folder);
    return outline;
}

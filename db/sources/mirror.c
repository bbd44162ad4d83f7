#include "db/sources/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/log_reader.h"
#include "common/memory.h"
#include "common/monitor_format.h"
#include "common/seen_format.h"

enum { PIECE = 1 << 20 };

struct pair {
    int from, to;
    struct buffer bytes;
    bool has_failed; /* to write */
};

static void put(struct pair *pair, const void *bytes, size_t size, uint64_t offset)
{
    pair->has_failed |=
        lseek(pair->to, (off_t)offset, SEEK_SET) < 0 || !file_write_all(pair->to, bytes, size);
}

static bool copy_range(struct pair *pair, uint64_t start, uint64_t end)
{
    for (size_t size; start < end; start += size) {
        size = end - start < PIECE ? end - start : PIECE;
        if (!file_read_at(pair->from, buffer_room(&pair->bytes, size), size, start))
            return false;
        put(pair, pair->bytes.bytes, size, start);
    }
    return true;
}

static bool read_extent(int fd, uint64_t at, struct log_extent *extent)
{
    return file_read_at(fd, extent, sizeof *extent, at) && log_extent_is_valid(extent);
}

static bool is_whole(struct pair *pair, uint64_t contents, const struct log_extent *extent)
{
    return file_read_at(pair->to, buffer_room(&pair->bytes, extent->committed), extent->committed,
                        contents) &&
           hash_bytes(pair->bytes.bytes, extent->committed, 0) == extent->checksum;
}

/* A file server may have shown a count before its bytes, which the seal then gives away. */
static void copy_extent(struct pair *pair, uint64_t at, struct log_extent extent, uint32_t known)
{
    const uint64_t contents = at + sizeof extent;
    const bool changes =
        extent.kind == LOG_TOTALS || extent.kind == LOG_STATE || extent.kind == LOG_TALLIES;
    if (!copy_range(pair, contents + (changes ? 0 : known), contents + extent.committed))
        return;
    if (extent.sealed && !is_whole(pair, contents, &extent) &&
        !(read_extent(pair->from, at, &extent) &&
          copy_range(pair, contents, contents + extent.committed)))
        return;
    put(pair, &extent, sizeof extent, at);
}

static void copy_extents(struct pair *pair, bool definitions)
{
    struct stat status;
    if (fstat(pair->from, &status) != 0)
        return;
    pair->has_failed |= ftruncate(pair->to, status.st_size) != 0;
    for (uint64_t at = LOG_PAGE, unused = 0;
         at < (uint64_t)status.st_size && unused <= LOG_MOST_UNUSED;) {
        struct log_extent known, extent;
        const bool has = read_extent(pair->to, at, &known);
        if (has && (known.sealed || (known.kind == LOG_DEFINITIONS) != definitions)) {
            at += known.size;
        } else if (read_extent(pair->from, at, &extent)) {
            if ((extent.kind == LOG_DEFINITIONS) == definitions)
                copy_extent(pair, at, extent, has ? known.committed : 0);
            at += extent.size;
        } else {
            at += LOG_PAGE;
            unused += LOG_PAGE;
        }
    }
}

/* In the reverse of the order of writing, so that all that a record refers to is there. */
static void copy_log(struct pair *pair)
{
    struct log_header known;
    if (file_read_at(pair->to, &known, sizeof known, 0) && known.ending == LOG_EXITED)
        return;
    if (!copy_range(pair, 0, sizeof known))
        return;
    copy_extents(pair, false);
    copy_extents(pair, true);
}

static bool is_needed(const char *path)
{
    static const char *const endings[] = { LOG_SUFFIX,      SAVED_MODULE_SUFFIX, ".struct",
                                           "/" LAUNCH_FILE, "/" MONITOR_FILE,    "/" SEEN_FILE };
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (path_has_suffix(path, endings[i]))
            return true;
    return false;
}

static bool copy_file(const char *from, const char *to, struct error *err)
{
    if (!is_needed(from))
        return true;
    struct pair pair = { .from = file_open(from, &(struct error){ .text = "" }), .to = -1 };
    struct stat original, copy;
    if (pair.from < 0 || fstat(pair.from, &original) != 0 || !original.st_size) {
        /* It is not yet written, or has been removed. */
        if (pair.from >= 0)
            close(pair.from);
        return true;
    }
    pair.to = open(to, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    pair.has_failed = pair.to < 0 || fstat(pair.to, &copy) != 0;
    if (!pair.has_failed && path_has_suffix(from, LOG_SUFFIX))
        copy_log(&pair);
    else if (!pair.has_failed)
        copy_range(&pair, strcmp(path_base(from), MONITOR_FILE) == 0 ? (uint64_t)copy.st_size : 0,
                   (uint64_t)original.st_size);
    const bool ok = !pair.has_failed || error_set(err, "%s: %s; TMPDIR names another folder for it",
                                                  to, strerror(errno));
    close(pair.from);
    if (pair.to >= 0)
        close(pair.to);
    buffer_free(&pair.bytes);
    return ok;
}

static bool copy_launcher(const char *folder, const char *copy, struct error *err)
{
    struct file_list files;
    bool ok = file_make_folders(copy, err);
    file_list(&files, copy, &(struct error){ 0 });
    for (size_t i = 0; i < files.count; i++)
        if (!file_exists_in(folder, path_base(files.paths[i])))
            unlink(files.paths[i]);
    file_list_free(&files);
    file_list(&files, folder, &(struct error){ 0 });
    for (size_t i = 0; ok && i < files.count; i++) {
        char *to = path_join(copy, path_base(files.paths[i]));
        ok = copy_file(files.paths[i], to, err);
        free(to);
    }
    file_list_free(&files);
    return ok;
}

bool mirror_update(const char *run, const char *copy, struct error *err)
{
    struct file_list entries;
    bool ok = file_list(&entries, run, err);
    for (size_t i = 0; ok && i < entries.count; i++) {
        char *to = path_join(copy, path_base(entries.paths[i]));
        ok = file_is_folder(entries.paths[i])
                 ? copy_launcher(entries.paths[i], to, err)
                 : file_exists(to) || copy_file(entries.paths[i], to, err);
        free(to);
    }
    file_list_free(&entries);
    return ok;
}

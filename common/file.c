#include "common/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"

int file_open(const char *path, struct error *err)
{
    struct stat status;
    int fd = -1;
    /* Merely opening a device can set it going. */
    if (stat(path, &status) != 0 ||
        (S_ISREG(status.st_mode) &&
         ((fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) < 0 ||
          fstat(fd, &status) != 0)))
        error_format(err, "%s: %s", path, strerror(errno));
    else if (!S_ISREG(status.st_mode))
        error_format(err, "%s: is %s", path,
                     S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

bool file_map_open(struct mapped_file *file, int fd, const char *path, struct error *err)
{
    *file = (struct mapped_file){ (const uint8_t *)"", 0 };
    const off_t size = lseek(fd, 0, SEEK_END);
    const void *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, fd, 0) : "";
    const bool mapped = size >= 0 && bytes != MAP_FAILED;
    if (mapped)
        *file = (struct mapped_file){ bytes, (size_t)size };
    else
        error_format(err, "%s: cannot be read: %s", path, strerror(errno));
    return mapped;
}

bool file_map(struct mapped_file *file, const char *path, struct error *err)
{
    *file = (struct mapped_file){ (const uint8_t *)"", 0 };
    const int fd = file_open(path, err);
    const bool mapped = fd >= 0 && file_map_open(file, fd, path, err);
    if (fd >= 0)
        close(fd);
    return mapped;
}

void file_release(const struct mapped_file *file)
{
    madvise((void *)file->bytes, file->size, MADV_DONTNEED);
}

void file_unmap(struct mapped_file *file)
{
    if (file->size)
        munmap((void *)file->bytes, file->size);
    *file = (struct mapped_file){ 0 };
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (const char *at = bytes; size;) {
        const ssize_t written = write(fd, at, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        at += written;
        size -= (size_t)written;
    }
    return true;
}

bool file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (!got)
            errno = EIO;
        if (got <= 0 && errno != EINTR)
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

int file_create_nameless(const char *folder, struct error *err)
{
    char *path = path_join(folder, "temporary-XXXXXX");
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 && (fd = mkostemp(path, O_CLOEXEC)) >= 0)
        unlink(path);
    if (fd < 0)
        error_format(err, "%s: cannot write there: %s", folder, strerror(errno));
    free(path);
    return fd;
}

bool file_create(const char *path, const void *bytes, size_t size, bool durable, struct error *err)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && file_write_all(fd, bytes, size) &&
              (!durable || fdatasync(fd) == 0 || errno == EINVAL);
    if (fd >= 0)
        ok = close(fd) == 0 && ok;
    return ok || error_set(err, "%s: cannot be written: %s", path, strerror(errno));
}

bool file_replace(const char *path, const void *bytes, size_t size, struct error *err)
{
    char *draft = memory_printf("%s.%ld-%llx.tmp", path, (long)getpid(),
                                (unsigned long long)clock_ns(CLOCK_REALTIME));
    const int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && file_write_all(fd, bytes, size);
    if (fd >= 0)
        ok = close(fd) == 0 && ok;
    ok = ok && rename(draft, path) == 0;
    if (!ok) {
        error_format(err, "%s: cannot be written: %s", path, strerror(errno));
        if (fd >= 0)
            unlink(draft);
    }
    free(draft);
    return ok;
}

bool file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool file_exists_in(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    const bool exists = file_exists(path);
    free(path);
    return exists;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_make_folders(const char *path, struct error *err)
{
    char *partial = memory_string(path);
    bool ok = true;
    int cause = 0;
    for (char *end = partial; ok && end;) {
        end = *end ? strchr(end + 1, '/') : NULL;
        if (end)
            *end = '\0';
        cause = mkdir(partial, 0777) == 0 ? 0 : errno;
        if (cause && !file_is_folder(partial))
            ok = error_set(err, "%s: cannot create the folder: %s", partial,
                           cause == EEXIST ? "a file has that name" : strerror(cause));
        if (end)
            *end = '/';
    }
    free(partial);
    errno = cause;
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

bool file_remove_tree(const char *path)
{
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool file_list(struct file_list *list, const char *folder, struct error *err)
{
    *list = (struct file_list){ 0 };
    DIR *stream = opendir(folder);
    if (!stream)
        return error_set(err, "%s: %s", folder, strerror(errno));
    size_t capacity = 0;
    for (const struct dirent *entry; (entry = readdir(stream));) {
        if (entry->d_name[0] == '.')
            continue;
        list->paths = memory_grow(list->paths, &capacity, list->count + 1, sizeof *list->paths);
        list->paths[list->count++] = path_join(folder, entry->d_name);
    }
    closedir(stream);
    memory_sort(list->paths, list->count, sizeof *list->paths, compare_paths);
    return true;
}

void file_list_free(struct file_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct file_list){ 0 };
}

char *path_join(const char *folder, const char *name)
{
    return memory_printf("%s%s%s", folder, path_has_suffix(folder, "/") ? "" : "/", name);
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_suffix(const char *path, const char *suffix)
{
    const size_t length = strlen(path), tail = strlen(suffix);
    return length >= tail && strcmp(path + length - tail, suffix) == 0;
}

bool path_is_inside(const char *path, const char *outer)
{
    char *real = realpath(path, NULL), *top = realpath(outer, NULL);
    const size_t length = top && strcmp(top, "/") != 0 ? strlen(top) : 0;
    const bool inside =
        real && top && strncmp(real, top, length) == 0 && (!real[length] || real[length] == '/');
    free(real);
    free(top);
    return inside;
}

const char *path_temporary(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

char *path_cache(const char *kind)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *path = NULL;
    if (base && *base == '/')
        path = memory_printf("%s/tview/%s", base, kind);
    else if (home && *home)
        path = memory_printf("%s/.cache/tview/%s", home, kind);
    struct error ignored;
    if (path && file_make_folders(path, &ignored) && access(path, W_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* Files and paths. */
#ifndef COMMON_FILE_H
#define COMMON_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

struct mapped_file {
    const uint8_t *bytes;
    size_t size;
};

/* Opens a regular file for reading; leaves a pipe or a device alone. Returns -1 on failure. */
int file_open(const char *path, struct error *err);
/* Maps a regular file, which may be empty, for reading. */
bool file_map(struct mapped_file *file, const char *path, struct error *err);
/* Likewise, of a file that is open and stays so. */
bool file_map_open(struct mapped_file *file, int fd, const char *path, struct error *err);
/* Gives back the memory of what was read. It stays readable. */
void file_release(const struct mapped_file *file);
/* Accepts a zeroed or already unmapped `file`. */
void file_unmap(struct mapped_file *file);

/* Writes all the bytes; on failure errno says why. */
bool file_write_all(int fd, const void *bytes, size_t size);
/* Reads exactly `size` bytes at `offset`; on failure errno says why. */
bool file_read_at(int fd, void *bytes, size_t size, uint64_t offset);
/* A file in `folder` that has no name, and so never stays behind. Returns -1 on failure. */
int file_create_nameless(const char *folder, struct error *err);
/* A new file. With `durable`, waits for the disk. */
bool file_create(const char *path, const void *bytes, size_t size, bool durable, struct error *err);
/* Writes beside `path` and renames, so that readers see the old contents or the new. */
bool file_replace(const char *path, const void *bytes, size_t size, struct error *err);

bool file_exists(const char *path);
bool file_exists_in(const char *folder, const char *name);
bool file_is_folder(const char *path);
/* Like mkdir -p. On failure errno has the cause too. */
bool file_make_folders(const char *path, struct error *err);
/* Like rm -r; follows no links. */
bool file_remove_tree(const char *path);

/* The sorted paths of a folder's entries, without those that start with a dot. */
struct file_list {
    char **paths;
    size_t count;
};

bool file_list(struct file_list *list, const char *folder, struct error *err);
void file_list_free(struct file_list *list);

/* The caller frees the result. */
char *path_join(const char *folder, const char *name);
/* What follows the last slash. */
const char *path_base(const char *path);
bool path_has_suffix(const char *path, const char *suffix);
/* Whether both exist and, with all links followed, `path` is `outer` or lies below it. */
bool path_is_inside(const char *path, const char *outer);
/* Where temporary files go if there is no cache. */
const char *path_temporary(void);
/* The folder `kind` in the user's cache, created if needed, or NULL. The caller frees it. */
char *path_cache(const char *kind);

#endif

#include "struct/source/statements.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/intern.h"
#include "common/memory.h"
#include "struct/elf/binary.h"
#include "struct/source/scan.h"

enum { LARGEST_SOURCE = 16 << 20 };

static const struct dialect {
    const char *suffixes; /* each between blanks */
    bool (*scan)(struct scan *scan, const char *text);
} dialects[] = {
    { " c h cc hh cpp hpp cxx hxx c++ h++ tcc tpp ipp inl cu cuh hip ", scan_c_family },
    { " f90 f95 f03 f08 f18 ", scan_free_fortran },
    { " f for ftn f77 ", scan_fixed_fortran },
};

struct sources {
    struct timespec built;
    pthread_mutex_t lock;
    struct key_table paths;
    struct statements *files; /* for each path */
    size_t file_capacity;
};

struct sources *sources_create(const char *binary)
{
    struct sources *sources = memory_new(1, sizeof *sources);
    struct stat status;
    if (stat(binary, &status) == 0)
        sources->built = status.st_mtim;
    pthread_mutex_init(&sources->lock, NULL);
    sources->paths.key_size = sizeof(const char *);
    return sources;
}

void sources_destroy(struct sources *sources)
{
    if (!sources)
        return;
    for (uint32_t i = 0; i < sources->paths.count; i++)
        free(sources->files[i].items);
    free(sources->files);
    key_table_free(&sources->paths);
    pthread_mutex_destroy(&sources->lock);
    free(sources);
}

static const struct dialect *dialect_of(const char *path)
{
    const char *dot = strrchr(path_base(path), '.');
    char *suffix = memory_printf(" %s ", dot ? dot + 1 : "h"); /* as in <vector> */
    const struct dialect *found = NULL;
    for (size_t i = 0; i < LENGTH(dialects); i++)
        if (strcasestr(dialects[i].suffixes, suffix))
            found = &dialects[i];
    free(suffix);
    return found;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static enum source_state look_at(const struct sources *sources, const char *path,
                                 struct stat *status)
{
    if (*path != '/' || stat(path, status) != 0 || !S_ISREG(status->st_mode) ||
        status->st_size > LARGEST_SOURCE || access(path, R_OK) != 0)
        return SOURCE_MISSING;
    return is_later(status->st_mtim, sources->built) ? SOURCE_NEWER : SOURCE_USABLE;
}

enum source_state sources_state(const struct sources *sources, const char *path)
{
    struct stat status;
    return look_at(sources, path, &status);
}

uint64_t source_hash(const char *path)
{
    struct error ignored;
    const int fd = file_open(path, &ignored);
    if (fd < 0)
        return 0;
    uint64_t hash = 0;
    char piece[16 << 10];
    for (ssize_t size; (size = read(fd, piece, sizeof piece)) > 0;)
        hash = hash_bytes(piece, (size_t)size, hash);
    close(fd);
    return hash;
}

/* NULL unless the file can be used. The caller frees the text. */
static char *read_source(const struct sources *sources, const char *path)
{
    struct stat status;
    if (look_at(sources, path, &status) != SOURCE_USABLE)
        return NULL;
    struct error ignored;
    const int fd = file_open(path, &ignored);
    if (fd < 0)
        return NULL;
    char *text = memory_new((size_t)status.st_size + 1, 1);
    const bool whole = file_read_at(fd, text, (size_t)status.st_size, 0);
    close(fd);
    if (whole)
        return text;
    free(text);
    return NULL;
}

static struct statements scan_file(const struct sources *sources, const char *path)
{
    const struct dialect *dialect = dialect_of(path);
    char *text = dialect ? read_source(sources, path) : NULL;
    struct scan scan = { .open = NO_STATEMENT };
    if (text && (!dialect->scan(&scan, text) || scan.open != NO_STATEMENT))
        scan.found.count = 0;
    buffer_free(&scan.directive);
    free(text);
    return scan.found;
}

struct statements sources_statements(struct sources *sources, const char *path)
{
    pthread_mutex_lock(&sources->lock);
    const uint32_t known = sources->paths.count;
    const uint32_t number = key_table_add(&sources->paths, (const void *)&path);
    if (number == known) {
        sources->files = memory_grow(sources->files, &sources->file_capacity, number + 1,
                                     sizeof *sources->files);
        sources->files[number] = scan_file(sources, path);
    }
    const struct statements found = sources->files[number];
    pthread_mutex_unlock(&sources->lock);
    return found;
}

/* The statement `number` or the nearest around it that lasts until `line`. */
static const struct statement *reaching(const struct statements *all, uint32_t number,
                                        uint32_t line)
{
    while (number != NO_STATEMENT && all->items[number].end < line)
        number = all->items[number].parent;
    return number == NO_STATEMENT ? NULL : &all->items[number];
}

const struct statement *statement_at(const struct statements *all, uint32_t line)
{
    const size_t n = count_up_to(all->items, all->count, sizeof *all->items, line);
    return n ? reaching(all, n - 1, line) : NULL;
}

const struct statement *statement_around(const struct statements *all,
                                         const struct statement *inner)
{
    return reaching(all, inner->parent, inner->end);
}

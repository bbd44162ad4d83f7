#include "common/run_folder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"

static struct file_list entries_of(const char *folder)
{
    struct file_list entries;
    struct error ignored; /* what cannot be listed holds nothing for us */
    file_list(&entries, folder, &ignored);
    return entries;
}

/* Each of these gives the time at which the thing began, or 0 if `path` is no such thing. */
typedef uint64_t start_of(const char *path);

/* One that is cut short or of a newer format counts too, so that reading it can say so. */
static uint64_t file_start(const char *path)
{
    enum { START_AT = offsetof(struct log_header, start_real) };
    _Static_assert(START_AT == offsetof(struct log_launch, start_real), "both begin alike");
    const char *magic = strcmp(path_base(path), LAUNCH_FILE) == 0 ? LAUNCH_MAGIC
                        : path_has_suffix(path, LOG_SUFFIX)       ? LOG_MAGIC
                                                                  : NULL;
    const int fd = magic ? file_open(path, &(struct error){ 0 }) : -1;
    if (fd < 0)
        return 0;
    uint64_t words[START_AT / sizeof(uint64_t) + 1] = { 0 };
    const bool is_one =
        read(fd, words, sizeof words) > 0 && memcmp(words, magic, sizeof *words) == 0;
    close(fd);
    return is_one ? words[LENGTH(words) - 1] | 1 : 0;
}

static uint64_t first_start(const char *folder, start_of *entry_start)
{
    struct file_list entries = entries_of(folder);
    uint64_t start = 0;
    for (size_t i = 0; i < entries.count && !start; i++)
        start = entry_start(entries.paths[i]);
    file_list_free(&entries);
    return start;
}

static uint64_t launcher_start(const char *path)
{
    return first_start(path, file_start);
}

static uint64_t run_start(const char *path)
{
    return first_start(path, launcher_start);
}

bool run_is_at(const char *path)
{
    return file_start(path) || launcher_start(path) || run_start(path) ||
           first_start(path, run_start);
}

static void add_once(struct run_files *files, struct string_table *list, const char *path)
{
    char *real = realpath(path, NULL);
    const uint32_t known = files->seen.count;
    if (string_table_add(&files->seen, real ? real : path) == known)
        string_table_add(list, path);
    free(real);
}

static void add_file(struct run_files *files, const char *path)
{
    if (path_has_suffix(path, LOG_SUFFIX))
        add_once(files, &files->logs, path);
    else if (strcmp(path_base(path), LAUNCH_FILE) == 0)
        add_once(files, &files->launches, path);
}

static void add_each(struct run_files *files, const char *folder,
                     void (*add)(struct run_files *, const char *))
{
    struct file_list entries = entries_of(folder);
    for (size_t i = 0; i < entries.count; i++)
        add(files, entries.paths[i]);
    file_list_free(&entries);
}

static void add_launcher(struct run_files *files, const char *folder)
{
    add_each(files, folder, add_file);
}

static void add_run(struct run_files *files, const char *folder)
{
    add_once(files, &files->runs, folder);
    add_each(files, folder, add_launcher);
}

static void add_newest_run(struct run_files *files, const char *folder)
{
    struct file_list entries = entries_of(folder);
    const char *newest = NULL;
    uint64_t latest = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const uint64_t start = run_start(entries.paths[i]);
        if (start > latest) {
            latest = start;
            newest = entries.paths[i];
        }
    }
    if (newest)
        add_run(files, newest);
    file_list_free(&entries);
}

/* Part of a run: the run's folder still has its saved modules and structure files. */
static void add_part(struct run_files *files, const char *path, bool is_file)
{
    char *run = is_file ? memory_printf("%.*s..", (int)(path_base(path) - path), path)
                        : path_join(path, "..");
    add_once(files, &files->runs, run);
    free(run);
    (is_file ? add_file : add_launcher)(files, path);
}

void run_files_add(struct run_files *files, const char *path)
{
    if (file_start(path) || launcher_start(path))
        add_part(files, path, !file_is_folder(path));
    else if (run_start(path))
        add_run(files, path);
    else
        add_newest_run(files, path);
}

void run_files_free(struct run_files *files)
{
    string_table_free(&files->runs);
    string_table_free(&files->logs);
    string_table_free(&files->launches);
    string_table_free(&files->seen);
}

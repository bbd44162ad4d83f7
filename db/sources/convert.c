/*
 * An entry of the cache is named PLACE-STATE: hashes of the input's path, and of all else that the
 * conversion depends on. A changed input therefore misses, and replaces its old entry.
 */
#include "db/sources/convert.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"
#include "config.h"
#include "db/sources/build.h"
#include "db/store/draft.h"

enum { UNUSED_SECONDS = 30 * 24 * 60 * 60, PLACE_DIGITS = 16 };

static uint64_t hash_state(const char *path, uint64_t seed)
{
    struct stat status = { 0 };
    stat(path, &status);
    const uint64_t state[] = { (uint64_t)status.st_size, status.st_ino, clock_to_ns(status.st_mtim),
                               clock_to_ns(status.st_ctim) };
    return hash_bytes(state, sizeof state, hash_text(path_base(path), seed));
}

/* NULL if the conversion is not one to keep. */
static char *entry_path(const char *cache, const struct build *build)
{
    const struct input *input = build->inputs;
    char *real = cache && build->source->files != FILES_GROW && input->type != INPUT_PIPE
                     ? realpath(input->path, NULL)
                     : NULL;
    if (!real)
        return NULL;
    /* The name as it was typed is part of the result. */
    const uint64_t place = hash_text(input->path, hash_text(real, 0));
    uint64_t state = hash_state(real, hash_text(PACKAGE_VERSION, 0));
    if (build->source->files == FILES_IN_FOLDER || input->type == INPUT_FOLDER) {
        struct error ignored;
        struct file_list files;
        char *folder = input_folder(input);
        file_list(&files, folder, &ignored);
        for (size_t i = 0; i < files.count; i++)
            state = hash_state(files.paths[i], state);
        file_list_free(&files);
        free(folder);
    }
    free(real);
    return memory_printf("%s/%016" PRIx64 "-%016" PRIx64, cache, place, state);
}

static void remove_outdated(const char *cache, const char *entry)
{
    struct error ignored;
    struct file_list entries;
    file_list(&entries, cache, &ignored);
    for (size_t i = 0; i < entries.count; i++) {
        const char *other = entries.paths[i];
        struct stat status;
        const bool is_same_input = strlen(other) == strlen(entry) &&
                                   strncmp(path_base(other), path_base(entry), PLACE_DIGITS) == 0;
        if (is_same_input ||
            (lstat(other, &status) == 0 && status.st_mtime < time(NULL) - UNUSED_SECONDS))
            file_remove_tree(other);
    }
    file_list_free(&entries);
}

/* The files stay open, so they need not outlast the opening. `entry` may be NULL. */
static struct database *convert(struct build *build, const char *folder, const char *entry,
                                struct error *err)
{
    char *target = memory_printf("%s/tview-%ld", folder, (long)getpid());
    const struct source_options options = { .jobs = cli_default_jobs() };
    struct draft draft;
    struct database *db = NULL;
    if (draft_create(&draft, target, err) &&
        build_database(build, draft.folder, false, &options, err))
        db = database_open(draft.folder, err);
    if (db && entry && !build->inputs->may_read_better) {
        remove_outdated(folder, entry);
        rename(draft.folder, entry); /* it fails if another process was quicker, which is as good */
    }
    draft_destroy(&draft);
    free(target);
    return db;
}

struct database *convert_and_open(const char *path, char **cache_entry, struct error *err)
{
    struct build build;
    struct database *db = NULL;
    char *cache = NULL, *entry = NULL;
    if (build_create(&build, &path, 1, err)) {
        cache = path_cache("converted");
        entry = cache_entry ? entry_path(cache, &build) : NULL;
        if (entry && (db = database_open(entry, err)))
            utime(entry, NULL);
        else
            db = convert(&build, cache ? cache : path_temporary(), entry, err);
    }
    if (cache_entry)
        *cache_entry = db && entry ? memory_string(entry) : NULL;
    build_destroy(&build);
    free(entry);
    free(cache);
    return db;
}

#include "db/sources/build.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"

static const struct source *const sources[] = { &measurement_source };

/* The position in `sources`, or -1. */
static int find_source(const char *path)
{
    for (size_t i = 0; i < LENGTH(sources); i++)
        if (sources[i]->recognises(path))
            return (int)i;
    return -1;
}

bool build_accepts(const char *path, struct error *err)
{
    if (find_source(path) >= 0)
        return true;
    struct file_list entries = { 0 };
    if (access(path, R_OK) != 0)
        error_format(err, "%s: %s", path, strerror(errno));
    else if (file_list(&entries, path, err) && !entries.count)
        error_format(err, "%s: is empty", path);
    else
        error_format(err, "%s: is neither a database nor a folder of measurements", path);
    file_list_free(&entries);
    error_append(err, "\nrecord a run with '%s ./app', or name the folder that it wrote",
                 cli_measure);
    return false;
}

bool build_database(const char *folder, bool durable, const char *const *inputs, size_t count,
                    const struct source_options *options, struct error *err)
{
    struct merge *merge = merge_create(folder, err);
    const char **paths = memory_new(count, sizeof *paths);
    bool ok = merge != NULL;
    for (size_t s = 0; ok && s < LENGTH(sources); s++) {
        size_t found = 0;
        for (size_t i = 0; i < count; i++)
            if (find_source(inputs[i]) == (int)s)
                paths[found++] = inputs[i];
        ok = !found || sources[s]->read(merge, paths, found, options, err);
    }
    ok = ok && merge_write(merge, durable, err);
    progress_clear();
    free(paths);
    merge_destroy(merge);
    return ok;
}

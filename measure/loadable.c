#include "measure/loadable.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"

static bool is_plain(const char *path)
{
    return !strpbrk(path, " :$");
}

static bool is_usable(const char *folder)
{
    return *folder == '/' && is_plain(folder);
}

/* Whoever could write there would choose the code that is run. NULL on failure. */
static char *private_folder(const char *parent)
{
    char *path = memory_printf("%s/tview-links-%ld", parent, (long)geteuid());
    struct stat status;
    if (is_usable(path)) {
        mkdir(path, 0755);
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            !(status.st_mode & (S_IWGRP | S_IWOTH)))
            return path;
    }
    free(path);
    return NULL;
}

/* Frees `folder`, which may be NULL. The link stays: other ranks use it, and so may a daemon. */
static char *link_in(char *folder, const char *target)
{
    char *link = folder && is_usable(folder)
                     ? memory_printf("%s/%016" PRIx64, folder, hash_text(target, 0))
                     : NULL;
    char found[PATH_MAX] = "";
    free(folder);
    if (link && (symlink(target, link) == 0 ||
                 (readlink(link, found, sizeof found - 1) > 0 && strcmp(found, target) == 0)))
        return link;
    free(link);
    return NULL;
}

/* The cache comes first, since a job's other hosts mostly share it. */
static char *link_to(const char *target)
{
    char *link = link_in(path_cache("links"), target);
    if (!link)
        link = link_in(private_folder(path_temporary()), target);
    return link ? link : link_in(private_folder("/tmp"), target);
}

char *loadable_path(const char *path, struct error *err)
{
    if (is_plain(path))
        return memory_string(path);
    /* A link to its folder keeps the file's name, and what it finds by $ORIGIN. */
    const char *name = path_base(path), *kept = is_plain(name) ? name - 1 : strchr(name, '\0');
    char *target = memory_printf("%.*s", (int)(kept - path), path), *link = link_to(target),
         *result = link ? memory_printf("%s%s", link, kept) : NULL;
    if (!link)
        error_format(err,
                     "%s: the loader takes no path with a space, : or $, and no link to it can be "
                     "made\nset XDG_CACHE_HOME to a writable folder without those",
                     path);
    free(link);
    free(target);
    return result;
}

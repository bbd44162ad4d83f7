#include "db/store/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"
#include "db/store/schema.h"

static const int interruptions[] = { SIGINT, SIGTERM, SIGHUP };
static struct sigaction previous_actions[LENGTH(interruptions)];
static const char *volatile unfinished;
static pid_t owner; /* of that: a forked child leaves it alone */

/* Async-signal-safe, and cannot remove anything but a database. */
static bool remove_database(const char *folder)
{
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT;
    unlinkat(fd, MANIFEST_FILE, 0);
    unlinkat(fd, COLUMNS_FILE, 0);
    close(fd);
    return rmdir(folder) == 0;
}

static void remove_unfinished(void)
{
    if (unfinished && getpid() == owner)
        remove_database(unfinished);
}

static void on_interruption(int number)
{
    remove_unfinished();
    raise(number);
}

/* Whether there is nothing at `path`, or a folder with a database's files and no others. */
static bool check_replaceable(const char *path, const char *advice, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    DIR *folder = S_ISDIR(status.st_mode) ? opendir(path) : NULL;
    if (!folder)
        return error_set(err, "%s: exists and is no database, so it is left alone; %s", path,
                         advice);
    const struct dirent *entry;
    bool has_manifest = false, has_columns = false;
    while ((entry = readdir(folder))) {
        if (strcmp(entry->d_name, MANIFEST_FILE) == 0)
            has_manifest = true;
        else if (strcmp(entry->d_name, COLUMNS_FILE) == 0)
            has_columns = true;
        else if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            break;
    }
    const char *stranger = entry                         ? entry->d_name
                           : has_manifest == has_columns ? NULL
                           : has_manifest                ? MANIFEST_FILE
                                                         : COLUMNS_FILE;
    if (stranger)
        error_format(err,
                     "%s: holds '%s', which is not part of a database, so it is left alone; %s",
                     path, stranger, advice);
    closedir(folder);
    return !stranger;
}

static bool check_target(const char *target, const char *old, struct error *err)
{
    return check_replaceable(target, "choose another folder with -o DIR", err) &&
           (!file_exists(target) ||
            check_replaceable(old, "move it away, or choose another folder with -o DIR", err));
}

/* Without trailing slashes, and through a symbolic link or a dot. */
static char *final_name(const char *target)
{
    char *name = memory_string(target), *real;
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
        name[--length] = '\0';
    struct stat status;
    const bool indirect = strspn(path_base(name), ".") == strlen(path_base(name)) ||
                          (lstat(name, &status) == 0 && S_ISLNK(status.st_mode));
    if (!indirect || !(real = realpath(name, NULL)))
        return name;
    free(name);
    return real;
}

/* A build that was killed outright leaves its draft, whose name has its host and its pid. */
static void remove_abandoned(const char *start)
{
    const char *prefix = path_base(start);
    char *parent = memory_printf("%.*s.", (int)(prefix - start), start);
    DIR *folder = opendir(parent);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
            continue;
        const long pid = strtol(entry->d_name + strlen(prefix), NULL, 10);
        char *path = path_join(parent, entry->d_name);
        if (pid > 0 && pid <= INT32_MAX && kill((pid_t)pid, 0) != 0 && errno == ESRCH)
            remove_database(path);
        free(path);
    }
    if (folder)
        closedir(folder);
    free(parent);
}

bool draft_create(struct draft *draft, const char *target, struct error *err)
{
    *draft = (struct draft){ .target = final_name(target) };
    char *old = memory_printf("%s.old", draft->target);
    const bool replaceable = check_target(draft->target, old, err);
    free(old);
    if (!replaceable)
        return false;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    char *start = memory_printf("%s.draft-%08x-", draft->target, (unsigned)hash_text(host, 0));
    remove_abandoned(start);
    draft->folder = memory_printf("%s%ld-%llx", start, (long)getpid(),
                                  (unsigned long long)clock_ns(CLOCK_REALTIME) & 0xffffff);
    free(start);
    if (!owner)
        atexit(remove_unfinished); /* as when memory runs out */
    owner = getpid();
    unfinished = draft->folder;
    const struct sigaction cleanup = { .sa_handler = on_interruption,
                                       .sa_flags = (int)SA_RESETHAND };
    for (size_t i = 0; i < LENGTH(interruptions); i++)
        if (sigaction(interruptions[i], NULL, &previous_actions[i]) == 0 &&
            previous_actions[i].sa_handler != SIG_IGN)
            sigaction(interruptions[i], &cleanup, NULL);
    return file_make_folders(draft->folder, err) ||
           error_set(err, "%s: cannot be created: %s; choose another folder with -o DIR",
                     draft->target, strerror(errno));
}

static bool move_into_place(struct draft *draft, const char *old)
{
    if (rename(draft->folder, draft->target) == 0) /* there was nothing, or an empty folder */
        return true;
    if ((errno != ENOTEMPTY && errno != EEXIST) || !remove_database(old))
        return false;
    draft->replaced = true;
    if (renameat2(AT_FDCWD, draft->folder, AT_FDCWD, draft->target, RENAME_EXCHANGE) == 0) {
        unfinished = NULL; /* it now holds the previous database */
        return rename(draft->folder, old) == 0;
    }
    return rename(draft->target, old) == 0 && rename(draft->folder, draft->target) == 0;
}

bool draft_publish(struct draft *draft, struct error *err)
{
    char *parent = path_join(draft->folder, ".."), *old = memory_printf("%s.old", draft->target);
    /* Two builds take turns. A file system without locks still has the atomic renames. */
    const int lock = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    sigset_t all, mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    const bool ok = check_target(draft->target, old, err) &&
                    (move_into_place(draft, old) ||
                     error_set(err, "%s: cannot be replaced: %s; choose another folder with -o DIR",
                               draft->target, strerror(errno)));
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (lock >= 0)
        close(lock);
    free(parent);
    free(old);
    return ok;
}

void draft_destroy(struct draft *draft)
{
    if (draft->folder && unfinished)
        remove_database(draft->folder);
    unfinished = NULL;
    for (size_t i = 0; draft->folder && i < LENGTH(interruptions); i++)
        sigaction(interruptions[i], &previous_actions[i], NULL);
    free(draft->folder);
    free(draft->target);
    *draft = (struct draft){ 0 };
}

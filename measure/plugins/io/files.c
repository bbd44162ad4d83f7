#include "measure/plugins/io/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "measure/plugins/io/calls.h"
#include "measure/runtime/slots.h"
#include "measure/shared/settings.h"

#define NOT_OPEN "<bad descriptor>"

enum { REMEMBERED = 1024 };

/* A name's number below the upper bits of a hash of its file's identity, in one word for all
 * threads. */
static _Atomic uint64_t known[REMEMBERED];
enum { NAME_BITS = 20 };

void files_forget(int fd)
{
    known[(unsigned)fd % REMEMBERED] = 0;
}

/* Without a word to a file server. 0 if it is not open. */
static uint64_t identify(int fd)
{
    union {
        struct statx brief;
        struct stat whole;
    } status = { 0 };
    if (SYSTEM(statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_BTIME,
               &status) == 0)
        return key_mix(key_mix(status.brief.stx_ino, (uint64_t)status.brief.stx_dev_major << 32 |
                                                         status.brief.stx_dev_minor),
                       status.brief.stx_btime.tv_nsec) |
               1;
    return SYSTEM(fstat, fd, &status) == 0 ? key_mix(status.whole.st_ino, status.whole.st_dev) | 1
                                           : 0;
}

static char folder[PATH_MAX];

void files_start(void)
{
    const char *setting = getenv(SETTING_FOLDER);
    if (setting)
        memcpy(folder, setting, strnlen(setting, sizeof folder - 1));
}

/* A program may close all descriptors, whoever opened them. */
static bool is_toolkits(const char *target)
{
    return strcmp(target, "anon_inode:[perf_event]") == 0 ||
           (*folder && strncmp(target, folder, strlen(folder)) == 0);
}

static const char *shorten(char *target, size_t length)
{
    static const char deleted[] = " (deleted)";
    if (length > strlen(deleted) && strcmp(target + length - strlen(deleted), deleted) == 0)
        target[length - strlen(deleted)] = '\0';
    return strncmp(target, "pipe:", strlen("pipe:")) == 0       ? "<pipe>"
           : is_toolkits(target)                                ? NOT_OPEN
           : strncmp(target, "socket:", strlen("socket:")) == 0 ? "<socket>"
                                                                : target;
}

/* The stack may be a signal handler's small one. */
static uint64_t look_up(int fd)
{
    char link[48] = "/proc/thread-self/fd/", *end = strchr(link, '\0');
    for (int rest = fd; rest >= 10; rest /= 10)
        end++;
    do
        *end-- = (char)('0' + fd % 10);
    while (fd /= 10);
    char *target = system_allocate(PATH_MAX);
    const long length = target ? SYSTEM(readlinkat, AT_FDCWD, link, target, PATH_MAX - 1) : 0;
    const uint64_t name = host->name(length > 0 ? shorten(target, (size_t)length) : "<unknown>");
    system_free(target, PATH_MAX);
    return name;
}

uint64_t files_name(int fd)
{
    const uint64_t identity = fd < 0 ? 0 : identify(fd);
    if (!identity)
        return host->name(NOT_OPEN);
    uint64_t entry = known[fd % REMEMBERED];
    if ((entry ^ identity) >> NAME_BITS)
        known[fd % REMEMBERED] = entry = identity >> NAME_BITS << NAME_BITS | look_up(fd);
    return entry & ((1 << NAME_BITS) - 1);
}

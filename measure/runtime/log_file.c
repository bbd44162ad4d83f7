#include "measure/runtime/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/hash.h"
#include "measure/runtime/system.h"
#include "measure/shared/rank.h"

struct log_header *log_header;
bool log_is_traced;

static struct log_header identity; /* the fields that a forked child shares */
static char folder[PATH_MAX - 128], path[PATH_MAX];
static uint32_t page_size;
static uint64_t image_cpu_clock;
static _Atomic uint64_t next_offset;

/* The program may close or reuse any descriptor, so this one is verified before each use. */
static _Atomic int descriptor = -1;
static struct stat file_identity;

static void read_command(char *command, size_t size)
{
    const long fd = SYSTEM(openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    const long length = fd < 0 ? 0 : SYSTEM(read, fd, command, size - 1);
    for (long i = 0; i < length - 1; i++)
        if (!command[i])
            command[i] = ' ';
    if (fd >= 0)
        SYSTEM(close, fd);
}

bool log_configure(const char *where, bool traced)
{
    if (strlen(where) >= sizeof folder)
        return false;
    strcpy(folder, where);
    page_size = (uint32_t)getpagesize();
    log_is_traced = traced;
    const struct rank rank = rank_from_environment();
    identity = (struct log_header){ .version = LOG_VERSION,
                                    .traced = traced,
                                    .rank = rank.number,
                                    .rank_count = rank.count,
                                    .job = rank.job };
    struct utsname names = { 0 };
    SYSTEM(uname, &names);
    snprintf(identity.host, sizeof identity.host, "%s", names.nodename);
    for (char *slash; (slash = strchr(identity.host, '/'));)
        *slash = '_';
    snprintf(identity.program, sizeof identity.program, "%s", program_invocation_short_name);
    read_command(identity.command, sizeof identity.command);
    return true;
}

static bool is_ours(int fd)
{
    struct stat status = { 0 };
    return fd >= 0 && SYSTEM(fstat, fd, &status) == 0 && status.st_dev == file_identity.st_dev &&
           status.st_ino == file_identity.st_ino;
}

/* A descriptor for the log, or -errno. */
static int open_log(void)
{
    int fd = descriptor;
    struct stat status = { 0 };
    if (is_ours(fd)) /* a removed log would only fill the disk */
        return SYSTEM(fstat, fd, &status) == 0 && !status.st_nlink ? -ENOENT : fd;
    const long opened = SYSTEM(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (opened < 0)
        return (int)opened;
    const int fresh = system_move_high((int)opened);
    if (!is_ours(fresh)) {
        SYSTEM(close, fresh);
        return -ESTALE;
    }
    descriptor = fresh;
    return fresh;
}

/* Without reserved blocks, a full disk would turn a store into SIGBUS. Returns 0 or -errno. */
static long reserve(int fd, uint64_t offset, uint32_t size)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
    SYSTEM(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    if (offset + size > limit.rlim_cur)
        return -EFBIG; /* trying would raise SIGXFSZ */
    const long result = SYSTEM(fallocate, fd, 0, offset, size);
    if (result != -EOPNOTSUPP && result != -ENOSYS)
        return result;
    static char zeros[64 * 1024];
    for (uint32_t done = 0; done < size;) {
        const size_t part = size - done < sizeof zeros ? size - done : sizeof zeros;
        const long written = SYSTEM(pwrite64, fd, zeros, part, offset + done);
        if (written <= 0)
            return written ? written : -ENOSPC;
        done += (uint32_t)written;
    }
    return 0;
}

/* The address of `size` new bytes of the file, or -errno. */
static long extend(uint32_t size)
{
    const int fd = open_log();
    if (fd < 0)
        return fd;
    const uint64_t offset = atomic_fetch_add(&next_offset, size);
    /* Every log needs a header and two extents, and reserving is slow. */
    const uint32_t first = 3 * page_size;
    const long result = !offset                 ? reserve(fd, 0, first)
                        : offset + size > first ? reserve(fd, offset, size)
                                                : 0;
    return result < 0 ? result
                      : SYSTEM(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                               fd, offset);
}

static bool is_empty(const struct log_header *header)
{
    return !log_header_samples(header) && !header->lost_samples && !header->note_count &&
           !header->stop_cause && !header->has_calls;
}

/* Removes the log at `path` if it is the empty one of the image that this one replaced. */
static bool remove_empty_predecessor(void)
{
    struct log_header header = { 0 };
    const long fd = SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool whole = SYSTEM(read, fd, &header, sizeof header) == sizeof header;
    SYSTEM(close, fd);
    const bool replaced = whole && header.ending == LOG_REPLACED_BY_EXEC;
    image_cpu_clock = replaced ? header.exec_cpu_clock : 0;
    return replaced && is_empty(&header) && SYSTEM(unlinkat, AT_FDCWD, path, 0) == 0;
}

static long create_file(long pid)
{
    for (unsigned image = 0;;) {
        snprintf(path, sizeof path, "%s/%s-%ld-%u" LOG_SUFFIX, folder, identity.host, pid, image);
        const long fd = SYSTEM(openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd != -EEXIST)
            return fd;
        image += !remove_empty_predecessor();
    }
}

bool log_create(void)
{
    if (is_ours(descriptor))
        SYSTEM(close, descriptor);
    descriptor = -1;
    next_offset = 0;
    const long pid = SYSTEM(getpid), fd = create_file(pid);
    if (fd < 0)
        return false;
    SYSTEM(fstat, fd, &file_identity);
    descriptor = system_move_high((int)fd);
    const long address = extend(page_size);
    if (address < 0) {
        SYSTEM(close, descriptor); /* the empty file tells that this process went unmeasured */
        return false;
    }
    log_header = (struct log_header *)address;
    *log_header = identity;
    log_header->pid = (uint32_t)pid;
    log_header->parent_pid = (uint32_t)SYSTEM(getppid);
    log_header->start_real = clock_ns(CLOCK_REALTIME);
    log_header->start_monotonic = clock_ns(CLOCK_MONOTONIC);
    atomic_thread_fence(memory_order_release);
    memcpy(log_header->magic, LOG_MAGIC, sizeof log_header->magic);
    return true;
}

void log_abandon(void)
{
    static struct log_header own;
    own = *log_header;
    own.stop_cause = ECHILD;
    log_header = &own;
}

const char *log_folder(void)
{
    return folder;
}

void log_sync(void)
{
    const int fd = open_log();
    if (fd >= 0)
        SYSTEM(fdatasync, fd);
}

bool log_copy(int output)
{
    const int fd = open_log();
    struct log_header header = *log_header;
    header.end_time = log_now();
    header.ending = LOG_EXITED;
    long result = fd;
    off_t done = 0;
    while (result >= 0 && (result = SYSTEM(sendfile, output, fd, &done, INT32_MAX)) > 0)
        continue;
    if (result >= 0)
        result = SYSTEM(pwrite64, output, &header, sizeof header, 0);
    if (result < 0)
        errno = (int)-result;
    return result >= 0;
}

uint64_t log_image_cpu_clock(void)
{
    return image_cpu_clock;
}

void log_end(enum log_ending ending, bool keep_empty)
{
    __atomic_store_n(&log_header->end_time, log_now(), __ATOMIC_RELAXED);
    log_header->ending = ending;
    if (!keep_empty && is_empty(log_header))
        SYSTEM(unlinkat, AT_FDCWD, path, 0);
}

struct log_extent *log_extent_create(enum log_extent_kind kind, uint32_t stream, uint32_t size)
{
    if (log_is_stopped())
        return NULL;
    size = (size + page_size - 1) / page_size * page_size;
    const long address = extend(size);
    if (address < 0) {
        __atomic_store_n(&log_header->stop_cause, (uint32_t)-address, __ATOMIC_RELAXED);
        return NULL;
    }
    struct log_extent *extent = (struct log_extent *)address;
    *extent = (struct log_extent){ .kind = kind, .stream = stream, .size = size };
    __atomic_store_n(&extent->magic, LOG_EXTENT_MAGIC, __ATOMIC_RELEASE);
    return extent;
}

void log_extent_seal(struct log_extent *extent)
{
    extent->checksum = hash_bytes(extent + 1, extent->committed, 0);
    __atomic_store_n(&extent->sealed, 1, __ATOMIC_RELEASE);
    SYSTEM(munmap, extent, extent->size);
}

bool log_is_stopped(void)
{
    return __atomic_load_n(&log_header->stop_cause, __ATOMIC_RELAXED) != 0;
}

uint64_t log_now(void)
{
    return clock_ns(CLOCK_MONOTONIC) - log_header->start_monotonic;
}

#include "measure/runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>

enum { SMALLEST_PAGE = 4096 };

void *system_allocate(size_t size)
{
    const long pages = SYSTEM(mmap, NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages < 0)
        return NULL;
    SYSTEM(madvise, pages, size, MADV_NOHUGEPAGE);
    return (void *)pages;
}

volatile bool *system_allocate_flag(void)
{
    volatile bool *flag = system_allocate(sizeof *flag);
    if (flag)
        SYSTEM(madvise, flag, sizeof *flag, MADV_WIPEONFORK);
    return flag;
}

void system_free(void *pages, size_t size)
{
    if (pages)
        SYSTEM(munmap, pages, size);
}

/* The kernel reads the new signal mask before it rejects the invalid first argument. */
static bool is_readable(uintptr_t address)
{
    return address >= SMALLEST_PAGE && SYSTEM(rt_sigprocmask, -1, address, NULL, 8) == -EINVAL;
}

bool system_read(void *to, uintptr_t from, size_t size)
{
    const struct iovec local = { to, size }, remote = { (void *)from, size };
    const long self = SYSTEM(gettid);
    const long copied = SYSTEM(process_vm_readv, self, &local, 1, &remote, 1, 0);
    if (copied != -EPERM && copied != -ENOSYS)
        return copied == (long)size;
    /* Some containers forbid that call. */
    if (from + size < from)
        return false;
    for (uintptr_t page = from & -(uintptr_t)SMALLEST_PAGE; page < from + size;
         page += SMALLEST_PAGE)
        if (!is_readable(page))
            return false;
    memcpy(to, (const void *)from, size);
    return true;
}

int system_high_descriptors(void)
{
    struct rlimit limit = { 1024, 1024 };
    SYSTEM(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    const rlim_t usual = limit.rlim_cur < 1024 ? limit.rlim_cur : 1024;
    return (int)(usual / 4 * 3);
}

int system_move_high(int fd)
{
    const long moved = SYSTEM(fcntl, fd, F_DUPFD_CLOEXEC, system_high_descriptors());
    if (moved < 0) {
        SYSTEM(fcntl, fd, F_SETFD, FD_CLOEXEC);
        return fd;
    }
    SYSTEM(close, fd);
    return (int)moved;
}

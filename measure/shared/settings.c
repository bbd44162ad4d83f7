#include "measure/shared/settings.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/clock.h"
#include "measure/shared/hush.h"

bool setting_is_on(const char *name)
{
    static const char *const off[] = { "", "0", "no", "off", "false" };
    const char *value = getenv(name);
    for (size_t i = 0; value && i < sizeof off / sizeof *off; i++)
        if (strcasecmp(value, off[i]) == 0)
            return false;
    return value != NULL;
}

bool timers_can_interrupt(void)
{
    struct utsname names;
    if (uname(&names) != 0)
        return true;
    char *rest;
    const long major = strtol(names.release, &rest, 10);
    return major < 5 || (major == 5 && strtol(rest + (*rest == '.'), NULL, 10) < 10);
}

void toggles_count(struct log_toggles *toggles)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    uint64_t latest = __atomic_load_n(&toggles->latest, __ATOMIC_RELAXED);
    if (llabs((long long)(now - latest)) < (long long)NS_PER_S / 20 ||
        !__atomic_compare_exchange_n(&toggles->latest, &latest, now, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
        return;
    if (toggles->count & 1)
        toggles->odd_time += now - latest;
    __atomic_fetch_add(&toggles->count, 1, __ATOMIC_RELEASE);
}

struct log_toggles *toggles_map(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" TOGGLES_FILE, folder);
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return NULL;
    int failure;
    HUSHED(failure = posix_fallocate(fd, 0, sizeof(struct log_toggles)));
    void *page =
        failure ? MAP_FAILED
                : mmap(NULL, sizeof(struct log_toggles), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return page == MAP_FAILED ? NULL : page;
}

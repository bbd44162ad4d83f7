#include "measure/runtime/counter.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"

static bool request_signals(struct counter *counter)
{
    const int fd = counter->fd;
    const struct f_owner_ex owner = { F_OWNER_TID, (pid_t)SYSTEM(gettid) };
    const long page = SYSTEM(mmap, NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    counter->page = page < 0 ? NULL : (void *)page;
    return counter->page && SYSTEM(fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
           SYSTEM(fcntl, fd, F_SETSIG, TICK_SIGNAL) == 0 &&
           SYSTEM(fcntl, fd, F_SETFL, O_ASYNC) == 0;
}

bool counter_open(struct counter *counter, const struct perf_event_attr *attributes)
{
    *counter = (struct counter){ 0 };
    const long low = SYSTEM(perf_event_open, attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (low < 0 || SYSTEM(ioctl, low, PERF_EVENT_IOC_ID, &counter->id) != 0)
        return false;
    counter->fd = system_move_high((int)low);
    /* With no room up there, the rest of the descriptors are the program's. */
    if ((counter->fd != low || low >= system_high_descriptors()) &&
        counter_has_descriptor(counter) && (!attributes->sample_period || request_signals(counter)))
        return true;
    counter_close(counter);
    return false;
}

bool counter_has_descriptor(const struct counter *counter)
{
    uint64_t id = 0;
    return counter->id && SYSTEM(ioctl, counter->fd, PERF_EVENT_IOC_ID, &id) == 0 &&
           id == counter->id;
}

void counter_drop_descriptor(struct counter *counter)
{
    if (counter_has_descriptor(counter))
        SYSTEM(close, counter->fd);
    counter->id = 0;
}

void counter_close(struct counter *counter)
{
    if (counter_has_descriptor(counter))
        counter_enable(counter, false); /* a forked child may still hold it open */
    counter_drop_descriptor(counter);
    if (counter->page)
        SYSTEM(munmap, counter->page, getpagesize());
    counter->page = NULL;
}

bool counter_read(const struct counter *counter, uint64_t *count)
{
    return SYSTEM(read, counter->fd, count, sizeof *count) == sizeof *count;
}

bool counter_set_period(const struct counter *counter, uint64_t period)
{
    return SYSTEM(ioctl, counter->fd, PERF_EVENT_IOC_PERIOD, &period) == 0;
}

void counter_enable(const struct counter *counter, bool enabled)
{
    SYSTEM(ioctl, counter->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

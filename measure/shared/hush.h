/*
 * A write past the file size limit, or into a closed pipe, raises a signal that ends the process.
 * Ours must only fail. Async-signal-safe, and leaves errno alone.
 */
#ifndef MEASURE_SHARED_HUSH_H
#define MEASURE_SHARED_HUSH_H

#include <signal.h>
#include <time.h>

#include "measure/runtime/system.h"

/* Signals, as kernel masks. */
struct hush {
    uint64_t blocked, ours;
};

static inline struct hush hush_begin(void)
{
    const uint64_t raised = UINT64_C(1) << (SIGXFSZ - 1) | UINT64_C(1) << (SIGPIPE - 1);
    uint64_t mask = 0, pending = 0;
    SYSTEM(rt_sigprocmask, SIG_BLOCK, &raised, &mask, sizeof mask);
    SYSTEM(rt_sigpending, &pending, sizeof pending);
    return (struct hush){ raised & ~mask, raised & ~pending };
}

static inline void hush_end(const struct hush *hush)
{
    while (SYSTEM(rt_sigtimedwait, &hush->ours, NULL, &(struct timespec){ 0 }, sizeof hush->ours) >
           0)
        continue;
    SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &hush->blocked, NULL, sizeof hush->blocked);
}

#define HUSHED(work)                                                                               \
    do {                                                                                           \
        const struct hush hush = hush_begin();                                                     \
        (work);                                                                                    \
        hush_end(&hush);                                                                           \
    } while (0)

#endif

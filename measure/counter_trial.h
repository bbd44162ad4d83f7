/*
 * Asks PAPI what works by trying it, since its tables list events that a machine cannot count, and
 * watches how it programs the kernel. Each question is put in a child process, which keeps PAPI's
 * signals out of the launcher.
 */
#ifndef MEASURE_COUNTER_TRIAL_H
#define MEASURE_COUNTER_TRIAL_H

#include "measure/shared/encoding.h"

#define ONLY_IN_KERNEL "it occurs only in the kernel, which is not counted"

enum trial_verdict {
    TRIAL_FAILED,      /* `cause` is the whole story */
    TRIAL_UNKNOWN,     /* no such name */
    TRIAL_UNAVAILABLE, /* known, but not counted here */
    TRIAL_WORKS,
};

struct trial {
    enum trial_verdict verdict;
    struct encoding encoding; /* of a single event that works */
    char cause[256];
};

/* Starts the events together; with `on_overflow`, as PAPI_overflow samples them. */
struct trial trial_run(const char *const *names, size_t count, bool on_overflow);
/*
 * A line for each event: `+` if it can be sampled on overflow, `=` if it can only be read, `-` if
 * neither, then its name. The caller frees it.
 */
char *trial_catalogue(void);

#endif

/*
 * Asks PAPI what works by trying it, since its tables list events that a machine cannot count.
 * Each question is put in a child process, which keeps PAPI's signals out of the launcher.
 */
#ifndef MEASURE_COUNTER_TRIAL_H
#define MEASURE_COUNTER_TRIAL_H

#include <stdbool.h>
#include <stddef.h>

enum trial_verdict {
    TRIAL_FAILED,      /* `cause` is the whole story */
    TRIAL_UNKNOWN,     /* no such name */
    TRIAL_UNAVAILABLE, /* known, but not counted here */
    TRIAL_WORKS,
};

struct trial {
    enum trial_verdict verdict;
    bool is_clock; /* the first event counts nanoseconds */
    char cause[256];
};

/* Sets the events up for overflow sampling together, and starts them. */
struct trial trial_run(const char *const *names, size_t count);
/* A line for each event: `+` if it can be sampled and `-` if not, then its name. Caller frees. */
char *trial_catalogue(void);

#endif

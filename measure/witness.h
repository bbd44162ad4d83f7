/*
 * A signal does not say whether it was sent to us alone, or to the whole process group or batch
 * job. In the latter case the program already has it, and a second one may mean "stop without a
 * checkpoint". So an idle process of the same group tells which signals it gets too.
 */
#ifndef MEASURE_WITNESS_H
#define MEASURE_WITNESS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct witness {
    pid_t pid; /* 0 if there is none; every signal then counts as ours alone */
    int reports;
    uint64_t seen_at[NSIG];
};

/* Call with the signals of interest blocked. `arguments_end` is that of our command line. */
struct witness witness_start(const char *arguments_end);
/* Waits a moment to see whether it gets `signal` too. */
bool witness_saw(struct witness *witness, int signal);
void witness_stop(const struct witness *witness);

#endif

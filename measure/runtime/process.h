/* The life of a measured process: start, fork, exec and exit. */
#ifndef MEASURE_RUNTIME_PROCESS_H
#define MEASURE_RUNTIME_PROCESS_H

#include <stdbool.h>

#include "common/log_format.h"

/* Starts measuring if the environment asks for it. Does nothing after the first call. */
void process_start(void);
/* Starts measuring, untraced, in a process whose environment did not ask for it. */
bool process_start_late(const char *folder, const char *events);
/* Whether the calling process has a log of its own. */
bool process_is_measured(void);
/* Likewise, and quick; but true in the child of a vfork. */
bool process_may_record(void);
/* False in a copy of the process that no fork handler saw, where the log is still the parent's. */
extern volatile bool *process_owns_memory;
/* Whether it is a child that no fork handler saw, and so may share our memory. */
bool process_is_vfork_child(void);
/* Settles the calling thread and marks the log. Sampling goes on, in case the process does. */
void process_end(enum log_ending ending);

/* Forks in a way that runs no fork handlers, and does what ours would have done. */
long process_fork(long (*make_child)(const long *arguments), const long *arguments);

/* Notes say what lowers trust in the data. Async-signal-safe; `detail` may be NULL. */
void process_note(const char *text, const char *detail);

enum note_topic {
    NOTE_NO_MEMORY,
    NOTE_SIGNAL_TAKEN,
    NOTE_TICKS_ONLY,
    NOTE_TICKS_BLOCKED,
    NOTE_NO_CLOCK,
    NOTE_COUNTER_FAILED,
    NOTE_BACKED_OFF,
    NOTE_CALLS_MEMORY,
    NOTE_MPI_RESET,
    NOTE_MPI_STATUS,
    NOTE_OMP_TEAM,
    NOTE_OMP_TASKS,
    NOTE_OMP_TRANSFERS,
    NOTE_OMP_NO_TOOL,
    NOTE_MANY_PATHS,
    NOTE_MANY_NAMES,
    NOTE_REGIONS,
    NOTE_MISUSE,
    NOTE_LEFT_FORK,
    NOTE_LENT_STACK,
};

void process_note_once(enum note_topic topic, const char *text);
/* When there is no memory to count a call. */
void process_note_uncounted(void);

#endif

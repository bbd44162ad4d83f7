/*
 * The signals that bring ticks stay ours and stay unblocked, whatever the program does. It is shown
 * the actions, masks and alternate stack that it asked for, and gets every delivery that is no
 * tick.
 */
#ifndef MEASURE_RUNTIME_SIGNALS_H
#define MEASURE_RUNTIME_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct thread;

/*
 * Ignored by default, so a tick that outlives an exec or a reset by raw system call kills nothing.
 * Not queued either: a real-time signal that stays blocked fills its queue and ends in SIGIO.
 */
#define TICK_SIGNAL SIGURG

/* Called with all signals blocked; `thread` may be NULL. Returns whether the delivery was a tick.
 */
typedef bool tick_handler(struct thread *thread, siginfo_t *info, void *context);

/* Takes over `signal`. While the process starts, and for at most two signals. */
void signals_own(int signal, tick_handler *handler);

/* The owned signals, as a kernel mask. */
uint64_t signals_owned(void);

/* The new image must inherit an owned signal as ignored, if the program ignores it. */
void signals_before_exec(void);
void signals_after_failed_exec(void);

#endif

/* Runs the program and stays beside it, so that it needs no helper thread. */
#ifndef MEASURE_SUPERVISE_H
#define MEASURE_SUPERVISE_H

#include "measure/monitor.h"

/*
 * Forwards signals, other than `pause_signal`, and keeps the run's record fresh until the program
 * ends; the record then has its wait status. Returns 0, or measure's exit status if the program
 * could not be started. With `keeps_streams`, this process keeps its standard input and output.
 */
int supervise(struct run *run, struct monitor *monitor, int pause_signal, bool keeps_streams,
              const char *path, char *const *arguments, struct error *err);
/* Ends this process the way that the program ended. */
_Noreturn void supervise_exit(int wait_status);
/* Signals stay blocked after `supervise`. This stops the process if a SIGTSTP is pending. */
void supervise_accept_stop(void);

#endif

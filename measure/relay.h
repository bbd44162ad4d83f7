/*
 * A terminal for a command that a rank starts. The job's launcher goes on reading the real one, and
 * passes the keys to the first rank as its input.
 */
#ifndef MEASURE_RELAY_H
#define MEASURE_RELAY_H

#include <sys/types.h>

struct relay;

/* NULL unless the launcher is on this host, and has a terminal to itself. */
struct relay *relay_open(void);
/* The path of the one to give the command. */
const char *relay_terminal(const struct relay *relay);
/* Until `child`, which may be 0, has ended or must. Leaves it to be waited for, and frees the
 * relay. */
void relay_run(struct relay *relay, pid_t child);

#endif

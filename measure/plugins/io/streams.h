/*
 * stdio reaches the kernel by calls inside libc that no wrapper sees, and macros use its buffers by
 * no call at all. But each of its transfers goes through a table of functions, where ours are put.
 */
#ifndef MEASURE_PLUGINS_IO_STREAMS_H
#define MEASURE_PLUGINS_IO_STREAMS_H

#include <stdbool.h>

bool streams_follow(void);
/* Takes no lock, so it is safe in any _exit. */
bool streams_hold_output(void);

#endif

/*
 * A program's ThreadSanitizer replaces libc's functions, and takes what they write for the
 * program's own accesses. It cannot see how our threads hand memory on, and would report races. So
 * inside our libraries the names of those that write lead to libc's own code.
 */
#ifndef MEASURE_LINKAGE_BYPASS_H
#define MEASURE_LINKAGE_BYPASS_H

/* Until then, reading a clock is a system call. */
void bypass_find_clock(void);

#endif

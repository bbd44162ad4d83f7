/*
 * Names descriptors. The kernel is asked at each call which file one stands for, so no way to copy,
 * inherit, close or reuse it can mislead.
 */
#ifndef MEASURE_PLUGINS_IO_FILES_H
#define MEASURE_PLUGINS_IO_FILES_H

#include <stdint.h>

/* Reads the environment, which later another thread may be changing. */
void files_start(void);
/* Between the host's enter and leave. */
uint64_t files_name(int fd);
/* A new file may get the inode of one that was just removed. */
void files_forget(int fd);

#endif

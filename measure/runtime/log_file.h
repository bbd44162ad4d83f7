/* This process image's log: its header, and the space that streams write into. */
#ifndef MEASURE_RUNTIME_LOG_FILE_H
#define MEASURE_RUNTIME_LOG_FILE_H

#include <stdbool.h>

#include "common/log_format.h"

/* Mapped from the file. Valid from a successful log_create on; update counters with LOG_ADD. */
extern struct log_header *log_header;
/* As in the header, where it shares a cache line with what other threads keep writing. */
extern bool log_is_traced;

#define LOG_ADD(field, amount) __atomic_fetch_add(&log_header->field, amount, __ATOMIC_RELAXED)

/* Says that the process was alive at that time. Of two threads at once, either may win. */
static inline void log_extend_to(uint64_t time)
{
    if (time > __atomic_load_n(&log_header->end_time, __ATOMIC_RELAXED))
        __atomic_store_n(&log_header->end_time, time, __ATOMIC_RELAXED);
}

/* Says that a call of that family was seen, so that the log is kept. */
static inline void log_has_calls(enum log_family family)
{
    if (!(__atomic_load_n(&log_header->has_calls, __ATOMIC_RELAXED) >> family & 1))
        __atomic_fetch_or(&log_header->has_calls, 1U << family, __ATOMIC_RELAXED);
}

/* Reads what does not change across fork. Call once. */
bool log_configure(const char *folder, bool traced);
/* Starts a new log. In the child of a fork it first lets go of the parent's. */
bool log_create(void);
/* In a child that gets no log: it counts as stopped, and its parent's header is left alone. */
void log_abandon(void);
const char *log_folder(void);
/* Makes what has been written visible to other hosts. */
void log_sync(void);
/* Writes the log so far into a file, as one that has ended. On failure errno says why. */
bool log_copy(int output);
/* Where the first thread's CPU clock stood when this image began, as far as that is known. */
uint64_t log_image_cpu_clock(void);
/* Says how the image ends. If `keep_empty` is false, a log with nothing to tell is removed. */
void log_end(enum log_ending ending, bool keep_empty);

/*
 * The rest is async-signal-safe and takes no lock.
 *
 * log_extent_create reserves at least `size` bytes on disk and maps them. If that fails, the
 * recording stops for good, the header says why, and the result is NULL.
 */
struct log_extent *log_extent_create(enum log_extent_kind kind, uint32_t stream, uint32_t size);
/* Adds the checksum and unmaps. */
void log_extent_seal(struct log_extent *extent);
bool log_is_stopped(void);
/* Nanoseconds since the log's start. */
uint64_t log_now(void);

#endif

/* Reads what processes use from /proc, and adds it to a monitor file. Async-signal-safe. */
#ifndef MEASURE_SHARED_USAGE_H
#define MEASURE_SHARED_USAGE_H

#include <stdbool.h>
#include <stddef.h>

#include "common/monitor_format.h"

/* The start of a file, as a string; "" if it cannot be read. */
void usage_read(const char *folder, const char *name, char *text, size_t size);
/* What follows `key` and any blanks in such a text, or "". */
const char *usage_field(const char *text, const char *key);
uint64_t usage_number(const char *text);
/* Of a thread; or of a process and all children that it has waited for. Returns the bytes read. */
size_t usage_add_io(const char *folder, uint64_t values[USE_VALUES]);
/* Resident memory and its peak, of the process with that folder. False if it is gone. */
bool usage_of(const char *folder, uint64_t values[USE_VALUES]);
/* Gives it the present time, and its checksum. */
bool usage_append(int fd, struct monitor_record *record);

#endif

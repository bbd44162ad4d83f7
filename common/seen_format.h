/* Where the threads of a process that has not ended were last seen. docs/formats.md has the file.
 */
#ifndef COMMON_SEEN_FORMAT_H
#define COMMON_SEEN_FORMAT_H

#include <stdint.h>

#define SEEN_FILE "stacks" /* beside the launch record */

struct seen_header {
    uint64_t checksum; /* of the bytes that follow */
    uint64_t size;
};

enum seen_state { THREAD_RUNS, THREAD_BLOCKED, THREAD_STOPPED };

/* The table of the database. */
#define SEEN_TABLE "last-seen"
#define SEEN_LOST "blocked, last ran"

enum { SEEN_SITE, SEEN_STATE, SEEN_LENGTH, SEEN_FIELDS };

#endif

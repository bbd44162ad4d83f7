/* What an I/O call did, however the program made it. */
#ifndef MEASURE_PLUGINS_IO_CALLS_H
#define MEASURE_PLUGINS_IO_CALLS_H

#include "common/io_format.h"
#include "measure/plugins/wrapping.h"

enum io_kind { READS, WRITES, OPENS, CLOSES, SEEKS, SYNCS, IO_KINDS };

enum { AT_POSITION = -1 };

/* What has not been charged yet of a call that is under way. */
struct io_progress {
    const struct io_call *call;     /* may be gone */
    uint64_t key[IO_TIME];          /* of its row */
    uint64_t begin, measured_begin; /* the latter stands still in a pause */
};

struct io_call {
    const char *function;
    _Atomic uint64_t *name; /* its number, once that is known */
    enum io_kind kind;
    const void *caller;
    int fd;
    const char *path; /* that it opens */
    uint64_t requested;
    int64_t offset, result; /* the latter is negative for a failure, and errno then says why */

    /* Set by io_begin. */
    struct io_progress own, outer; /* the latter is of one that a signal has interrupted */
    unsigned forks;
};

/* Around the call. False if it is not measured, and the second is then left out. Both keep errno.
 */
bool io_begin(struct io_call *call);
void io_end(struct io_call *call);

#endif

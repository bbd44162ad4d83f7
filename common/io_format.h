/* The tables that iop, io and iot declare, as the views read them. docs/resources.md explains them.
 */
#ifndef COMMON_IO_FORMAT_H
#define COMMON_IO_FORMAT_H

#include <stdint.h>

#define IO_TOTALS_TABLE "io-totals"
#define IO_CALLS_TABLE "io-calls"   /* of io */
#define IO_EVENTS_TABLE "io-events" /* of iot */

#define IO_UNFINISHED_TABLE "io-unfinished" /* as the totals, with a begin and an end */

#define IO_KIND_READ "read"
#define IO_KIND_WRITE "write"
#define IO_KIND_SYNC "sync"
#define IO_KIND_OPEN "open"

#define IO_NOT_OPENED "<failed to open>" /* as a path; an event has the one that was tried */

enum { IO_SITE, IO_PATH, IO_KIND, IO_SIZE_FROM, IO_TIME, IO_CALLS, IO_READ, IO_WRITTEN, IO_FIELDS };
enum { IO_BEGIN = IO_FIELDS, IO_END };

enum {
    IO_EVENT_SITE,
    IO_EVENT_BEGIN,
    IO_EVENT_END,
    IO_EVENT_TIME,
    IO_EVENT_PATH,
    IO_EVENT_RESULT,
    IO_EVENT_ERROR,
    IO_EVENT_OFFSET,
    IO_EVENT_REQUESTED,
    IO_EVENT_KIND,
    IO_EVENT_CALLS, /* in io-calls, these three follow the time */
    IO_EVENT_READ,
    IO_EVENT_WRITTEN,
    IO_EVENT_FIELDS,
};

/* The least size of a class: 0, or a power of two. */
static inline uint64_t io_size_class(uint64_t size)
{
    return size ? UINT64_C(1) << (63 - __builtin_clzll(size)) : 0;
}

#endif

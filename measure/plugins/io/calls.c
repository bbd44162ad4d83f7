#include "measure/plugins/io/calls.h"

#include <errno.h>
#include <unistd.h>

#include "common/io_format.h"
#include "measure/plugins/io/files.h"
#include "measure/plugins/io/streams.h"

enum { LARGEST_STACK_USE = 1 << 20 }; /* further away is a signal's own stack */

#define COUNTS COUNT("calls"), BYTES("bytes_read"), BYTES("bytes_written")
#define TOTAL                                                                                      \
    NODE("site"), NAMED("path"), NAMED("kind"), BYTES("size_from"), SECONDS("time_s"), COUNTS
#define EVENT NODE("site"), TIME("begin_s"), TIME("end_s"), SECONDS("time_s")

static struct tview_table totals = { IO_TOTALS_TABLE, "I/O calls by call path, file and size",
                                     .fields = { TOTAL } };
static struct tview_table calls = { IO_CALLS_TABLE, "each I/O call", .fields = { EVENT, COUNTS } };
static struct tview_table events = { IO_EVENTS_TABLE, "each I/O call, with its file",
                                     .fields = { EVENT, NAMED("path"), INDEX("result"),
                                                 NAMED("error"), INDEX("offset"),
                                                 BYTES("requested"), NAMED("kind"), COUNTS } };

static struct tview_table unfinished = { IO_UNFINISHED_TABLE, "I/O calls that had not returned",
                                         .fields = { TOTAL, TIME("begin_s"), TIME("end_s") } };

static unsigned totals_table, events_table, unfinished_table, forks;
static __thread struct io_progress current;
static __thread uint64_t *open_row;
static bool has_details;
static uint64_t kind_names[IO_KINDS], not_opened;

/* Where the transfer began, plus one; 0 in a pipe or a socket. */
static uint64_t find_offset(const struct io_call *call)
{
    if (call->result < 0 || call->kind > WRITES)
        return call->kind == SEEKS && call->result >= 0 ? (uint64_t)call->result + 1 : 0;
    const int64_t offset = call->offset == AT_POSITION
                               ? SYSTEM(lseek, call->fd, 0, SEEK_CUR) - call->result
                               : call->offset;
    return offset < 0 ? 0 : (uint64_t)offset + 1;
}

static uint64_t name_error(int number)
{
    static const char *const names[] = {
        [EPERM] = "EPERM",   [ENOENT] = "ENOENT",   [EINTR] = "EINTR",   [EIO] = "EIO",
        [EBADF] = "EBADF",   [EAGAIN] = "EAGAIN",   [EACCES] = "EACCES", [EFAULT] = "EFAULT",
        [EEXIST] = "EEXIST", [ENOTDIR] = "ENOTDIR", [EISDIR] = "EISDIR", [EINVAL] = "EINVAL",
        [EMFILE] = "EMFILE", [EFBIG] = "EFBIG",     [ENOSPC] = "ENOSPC", [ESPIPE] = "ESPIPE",
        [EROFS] = "EROFS",   [EPIPE] = "EPIPE",     [EDQUOT] = "EDQUOT"
    };
    const char digits[] = { (char)('0' + number / 100 % 10), (char)('0' + number / 10 % 10),
                            (char)('0' + number % 10), 0 };
    return host->name((size_t)number < sizeof names / sizeof *names && names[number]
                          ? names[number]
                          : digits + strspn(digits, "0"));
}

/* The field of an event. */
static size_t first_count(void)
{
    return has_details ? IO_EVENT_CALLS : IO_EVENT_TIME + 1;
}

static bool path_was_read(int error)
{
    return error == ENOENT || error == EACCES || error == EEXIST || error == ENOTDIR ||
           error == EISDIR || error == EROFS || error == ELOOP || error == ENOSPC ||
           error == EDQUOT;
}

/* Without a call it is a part of one, and has no details. */
static void add_event(const struct io_progress *part, const struct io_call *call,
                      const uint64_t *costs)
{
    const uint64_t *key = part->key;
    uint64_t cells[IO_EVENT_FIELDS] = {
        key[IO_SITE],
        part->begin,
        part->begin + costs[0],
        costs[0],
        key[IO_PATH],
        [IO_EVENT_REQUESTED] = call ? call->requested : key[IO_SIZE_FROM],
        key[IO_KIND]
    };
    memcpy(cells + first_count(), costs + 1, (IO_FIELDS - IO_CALLS) * sizeof *cells);
    if (call && has_details) {
        cells[IO_EVENT_OFFSET] = find_offset(call);
        cells[IO_EVENT_RESULT] = call->result < 0 ? 0 : (uint64_t)call->result + 1;
        cells[IO_EVENT_ERROR] = call->result < 0 ? name_error(errno) : 0;
        if (key[IO_PATH] == not_opened && call->path && path_was_read(errno))
            cells[IO_EVENT_PATH] = host->name(call->path);
    }
    host->add_event(events_table, cells);
}

static void charge(const struct io_progress *part, const struct io_call *call,
                   uint64_t measured_end, bool is_last)
{
    if (host->is_paused())
        return;
    const uint64_t bytes = call && call->result > 0 ? (uint64_t)call->result : 0,
                   time = measured_end > part->measured_begin ? measured_end - part->measured_begin
                                                              : 0,
                   costs[] = { time, is_last, call && call->kind == READS ? bytes : 0,
                               call && call->kind == WRITES ? bytes : 0 };
    uint64_t *cells = host->tally(totals_table, part->key, IO_TIME);
    for (size_t i = 0; cells && i < IO_FIELDS - IO_TIME; i++)
        cells[IO_TIME + i] += costs[i];
    if (cells && events_table)
        add_event(part, call, costs);
}

/* The log has it too, in case the process never gets further. */
static void make_current(const struct io_progress *progress)
{
    current = *progress;
    if (open_row)
        __atomic_store_n(&open_row[IO_BEGIN], 0, __ATOMIC_RELEASE);
    if (!(open_row = current.call ? host->tally(unfinished_table, current.key, IO_TIME) : NULL))
        return;
    open_row[IO_TIME] = open_row[IO_END] = TVIEW_UNTIL_END;
    open_row[IO_CALLS] = 1;
    __atomic_store_n(&open_row[IO_BEGIN], current.begin, __ATOMIC_RELEASE);
}

/* A signal handler may have jumped out of it. */
static bool is_under_way(const struct io_call *inner)
{
    struct io_progress own;
    return current.call != inner && system_read(&own, (uintptr_t)&current.call->own, sizeof own) &&
           own.call == current.call && memcmp(own.key, current.key, sizeof own.key) == 0 &&
           (current.call > inner || (uintptr_t)inner - (uintptr_t)current.call > LARGEST_STACK_USE);
}

static bool begin(struct io_call *call)
{
    const bool is_inner = current.call && is_under_way(call);
    if (is_inner && call->kind == SEEKS && !call->caller) /* of fopen */
        return false;
    if (!*call->name)
        *call->name = host->name(call->function);
    call->own = (struct io_progress){ call,
                                      { host->here(*call->name),
                                        call->kind == OPENS ? not_opened : files_name(call->fd),
                                        kind_names[call->kind], io_size_class(call->requested) },
                                      .begin = host->now() };
    call->own.measured_begin = host->measured_time();
    if (!call->own.key[IO_SITE])
        return false;
    if (current.call)
        charge(&current, NULL, is_inner ? call->own.measured_begin : 0, !is_inner);
    call->outer = is_inner ? current : (struct io_progress){ 0 };
    call->forks = forks;
    make_current(&call->own);
    return true;
}

bool io_begin(struct io_call *call)
{
    if (!host || !host->enter(call->caller))
        return false;
    const bool counts = !host->is_paused() && begin(call);
    host->leave();
    if (call->kind == CLOSES)
        files_forget(call->fd);
    return counts;
}

void io_end(struct io_call *call)
{
    const uint64_t measured_end = host->measured_time(), end = host->now();
    if (call->kind == OPENS)
        files_forget(call->fd);
    if (call->forks != forks || !host->enter(NULL))
        return;
    struct io_progress last = current.call == call ? current : call->own;
    if (call->kind == OPENS && call->fd >= 0)
        last.key[IO_PATH] = files_name(call->fd);
    last.key[IO_SIZE_FROM] = io_size_class(call->requested);
    call->outer.begin = end > last.begin ? end : last.begin;
    call->outer.measured_begin = measured_end;
    make_current(&call->outer);
    charge(&last, call, measured_end, true);
    host->leave();
}

/* A thread may be cancelled in a call. */
static void detach(void)
{
    if (!current.call)
        return;
    charge(&current, NULL, host->measured_time(), true);
    make_current(&(struct io_progress){ 0 });
}

/* libc flushes its streams later, and a log that is still empty now would be removed. */
static void finish(void)
{
    if (streams_hold_output())
        host->tally(unfinished_table, NULL, 0);
}

static void forked(void)
{
    forks++;
    current.call = NULL;
    open_row = NULL;
}

static const char *start(const struct tview_host *given, const struct tview_event *event)
{
    static const char *const kinds[IO_KINDS] = { IO_KIND_READ, IO_KIND_WRITE, IO_KIND_OPEN,
                                                 "close",      "seek",        IO_KIND_SYNC };
    const bool has_events = strcmp(event->collector, "iop") != 0;
    const unsigned flags = has_events ? TVIEW_METRIC_OF_EVENTS : 0;
    const struct tview_metric metrics[] = {
        { "I/O time", "s", "the time of calls that use files", 9, flags },
        { "I/O calls", "", "calls that use files", 0, flags },
        { "bytes read", "B", "from files, pipes and sockets", 0, flags },
        { "bytes written", "B", "to files, pipes and sockets", 0, flags },
    };
    has_details = strcmp(event->collector, "iot") == 0;
    struct tview_table *fed = has_details ? &events : has_events ? &calls : &totals;
    for (size_t i = 0; i < sizeof metrics / sizeof *metrics; i++)
        fed->fields[!has_events ? IO_TIME + i
                    : i         ? first_count() + i - 1
                                : IO_EVENT_TIME]
            .metric = unfinished.fields[IO_TIME + i].metric = given->declare_metric(&metrics[i]);
    totals_table = given->declare_table(&totals);
    unfinished_table = given->declare_table(&unfinished);
    events_table = has_events ? given->declare_table(fed) : 0;
    for (size_t i = 0; i < IO_KINDS; i++)
        kind_names[i] = given->name(kinds[i]);
    not_opened = given->name(IO_NOT_OPENED);
    files_start();
    if (!streams_follow())
        given->note("the C library's streams could not be followed, so what stdio reads and writes "
                    "is missing");
    host = given;
    return NULL;
}

const struct tview_collector tview_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "iop",
    .start = start,
    .detach = detach,
    .forked = forked,
    .finish = finish,
};

#include "measure/plugins/io/calls.h"

#include <errno.h>
#include <unistd.h>

#include "common/io_format.h"
#include "measure/plugins/io/files.h"
#include "measure/plugins/io/streams.h"

#define COSTS SECONDS("time_s"), COUNT("calls"), BYTES("bytes_read"), BYTES("bytes_written")
#define EVENT NODE("site"), TIME("begin_s"), TIME("end_s"), COSTS

static struct tview_table totals = { IO_TOTALS_TABLE, "I/O calls by call path, file and size",
                                     .fields = { NODE("site"), NAMED("path"), NAMED("kind"),
                                                 BYTES("size_from"), COSTS } };
static struct tview_table calls = { IO_CALLS_TABLE, "each I/O call", .fields = { EVENT } };
static struct tview_table events = { IO_EVENTS_TABLE, "each I/O call, with its file",
                                     .fields = { EVENT, NAMED("path"), NAMED("kind"),
                                                 BYTES("requested"), INDEX("offset"),
                                                 INDEX("result"), NAMED("error") } };

static unsigned totals_table, events_table;
static bool has_details;
static uint64_t kind_names[IO_KINDS], not_opened;

bool io_begin(struct io_call *call)
{
    if (!host || !host->enter(call->caller))
        return false;
    const bool counts = !host->is_paused();
    call->file = counts && call->kind == CLOSES ? files_name(call->fd) : 0;
    host->leave();
    if (call->kind == CLOSES)
        files_forget(call->fd);
    call->begin = host->now();
    return counts;
}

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

static void add_event(const struct io_call *call, const uint64_t *row, const uint64_t *costs,
                      uint64_t end)
{
    uint64_t cells[IO_EVENT_FIELDS] = { row[IO_SITE], call->begin,    end,      costs[0],
                                        costs[1],     costs[2],       costs[3], row[IO_PATH],
                                        row[IO_KIND], call->requested };
    if (has_details) {
        cells[IO_EVENT_OFFSET] = find_offset(call);
        cells[IO_EVENT_RESULT] = call->result < 0 ? 0 : (uint64_t)call->result + 1;
        cells[IO_EVENT_ERROR] = call->result < 0 ? name_error(errno) : 0;
    }
    if (has_details && row[IO_PATH] == not_opened && call->path &&
        errno == ENOENT) /* so it can be read */
        cells[IO_EVENT_PATH] = host->name(call->path);
    host->add_event(events_table, cells);
}

void io_end(const struct io_call *call)
{
    const uint64_t end = host->now();
    if (call->kind == OPENS)
        files_forget(call->fd);
    if (!host->enter(NULL))
        return;
    if (!*call->name)
        *call->name = host->name(call->function);
    const uint64_t bytes = call->result > 0 ? (uint64_t)call->result : 0,
                   key[] = { host->here(*call->name),
                             call->file                            ? call->file
                             : call->kind == OPENS && call->fd < 0 ? not_opened
                                                                   : files_name(call->fd),
                             kind_names[call->kind], io_size_class(call->requested) },
                   costs[] = { end - call->begin, 1, call->kind == READS ? bytes : 0,
                               call->kind == WRITES ? bytes : 0 };
    uint64_t *cells = key[IO_SITE] ? host->tally(totals_table, key, IO_TIME) : NULL;
    for (size_t i = 0; cells && i < IO_FIELDS - IO_TIME; i++)
        cells[IO_TIME + i] += costs[i];
    if (cells && events_table)
        add_event(call, key, costs, end);
    host->leave();
}

static const char *start(const struct tview_host *given, const struct tview_event *event)
{
    static const char *const kinds[IO_KINDS] = { IO_KIND_READ, IO_KIND_WRITE, "open",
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
        fed->fields[(has_events ? IO_EVENT_TIME : IO_TIME) + i].metric =
            given->declare_metric(&metrics[i]);
    totals_table = given->declare_table(&totals);
    events_table = has_events ? given->declare_table(fed) : 0;
    for (size_t i = 0; i < IO_KINDS; i++)
        kind_names[i] = given->name(kinds[i]);
    not_opened = given->name("<not opened>");
    if (!streams_follow())
        given->note("the C library's streams could not be followed, so what stdio reads and writes "
                    "is missing");
    host = given;
    return NULL;
}

const struct tview_collector tview_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .names = { "iop", "io", "iot" },
    .start = start,
};

#include "common/log_reader.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/memory.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "logs are read in place, which needs a little-endian machine"
#endif

#define LARGE_LOG (UINT64_C(32) << 20)
#define LARGEST_EXTENT (UINT32_C(16) << 20)
#define LEAST_SILENCE_NS (UINT64_C(50) * 1000 * 1000)
#define MOST_SAMPLES (UINT64_C(1) << 40)

static int compare_parts(const void *left, const void *right)
{
    const struct log_part *a = left, *b = right;
    return a->stream != b->stream ? COMPARE(a->stream, b->stream) : COMPARE(a->offset, b->offset);
}

static bool is_blank(const uint8_t *bytes, size_t size)
{
    return !*bytes && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool log_extent_is_valid(const struct log_extent *extent)
{
    return extent->magic == LOG_EXTENT_MAGIC && extent->size && extent->size <= LARGEST_EXTENT &&
           extent->size % LOG_PAGE == 0 && extent->committed <= extent->size - sizeof *extent;
}

static void find_parts(struct log *log)
{
    const size_t size = log->file.size;
    size_t capacity = 0, unused = 0;
    for (size_t at = LOG_PAGE;
         at + sizeof(struct log_extent) <= size && unused <= LOG_MOST_UNUSED;) {
        const struct log_extent *live = (const struct log_extent *)(log->file.bytes + at);
        /* In the reverse of the order in which a running writer stores them. */
        const uint32_t magic = __atomic_load_n(&live->magic, __ATOMIC_ACQUIRE);
        const uint32_t sealed = __atomic_load_n(&live->sealed, __ATOMIC_ACQUIRE);
        struct log_extent extent = *live;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        extent.magic = magic;
        extent.sealed = sealed;
        if (!log_extent_is_valid(&extent)) {
            const size_t rest = size - at < LOG_PAGE ? size - at : LOG_PAGE;
            log->is_damaged |=
                magic || (rest > sizeof extent &&
                          !is_blank((const uint8_t *)(live + 1), rest - sizeof extent));
            at += LOG_PAGE;
            unused += LOG_PAGE;
            continue;
        }
        log->parts = memory_grow(log->parts, &capacity, log->part_count + 1, sizeof *log->parts);
        log->parts[log->part_count++] =
            (struct log_part){ extent.stream, extent.kind, at + sizeof extent, extent };
        at += extent.size;
    }
    log->is_damaged |= unused > LOG_MOST_UNUSED;
    memory_sort(log->parts, log->part_count, sizeof *log->parts, compare_parts);
}

/* Only the magic and the version are the same in all formats. */
static enum log_result read_start(const struct mapped_file *file, const char *path,
                                  const char *magic, const char *noun, void *start, size_t size,
                                  struct error *err)
{
    struct cursor in = cursor_over(file->bytes, file->size);
    const uint8_t *found = cursor_take(&in, strlen(magic));
    const uint64_t version = cursor_fixed(&in, sizeof(uint32_t));
    if (!file->size) {
        error_format(err, "%s: is empty, perhaps because of a full disk or ulimit -f", path);
    } else if (!version || memcmp(found, magic, strlen(magic)) != 0) {
        error_format(err, "%s: does not start as a %s", path, noun);
    } else if (version > LOG_VERSION) {
        error_format(err,
                     "%s: has %s format %u, but this installation reads up to %d; install a "
                     "newer release",
                     path, noun, (unsigned)version, LOG_VERSION);
        return LOG_TOO_NEW;
    } else if (file->size < size) {
        error_format(err, "%s: is cut short, within its header", path);
    } else {
        memcpy(start, file->bytes, size);
        return LOG_READ;
    }
    return LOG_UNREADABLE;
}

enum log_result log_read_launch(struct log_launch *launch, const char *path, struct error *err)
{
    /* Not mapped, since a launcher on another host rewrites it. */
    uint8_t bytes[sizeof *launch];
    const int fd = file_open(path, err);
    if (fd < 0)
        return LOG_UNREADABLE;
    const ssize_t size = read(fd, bytes, sizeof bytes);
    close(fd);
    const struct mapped_file file = { bytes, size > 0 ? (size_t)size : 0 };
    const enum log_result result =
        read_start(&file, path, LAUNCH_MAGIC, "launch", launch, sizeof *launch, err);
    if (result != LOG_READ)
        return result;
    if ((launch->start_real | launch->heartbeat_real | launch->user_time | launch->system_time) >=
        LATEST_TIME) {
        error_format(err, "%s: has impossible times", path);
        return LOG_UNREADABLE;
    }
    launch->host[sizeof launch->host - 1] = '\0';
    launch->command[sizeof launch->command - 1] = '\0';
    launch->notes[sizeof launch->notes - 1] = '\0';
    return LOG_READ;
}

char *log_path_beside(const struct log *log, const char *name)
{
    return memory_printf("%.*s%s", (int)(path_base(log->path) - log->path), log->path, name);
}

enum log_result log_open(struct log *log, const char *path, struct error *err)
{
    *log = (struct log){ .path = path };
    struct log_header *header = &log->header;
    if (!log_remap(log, err))
        return LOG_UNREADABLE;
    const enum log_result result =
        read_start(&log->file, path, LOG_MAGIC, "log", header, sizeof *header, err);
    if (result != LOG_READ)
        return result;
    if (header->start_real >= LATEST_TIME || header->end_time >= LATEST_TIME ||
        header->rank < LOG_NO_RANK || header->lost_samples >= MOST_SAMPLES ||
        log_header_samples(header) >= MOST_SAMPLES) {
        error_format(err, "%s: its header is damaged", path);
        return LOG_UNREADABLE;
    }
    header->host[sizeof header->host - 1] = '\0';
    header->program[sizeof header->program - 1] = '\0';
    header->command[sizeof header->command - 1] = '\0';
    log->known_until = header->end_time;
    const uint64_t seen = header->seen_alive - header->start_real;
    if (header->ending == LOG_OPEN && header->seen_alive < LATEST_TIME && seen < LATEST_TIME &&
        seen > log->known_until)
        log->known_until = seen;
    find_parts(log);
    return LOG_READ;
}

void log_close(struct log *log)
{
    log_unmap(log);
    free(log->parts);
    log->parts = NULL;
    log->part_count = 0;
}

void log_unmap(struct log *log)
{
    file_unmap(&log->file);
}

bool log_remap(struct log *log, struct error *err)
{
    return file_map(&log->file, log->path, err);
}

bool log_next_stream(const struct log *log, struct log_stream *stream)
{
    if (log->file.size > LARGE_LOG)
        file_release(&log->file);
    stream->first = stream->end;
    while (stream->end < log->part_count &&
           log->parts[stream->end].stream == log->parts[stream->first].stream)
        stream->end++;
    return stream->first < stream->end;
}

/* Moves to the next part of `kind`, if there is one. A damaged part has a failed cursor. */
static bool next_part(struct log_reader *reader, enum log_extent_kind kind)
{
    const struct log *log = reader->log;
    while (reader->rest.first < reader->rest.end) {
        const struct log_part *part = &log->parts[reader->rest.first++];
        if (part->kind != kind)
            continue;
        struct cursor file = cursor_over(log->file.bytes, log->file.size);
        cursor_take(&file, part->offset);
        const size_t size = part->extent.committed;
        const uint8_t *bytes = cursor_take(&file, size);
        const bool whole = !file.failed && (!part->extent.sealed ||
                                            hash_bytes(bytes, size, 0) == part->extent.checksum);
        reader->in = whole ? cursor_over(bytes, size) : (struct cursor){ .failed = true };
        return true;
    }
    return false;
}

static bool next_framed(struct log_reader *reader, enum log_extent_kind kind, uint64_t *type,
                        struct cursor *fields)
{
    struct cursor *in = &reader->in;
    while (!in->failed && !cursor_left(in))
        if (!next_part(reader, kind))
            return false;
    *type = cursor_varint(in);
    const uint64_t size = cursor_varint(in);
    const uint8_t *bytes = in->failed ? NULL : cursor_take(in, size);
    reader->log->is_damaged |= !bytes;
    if (bytes)
        *fields = cursor_over(bytes, size);
    return bytes != NULL;
}

bool log_next_definition(struct log_reader *reader, uint64_t *type, struct cursor *fields)
{
    return next_framed(reader, LOG_DEFINITIONS, type, fields);
}

bool log_read_module(struct cursor *fields, struct log_module *module)
{
    enum { MAX_MODULE_NUMBER = 65535 };
    module->number = cursor_varint(fields);
    module->id = cursor_string(fields);
    module->path = cursor_string(fields);
    return !fields->failed && module->number <= MAX_MODULE_NUMBER && !strchr(module->id, '/');
}

static bool next_tally(struct log_reader *reader, struct log_row *row)
{
    struct cursor *in = &reader->in;
    struct log_tally head;
    const uint8_t *bytes = cursor_left(in) ? cursor_take(in, sizeof head) : NULL;
    if (bytes) {
        memcpy(&head, bytes, sizeof head);
        const size_t size = head.field_count * sizeof(uint64_t);
        bytes = cursor_take(in, size);
        if (bytes)
            *row = (struct log_row){ head.table, head.thread, cursor_over(bytes, size) };
    }
    reader->log->is_damaged |= in->failed;
    return bytes && !in->failed;
}

bool log_next_row(struct log_reader *reader, enum log_extent_kind kind, struct log_row *row)
{
    while (!(kind == LOG_TALLIES ? next_tally(reader, row)
                                 : next_framed(reader, kind, &row->table, &row->cells)))
        if (!next_part(reader, kind))
            return false;
    if (kind != LOG_TALLIES)
        row->thread = cursor_varint(&row->cells);
    return true;
}

bool log_next_mark(struct log_reader *reader, struct log_mark *mark)
{
    while (cursor_left(&reader->in) < sizeof *mark) {
        reader->log->is_damaged |= reader->in.failed;
        if (!next_part(reader, LOG_MARKS))
            return false;
    }
    memcpy(mark, cursor_take(&reader->in, sizeof *mark), sizeof *mark);
    return true;
}

static bool read_total(struct cursor *in, struct log_cost *cost)
{
    struct log_total total;
    const uint8_t *bytes = cursor_take(in, sizeof total);
    if (!bytes)
        return false;
    memcpy(&total, bytes, sizeof total);
    *cost = (struct log_cost){ .is_wait = total.is_wait,
                               .thread = total.thread,
                               .node = total.node,
                               .metric = total.metric,
                               .weight = total.value,
                               .samples = total.samples % MOST_SAMPLES };
    return true;
}

static bool read_trace(struct log_reader *reader, struct log_cost *cost)
{
    struct cursor *in = &reader->in;
    const uint64_t head = cursor_varint(in), step = cursor_varint(in);
    const enum log_trace_kind kind = head & ((1 << LOG_KIND_BITS) - 1);
    const uint64_t time = kind == LOG_SWITCH ? step : reader->time + step;
    if (step >= LATEST_TIME || time >= LATEST_TIME || kind > LOG_WAIT)
        cursor_take(in, UINT64_MAX);
    if (in->failed)
        return false;
    reader->time = time;
    if (kind == LOG_SWITCH)
        reader->thread = (uint32_t)(head >> LOG_KIND_BITS);
    /* A switch after a lost extent must not stretch the next sample over the gap. */
    *cost = (struct log_cost){ .is_idle = kind == LOG_IDLE || kind == LOG_SWITCH,
                               .thread = reader->thread,
                               .time = time };
    if (!cost->is_idle) {
        cost->node = head >> LOG_KIND_BITS;
        cost->metric = cursor_varint(in);
        cost->weight = cursor_varint(in);
        cost->samples = kind != LOG_REMAINDER;
        cost->is_wait = kind == LOG_WAIT;
    }
    return !in->failed;
}

bool log_next_cost(struct log_reader *reader, struct log_cost *cost)
{
    const bool traced = reader->log->header.traced;
    for (;;) {
        if (cursor_left(&reader->in) &&
            (traced ? read_trace(reader, cost) : read_total(&reader->in, cost)))
            return true;
        reader->log->is_damaged |= reader->in.failed;
        if (!next_part(reader, traced ? LOG_TRACE : LOG_TOTALS))
            return false;
    }
}

bool log_next_total(struct log_reader *reader, struct log_cost *cost)
{
    while (!cursor_left(&reader->in) || !read_total(&reader->in, cost)) {
        reader->log->is_damaged |= reader->in.failed;
        if (!next_part(reader, LOG_TOTALS))
            return false;
    }
    return true;
}

bool log_next_point(struct log_reader *reader, enum log_extent_kind kind, struct log_point *point)
{
    struct cursor *in = &reader->in;
    for (;;) {
        if (cursor_left(in)) {
            point->thread = kind == LOG_POINTS ? cursor_varint(in) : 0;
            point->metric = cursor_varint(in);
            point->time = cursor_varint(in);
            point->count = cursor_varint(in);
            if (!in->failed && point->time < LATEST_TIME &&
                (kind == LOG_POINTS || point->metric < LOG_MAX_TRACKS))
                return true;
            cursor_take(in, UINT64_MAX);
        }
        reader->log->is_damaged |= in->failed;
        if (!next_part(reader, kind))
            return false;
    }
}

bool log_open_wait(struct log *log, struct log_stream stream, struct log_state *state)
{
    struct log_reader reader = log_read(log, stream);
    if (!next_part(&reader, LOG_STATE) || cursor_left(&reader.in) < sizeof *state)
        return false;
    memcpy(state, reader.in.at, sizeof *state);
    /* Outside a known call, only a long silence shows that the thread is blocked. */
    const uint64_t least = state->node ? 0 : LEAST_SILENCE_NS;
    return state->is_alive && !log->header.was_paused && !log->header.stop_cause &&
           state->since < log->known_until && log->known_until - state->since > least;
}

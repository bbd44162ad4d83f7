/*
 * Reads one log. It may still be growing: what was committed when it was opened is what every later
 * read sees. Damage costs only the extent that it is in, and is counted.
 */
#ifndef COMMON_LOG_READER_H
#define COMMON_LOG_READER_H

#include "common/cursor.h"
#include "common/file.h"
#include "common/log_format.h"

/* Two times below this, 146 years, can be added. A log that has a later one is damaged. */
#define LATEST_TIME (UINT64_C(1) << 62)
/* The pages of a log that are in no extent. After so many bytes of them, reading ends. */
#define LOG_MOST_UNUSED (UINT64_C(256) << 20)

struct log {
    const char *path;
    struct mapped_file file;
    struct log_header header; /* with terminated strings */
    struct log_part {
        uint32_t stream, kind;
        uint64_t offset; /* of the contents */
        struct log_extent extent;
    } * parts; /* by stream, and within one in the order written */
    size_t part_count;
    bool is_damaged;
    uint64_t known_until; /* the latest time at which the process is known to have existed */
};

enum log_result { LOG_READ, LOG_UNREADABLE, LOG_TOO_NEW };

enum log_result log_read_launch(struct log_launch *launch, const char *path, struct error *err);
bool log_extent_is_valid(const struct log_extent *extent);

/* `path` must outlive the log. Close it whatever the result. */
enum log_result log_open(struct log *log, const char *path, struct error *err);
void log_close(struct log *log);
/* That of another file of its launcher. The caller frees it. */
char *log_path_beside(const struct log *log, const char *name);
/* Thousands of logs cannot all stay mapped: unmap one between passes. */
void log_unmap(struct log *log);
bool log_remap(struct log *log, struct error *err);

/* The parts [first, end) of one stream. Start with a zeroed one; false after the last. */
struct log_stream {
    size_t first, end;
};

bool log_next_stream(const struct log *log, struct log_stream *stream);

/* Steps through the records of one kind in a stream. */
struct log_reader {
    struct log *log;
    struct log_stream rest;
    struct cursor in;
    uint32_t thread;
    uint64_t time;
};

static inline struct log_reader log_read(struct log *log, struct log_stream stream)
{
    return (struct log_reader){ .log = log, .rest = stream };
}

/* Definitions count on their predecessors, so these end at the first damage. */
bool log_next_definition(struct log_reader *reader, uint64_t *type, struct cursor *fields);

struct log_module {
    uint64_t number;
    const char *id, *path;
};

/* The fields of a LOG_MODULE. False if they are damaged. */
bool log_read_module(struct cursor *fields, struct log_module *module);

struct log_row {
    uint64_t table, thread;
    struct cursor cells; /* its numbers and then its texts; or a tally's fields */
};

/* `kind` is LOG_ROWS, LOG_EVENTS or LOG_TALLIES, and the same each time. */
bool log_next_row(struct log_reader *reader, enum log_extent_kind kind, struct log_row *row);

bool log_next_mark(struct log_reader *reader, struct log_mark *mark);

/* A trace record, or a running total. */
struct log_cost {
    bool is_idle, is_wait;
    uint32_t thread;
    uint64_t time; /* of a trace record */
    uint64_t node, metric, weight, samples;
};

bool log_next_cost(struct log_reader *reader, struct log_cost *cost);
/* Of a traced log, those of the metrics that are not in its trace. */
bool log_next_total(struct log_reader *reader, struct log_cost *cost);

struct log_point {
    uint64_t thread, metric, time, count;
};

/* `kind` is LOG_POINTS, or LOG_LEVELS: those have no thread, and their `metric` is a track. */
bool log_next_point(struct log_reader *reader, enum log_extent_kind kind, struct log_point *point);
/* The wait that the stream's last thread is in, at node 0 if the call is unknown. False if none. */
bool log_open_wait(struct log *log, struct log_stream stream, struct log_state *state);

/* Measured times are kept to the microsecond, since finer digits would be noise that does not
 * compress. */
static inline uint64_t log_rounded(uint64_t nanoseconds)
{
    return nanoseconds - nanoseconds % 1000;
}

#endif

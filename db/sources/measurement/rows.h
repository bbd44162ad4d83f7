/* Reads the rows of a stream's tables into a merge, thread after thread. */
#ifndef DB_SOURCES_MEASUREMENT_ROWS_H
#define DB_SOURCES_MEASUREMENT_ROWS_H

#include "db/sources/measurement/feed.h"

enum { ROW_KINDS = 3 };

struct rows {
    struct row_source {
        struct log_reader records;
        struct log_row next;
        bool has_next;
    } sources[ROW_KINDS];
};

/* A row that belongs in the trace. */
struct event {
    uint64_t node, begin, end; /* as the log has them */
    uint64_t before;           /* where the thread was until then, or 0 if that is not known */
    bool is_drawn;             /* though it costs nothing */
    size_t count;
    struct event_cost {
        uint32_t metric; /* the merge's */
        uint64_t amount;
    } costs[MAX_FIELDS];
};

void rows_open(struct rows *rows, struct log *log, struct log_stream stream);
/* Adds the current thread's rows up to its next event. False if there was none. */
bool rows_add_until_event(struct rows *rows, struct feed *feed, struct event *event);

#endif

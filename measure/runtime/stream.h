/*
 * A stream turns one thread's stacks and costs into log records. When the thread ends the next one
 * takes the stream over, with the call paths that it has already defined.
 *
 * Everything here is async-signal-safe, but not reentrant: only the owning thread calls it, from
 * the tick handler or between thread_enter and thread_leave. A zeroed stream is ready.
 */
#ifndef MEASURE_RUNTIME_STREAM_H
#define MEASURE_RUNTIME_STREAM_H

#include <stdbool.h>
#include <stddef.h>

#include "common/log_format.h"
#include "measure/runtime/modules.h"
#include "measure/runtime/names.h"
#include "measure/runtime/unwind.h"

#define STREAM_NO_NODE UINT32_MAX

struct stream {
    uint32_t number; /* 0 until first used */
    uint32_t thread;
    uint64_t time; /* of the thread's latest trace record */
    struct log_extent *definitions, *trace, *totals, *points, *state, *rows, *tallies, *marks,
        *levels;
    struct log_total *latest;
    uint8_t *defined_names;    /* a bit for each; may be NULL */
    struct log_extent *events; /* no tick touches it, so it may be filled outside thread_enter */

    struct stream_entry *table; /* finds nodes, and the totals of a node */
    size_t table_capacity, table_count;
    uint32_t node_count;

    /* The previous stack, outermost first: the next one mostly starts the same way. */
    size_t path_depth, shared_depth;
    uint64_t path_frames[STACK_CAPACITY];
    uint32_t path_nodes[STACK_CAPACITY];
    uint8_t defined_modules[MODULE_LIMIT / 8];
};

/* Forgets the parent's log, in the child of a fork. */
void stream_forget(struct stream *stream);
void stream_begin_thread(struct stream *stream, uint32_t thread, uint32_t kernel_id);
/* Appends a definition: `count` numbers, then the strings of a NULL-terminated list. */
bool stream_define(struct stream *stream, enum log_definition type, const uint64_t *numbers,
                   size_t count, const char *const *strings);
/* Of those that all streams share. A frame's is defined with its node. */
bool stream_define_name(struct stream *stream, uint64_t number);

/* Needs no thread_enter. */
static inline bool stream_has_name(const struct stream *stream, uint64_t number)
{
    return number < FIRST_SHARED_NAME || (number < LOG_MAX_NAMES && stream->defined_names &&
                                          stream->defined_names[number / 8] >> number % 8 & 1);
}

/* A row of a table, given as a definition is. */
bool stream_row(struct stream *stream, uint32_t table, const uint64_t *numbers, size_t count,
                const char *const *strings);
/* The node of a whole stack, or of one more frame; STREAM_NO_NODE if it could not be recorded. */
uint32_t stream_node(struct stream *stream, const struct stack *stack);
uint32_t stream_child(struct stream *stream, uint32_t parent, uint64_t frame);

static inline void stream_share_from_here(struct stream *stream)
{
    stream->shared_depth = stream->path_depth;
}

/* What the latest stack at that call has in common with all that have followed it. */
static inline uint32_t stream_shared_node(const struct stream *stream)
{
    return stream->shared_depth ? stream->path_nodes[stream->shared_depth - 1] : 0;
}

struct charge {
    enum log_trace_kind kind; /* LOG_SAMPLE, LOG_REMAINDER or LOG_WAIT */
    uint32_t node, metric;
    uint64_t weight;
    uint64_t time;
    uint64_t running;      /* CPU time since the thread's previous charge */
    uint32_t running_node; /* for a wait: where that time is drawn */
};

bool stream_charge(struct stream *stream, const struct charge *charge);
/* The thread's, which stays mapped. NULL on failure. */
struct log_total *stream_total(struct stream *stream, uint32_t node, uint32_t metric, bool is_wait);
/* A point on a track of the process. */
void stream_level(struct stream *stream, uint32_t track, uint64_t time, uint64_t value);
/* A point on the thread's track of `metric`. */
void stream_point(struct stream *stream, uint32_t metric, uint64_t time, uint64_t count);
/* Appends bytes that may be changed later, since they stay mapped. NULL on failure. */
void *stream_tally(struct stream *stream, const void *bytes, size_t size);
void stream_mark(struct stream *stream, const struct log_mark *mark);
/* Makes `events` an extent with room for so many bytes. */
bool stream_make_event_room(struct stream *stream, size_t size);
/* The slot that a reader of a hung or killed job looks at. NULL if it could not be made. */
struct log_state *stream_state(struct stream *stream);

#endif

#include "db/sources/measurement/weave.h"

#include <stdlib.h>

#include "common/memory.h"

enum { LONG_GAP_NS = 2 * 1000 * 1000 };

void weave_begin(struct weave *weave, struct feed *feed, struct rows *rows)
{
    *weave = (struct weave){ .feed = feed, .rows = rows, .gaps.key_size = 2 * sizeof(uint64_t) };
    weave->has_next = rows_add_until_event(rows, feed, &weave->next);
    weave->previous_node = weave->next.node;
}

/* The frame, on the way to the next event, in which that parts from the way to the latest. */
static uint64_t common_frame(const struct weave *weave)
{
    const struct node *nodes = weave->feed->definitions.nodes;
    uint64_t before = nodes[weave->previous_node].parent, after = nodes[weave->next.node].parent,
             frame = after;
    while (before != after) {
        if (before > after) {
            before = nodes[before].parent;
        } else {
            frame = after;
            after = nodes[after].parent;
        }
    }
    return frame;
}

static uint32_t gap_context(struct weave *weave)
{
    const uint32_t gap =
        key_table_add(&weave->gaps, (uint64_t[]){ weave->previous_node, weave->next.node });
    if (gap >= weave->gap_capacity)
        weave->gap_contexts = memory_grow(weave->gap_contexts, &weave->gap_capacity, gap + 1,
                                          sizeof *weave->gap_contexts);
    if (weave->sampled)
        weave->gap_contexts[gap] = weave->sampled;
    else if (!weave->gap_contexts[gap])
        weave->gap_contexts[gap] =
            feed_leaf(weave->feed, weave->next.before ? weave->next.before : common_frame(weave));
    return weave->gap_contexts[gap];
}

/* Where the thread is known to have been counts for more, except in a long gap outside regions. */
static bool shows_idleness(const struct weave *weave, uint64_t gap)
{
    const struct node *nodes = weave->feed->definitions.nodes,
                      *above = &nodes[nodes[weave->next.before].parent];
    return !weave->next.before ||
           (gap > LONG_GAP_NS && !(above->binary == NOT_DEFINED && above->address < NAMED_FRAME &&
                                   log_marks_region(above->address)));
}

static void enter(struct weave *weave, bool was_idle)
{
    const uint64_t begin = feed_exact_time(weave->feed, weave->next.begin);
    if (begin > weave->feed->time)
        feed_trace(weave->feed, (struct trace_record){
                                    begin,
                                    was_idle && shows_idleness(weave, begin - weave->feed->time)
                                        ? TRACE_IDLE
                                        : gap_context(weave),
                                    weave->next.costs->metric, 0 });
    weave->is_inside = true;
    weave->given = 0;
}

static void give(struct weave *weave, uint64_t time, uint32_t metric, uint64_t amount)
{
    feed_trace(weave->feed,
               (struct trace_record){ feed_exact_time(weave->feed, time),
                                      feed_leaf(weave->feed, weave->next.node), metric, amount });
}

/* The first cost is spread evenly over the event. `time` lies within it. */
static void spread_until(struct weave *weave, uint64_t time)
{
    const struct event *event = &weave->next;
    const uint64_t due = (uint64_t)((__uint128_t)event->costs->amount * (time - event->begin) /
                                    (event->end - event->begin));
    if (due > weave->given || event->is_drawn) {
        give(weave, time, event->costs->metric, due - weave->given);
        weave->given = due;
    }
}

/* Further costs, such as bytes, fall into the last nanosecond, so that no time range has a part. */
static void leave(struct weave *weave)
{
    const struct event *event = &weave->next;
    const uint64_t rest = event->costs->amount - weave->given;
    if (rest || (event->is_drawn && event->end > event->begin))
        give(weave, event->end - (event->count > 1 && event->end > event->begin),
             event->costs->metric, rest);
    for (size_t i = 1; i < event->count; i++)
        if (event->costs[i].amount)
            give(weave, event->end, event->costs[i].metric, event->costs[i].amount);
    weave->previous_node = event->node;
    weave->sampled = 0;
    weave->is_inside = false;
    weave->has_next = rows_add_until_event(weave->rows, weave->feed, &weave->next);
}

/* A sample of a wait, or of the measuring of an event, says nothing about the gap beside it. */
static bool belongs_to_event(const struct node *node)
{
    return node->binary == NOT_DEFINED &&
           ((node->address >= LOG_OMP_BARRIER && node->address <= LOG_OMP_ORDERED) ||
            node->address == LOG_MEASURING);
}

void weave_before(struct weave *weave, const struct log_cost *cost, uint32_t context)
{
    while (weave->has_next && weave->next.begin < cost->time) {
        if (!weave->is_inside)
            enter(weave, context == TRACE_IDLE);
        if (weave->next.end > cost->time) {
            spread_until(weave, cost->time);
            return;
        }
        leave(weave);
    }
    if (cost->samples && !cost->is_wait && context != TRACE_IDLE &&
        !belongs_to_event(&weave->feed->definitions.nodes[cost->node]))
        weave->sampled = context;
}

void weave_end(struct weave *weave)
{
    weave_before(weave, &(struct log_cost){ .time = UINT64_MAX }, 0);
    key_table_free(&weave->gaps);
    free(weave->gap_contexts);
}

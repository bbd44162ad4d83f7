#include "db/sources/measurement/overlaps.h"

#include "common/buffer.h"
#include "common/memory.h"

enum { MOST_COSTS = 3, MOST_AT_ONCE = 32 };

struct operation {
    uint64_t begin, end, node, given;
    size_t count;
    struct event_cost costs[MOST_COSTS];
};

static int by_begin(const void *left, const void *right)
{
    const struct operation *a = left, *b = right;
    return a->begin != b->begin ? COMPARE(a->begin, b->begin)
           : a->end != b->end   ? COMPARE(a->end, b->end)
                                : COMPARE(a->node, b->node);
}

static void give(struct feed *feed, const struct operation *operation, uint64_t time,
                 struct event_cost cost)
{
    if (cost.amount)
        feed_trace(feed, (struct trace_record){ feed_exact_time(feed, time),
                                                feed_leaf(feed, operation->node), cost.metric,
                                                cost.amount });
}

/* Records at `time` its first cost up to `until`. Its others fall into a last nanosecond. */
static void take_turn(struct feed *feed, struct operation *operation, uint64_t time, uint64_t until)
{
    const bool ends = until >= operation->end;
    const uint64_t whole = operation->costs->amount,
                   due = ends ? whole
                              : (uint64_t)((__uint128_t)whole * (until - operation->begin) /
                                           (operation->end - operation->begin));
    give(feed, operation, time - (ends && operation->count > 1 && time > operation->begin),
         (struct event_cost){ operation->costs->metric, due - operation->given });
    operation->given = due;
    for (size_t i = 1; ends && i < operation->count; i++)
        give(feed, operation, time, operation->costs[i]);
}

static void sweep(struct feed *feed, struct operation *next, const struct operation *end)
{
    struct operation *running[MOST_AT_ONCE];
    size_t count = 0;
    for (uint64_t now = 0; count || next < end;) {
        if (!count && next->begin > now)
            feed_trace(feed, (struct trace_record){ feed_exact_time(feed, now = next->begin),
                                                    .context = TRACE_IDLE });
        while (next < end && next->begin <= now && count < MOST_AT_ONCE)
            running[count++] = next++;
        uint64_t until = next < end && count < MOST_AT_ONCE ? next->begin : UINT64_MAX;
        for (size_t i = 0; i < count; i++)
            until = running[i]->end < until ? running[i]->end : until;
        until = until > now ? until : now;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            take_turn(feed, running[i],
                      now + (uint64_t)((__uint128_t)(until - now) * (i + 1) / count), until);
            if (running[i]->end > until)
                running[kept++] = running[i];
        }
        count = kept;
        now = until;
    }
}

void overlaps_add(struct feed *feed, struct rows *rows)
{
    struct buffer all = { 0 };
    for (struct event event; rows_add_until_event(rows, feed, &event);) {
        struct operation operation = { event.begin, event.end, event.node, .count = event.count };
        feed->log->is_damaged |= event.count > MOST_COSTS;
        if (event.count > MOST_COSTS)
            continue;
        memcpy(operation.costs, event.costs, event.count * sizeof *event.costs);
        buffer_add(&all, &operation, sizeof operation);
    }
    struct operation *list = (struct operation *)all.bytes;
    memory_sort(list, all.size / sizeof *list, sizeof *list, by_begin);
    if (list)
        sweep(feed, list, list + all.size / sizeof *list);
    buffer_free(&all);
}

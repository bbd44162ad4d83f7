/* What a part of a trace cost. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/query/profile_private.h"
#include "db/query/stretches.h"
#include "db/team/team.h"

/* A record's weight is spread evenly over its stretch, so that adjoining ranges add up exactly. */
static uint64_t part_before(const struct trace_record *record, uint64_t start, uint64_t time)
{
    const uint64_t length = record->time - start;
    if (time <= start || time >= record->time || !length)
        return time <= start ? 0 : record->weight;
    return (uint64_t)((__uint128_t)record->weight * (time - start) / length);
}

/* The records of a thread between two times. Most lie there whole, and need no times. */
struct reader {
    struct profile *profile;
    struct database *db;
    uint32_t thread;
    struct range trace;
    uint64_t from, to;
    void (*take)(struct reader *reader, const struct trace_run *run);
    void *state;
    value_visitor *visit;
    uint64_t done, total; /* for the progress */
};

/* Records of one instant share the stretch before it. Returns the row after them. */
static uint64_t read_instant(struct reader *reader, uint64_t row)
{
    struct database *db = reader->db;
    if (row >= reader->trace.end)
        return row;
    const uint64_t before = database_trace_record(db, row - (row > reader->trace.start)).time;
    const uint64_t time = database_trace_record(db, row).time,
                   start = before < time ? before : time;
    for (; row < reader->trace.end; row++) {
        struct trace_run run = database_trace_run(db, (struct range){ row, row + 1 }, true);
        const struct trace_record record = { .time = *run.times, .weight = *run.weights };
        if (record.time != time)
            break;
        run.weights = &(uint64_t){ part_before(&record, start, reader->to) -
                                   part_before(&record, start, reader->from) };
        reader->take(reader, &run);
    }
    return row;
}

static void read_whole(struct reader *reader, struct range rows)
{
    while (rows.start < rows.end &&
           progress_show("reading the trace", reader->done, reader->total)) {
        const struct trace_run run = database_trace_run(reader->db, rows, false);
        reader->take(reader, &run);
        rows.start += run.count;
    }
}

static void read_thread(struct reader *reader)
{
    struct database *db = reader->db;
    const struct range times = database_trace_times(db, reader->thread);
    struct range rest = reader->trace = database_trace(db, reader->thread);
    if (reader->from >= reader->to || reader->from > times.end)
        return;
    if (reader->from)
        rest.start = read_instant(reader, database_trace_search(db, rest, reader->from));
    if (reader->to > times.end) {
        read_whole(reader, rest);
        return;
    }
    const struct range near = database_trace_near(db, rest, reader->to);
    read_whole(reader, (struct range){ rest.start, near.start });
    const uint64_t last = database_trace_search(db, near, reader->to);
    read_whole(reader, (struct range){ near.start, last });
    read_instant(reader, last);
}

static void visit_each(struct reader *reader, const struct trace_run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        const uint32_t context = database_symbol_context(reader->db, run->symbols[i]);
        if (context != TRACE_IDLE && run->metrics[i] < reader->profile->overview.metric_count)
            reader->visit(reader->state, reader->thread,
                          (struct value){ context, (uint32_t)run->metrics[i], run->weights[i] });
    }
}

void time_range_visit(struct profile *profile, uint32_t thread, value_visitor *visit, void *state)
{
    if (profile->overview.trace_kind == TRACE_OF_COSTS) {
        read_thread(&(struct reader){ profile, profile->db, thread, .from = profile->from,
                                      .to = profile->to, .take = visit_each, .state = state,
                                      .visit = visit });
        return;
    }
    for (struct stretches s = stretches_of(profile, thread, profile->from, profile->to);
         stretches_next(&s);)
        if (s.context != TRACE_IDLE)
            visit(state, thread, (struct value){ s.context, 0, s.to - s.from });
}

/* Symbols are in order of frequency, so most additions stay in the cache, as those by context do
 * not. */
struct by_symbol {
    uint64_t *sums; /* symbol after symbol */
    uint64_t idle;
};

static void add_by_symbol(struct reader *reader, const struct trace_run *run)
{
    enum { LOOKAHEAD = 64 };
    const struct by_symbol all = *(struct by_symbol *)reader->state;
    const struct trace_run own = *run; /* which the stores below cannot change */
    const size_t metrics = reader->profile->overview.metric_count;
    uint64_t *const totals = reader->profile->thread_totals + reader->thread * metrics;
    for (size_t i = 0; i < own.count; i++) {
        const uint64_t symbol = own.symbols[i], metric = own.metrics[i], weight = own.weights[i];
        __builtin_prefetch(
            &all.sums[own.symbols[i + LOOKAHEAD < own.count ? i + LOOKAHEAD : i] * metrics], 1);
        if (metric < metrics && symbol != all.idle) {
            all.sums[symbol * metrics + metric] += weight;
            totals[metric] += weight;
        }
    }
}

/* A long trace is read by a few threads, each with its own database and sums. */
enum { MOST_READERS = 4, READER_RECORDS = 1 << 20, MOST_SUMS = 12 << 20 };

struct readers {
    struct profile *profile;
    bool is_outside;
    _Atomic uint64_t next_thread;
    uint32_t count;
    struct database *databases[MOST_READERS];
    struct by_symbol sums[MOST_READERS];
};

static bool add_threads(struct team *team, void *opaque, struct error *err)
{
    (void)err;
    struct readers *all = opaque;
    struct profile *profile = all->profile;
    struct reader reader = { profile, all->databases[team->member], .take = add_by_symbol,
                             .state = &all->sums[team->member],
                             .total = profile->overview.threads };
    while ((reader.done = all->next_thread++) < reader.total) {
        reader.thread = (uint32_t)reader.done;
        if (!progress_show("reading the trace", reader.done, reader.total))
            all->next_thread = reader.total;
        if (!profile->selected[reader.thread])
            continue;
        reader.from = all->is_outside ? 0 : profile->from;
        reader.to = all->is_outside ? profile->from : profile->to;
        read_thread(&reader);
        reader.from = profile->to;
        reader.to = UINT64_MAX;
        if (all->is_outside)
            read_thread(&reader);
    }
    return true;
}

/* The caller frees the result. */
static uint64_t *sum_by_symbol(struct profile *profile, uint32_t symbols, bool is_outside)
{
    const size_t size = symbols * profile->overview.metric_count;
    struct readers all = { profile, is_outside, .count = 1, .databases = { profile->db } };
    while (all.count < MOST_READERS && all.count < cli_default_jobs() &&
           all.count < profile->overview.threads &&
           all.count * (uint64_t)READER_RECORDS < profile->overview.trace_records &&
           (all.count + 1) * size <= MOST_SUMS)
        all.databases[all.count++] = database_twin(profile->db);
    uint32_t idle = 0;
    while (idle < symbols && database_symbol_context(profile->db, idle) != TRACE_IDLE)
        idle++;
    for (uint32_t i = 0; i < all.count; i++)
        all.sums[i] = (struct by_symbol){ memory_new(size, sizeof(uint64_t)), idle };
    team_of_threads(all.count, add_threads, &all, &(struct error){ 0 });
    for (uint32_t i = 1; i < all.count; i++) {
        for (size_t at = 0; at < size; at++)
            all.sums->sums[at] += all.sums[i].sums[at];
        free(all.sums[i].sums);
        database_close(all.databases[i]);
    }
    return all.sums->sums;
}

/* Of all threads, a range of more than half of the run is quicker had as the whole less the rest.
 */
static bool is_mostly_inside(const struct profile *profile)
{
    uint64_t from, to;
    profile_time_range(profile, &from, &to);
    for (size_t i = 0; i < profile->overview.metric_count; i++)
        if (profile->overview.metrics[i].is_untraced)
            return false;
    return to - from > profile->overview.duration / 2 &&
           !memchr(profile->selected, false, profile->overview.threads);
}

static void take_from_whole(struct profile *profile)
{
    enum { BLOCK = 16384 };
    const struct overview *overview = &profile->overview;
    const size_t metrics = overview->metric_count;
    uint64_t *whole = memory_new(BLOCK + 1, sizeof *whole);
    for (uint32_t first = 0; first < overview->contexts; first += BLOCK) {
        const size_t count =
            overview->contexts - first < BLOCK ? overview->contexts - first : BLOCK;
        for (uint32_t metric = 0; metric < metrics; metric++) {
            database_read_sums(profile->db, metric, first, count + 1, whole);
            for (size_t i = 0; i < count; i++) {
                uint64_t *sum = &profile_sums(profile, first + i + 1)[metric];
                *sum = whole[i + 1] != whole[i] ? whole[i + 1] - whole[i] - *sum : *sum;
            }
        }
    }
    for (size_t i = 0; i < overview->threads * metrics; i++)
        profile->thread_totals[i] =
            database_thread_total(profile->db, (uint32_t)(i / metrics), (uint32_t)(i % metrics)) -
            profile->thread_totals[i];
    free(whole);
}

/* Only a context of the trace can have any cost. */
static void make_slots(struct profile *profile, uint32_t symbols)
{
    uint32_t *slots = profile->slots = memory_new(profile->overview.contexts + 1, sizeof *slots);
    for (uint32_t symbol = 0; symbol < symbols; symbol++)
        if (database_symbol_context(profile->db, symbol) != TRACE_IDLE)
            slots[database_symbol_context(profile->db, symbol) + 1] = 1;
    for (size_t at = 0; at < profile->overview.contexts; at++)
        slots[at + 1] += slots[at];
    profile->slot_count = slots[profile->overview.contexts] + 1;
    profile->sums =
        memory_new(profile->slot_count * profile->overview.metric_count, sizeof *profile->sums);
}

void time_range_add_costs(struct profile *profile)
{
    const uint32_t symbols = database_symbol_count(profile->db);
    const size_t metrics = profile->overview.metric_count;
    const bool is_outside = is_mostly_inside(profile);
    uint64_t *by_symbol = sum_by_symbol(profile, symbols, is_outside);
    make_slots(profile, symbols);
    for (uint32_t symbol = 0; symbol < symbols; symbol++) {
        const uint32_t context = database_symbol_context(profile->db, symbol);
        uint64_t *sums = context == TRACE_IDLE ? NULL : profile_sums(profile, context + 1);
        for (uint32_t metric = 0; sums && metric < metrics; metric++)
            sums[metric] += by_symbol[symbol * metrics + metric];
    }
    free(by_symbol);
    if (is_outside)
        take_from_whole(profile);
}

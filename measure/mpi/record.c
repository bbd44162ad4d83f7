#include "measure/mpi/record.h"

#include <limits.h>
#include <stdlib.h>

#include "common/mpip_flags.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/system.h"
#include "measure/runtime/table.h"
#include "measure/shared/fields.h"

/* The numbers of names in the log; 0 is none. */
enum {
    NAME_FLAGS = 1,
    NAME_ACTIONS,
    NAME_STAGES = NAME_ACTIONS + ACTION_COUNT,
    NAME_CALLS = NAME_STAGES + STAGE_COUNT
};

enum {
    POLL_GAP_NS = 20 * 1000, /* fruitless tests that follow more closely are one event */
    LONGEST_POLL_NS = 1000 * 1000,
    MOST_MARKS = 2048,
    RANGES_PER_BLOCK = 1023,
};

#define SITE_FIELDS NAMED("call"), NODE("site"), COUNT("offset")
#define CALL_FIELDS SITE_FIELDS, TIME("begin_s"), TIME("end_s"), SECONDS("time_s"), COUNT("calls")

static struct tview_table totals = {
    MPI_TOTALS_TABLE,
    "MPI calls by call path, action and size",
    .fields = { SITE_FIELDS, NAMED("action"), BYTES("size_from"), COUNT("ranks_from"),
                COUNT("calls"), SECONDS("time_s"), SECONDS("min_s"), SECONDS("max_s"),
                COUNT("messages"), BYTES("bytes"), BYTES("received"), BYTES("min_size"),
                BYTES("max_size"), COUNT("large") },
};

static const struct tview_table pairs = {
    MPI_PEERS_TABLE,
    "MPI messages by call path and peer",
    .fields = { SITE_FIELDS, NAMED("action"), INDEX("peer"), COUNT("messages"), BYTES("bytes"),
                SECONDS("time_s") },
};

static const struct tview_table spans = {
    MPI_SPANS_TABLE,
    "the time from MPI_Init to MPI_Finalize in which measuring was on",
    .fields = { TIME("begin_s"), TIME("end_s"), SECONDS("time_s"), COUNT("ranks"), NAMED("flags"),
                COUNT("depth") },
};

static struct tview_table unfinished = { MPI_UNFINISHED_TABLE, "MPI calls that had not returned",
                                         .fields = { CALL_FIELDS } };

static struct tview_table events = {
    MPI_EVENTS_TABLE,
    "each MPI call, with a further row for each further message",
    .fields = { CALL_FIELDS, BYTES("bytes"), BYTES("received"), NAMED("action"), NAMED("stage"),
                INDEX("peer"), INDEX("tag"), COUNT("communicator"), COUNT("ranks"),
                COUNT("order") },
};

/* A running total in the log. Its cells stay mapped, and are listed so that they can be reset. */
struct tally {
    struct link link;
    uint64_t *cells;
};

struct reset_range {
    uint64_t *first;
    size_t count;
};

/* Not from malloc, since a signal handler may resume measuring. */
struct reset_block {
    struct reset_block *next;
    size_t count;
    struct reset_range ranges[RANGES_PER_BLOCK];
};

static struct {
    enum detail detail;
    unsigned depth;
    uint64_t large;
    uint32_t totals, pairs, spans, unfinished, events;
    size_t event_fields;
    uint64_t *span;
    uint64_t settled; /* the end of the latest call, or of the latest change of spans */
    struct reset_block *resets;
    unsigned mark_count;
} state;

/* A copy, since later another thread may be changing the environment. */
static char mpip_setting[PATH_MAX];

void record_declare(enum detail detail, unsigned depth, uint64_t large)
{
    const unsigned flags = detail == DETAIL_TOTALS && log_is_traced ? LOG_METRIC_IS_UNTRACED : 0;
    const struct tview_metric metrics[] = {
        { "MPI time", "s", "time in MPI calls", 9, flags },
        { "MPI calls", "", "calls of MPI", 0, flags },
        { "MPI bytes", "B", "the size of what MPI calls send, or else receive", 0, flags }
    };
    static const uint8_t fields[][2] = { { TOTAL_TIME, EVENT_TIME },
                                         { TOTAL_CALLS, EVENT_CALLS },
                                         { TOTAL_BYTES, EVENT_BYTES } };
    for (size_t i = 0; i < sizeof metrics / sizeof *metrics; i++) {
        const unsigned metric = metric_declare(&metrics[i]) + 1;
        totals.fields[fields[i][0]].metric = unfinished.fields[fields[i][1]].metric =
            detail == DETAIL_TOTALS ? metric : 0;
        events.fields[fields[i][1]].metric = metric;
    }
    const char *setting = getenv(MPIP_VARIABLE);
    if (setting)
        memcpy(mpip_setting, setting, strnlen(setting, sizeof mpip_setting - 1));
    state.detail = detail;
    state.depth = depth;
    state.large = large;
    state.event_fields = detail == DETAIL_MESSAGES ? EVENT_FIELDS : EVENT_PLAIN_FIELDS;
    if (detail != DETAIL_MESSAGES)
        events.fields[EVENT_PLAIN_FIELDS].name = NULL;
    state.totals = table_declare(&totals);
    state.pairs = table_declare(&pairs);
    state.spans = table_declare(&spans);
    state.unfinished = table_declare(&unfinished);
    state.events = table_declare(&events);
}

void record_name_call(const struct call *call)
{
    if (!call->own->named_calls[call->number])
        table_define_name(call->thread, NAME_CALLS + call->number, call->type->name);
    call->own->named_calls[call->number] = true;
}

static void name_words(void *thread)
{
    table_define_name(thread, NAME_FLAGS, mpip_setting);
    for (unsigned i = 0; i < ACTION_COUNT; i++)
        table_define_name(thread, NAME_ACTIONS + i, mpi_action_names[i]);
    for (unsigned i = 0; i < STAGE_COUNT; i++)
        table_define_name(thread, NAME_STAGES + i, mpi_stage_names[i]);
}

bool record_begin_thread(struct thread *thread, struct mpi_thread *own)
{
    if (!own->number_plus_one)
        thread_work(thread, name_words, thread);
    map_free(&own->sites);
    map_free(&own->totals);
    map_free(&own->pairs);
    own->polls.count = 0;
    own->number_plus_one = thread->number + 1;
    const uint64_t cells[EVENT_FIELDS] = {
        [EVENT_END] = LOG_UNTIL_END, [EVENT_TIME] = LOG_UNTIL_END, [EVENT_CALLS] = 1
    };
    own->unfinished = table_add_tally(thread, state.unfinished, cells);
    own->unfinished_event =
        state.detail == DETAIL_TOTALS ? NULL : table_add_tally(thread, state.events, cells);
    return own->unfinished != NULL;
}

/* Its cells from `first` up to `end` are what a reset clears. NULL on failure. */
static uint64_t *add_tally(struct thread *thread, uint32_t table, const uint64_t *cells,
                           size_t first, size_t end)
{
    if (!state.resets || state.resets->count == RANGES_PER_BLOCK) {
        struct reset_block *block = system_allocate(sizeof *block);
        if (!block) {
            process_note_uncounted();
            return NULL;
        }
        block->next = state.resets;
        state.resets = block;
    }
    uint64_t *kept = table_add_tally(thread, table, cells);
    if (kept)
        state.resets->ranges[state.resets->count++] =
            (struct reset_range){ kept + first, end - first };
    return kept;
}

static uint64_t *total_of(const struct call *call, enum mpi_action action, uint64_t size,
                          uint64_t ranks)
{
    const uint64_t size_class = mpi_size_class(size), ranks_class = mpi_size_class(ranks);
    const uint64_t key = (uint64_t)call->site->node << 32 | call->number << 20 | action << 14 |
                         (unsigned)__builtin_clzll(size_class | 1) << 7 |
                         (unsigned)__builtin_clzll(ranks_class | 1);
    struct tally *tally = map_find(&call->own->totals, key);
    if (!tally && (tally = map_add(&call->own->totals, key, sizeof *tally)))
        tally->cells =
            add_tally(call->thread, state.totals,
                      (uint64_t[TOTAL_FIELDS]){ NAME_CALLS + call->number, call->site->node,
                                                call->site->offset, NAME_ACTIONS + action,
                                                size_class, ranks_class },
                      TOTAL_CALLS, TOTAL_FIELDS);
    return tally ? tally->cells : NULL;
}

static uint64_t *pair_of(const struct call *call, const struct message *m)
{
    const uint64_t key = key_mix((uint64_t)call->site->node << 32 | call->number,
                                 (uint64_t)m->peer << 8 | m->action);
    struct tally *tally = map_find(&call->own->pairs, key);
    if (!tally && (tally = map_add(&call->own->pairs, key, sizeof *tally)))
        tally->cells =
            add_tally(call->thread, state.pairs,
                      (uint64_t[PEER_FIELDS]){ NAME_CALLS + call->number, call->site->node,
                                               call->site->offset, NAME_ACTIONS + m->action,
                                               (uint64_t)m->peer + 1 },
                      PEER_MESSAGES, PEER_FIELDS);
    return tally ? tally->cells : NULL;
}

/* `extremes` are the least and the most of `count` values before this one. */
static inline void widen(uint64_t extremes[2], uint64_t count, uint64_t value)
{
    if (!count || value < extremes[0])
        extremes[0] = value;
    if (value > extremes[1])
        extremes[1] = value;
}

static uint64_t size_of(const struct message *m)
{
    return m->action == ACTION_RECEIVE ? m->received : m->bytes;
}

static void count_message(const struct call *call, struct message *m)
{
    const uint64_t size = size_of(m);
    uint64_t *total = m->total =
        total_of(call, m->action, size, m->communicator ? (uint64_t)m->communicator->size : 0);
    if (!total)
        return;
    widen(total + TOTAL_LEAST_SIZE, total[TOTAL_MESSAGES]++, size);
    total[TOTAL_BYTES] += m->bytes;
    total[TOTAL_RECEIVED] += m->received;
    total[TOTAL_LARGE] += size >= state.large;
}

/* A send is counted when it starts, so that a job that hangs shows it. */
static void take_back(const struct message *m)
{
    if (m->total && m->total[TOTAL_MESSAGES] && m->total[TOTAL_BYTES] >= m->bytes) {
        m->total[TOTAL_MESSAGES]--;
        m->total[TOTAL_BYTES] -= m->bytes;
        m->total[TOTAL_LARGE] -= m->total[TOTAL_LARGE] && m->bytes >= state.large;
    }
    if (m->pair && m->pair[PEER_MESSAGES] && m->pair[PEER_BYTES] >= m->bytes) {
        m->pair[PEER_MESSAGES]--;
        m->pair[PEER_BYTES] -= m->bytes;
    }
}

static bool has_peer(const struct message *m)
{
    return m->action < ACTION_FILE && m->peer != NO_PEER && m->stage != STAGE_CANCELLED;
}

/* The call's time is divided evenly among the peers of its messages. */
static void count_pairs(const struct call *call, struct message *messages)
{
    uint64_t time = call->end - call->begin, left = 0;
    for (size_t i = 0; i < call->message_count; i++)
        left += has_peer(&messages[i]);
    for (struct message *m = messages; left; m++) {
        if (!has_peer(m))
            continue;
        const uint64_t share = --left ? time / (left + 1) : time;
        const bool carries = mpi_carries_data(m->action, m->stage);
        time -= share;
        if (!(m->pair = pair_of(call, m)))
            continue;
        m->pair[PEER_MESSAGES] += carries;
        m->pair[PEER_BYTES] += carries ? size_of(m) : 0;
        m->pair[PEER_TIME] += share;
    }
}

static void count_call(const struct call *call, struct message *messages)
{
    uint64_t *total = NULL;
    for (struct message *m = messages; m < messages + call->message_count; m++) {
        if (m->stage == STAGE_CANCELLED && m->action == ACTION_SEND)
            take_back(m);
        if (!mpi_carries_data(m->action, m->stage))
            continue;
        count_message(call, m);
        total = total ? total : m->total;
    }
    count_pairs(call, messages);
    if (!total && !(total = total_of(call, ACTION_NONE, 0, 0)))
        return;
    widen(total + TOTAL_LEAST_TIME, total[TOTAL_CALLS]++, call->end - call->begin);
    total[TOTAL_TIME] += call->end - call->begin;
    log_header->calls[LOG_MPI]++;
}

/* A thread's events must not overlap, so each gets its time and an equal part of the gaps. */
static void line_up(struct polls *polls)
{
    uint64_t at = polls->rows[0][EVENT_BEGIN], gaps = polls->end - at;
    for (size_t i = 0; i < polls->count; i++)
        gaps -= gaps < polls->rows[i][EVENT_TIME] ? gaps : polls->rows[i][EVENT_TIME];
    for (size_t i = 0; i < polls->count; i++) {
        polls->rows[i][EVENT_BEGIN] = at;
        at += polls->rows[i][EVENT_TIME] + gaps / polls->count;
        polls->rows[i][EVENT_END] = at;
    }
}

void record_flush(struct thread *thread, struct mpi_thread *own)
{
    struct polls *polls = &own->polls;
    if (!polls->count)
        return;
    if (polls->take_turns)
        line_up(polls);
    for (size_t i = 0; i < polls->count && own->number_plus_one == thread->number + 1; i++)
        table_add_event(thread, state.events, polls->rows[i], state.event_fields);
    polls->count = 0;
}

static bool is_fruitless_test(const struct call *call)
{
    return !call->message_count && (call_has(call, 'f') || call_has(call, 'I'));
}

/* A loop that polls would otherwise write many millions of events a second. */
static void add_poll(const struct call *call, const uint64_t *cells)
{
    struct polls *polls = &call->own->polls;
    size_t i = 0;
    while (i < polls->count && (polls->rows[i][EVENT_SITE] != cells[EVENT_SITE] ||
                                polls->rows[i][EVENT_CALL] != cells[EVENT_CALL]))
        i++;
    if (i == MOST_POLL_SITES || call->begin - polls->end >= POLL_GAP_NS ||
        call->end - polls->rows[0][EVENT_BEGIN] >= LONGEST_POLL_NS) {
        record_flush(call->thread, call->own);
        i = 0;
    }
    uint64_t *row = polls->rows[i];
    polls->take_turns = polls->count && (polls->take_turns || i + 1 < polls->count);
    polls->end = call->end;
    if (i == polls->count) {
        memcpy(row, cells, sizeof *polls->rows);
        polls->count++;
        return;
    }
    row[EVENT_END] = call->end;
    row[EVENT_TIME] += cells[EVENT_TIME];
    row[EVENT_CALLS]++;
}

static void name_ends(uint64_t *cells, const struct message *m)
{
    cells[EVENT_ACTION] = NAME_ACTIONS + m->action;
    cells[EVENT_PEER] = m->peer < 0 ? 0 : (uint64_t)m->peer + 1;
    cells[EVENT_TAG] = m->tag < 0 ? 0 : (uint64_t)m->tag + 1;
    cells[EVENT_COMMUNICATOR] = m->communicator ? m->communicator->id : 0;
    cells[EVENT_RANKS] = m->communicator ? (uint64_t)m->communicator->size : 0;
}

static void describe_message(uint64_t *cells, const struct message *m, bool is_counted)
{
    const bool carries = is_counted && mpi_carries_data(m->action, m->stage);
    cells[EVENT_BYTES] = carries ? m->bytes : 0;
    cells[EVENT_RECEIVED] = carries ? m->received : 0;
    cells[EVENT_STAGE] = NAME_STAGES + m->stage;
    cells[EVENT_ORDER] = m->order;
    name_ends(cells, m);
}

/* In a pause a call has no site and no cost, but the later messages are matched by counting its. */
static void add_events(const struct call *call, const struct message *messages)
{
    const bool is_counted = call->site != NULL;
    uint64_t cells[EVENT_FIELDS] = { is_counted ? NAME_CALLS + call->number : 0,
                                     is_counted ? call->site->node : 0,
                                     is_counted ? call->site->offset : 0,
                                     call->begin,
                                     call->end,
                                     is_counted ? call->end - call->begin : 0,
                                     is_counted };
    if (is_counted && is_fruitless_test(call)) {
        add_poll(call, cells);
        return;
    }
    record_flush(call->thread, call->own);
    if (is_counted && !call->message_count)
        table_add_event(call->thread, state.events, cells, state.event_fields);
    for (size_t i = 0; i < call->message_count; i++) {
        describe_message(cells, &messages[i], is_counted);
        table_add_event(call->thread, state.events, cells, state.event_fields);
        cells[EVENT_TIME] = cells[EVENT_CALLS] = 0;
    }
}

/* All ranks choose the same: the first few, and then four for each doubling. */
static void add_mark(const struct call *call, const struct message *m)
{
    const bool is_collective = m->action >= ACTION_BARRIER;
    if (!m->ordinal || m->ordinal >> __builtin_ctzll(m->ordinal) >= 8 ||
        m->stage == STAGE_CANCELLED || (is_collective && !m->is_sure) ||
        state.mark_count == MOST_MARKS)
        return;
    const bool gives =
        is_collective ? m->action != ACTION_ONE_TO_ALL || m->is_root : m->action == ACTION_SEND;
    const bool takes = !is_collective ? !gives
                       : m->action == ACTION_ONE_TO_ALL
                           ? !m->is_root
                           : m->action != ACTION_ALL_TO_ONE || m->is_root;
    const struct log_mark mark = { key_mix(m->channel, m->ordinal),
                                   gives && m->stage != STAGE_END ? call->begin : LOG_NO_TIME,
                                   takes && m->stage != STAGE_START ? call->end : LOG_NO_TIME };
    if (mark.begin == LOG_NO_TIME && mark.end == LOG_NO_TIME)
        return;
    state.mark_count++;
    table_add_mark(call->thread, &mark);
}

static void enter(uint64_t *cells, const struct call *call)
{
    cells[EVENT_CALL] = NAME_CALLS + call->number;
    cells[EVENT_SITE] = call->site->node;
    cells[EVENT_OFFSET] = call->site->offset;
    __atomic_store_n(&cells[EVENT_BEGIN], call->begin, __ATOMIC_RELEASE);
}

void record_entry(const struct call *call, const struct message *awaited)
{
    uint64_t *event = call->own->unfinished_event;
    enter(call->own->unfinished, call);
    if (!event)
        return;
    if (awaited)
        name_ends(event, awaited);
    event[EVENT_STAGE] = NAME_STAGES + STAGE_UNFINISHED;
    enter(event, call);
}

void record_exit(struct mpi_thread *own)
{
    own->unfinished[EVENT_BEGIN] = 0;
    if (own->unfinished_event)
        own->unfinished_event[EVENT_BEGIN] = 0;
}

void record_call(const struct call *call)
{
    struct message *messages = call->own->messages;
    record_exit(call->own);
    if (call->site)
        count_call(call, messages);
    if (state.detail == DETAIL_MESSAGES || (state.detail == DETAIL_CALLS && call->site))
        add_events(call, messages);
    for (size_t i = 0; log_is_traced && i < call->message_count; i++)
        add_mark(call, &messages[i]);
    state.settled = call->end;
    log_extend_to(call->end);
}

void record_span(struct thread *thread, bool is_open, uint64_t time)
{
    const uint64_t now = state.settled = time > state.settled ? time : state.settled;
    if (state.span && !is_open) {
        state.span[SPAN_TIME] = now > state.span[SPAN_BEGIN] ? now - state.span[SPAN_BEGIN] : 0;
        state.span[SPAN_END] = now;
        state.span = NULL;
    } else if (!state.span && is_open) {
        state.span = add_tally(thread, state.spans,
                               (uint64_t[]){ now, LOG_UNTIL_END, LOG_UNTIL_END,
                                             log_header->rank_count, NAME_FLAGS, state.depth },
                               SPAN_TIME, SPAN_TIME + 1);
    }
    log_extend_to(now);
}

void record_reset(void)
{
    for (const struct reset_block *block = state.resets; block; block = block->next)
        for (const struct reset_range *r = block->ranges; r < block->ranges + block->count; r++)
            memset(r->first, 0, r->count * sizeof *r->first);
}

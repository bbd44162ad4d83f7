#include "db/query/mpi/matching.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/radix.h"
#include "common/search.h"

#define NO_ROW UINT32_MAX

enum { TIE_NS = 100 * 1000, TIE_PARTS = 20, LARGEST_CLOCK_ERROR_NS = 20 * 1000 * 1000 };

const char *const mpi_wait_names[] = { [LATE_SENDER] = "late sender",
                                       [WAIT_AT_COLLECTIVE] = "wait at collective",
                                       [LATE_CONTRIBUTOR] = "late contributor",
                                       [LATE_RECEIVER] = "late receiver",
                                       [NEVER_RETURNED] = "never returned" };

/* One rank's side of a message, or its part in a collective operation. */
struct side {
    uint64_t key;        /* first its order in the rank, then its channel */
    uint64_t channel;    /* 0 while its peer or tag is not known */
    uint32_t start, end; /* rows; the same for a blocking call */
    uint32_t position;   /* among the collective's ranks */
    uint8_t action;
    bool gives, takes, is_root : 1, is_cancelled : 1;
};

struct sides {
    struct side *list;
    size_t count, capacity;
};

struct matcher {
    struct mpi_job *job;
    struct mpi_matching *result;
    size_t wait_capacity;
    struct moment {
        uint64_t begin, end;
    } * moments;       /* by row */
    uint32_t *waiters; /* by row: its call's first, if that call can wait; or NO_ROW */
    struct sides rank, sends, receives, collectives;
};

static void append(struct sides *sides, const struct side *side)
{
    if (sides->count == sides->capacity)
        sides->list = memory_grow(sides->list, &sides->capacity, sides->count + 1, sizeof *side);
    sides->list[sides->count++] = *side;
}

static void sort(struct sides *sides)
{
    if (sides->count)
        radix_sort_items(sides->list, sides->count, sizeof *sides->list);
}

static uint64_t channel_of(const struct mpi_event *event, uint64_t rank)
{
    const uint64_t peer = event->peer_plus_one - 1;
    const bool sends = event->action == ACTION_SEND;
    const uint64_t between[] = { event->communicator, sends ? rank : peer, sends ? peer : rank,
                                 event->tag_plus_one };
    if (event->action >= ACTION_BARRIER)
        return hash_bytes((uint64_t[]){ event->communicator, event->order }, 2 * sizeof(uint64_t),
                          0) |
               UINT64_C(1) << 63;
    return event->peer_plus_one && event->tag_plus_one ? hash_bytes(between, sizeof between, 0) | 1
                                                       : 0;
}

static void add_side(struct matcher *m, const struct mpi_event *event, uint32_t row)
{
    const uint64_t rank = (uint64_t)m->job->ranks[event->thread], channel = channel_of(event, rank);
    const bool is_collective = event->action >= ACTION_BARRIER,
               is_empty = event->action == ACTION_BARRIER;
    append(
        &m->rank,
        &(struct side){
            is_collective ? channel : event->order, channel,
            .start = event->stage == STAGE_WHOLE || event->stage == STAGE_START ? row : NO_ROW,
            .end = event->stage == STAGE_START ? NO_ROW : row,
            .position = (uint32_t)event->tag_plus_one, .action = (uint8_t)event->action,
            .gives = event->bytes || is_empty || !event->call, /* in a pause sizes are not kept */
            .takes = event->received || is_empty, .is_root = event->peer_plus_one == rank + 1,
            .is_cancelled = event->stage == STAGE_CANCELLED });
}

static void join(struct side *side, const struct side *other)
{
    side->start = other->start < side->start ? other->start : side->start;
    side->channel = other->end != NO_ROW ? other->channel : side->channel;
    side->end = other->end < side->end ? other->end : side->end;
    side->gives |= other->gives;
    side->takes |= other->takes;
    side->is_cancelled |= other->is_cancelled;
}

/* Joins the starts and the ends of a rank's requests. */
static void end_rank(struct matcher *m)
{
    sort(&m->rank);
    for (size_t i = 0; i < m->rank.count;) {
        struct side side = m->rank.list[i];
        while (++i < m->rank.count && m->rank.list[i].key == side.key)
            join(&side, &m->rank.list[i]);
        side.key = side.channel;
        if (side.channel && side.start != NO_ROW && !side.is_cancelled)
            append(side.action >= ACTION_BARRIER ? &m->collectives
                   : side.action == ACTION_SEND  ? &m->sends
                                                 : &m->receives,
                   &side);
    }
    m->rank.count = 0;
}

static bool only_tests(const char *call)
{
    return strncmp(call, "MPI_Test", strlen("MPI_Test")) == 0 || strcmp(call, "MPI_Iprobe") == 0 ||
           strcmp(call, "MPI_Improbe") == 0;
}

static struct mpi_wait *new_wait(struct matcher *m)
{
    struct mpi_matching *result = m->result;
    result->waits = memory_grow(result->waits, &m->wait_capacity, result->wait_count + 1,
                                sizeof *result->waits);
    return &result->waits[result->wait_count++];
}

/* The one that initialised MPI. */
static uint32_t thread_of_rank(struct mpi_job *job, uint64_t rank)
{
    for (struct bisection at = bisection_of(0, job->spans.row_count); at.low < at.high;) {
        const uint32_t thread = database_cell_thread(job->db, &job->spans, at.middle);
        if ((uint64_t)job->ranks[thread] == rank)
            return thread;
        bisection_step(&at, job->ranks[thread] < (int64_t)rank);
    }
    return NO_LATE_THREAD;
}

static void add_unfinished(struct matcher *m, const struct mpi_event *event, uint32_t row)
{
    const bool names_peer = event->peer_plus_one && event->action <= ACTION_PROBE;
    if (m->waiters[row] == row &&
        strcmp(database_string(m->job->db, event->call), "MPI_Abort") != 0)
        *new_wait(m) =
            (struct mpi_wait){ row, event->time, row, NEVER_RETURNED,
                               .late_thread = names_peer
                                                  ? thread_of_rank(m->job, event->peer_plus_one - 1)
                                                  : NO_LATE_THREAD };
}

static void read_events(struct matcher *m)
{
    struct mpi_job *job = m->job;
    uint32_t waiter = NO_ROW;
    int32_t rank = NO_RANK;
    for (uint32_t row = 0; row < job->events.row_count &&
                           progress_step("matching messages", row, job->events.row_count);
         row++) {
        const struct mpi_event event = mpi_event_at(job, row);
        if (job->ranks[event.thread] != rank)
            end_rank(m);
        rank = job->ranks[event.thread];
        if (event.calls || !event.call)
            waiter = event.call && !only_tests(database_string(job->db, event.call)) ? row : NO_ROW;
        m->waiters[row] = waiter;
        m->moments[row] = (struct moment){ event.begin, event.end };
        if (event.stage == STAGE_UNFINISHED)
            add_unfinished(m, &event, row);
        else if (event.action && event.action != ACTION_NEIGHBOURS &&
                 (event.action <= ACTION_PROBE || event.action >= ACTION_BARRIER))
            add_side(m, &event, row);
    }
    end_rank(m);
}

static uint64_t began(const struct matcher *m, const struct side *side)
{
    return m->moments[side->start].begin;
}

static uint32_t thread_of(const struct matcher *m, const struct side *side)
{
    return database_cell_thread(m->job->db, &m->job->events, side->start);
}

enum buffering { NOT_BUFFERED, PERHAPS_BUFFERED, BUFFERED };

static bool is_call(const char *name, const char *blocking, const char *other)
{
    return strncmp(name, blocking, strlen(blocking)) == 0 ||
           strncmp(name, other, strlen(other)) == 0;
}

/*
 * A send that returned before its receive began was buffered. But clocks are aligned only so far:
 * a synchronous send never is, and between hosts a gap that is small beside the call proves
 * nothing.
 */
static enum buffering buffering_of(const struct matcher *m, const struct side *send,
                                   const struct side *receive)
{
    struct database *db = m->job->db;
    const struct moment call = m->moments[send->end];
    const char *name =
        database_string(db, (uint32_t)mpi_event_field(m->job, send->start, EVENT_CALL));
    if (is_call(name, "MPI_Bsend", "MPI_Ibsend"))
        return BUFFERED;
    if (began(m, receive) < call.end || is_call(name, "MPI_Ssend", "MPI_Issend"))
        return NOT_BUFFERED;
    const uint64_t gap = began(m, receive) - call.end, length = call.end - call.begin;
    return length >= TIE_NS && gap <= length / TIE_PARTS && gap <= LARGEST_CLOCK_ERROR_NS &&
                   database_thread(db, thread_of(m, send)).host !=
                       database_thread(db, thread_of(m, receive)).host
               ? PERHAPS_BUFFERED
               : BUFFERED;
}

/* The call that ends `side` waited until `other` began, or until it returned. NULL if it did not.
 */
static struct mpi_wait *add_wait(struct matcher *m, enum wait_kind kind, const struct side *side,
                                 const struct side *other)
{
    if (side->end == NO_ROW || m->waiters[side->end] == NO_ROW)
        return NULL;
    const struct moment call = m->moments[side->end];
    const uint64_t until = began(m, other) < call.end ? began(m, other) : call.end;
    if (until <= call.begin)
        return NULL;
    const enum buffering buffering =
        kind == LATE_RECEIVER ? buffering_of(m, side, other) : NOT_BUFFERED;
    if (buffering == BUFFERED)
        return NULL;
    struct mpi_wait *wait = new_wait(m);
    *wait = (struct mpi_wait){ m->waiters[side->end],
                               until - call.begin,
                               side->end,
                               kind,
                               .is_doubtful = buffering == PERHAPS_BUFFERED,
                               .late_thread = thread_of(m, other) };
    return wait;
}

static void point(struct matcher *m, const struct side *side, uint32_t partner)
{
    m->result->partners[side->start] = partner + 1;
    if (side->end != NO_ROW)
        m->result->partners[side->end] = partner + 1;
}

static void match(struct matcher *m, const struct side *send, const struct side *receive)
{
    point(m, receive, send->start);
    add_wait(m, LATE_SENDER, receive, send);
    if (receive->action == ACTION_PROBE)
        return;
    point(m, send, receive->end != NO_ROW ? receive->end : receive->start);
    if (add_wait(m, LATE_RECEIVER, send, receive))
        m->result->partners[send->end] = receive->start + 1;
    const uint64_t arrival = receive->end != NO_ROW ? m->moments[receive->end].end : UINT64_MAX;
    m->result->early_count += arrival < began(m, send);
    if (arrival < began(m, send) && began(m, send) - arrival > m->result->earliest)
        m->result->earliest = began(m, send) - arrival;
}

/* A probe sees the message that the next receive gets. */
static void match_messages(struct matcher *m)
{
    sort(&m->sends);
    sort(&m->receives);
    for (size_t s = 0, r = 0; s < m->sends.count && r < m->receives.count;) {
        const struct side *send = &m->sends.list[s], *receive = &m->receives.list[r];
        if (send->key == receive->key)
            match(m, send, receive);
        s += send->key < receive->key ||
             (send->key == receive->key && receive->action != ACTION_PROBE);
        r += receive->key <= send->key;
    }
}

static int by_position(const void *left, const void *right)
{
    return COMPARE(((const struct side *)left)->position, ((const struct side *)right)->position);
}

/* Each waits for the latest of those before it. */
static void match_scan(struct matcher *m, struct side *members, size_t count)
{
    memory_sort(members, count, sizeof *members, by_position);
    for (size_t i = 1, latest = 0; i < count; i++) {
        point(m, &members[i], members[latest].start);
        if (members[i].takes)
            add_wait(m, WAIT_AT_COLLECTIVE, &members[i], &members[latest]);
        latest = began(m, &members[i]) > began(m, &members[latest]) ? i : latest;
    }
}

/* The one that is waited for has the first of those that wait for its partner. */
static void point_back(struct matcher *m, const struct side *awaited, const struct side *waiter)
{
    point(m, awaited, waiter->end != NO_ROW ? waiter->end : waiter->start);
}

/* In these three the members are in the order in which they began. */
static void match_one_to_all(struct matcher *m, const struct side *members, size_t count,
                             const struct side *root)
{
    for (const struct side *each = members; each < members + count; each++) {
        point(m, each, root->start);
        if (each != root && each->takes)
            add_wait(m, WAIT_AT_COLLECTIVE, each, root);
    }
    point_back(m, root, members + (members == root));
}

static void match_all_to_one(struct matcher *m, const struct side *members, size_t count,
                             const struct side *root)
{
    const struct side *first = NULL, *last = NULL;
    for (const struct side *each = members; each < members + count; each++) {
        point_back(m, each, root);
        last = each != root && each->gives ? each : last;
        first = first ? first : last;
    }
    point(m, root, (last ? last : members + (members == root))->start);
    struct mpi_wait *wait = last && root->takes ? add_wait(m, LATE_CONTRIBUTOR, root, last) : NULL;
    if (!wait)
        return;
    const uint64_t begin = m->moments[root->end].begin;
    wait->first_thread = thread_of(m, first);
    wait->first_time = began(m, first) > begin ? began(m, first) - begin : 0;
    if (wait->first_time >= wait->time) {
        wait->kind = WAIT_AT_COLLECTIVE;
        wait->late_thread = wait->first_thread;
        wait->first_time = 0;
    }
}

/* With arrays of counts, or between two groups, a rank need not wait for all others. */
static bool is_loose(struct matcher *m, const struct side *members, size_t count)
{
    const char *call =
        database_string(m->job->db, (uint32_t)mpi_event_field(m->job, members->start, EVENT_CALL));
    return strstr(call, "toallv") || strstr(call, "toallw") || strstr(call, "gatherv") ||
           (strstr(call, "educe_scatter") && !strstr(call, "_block")) ||
           count > mpi_event_field(m->job, members->start, EVENT_RANKS);
}

static const struct side *last_before_end(const struct matcher *m, const struct side *members,
                                          size_t count, const struct side *side)
{
    const uint64_t end = side->end == NO_ROW ? UINT64_MAX : m->moments[side->end].end;
    struct bisection at = bisection_of(1, count);
    while (at.low < at.high)
        bisection_step(&at, began(m, &members[at.middle]) <= end);
    return &members[at.low - 1];
}

static void match_all_to_all(struct matcher *m, const struct side *members, size_t count)
{
    const bool may_leave = is_loose(m, members, count);
    const struct side *last = &members[count - 1];
    for (const struct side *each = members; each < last; each++) {
        const struct side *awaited = may_leave ? last_before_end(m, members, count, each) : last;
        point(m, each, (awaited == each ? last : awaited)->start);
        if (awaited != each && each->takes)
            add_wait(m, WAIT_AT_COLLECTIVE, each, awaited);
    }
    point_back(m, last, members);
}

static int by_begin(const void *left, const void *right, void *matcher)
{
    const struct side *a = left, *b = right;
    return began(matcher, a) != began(matcher, b) ? COMPARE(began(matcher, a), began(matcher, b))
                                                  : COMPARE(a->start, b->start);
}

static void match_collective(struct matcher *m, struct side *members, size_t count)
{
    const struct side *root = NULL;
    qsort_r(members, count, sizeof *members, by_begin, m);
    for (const struct side *each = members; each < members + count; each++)
        root = each->is_root ? each : root;
    if (members->action != ACTION_ONE_TO_ALL && members->action != ACTION_ALL_TO_ONE)
        match_all_to_all(m, members, count);
    else if (root)
        (members->action == ACTION_ONE_TO_ALL ? match_one_to_all : match_all_to_one)(m, members,
                                                                                     count, root);
}

static void match_collectives(struct matcher *m)
{
    sort(&m->collectives);
    struct side *all = m->collectives.list;
    for (size_t first = 0, end = 0; first < m->collectives.count; first = end) {
        while (end < m->collectives.count && all[end].key == all[first].key)
            end++;
        if (all[first].action == ACTION_SCAN)
            match_scan(m, all + first, end - first);
        else if (end - first > 1)
            match_collective(m, all + first, end - first);
    }
}

/*
 * A late rank posts its send and its receive at nearly the same time, and only the wait for the
 * send is certain, since a message may be buffered. So a receiver must be clearly later to count.
 */
static int64_t weight_of(const struct mpi_wait *wait)
{
    const uint64_t doubt = wait->kind == LATE_RECEIVER ? TIE_NS + wait->time / TIE_PARTS : 0;
    return (int64_t)((wait->is_doubtful ? wait->time / 2 : wait->time) - doubt);
}

/* A call waits for all its messages at once. */
static void keep_longest(struct mpi_matching *result)
{
    const size_t count = result->wait_count;
    if (count)
        radix_sort_items(result->waits, count, sizeof *result->waits);
    result->wait_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct mpi_wait wait = result->waits[i];
        struct mpi_wait *last = &result->waits[result->wait_count - (i > 0)];
        if (!i || last->call_row != wait.call_row)
            result->waits[result->wait_count++] = wait;
        else if (weight_of(&wait) > weight_of(last))
            *last = wait;
    }
}

const struct mpi_matching *mpi_matching_of(struct mpi_job *job)
{
    if (job->matching)
        return job->matching;
    const size_t rows = job->events.row_count;
    struct matcher m = { job, memory_new(1, sizeof *m.result),
                         .moments = memory_new(rows, sizeof *m.moments),
                         .waiters = memory_new(rows, sizeof *m.waiters) };
    m.result->partners = memory_new(rows, sizeof *m.result->partners);
    read_events(&m);
    if (progress_was_cancelled()) {
        mpi_matching_free(m.result);
    } else {
        match_messages(&m);
        match_collectives(&m);
        keep_longest(job->matching = m.result);
    }
    free(m.rank.list);
    free(m.sends.list);
    free(m.receives.list);
    free(m.collectives.list);
    free(m.moments);
    free(m.waiters);
    return job->matching;
}

void mpi_matching_free(struct mpi_matching *matching)
{
    if (!matching)
        return;
    free(matching->partners);
    free(matching->waits);
    free(matching);
}

const struct mpi_wait *mpi_wait_of(const struct mpi_matching *matching, uint64_t call_row)
{
    return matching->wait_count ? bsearch(&call_row, matching->waits, matching->wait_count,
                                          sizeof *matching->waits, compare_keys)
                                : NULL;
}

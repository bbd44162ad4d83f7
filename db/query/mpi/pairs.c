#include "db/query/mpi/pairs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "common/radix.h"
#include "db/query/mpi/views.h"
#include "db/query/rows.h"
#include "db/query/tally.h"

/* What one call path of a thread did with one peer. */
struct flow {
    uint32_t thread, call, context, offset;
    enum mpi_action action;
    uint64_t peer_plus_one, messages, bytes, time;
    uint32_t source, destination;
};

struct visitor {
    struct profile *profile;
    struct mpi_job *job;
    struct arena arena;
    struct mpi_summary ranks;
    void (*visit)(struct visitor *visitor, const struct flow *flow);
    struct key_table keys;
    void *items; /* by key */
    size_t capacity;
    const struct pair_block *block;
    struct mpi_places places;
};

static bool is_incoming(enum mpi_action action)
{
    return action != ACTION_SEND && action != ACTION_PUT;
}

static void pass_on(struct visitor *visitor, struct flow flow)
{
    const int32_t rank = visitor->job->ranks[flow.thread];
    if (rank == NO_RANK || flow.peer_plus_one - 1 > INT32_MAX || (!flow.messages && !flow.time))
        return;
    const uint32_t peer = (uint32_t)flow.peer_plus_one - 1;
    flow.source = is_incoming(flow.action) ? peer : (uint32_t)rank;
    flow.destination = is_incoming(flow.action) ? (uint32_t)rank : peer;
    visitor->visit(visitor, &flow);
}

static void visit_kept(struct visitor *visitor)
{
    struct mpi_job *job = visitor->job;
    for (uint64_t row = 0; row < job->peers.row_count &&
                           progress_step("reading MPI's peers", row, job->peers.row_count);
         row++) {
        const uint32_t thread = database_cell_thread(job->db, &job->peers, row);
        if (!profile_has_thread(visitor->profile, thread))
            continue;
        uint64_t c[PEER_FIELDS];
        for (size_t i = 0; i < PEER_FIELDS; i++)
            c[i] = database_cell(job->db, &job->peers, row, i);
        pass_on(visitor, (struct flow){ thread, (uint32_t)c[PEER_CALL], (uint32_t)c[PEER_SITE],
                                        (uint32_t)c[PEER_OFFSET],
                                        mpi_action_of(job, c[PEER_ACTION]), c[PEER_RANK],
                                        c[PEER_MESSAGES], c[PEER_BYTES], .time = c[PEER_TIME] });
    }
}

static bool has_peer(const struct mpi_event *event)
{
    return event->action && event->action < ACTION_FILE && event->peer_plus_one &&
           event->stage < STAGE_CANCELLED;
}

/* As in the runtime, a call's time is divided evenly among its messages. */
static void visit_call(struct visitor *visitor, const struct mpi_event *first, struct range rows)
{
    uint64_t time = collected_time_within(visitor->profile, first->begin, first->end, first->time),
             left = has_peer(first);
    for (uint64_t row = rows.start + 1; row < rows.end; row++) {
        const struct mpi_event event = mpi_event_at(visitor->job, row);
        left += has_peer(&event);
    }
    for (uint64_t row = rows.start; row < rows.end && left; row++) {
        const struct mpi_event event = row == rows.start ? *first : mpi_event_at(visitor->job, row);
        if (!has_peer(&event))
            continue;
        const bool counts = mpi_carries_data(event.action, event.stage) &&
                            collected_ends_within(visitor->profile, event.end);
        const uint64_t share = time / left--,
                       size = event.action == ACTION_RECEIVE ? event.received : event.bytes;
        time -= share;
        pass_on(visitor,
                (struct flow){ event.thread, event.call, event.context, event.offset, event.action,
                               event.peer_plus_one, counts, counts * size, .time = share });
    }
}

static void visit_events(struct visitor *visitor, uint32_t thread)
{
    struct mpi_job *job = visitor->job;
    uint64_t from, to;
    profile_time_range(visitor->profile, &from, &to);
    const struct range rows = mpi_events_from(job, thread, from);
    for (uint64_t row = rows.start, end;
         row < rows.end && progress_step("reading MPI calls", row, job->events.row_count);
         row = end) {
        const struct mpi_event event = mpi_event_at(job, row);
        if (event.begin > to)
            break;
        end = mpi_call_end(job, row);
        if (event.call)
            visit_call(visitor, &event, (struct range){ row, end });
    }
}

/* Leaves `items`, and returns their count. */
static size_t visit_flows(struct visitor *visitor)
{
    struct profile *profile = visitor->profile;
    visitor->job = visitor->places.job = mpi_job_of(profile);
    visitor->ranks = mpi_list_ranks(profile, &visitor->arena);
    visitor->keys.key_size = 2 * sizeof(uint32_t);
    if (!profile_has_time(profile))
        visit_kept(visitor);
    for (uint32_t thread = 0;
         profile_has_time(profile) && thread < profile_overview(profile)->threads; thread++)
        if (profile_has_thread(profile, thread))
            visit_events(visitor, thread);
    const size_t count = visitor->keys.count;
    key_table_free(&visitor->keys);
    mpi_places_free(&visitor->places);
    arena_free(&visitor->arena);
    return count;
}

static void *item_of(struct visitor *visitor, uint32_t first, uint32_t second, size_t size)
{
    const size_t number = key_table_add(&visitor->keys, (uint32_t[]){ first, second });
    visitor->items = memory_grow(visitor->items, &visitor->capacity, number + 1, size);
    return (char *)visitor->items + number * size;
}

static void add_to_pair(struct visitor *visitor, const struct flow *flow)
{
    struct mpi_pair *pair = item_of(visitor, flow->source, flow->destination, sizeof *pair);
    pair->key = (uint64_t)flow->source << 32 | flow->destination;
    pair->source = flow->source;
    pair->destination = flow->destination;
    pair->amounts[OF_TIME] += flow->time;
    pair->source_time += is_incoming(flow->action) ? 0 : flow->time;
    if (flow->action == ACTION_RECEIVE &&
        mpi_find_rank(&visitor->ranks, flow->source) < visitor->ranks.rank_count)
        return;
    pair->amounts[OF_MESSAGES] += flow->messages;
    pair->amounts[OF_BYTES] += flow->bytes;
}

struct mpi_pair *mpi_pairs(struct profile *profile, size_t *count)
{
    struct visitor visitor = { profile, .visit = add_to_pair };
    *count = visit_flows(&visitor);
    if (*count)
        radix_sort_items(visitor.items, *count, sizeof(struct mpi_pair));
    return visitor.items;
}

static bool is_in(const struct pair_block *block, uint32_t source, uint32_t destination)
{
    return source >= block->first_source && source <= block->last_source &&
           destination >= block->first_destination && destination <= block->last_destination;
}

struct mpi_pair *mpi_pairs_grid(const struct mpi_pair *pairs, size_t count,
                                const struct pair_block *block, uint32_t step, size_t rows,
                                size_t columns)
{
    struct mpi_pair *cells = memory_new(rows * columns, sizeof *cells);
    for (const struct mpi_pair *pair = pairs; pair && pair < pairs + count; pair++) {
        if (!is_in(block, pair->source, pair->destination))
            continue;
        const size_t row = (pair->source - block->first_source) / step,
                     column = (pair->destination - block->first_destination) / step;
        for (size_t i = 0; row < rows && column < columns && i < MPI_QUANTITIES; i++)
            cells[row * columns + column].amounts[i] += pair->amounts[i];
    }
    return cells;
}

struct mpi_pair mpi_pairs_hottest(const struct mpi_pair *pairs, size_t count,
                                  const struct pair_block *block, uint32_t step,
                                  enum mpi_quantity quantity)
{
    struct tally cells = { 0 };
    struct mpi_pair hottest = { 0 };
    for (const struct mpi_pair *pair = pairs; pair && pair < pairs + count; pair++)
        if (is_in(block, pair->source, pair->destination))
            tally_add(&cells, pair->source / step, pair->destination / step,
                      pair->amounts[quantity]);
    for (uint32_t i = 0; i < cells.keys.count; i++) {
        const struct tally_entry cell = tally_get(&cells, i);
        if (cell.time <= hottest.amounts[quantity])
            continue;
        hottest.source = cell.group * step;
        hottest.destination = cell.item * step;
        hottest.amounts[quantity] = cell.time;
    }
    tally_free(&cells);
    return hottest;
}

/* There may be millions, so their cells are made on demand. */
static void load_pairs(struct view *view, struct row *root)
{
    size_t count = 0;
    struct mpi_pair *pairs =
        mpi_view_begin(view, NEEDS_PEERS) ? mpi_pairs(view->profile, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct row *row = row_create(view, root, &(struct row_key){ 0 });
        row->detail = arena_new(&view->arena, sizeof *pairs);
        *(struct mpi_pair *)row->detail = pairs[i];
    }
    free(pairs);
}

static struct cell pair_cell(struct view *view, const struct row *row, size_t column)
{
    (void)view;
    const struct mpi_pair *pair = row->detail;
    const struct cell cells[] = { number_cell(pair->source),
                                  number_cell(pair->destination),
                                  number_cell(pair->amounts[OF_MESSAGES]),
                                  bytes_cell(pair->amounts[OF_BYTES]),
                                  time_cell(pair->amounts[OF_TIME]),
                                  time_cell(pair->source_time),
                                  time_cell(pair->amounts[OF_TIME] - pair->source_time) };
    return cells[column];
}

const struct view_type mpi_pairs_view = {
    .name = "mpi-pairs",
    .summary = "the messages from each rank to each other",
    .shape = SHAPE_TABLE,
    .columns = "source destination messages bytes time_s source_s destination_s",
    .load = load_pairs,
    .cell = pair_cell,
};

static void add_to_site(struct visitor *visitor, const struct flow *flow)
{
    if (!is_in(visitor->block, flow->source, flow->destination))
        return;
    const uint32_t site = mpi_site_of(&visitor->places, flow->call, flow->context, flow->offset);
    struct flow *sum = item_of(visitor, site, flow->action, sizeof *sum);
    if (!sum->call)
        *sum = (struct flow){ flow->thread, flow->call, flow->context, flow->offset,
                              .action = flow->action };
    sum->messages += flow->messages;
    sum->bytes += flow->bytes;
    sum->time += flow->time;
}

static int costliest_first(const void *left, const void *right)
{
    const struct flow *a = left, *b = right;
    return a->time != b->time         ? COMPARE(b->time, a->time)
           : a->context != b->context ? COMPARE(a->context, b->context)
                                      : COMPARE(a->action, b->action);
}

static bool has_ranks(struct view *view)
{
    const struct pair_block *block = &view->options.pairs;
    const uint32_t size = mpi_job_of(view->profile)->size;
    return (block->first_source < size && block->first_destination < size) ||
           error_set(&view->failure, "--pair: the job's ranks are 0 to %" PRIu32, size - 1);
}

static void load_sites(struct view *view, struct row *root)
{
    (void)root;
    struct visitor visitor = { view->profile, .visit = add_to_site, .block = &view->options.pairs,
                               .places.depth = 1 };
    const size_t count =
        mpi_view_begin(view, NEEDS_PEERS) && has_ranks(view) ? visit_flows(&visitor) : 0;
    struct flow *sums = visitor.items;
    memory_sort(sums, count, sizeof *sums, costliest_first);
    for (size_t i = 0; i < count; i++) {
        const struct mpi_frame site =
            mpi_caller_of(visitor.job, sums[i].call, sums[i].context, sums[i].offset);
        struct row *row = table_add(view);
        struct cell *cell = (struct cell *)row->detail + 3;
        row->subject = sums[i].context;
        mpi_site_cells(view, row->detail, &site);
        *cell++ = text_cell(mpi_action_names[sums[i].action]);
        *cell++ = number_cell(sums[i].messages);
        *cell++ = bytes_cell(sums[i].bytes);
        *cell++ = time_cell(sums[i].time);
        *cell = text_cell(mpi_function_name(visitor.job, site.function));
    }
    free(sums);
}

const struct view_type mpi_pair_view = {
    .name = "mpi-pair",
    .summary = "the call sites of some of those, named with --pair",
    .shape = SHAPE_TABLE,
    .columns = "call file line action messages bytes time_s function",
    .load = load_sites,
    .find_subject = collected_find_path,
};

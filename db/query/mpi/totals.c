#include "db/query/mpi/totals.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/progress.h"
#include "common/search.h"

typedef void total_visitor(void *state, const struct mpi_total *total);

void mpi_series_add(struct mpi_series *series, const struct mpi_series *more)
{
    if (more->count && (!series->count || more->least < series->least))
        series->least = more->least;
    if (more->count && more->most > series->most)
        series->most = more->most;
    series->count += more->count;
    series->sum += more->sum;
}

static void add_sum(struct mpi_sum *sum, const struct mpi_sum *more)
{
    mpi_series_add(&sum->times, &more->times);
    mpi_series_add(&sum->sizes, &more->sizes);
    sum->bytes += more->bytes;
    sum->received += more->received;
    sum->large += more->large;
}

static bool has_size(enum mpi_action action)
{
    return action != ACTION_NONE && action != ACTION_RECEIVE && action != ACTION_BARRIER;
}

static void visit_kept(struct profile *profile, total_visitor *visit, void *state)
{
    struct mpi_job *job = mpi_job_of(profile);
    for (uint64_t row = 0; row < job->totals.row_count &&
                           progress_step("reading MPI's totals", row, job->totals.row_count);
         row++) {
        const uint32_t thread = database_cell_thread(job->db, &job->totals, row);
        if (!profile_has_thread(profile, thread))
            continue;
        uint64_t c[TOTAL_FIELDS];
        for (size_t i = 0; i < TOTAL_FIELDS; i++)
            c[i] = database_cell(job->db, &job->totals, row, i);
        struct mpi_total total = { thread,
                                   (uint32_t)c[TOTAL_CALL],
                                   (uint32_t)c[TOTAL_SITE],
                                   (uint32_t)c[TOTAL_OFFSET],
                                   mpi_action_of(job, c[TOTAL_ACTION]),
                                   c[TOTAL_SIZE_CLASS],
                                   c[TOTAL_RANKS_CLASS],
                                   c[TOTAL_MESSAGES],
                                   { .times = { c[TOTAL_CALLS], c[TOTAL_TIME], c[TOTAL_LEAST_TIME],
                                                c[TOTAL_MOST_TIME] },
                                     .bytes = c[TOTAL_BYTES],
                                     .received = c[TOTAL_RECEIVED] } };
        if (has_size(total.action)) {
            total.sum.sizes = (struct mpi_series){ total.messages, c[TOTAL_BYTES],
                                                   c[TOTAL_LEAST_SIZE], c[TOTAL_MOST_SIZE] };
            total.sum.large = c[TOTAL_LARGE];
        }
        if (total.messages || total.sum.times.count) /* or else it was reset */
            visit(state, &total);
    }
}

static void visit_event(struct profile *profile, const struct mpi_event *event,
                        total_visitor *visit, void *state)
{
    const bool counts = collected_ends_within(profile, event->end),
               carries = mpi_carries_data(event->action, event->stage);
    const uint64_t size = event->action == ACTION_RECEIVE ? event->received : event->bytes;
    const uint64_t each = event->calls ? event->time / event->calls : 0;
    struct mpi_total total = {
        event->thread,
        event->call,
        event->context,
        event->offset,
        carries ? event->action : ACTION_NONE,
        mpi_size_class(size),
        0,
        counts && carries,
        { .times = { counts * event->calls,
                     collected_time_within(profile, event->begin, event->end, event->time), each,
                     each },
          .bytes = counts * event->bytes,
          .received = counts * event->received }
    };
    if (counts && has_size(total.action))
        total.sum.sizes = (struct mpi_series){ 1, size, size, size };
    if (event->call && (counts || total.sum.times.sum))
        visit(state, &total);
}

static void visit_events(struct profile *profile, total_visitor *visit, void *state)
{
    struct mpi_job *job = mpi_job_of(profile);
    uint64_t from, to;
    profile_time_range(profile, &from, &to);
    for (uint32_t thread = 0; thread < profile_overview(profile)->threads; thread++) {
        const struct range rows = profile_has_thread(profile, thread)
                                      ? mpi_events_from(job, thread, from)
                                      : (struct range){ 0 };
        for (uint64_t row = rows.start;
             row < rows.end && progress_step("reading MPI calls", row, job->events.row_count);
             row++) {
            const struct mpi_event event = mpi_event_at(job, row);
            if (event.begin > to)
                break;
            visit_event(profile, &event, visit, state);
        }
    }
}

static void visit_unfinished(struct profile *profile, total_visitor *visit, void *state)
{
    struct mpi_job *job = mpi_job_of(profile);
    for (uint64_t row = 0; row < job->unfinished.row_count; row++) {
        uint64_t c[UNFINISHED_FIELDS];
        for (size_t i = 0; i < UNFINISHED_FIELDS; i++)
            c[i] = database_cell(job->db, &job->unfinished, row, i);
        const struct mpi_event event = { database_cell_thread(job->db, &job->unfinished, row),
                                         (uint32_t)c[EVENT_CALL],
                                         (uint32_t)c[EVENT_SITE],
                                         (uint32_t)c[EVENT_OFFSET],
                                         c[EVENT_BEGIN],
                                         c[EVENT_END],
                                         c[EVENT_TIME],
                                         .calls = c[EVENT_CALLS] };
        if (profile_has_thread(profile, event.thread))
            visit_event(profile, &event, visit, state);
    }
}

void mpi_visit_totals(struct profile *profile, total_visitor *visit, void *state)
{
    if (profile_has_time(profile)) {
        visit_events(profile, visit, state);
        return;
    }
    visit_kept(profile, visit, state);
    visit_unfinished(profile, visit, state);
}

static bool is_selected(struct profile *profile, const struct mpi_job *job, uint32_t thread)
{
    const int32_t rank = job->ranks[thread];
    while (thread && job->ranks[thread - 1] == rank)
        thread--;
    for (; thread < profile_overview(profile)->threads && job->ranks[thread] == rank; thread++)
        if (profile_has_thread(profile, thread))
            return rank != NO_RANK;
    return false;
}

struct mpi_summary mpi_list_ranks(struct profile *profile, struct arena *arena)
{
    struct mpi_job *job = mpi_job_of(profile);
    struct mpi_summary summary = { .ranks = arena_new(arena, job->spans.row_count *
                                                                 sizeof *summary.ranks) };
    for (uint64_t row = 0; row < job->spans.row_count; row++) {
        const uint32_t thread = database_cell_thread(job->db, &job->spans, row),
                       rank = (uint32_t)job->ranks[thread];
        if (!is_selected(profile, job, thread))
            continue;
        if (!summary.rank_count || summary.ranks[summary.rank_count - 1].rank != rank)
            summary.ranks[summary.rank_count++] =
                (struct mpi_rank){ .rank = rank, .thread = thread };
        const uint64_t begin = database_cell(job->db, &job->spans, row, SPAN_BEGIN),
                       end = database_cell(job->db, &job->spans, row, SPAN_END);
        /* MPI_Pcontrol resets the time, but no events. */
        const uint64_t time = profile_has_time(profile)
                                  ? collected_time_within(profile, begin, end, end - begin)
                                  : database_cell(job->db, &job->spans, row, SPAN_TIME);
        summary.ranks[summary.rank_count - 1].app_time += time;
        summary.app_time += time;
    }
    return summary;
}

size_t mpi_find_rank(const struct mpi_summary *summary, int64_t rank)
{
    struct bisection at = bisection_of(0, summary->rank_count);
    while (at.low < at.high)
        bisection_step(&at, summary->ranks[at.middle].rank < rank);
    return at.low < summary->rank_count && summary->ranks[at.low].rank == rank
               ? at.low
               : summary->rank_count;
}

struct parts {
    struct mpi_part *list;
    size_t count, capacity;
};

struct gathering {
    struct mpi_summary summary;
    struct mpi_places *places;
    struct growing_site {
        struct mpi_site site;
        struct parts ranks, sizes;
        bool is_exchange;
    } * sites; /* by number */
    size_t capacity;
};

/* Ranks come in order but for the unfinished calls, and sizes are few. */
static void add_part(struct parts *parts, uint64_t key, const struct mpi_total *total)
{
    size_t at = parts->count;
    while (at && parts->list[at - 1].key > key)
        at--;
    if (!at || parts->list[at - 1].key != key) {
        parts->list =
            memory_grow(parts->list, &parts->capacity, ++parts->count, sizeof *parts->list);
        memmove(parts->list + at + 1, parts->list + at,
                (parts->count - 1 - at) * sizeof *parts->list);
        parts->list[at++] = (struct mpi_part){ .key = key };
    }
    parts->list[at - 1].messages += total->messages;
    add_sum(&parts->list[at - 1].sum, &total->sum);
}

/* In a broadcast or a scatter, the bytes of all but the root are those that they receive. */
static uint64_t sent_in(const struct mpi_total *total)
{
    const struct mpi_sum *sum = &total->sum;
    if (total->action == ACTION_ONE_TO_ALL)
        return sum->bytes > sum->received ? sum->bytes - sum->received : 0;
    return total->action == ACTION_GET || total->action == ACTION_FILE ? 0 : sum->sizes.sum;
}

static void gather(void *opaque, const struct mpi_total *total)
{
    struct gathering *all = opaque;
    const struct mpi_job *job = all->places->job;
    const size_t rank = mpi_find_rank(&all->summary, job->ranks[total->thread]);
    if (rank == all->summary.rank_count)
        return;
    const uint32_t number = mpi_site_of(all->places, total->call, total->context, total->offset);
    all->sites = memory_grow(all->sites, &all->capacity, number + 1, sizeof *all->sites);
    struct growing_site *own = &all->sites[number];
    if (!own->ranks.count)
        own->is_exchange = strstr(database_string(job->db, total->call), "endrecv");
    if (!own->ranks.count || total->sum.times.sum > own->site.context_time) {
        own->site.context = total->context;
        own->site.context_time = total->sum.times.sum;
    }
    own->site.action = has_size(total->action) ? total->action : own->site.action;
    add_sum(&own->site.sum, &total->sum);
    add_sum(&all->summary.ranks[rank].sum, &total->sum);
    all->summary.ranks[rank].sent += sent_in(total);
    add_sum(&all->summary.sum, &total->sum);
    add_part(&own->ranks, rank, total);
    if (has_size(total->action) || (total->action == ACTION_RECEIVE && !own->is_exchange))
        add_part(&own->sizes, total->size_class, total);
}

static struct mpi_part *keep_parts(struct parts *parts, struct arena *arena, size_t *count)
{
    struct mpi_part *kept = arena_new(arena, parts->count * sizeof *kept);
    if (parts->count)
        memcpy(kept, parts->list, parts->count * sizeof *kept);
    *count = parts->count;
    free(parts->list);
    return kept;
}

static int costliest_first(const void *left, const void *right)
{
    const struct mpi_site *a = left, *b = right;
    return a->sum.times.sum != b->sum.times.sum ? COMPARE(b->sum.times.sum, a->sum.times.sum)
                                                : COMPARE(a->number, b->number);
}

struct mpi_summary mpi_summarise(struct profile *profile, struct mpi_places *places,
                                 struct arena *arena)
{
    struct gathering all = { .summary = mpi_list_ranks(profile, arena), .places = places };
    struct mpi_summary *summary = &all.summary;
    mpi_visit_totals(profile, gather, &all);
    summary->sites = arena_new(arena, places->frames.count * sizeof *summary->sites);
    for (uint32_t number = 0; number < places->frames.count && number < all.capacity; number++) {
        struct growing_site *own = &all.sites[number];
        if (!own->ranks.count)
            continue;
        struct mpi_site *site = &summary->sites[summary->site_count++];
        *site = own->site;
        site->number = number;
        site->outermost = mpi_frame_of(places, number);
        site->ranks = keep_parts(&own->ranks, arena, &site->rank_count);
        site->sizes = keep_parts(&own->sizes, arena, &site->size_count);
    }
    memory_sort(summary->sites, summary->site_count, sizeof *summary->sites, costliest_first);
    free(all.sites);
    return *summary;
}

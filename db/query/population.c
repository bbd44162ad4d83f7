/* The ranks or threads of a profile, and their values at given contexts. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "common/radix.h"
#include "common/search.h"
#include "db/query/profile_private.h"

static bool has_several_ranks(struct profile *profile)
{
    int32_t first = NO_RANK;
    for (uint32_t i = 0; i < profile->overview.threads; i++) {
        const int32_t rank = database_thread(profile->db, i).rank;
        if (!profile_has_thread(profile, i) || rank == NO_RANK)
            continue;
        if (first != NO_RANK && rank != first)
            return true;
        first = rank;
    }
    return false;
}

/* Threads come in order of rank. A name in angle brackets stands for cost of no known thread. */
static void find_members(struct profile *profile, struct population *all)
{
    const uint32_t threads = (uint32_t)profile->overview.threads;
    int32_t previous = NO_RANK;
    for (uint32_t i = 0; i < threads; i++) {
        const struct thread thread = database_thread(profile->db, i);
        const bool belongs =
            profile_has_thread(profile, i) &&
            (all->unit == UNIT_RANK ? thread.rank != NO_RANK
                                    : *database_string(profile->db, thread.program) != '<');
        if (belongs && (all->unit == UNIT_THREAD || thread.rank != previous))
            all->threads[all->count++] = i;
        previous = belongs ? thread.rank : previous;
        all->member_of[i] = belongs ? all->count - 1 : UINT32_MAX;
    }
    for (uint32_t i = 0; i < threads; i++)
        if (all->member_of[i] == UINT32_MAX)
            all->member_of[i] = all->count;
}

const struct population *profile_population(struct profile *profile)
{
    struct population *all = &profile->population;
    if (all->unit)
        return all;
    const size_t size = profile->overview.threads * sizeof(uint32_t);
    *all = (struct population){ .unit = profile->unit                ? profile->unit
                                        : has_several_ranks(profile) ? UNIT_RANK
                                                                     : UNIT_THREAD,
                                .member_of = arena_new(&profile->arena, size),
                                .threads = arena_new(&profile->arena, size) };
    find_members(profile, all);
    return all;
}

/* A trace names a context again and again, so each thread's values are added up first. */
struct thread_sums {
    uint32_t metric;
    uint64_t *by_context;
    struct buffer contexts; /* those that are not zero */
};

static void add_value(void *opaque, uint32_t thread, struct value value)
{
    (void)thread;
    struct thread_sums *sums = opaque;
    if (value.metric != sums->metric || !value.amount)
        return;
    if (!sums->by_context[value.context])
        buffer_add(&sums->contexts, &value.context, sizeof value.context);
    sums->by_context[value.context] += value.amount;
}

static struct buffer *part_of(struct profile *profile, uint64_t context)
{
    return &profile->index[context * INDEX_PARTS / profile->overview.contexts];
}

static void index_value(struct profile *profile, uint32_t thread, uint64_t context, uint64_t amount)
{
    const struct keyed_value value = { context << 32 | thread, amount };
    buffer_add(part_of(profile, context), &value, sizeof value);
}

static void index_thread(struct profile *profile, uint32_t thread, struct thread_sums *sums)
{
    sums->contexts.size = 0;
    profile_visit_values(profile, thread, add_value, sums);
    for (size_t i = 0; i < sums->contexts.size / sizeof(uint32_t); i++) {
        const uint64_t context = ((const uint32_t *)sums->contexts.bytes)[i];
        index_value(profile, thread, context, sums->by_context[context]);
        sums->by_context[context] = 0;
    }
}

static void index_trace(struct profile *profile, uint32_t metric)
{
    const uint64_t threads = profile->overview.threads;
    struct thread_sums sums = { metric, .by_context = memory_new(profile->overview.contexts,
                                                                 sizeof(uint64_t)) };
    for (uint32_t i = 0; i < threads && progress_show("sorting by thread", i, threads); i++)
        if (profile_has_thread(profile, i))
            index_thread(profile, i, &sums);
    free(sums.by_context);
    buffer_free(&sums.contexts);
}

static void index_values(struct profile *profile, uint32_t metric)
{
    const struct range rows = database_metric_values(profile->db, metric);
    const uint64_t count = rows.end - rows.start;
    for (uint64_t i = 0; i < count && progress_step("sorting by thread", i, count); i++) {
        uint32_t thread;
        const struct value value =
            database_keyed_value(profile->db, metric, rows.start + i, &thread);
        if (profile_has_thread(profile, thread))
            index_value(profile, thread, value.context, value.amount);
    }
}

void profile_forget(struct profile *profile)
{
    database_forget(profile->db);
    for (size_t i = 0; i < INDEX_PARTS; i++)
        buffer_free(&profile->index[i]);
    profile->indexed_plus_one = 0;
    memory_trim();
}

void profile_index(struct profile *profile, uint32_t metric)
{
    struct buffer spare = { 0 };
    if (profile->indexed_plus_one == metric + 1)
        return;
    profile_forget(profile);
    (profile->has_time ? index_trace : index_values)(profile, metric);
    for (struct buffer *part = profile->index; part < profile->index + INDEX_PARTS; part++) {
        radix_sort((struct keyed_value *)part->bytes,
                   (struct keyed_value *)buffer_room(&spare, part->size),
                   part->size / sizeof(struct keyed_value), 32);
    }
    buffer_free(&spare);
    profile->indexed_plus_one = progress_was_cancelled() ? 0 : metric + 1;
}

static void add_from_part(const struct buffer *part, uint64_t start, uint64_t end, uint64_t *totals)
{
    const struct keyed_value *values = (const struct keyed_value *)part->bytes;
    const size_t count = part->size / sizeof *values;
    struct bisection at = bisection_of(0, count);
    while (at.low < at.high)
        bisection_step(&at, values[at.middle].key >> 32 < start);
    for (; at.low < count && values[at.low].key >> 32 < end; at.low++)
        totals[(uint32_t)values[at.low].key] += values[at.low].value;
}

void profile_add_by_thread(struct profile *profile, uint32_t metric, uint32_t start, uint32_t end,
                           uint64_t *totals)
{
    const bool is_all = !start && end == profile->overview.contexts;
    for (uint32_t thread = 0; is_all && thread < profile->overview.threads; thread++)
        totals[thread] += profile_thread_total(profile, thread, metric);
    if (is_all || start >= end || !profile_sum(profile, metric, start, end))
        return;
    if (!profile->has_time && !profile->is_filtered && profile->indexed_plus_one != metric + 1) {
        database_add_by_thread(profile->db, metric, (struct range){ start, end }, totals);
        return;
    }
    profile_index(profile, metric);
    for (const struct buffer *part = part_of(profile, start); part <= part_of(profile, end - 1);
         part++)
        add_from_part(part, start, end, totals);
}

/* The ranks or threads of a profile, and their values at given contexts. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/profile_private.h"

struct placed_value {
    uint32_t context, thread;
    uint64_t amount;
};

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

static void index_value(void *opaque, uint32_t thread, struct value value)
{
    struct profile *profile = opaque;
    if (value.metric + 1 != profile->indexed_plus_one || !value.amount)
        return;
    struct placed_value *last =
        profile->index_count ? &profile->index[profile->index_count - 1] : NULL;
    if (last && last->context == value.context && last->thread == thread) {
        last->amount += value.amount;
        return;
    }
    profile->index = memory_grow(profile->index, &profile->index_capacity, profile->index_count + 1,
                                 sizeof *profile->index);
    profile->index[profile->index_count++] =
        (struct placed_value){ value.context, thread, value.amount };
}

static int compare_placed(const void *left, const void *right)
{
    return COMPARE(((const struct placed_value *)left)->context,
                   ((const struct placed_value *)right)->context);
}

/* A trace names a context again and again, so each thread's values are added up at once. */
static void add_up_from(struct profile *profile, size_t first)
{
    size_t kept = first;
    if (profile->index_count > first)
        memory_sort(profile->index + first, profile->index_count - first, sizeof *profile->index,
                    compare_placed);
    for (size_t i = first; i < profile->index_count; i++) {
        if (kept > first && profile->index[kept - 1].context == profile->index[i].context)
            profile->index[kept - 1].amount += profile->index[i].amount;
        else
            profile->index[kept++] = profile->index[i];
    }
    profile->index_count = kept;
}

static void make_index(struct profile *profile, uint32_t metric)
{
    const uint64_t threads = profile->overview.threads;
    profile->index_count = 0;
    profile->indexed_plus_one = metric + 1;
    for (uint32_t i = 0; i < threads && progress_show("sorting by thread", i, threads); i++) {
        const size_t first = profile->index_count;
        if (profile_has_thread(profile, i))
            profile_visit_values(profile, i, index_value, profile);
        add_up_from(profile, first);
    }
    memory_sort(profile->index, profile->index_count, sizeof *profile->index, compare_placed);
    if (progress_was_cancelled())
        profile->indexed_plus_one = 0;
}

void profile_add_by_thread(struct profile *profile, uint32_t metric, uint32_t start, uint32_t end,
                           uint64_t *totals)
{
    if (!profile->has_time && !profile->is_filtered) {
        database_add_by_thread(profile->db, metric, (struct range){ start, end }, totals);
        return;
    }
    if (profile->indexed_plus_one != metric + 1)
        make_index(profile, metric);
    size_t low = 0;
    for (size_t high = profile->index_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (profile->index[middle].context < start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < profile->index_count && profile->index[low].context < end; low++)
        totals[profile->index[low].thread] += profile->index[low].amount;
}

#include "db/sources/measurement/clocks.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/radix.h"

enum { LARGEST_STEP_S = 10 };

/* A mark, with times of the day. */
struct meeting {
    uint64_t key, begin, end;
    uint32_t process;
};

/* What is known of the second clock's shift less the first's. */
struct bound {
    uint32_t first, second;
    int64_t least, most;
    bool is_settled; /* the two are on one host, and no mark speaks against that */
};

/* Clocks form trees, in which each has its shift from its parent's. */
struct clock {
    uint32_t parent;
    int64_t shift;
    bool is_split; /* its processes contradict each other, so each has a clock of its own */
};

struct alignment {
    const struct process *processes;
    size_t count;
    uint32_t *host_clocks; /* by process: the first with the same one */
    struct clock *clocks;  /* likewise */
    struct meeting *meetings;
    size_t meeting_count;
    struct key_table pairs;
    struct bound *bounds;
    size_t bound_capacity;
};

/* The clock of the day may be stepped during a run, so each host gets one reading of it. */
static void read_hosts_once(struct process *processes, size_t count, uint32_t *host_clocks)
{
    struct string_table hosts = { 0 };
    uint32_t *firsts = memory_new(count, sizeof *firsts);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t known = hosts.count, host = string_table_add(&hosts, processes[i].host);
        if (host == known)
            firsts[host] = i;
        const uint64_t own = processes[i].start_real - processes[i].start_monotonic;
        const uint64_t offset =
            processes[firsts[host]].start_real - processes[firsts[host]].start_monotonic;
        /* A larger difference is another boot, or another time namespace. */
        const bool is_same =
            own - offset + LARGEST_STEP_S * NS_PER_S < 2 * LARGEST_STEP_S * NS_PER_S &&
            processes[i].start_monotonic + offset < LATEST_TIME;
        if (is_same)
            processes[i].start_real = processes[i].start_monotonic + offset;
        host_clocks[i] = is_same ? firsts[host] : i;
    }
    free(firsts);
    string_table_free(&hosts);
}

/* The marks of several jobs have the same keys. */
static bool is_one_job(const struct process *processes, size_t count)
{
    struct key_table ranks = { .key_size = sizeof processes->rank };
    size_t marked = 0;
    for (size_t i = 0; i < count; i++) {
        marked += processes[i].mark_count > 0;
        if (processes[i].mark_count)
            key_table_add(&ranks, &processes[i].rank);
    }
    const bool is_one = marked && marked == ranks.count;
    key_table_free(&ranks);
    return is_one;
}

static uint64_t time_of_day(const struct process *process, uint64_t time)
{
    return time < LATEST_TIME ? (process->start_real + time) % LATEST_TIME : LOG_NO_TIME;
}

/* By key, with the start and the end of a non-blocking call joined. */
static void list_meetings(struct alignment *a, const struct log_mark *marks)
{
    size_t all = 0;
    for (size_t i = 0; i < a->count; i++)
        all += a->processes[i].mark_count;
    struct meeting *next = a->meetings = memory_new(all, sizeof *a->meetings);
    for (uint32_t i = 0; i < a->count; i++)
        for (size_t left = a->processes[i].mark_count; left; left--, marks++)
            *next++ = (struct meeting){ marks->key, time_of_day(&a->processes[i], marks->begin),
                                        time_of_day(&a->processes[i], marks->end), i };
    radix_sort_items(a->meetings, all, sizeof *a->meetings);
    for (const struct meeting *each = a->meetings; each < next; each++) {
        struct meeting *last = a->meetings + a->meeting_count - (a->meeting_count > 0);
        if (!a->meeting_count || last->key != each->key || last->process != each->process) {
            a->meetings[a->meeting_count++] = *each;
            continue;
        }
        last->begin = each->begin < last->begin ? each->begin : last->begin;
        last->end = each->end < last->end ? each->end : last->end;
    }
}

static uint32_t clock_of(const struct alignment *a, uint32_t process)
{
    return a->clocks[a->host_clocks[process]].is_split ? process : a->host_clocks[process];
}

/* Returns false if the two are on one clock, by which the order was the other way round. */
static bool add_order(struct alignment *a, const struct meeting *earlier,
                      const struct meeting *later)
{
    if (earlier->begin == LOG_NO_TIME || later->end == LOG_NO_TIME)
        return true;
    const uint32_t from = clock_of(a, earlier->process), to = clock_of(a, later->process);
    const int64_t gap = (int64_t)later->end - (int64_t)earlier->begin;
    if (from == to)
        return gap >= 0;
    const uint32_t pair[] = { from < to ? from : to, from < to ? to : from };
    const uint32_t known = a->pairs.count, number = key_table_add(&a->pairs, pair);
    a->bounds = memory_grow(a->bounds, &a->bound_capacity, number + 1, sizeof *a->bounds);
    struct bound *bound = &a->bounds[number];
    if (number == known)
        *bound = (struct bound){ pair[0], pair[1], INT64_MIN, INT64_MAX,
                                 a->host_clocks[from] == a->host_clocks[to] };
    if (from < to && -gap > bound->least)
        bound->least = -gap;
    if (from > to && gap < bound->most)
        bound->most = gap;
    bound->is_settled &= gap >= 0;
    return true;
}

/* Each member of a meeting is compared with one that has both times, or else the beginning. */
static const struct meeting *hub_of(const struct meeting *first, const struct meeting *end)
{
    const struct meeting *hub = first;
    for (const struct meeting *each = first;
         each < end && (hub->begin == LOG_NO_TIME || hub->end == LOG_NO_TIME); each++)
        hub = each->begin != LOG_NO_TIME && (each->end != LOG_NO_TIME || hub->begin == LOG_NO_TIME)
                  ? each
                  : hub;
    return hub;
}

/* Returns false if a host's clock had to be split. */
static bool find_bounds(struct alignment *a)
{
    bool is_sound = true;
    key_table_free(&a->pairs);
    const struct meeting *const all_end = a->meetings + a->meeting_count;
    for (const struct meeting *first = a->meetings, *end = first; first < all_end; first = end) {
        while (end < all_end && end->key == first->key)
            end++;
        for (const struct meeting *hub = hub_of(first, end), *each = first; each < end; each++) {
            if (each == hub || (add_order(a, hub, each) && add_order(a, each, hub)))
                continue;
            a->clocks[a->host_clocks[each->process]].is_split = true;
            is_sound = false;
        }
    }
    return is_sound;
}

/* UINT64_MAX if it has one side only. Clocks that drift can have `least` above `most`. */
static uint64_t width_of(const struct bound *bound)
{
    if (bound->least == INT64_MIN || bound->most == INT64_MAX)
        return UINT64_MAX;
    return (uint64_t)llabs(bound->most - bound->least);
}

static int surest_first(const void *left, const void *right)
{
    const struct bound *a = left, *b = right;
    return a->is_settled != b->is_settled ? COMPARE(b->is_settled, a->is_settled)
           : width_of(a) != width_of(b)   ? COMPARE(width_of(a), width_of(b))
           : a->first != b->first         ? COMPARE(a->first, b->first)
                                          : COMPARE(a->second, b->second);
}

static int64_t best_shift(const struct bound *bound)
{
    if (bound->least <= 0 && bound->most >= 0)
        return 0;
    return bound->least == INT64_MIN  ? bound->most
           : bound->most == INT64_MAX ? bound->least
                                      : bound->least / 2 + bound->most / 2;
}

/* Hangs the clock from its root. */
static struct clock from_root(struct clock *clocks, uint32_t number)
{
    struct clock *clock = &clocks[number];
    while (clocks[clock->parent].parent != clock->parent) {
        clock->shift = (int64_t)((uint64_t)clock->shift + (uint64_t)clocks[clock->parent].shift);
        clock->parent = clocks[clock->parent].parent;
    }
    return *clock;
}

/* Uses the narrowest bounds that join all clocks. Returns the widest by which any was shifted. */
static uint64_t join_clocks(struct alignment *a)
{
    uint64_t widest = 0;
    memory_sort(a->bounds, a->pairs.count, sizeof *a->bounds, surest_first);
    for (uint32_t i = 0; i < a->pairs.count; i++) {
        const struct bound *bound = &a->bounds[i];
        const struct clock first = from_root(a->clocks, bound->first),
                           second = from_root(a->clocks, bound->second);
        if (first.parent == second.parent)
            continue;
        const uint64_t shift =
            (uint64_t)first.shift + (uint64_t)best_shift(bound) - (uint64_t)second.shift;
        const bool first_leads = first.parent < second.parent;
        struct clock *led = &a->clocks[first_leads ? second.parent : first.parent];
        led->parent = first_leads ? first.parent : second.parent;
        led->shift = (int64_t)(first_leads ? shift : -shift);
        if (best_shift(bound) && width_of(bound) > widest)
            widest = width_of(bound);
    }
    return widest;
}

static void note_result(struct merge *merge, uint64_t largest, uint64_t widest, bool is_joined)
{
    if (largest && widest == UINT64_MAX)
        merge_note(
            merge,
            "clocks that were at least %.6f s apart were shifted so that no message arrives before "
            "it is sent; some ranks only send or only receive, so they may still be off",
            (double)largest / 1e9);
    else if (largest)
        merge_note(
            merge,
            "clocks that were up to %.6f s apart were aligned by MPI's messages, to about %.6f s",
            (double)largest / 1e9, (double)widest / 2e9);
    if (!is_joined)
        merge_note(merge, "the measured ranks of some hosts exchanged no messages, so their clocks "
                          "could not be compared");
}

static bool shift_clocks(struct alignment *a, struct process *processes, struct merge *merge)
{
    while (!find_bounds(a))
        continue;
    const uint64_t widest = join_clocks(a);
    uint64_t largest = 0;
    uint32_t first = UINT32_MAX;
    bool is_joined = true;
    for (uint32_t i = 0; i < a->count; i++) {
        const struct clock clock = from_root(a->clocks, clock_of(a, i));
        const uint64_t shift = (uint64_t)clock.shift, size = clock.shift < 0 ? -shift : shift;
        if (processes[i].start_real + shift < LATEST_TIME)
            processes[i].start_real += shift;
        largest = size > largest ? size : largest;
        first = first == UINT32_MAX && processes[i].mark_count ? clock.parent : first;
        is_joined &= !processes[i].mark_count || clock.parent == first;
    }
    note_result(merge, largest, widest, is_joined);
    return largest;
}

bool clocks_align(struct process *processes, size_t count, const struct log_mark *marks,
                  struct merge *merge)
{
    struct alignment a = { processes, count, memory_new(count, sizeof *a.host_clocks),
                           memory_new(count, sizeof *a.clocks),
                           .pairs.key_size = 2 * sizeof(uint32_t) };
    read_hosts_once(processes, count, a.host_clocks);
    for (uint32_t i = 0; i < count; i++)
        a.clocks[i].parent = i;
    if (is_one_job(processes, count))
        list_meetings(&a, marks);
    const bool has_shifted = a.meeting_count && shift_clocks(&a, processes, merge);
    key_table_free(&a.pairs);
    free(a.bounds);
    free(a.meetings);
    free(a.clocks);
    free(a.host_clocks);
    return has_shifted;
}

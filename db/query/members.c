#include "db/query/members.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "db/query/profile_private.h"

const char *members_unit(struct profile *profile)
{
    return profile_population(profile)->unit == UNIT_RANK ? "rank" : "thread";
}

/* Whether rank and number alone could mean a thread of another process. */
static bool needs_pid(struct profile *profile, const struct thread *thread)
{
    struct database *db = profile->db;
    for (uint32_t i = 1; !profile->knows_processes && i < profile->overview.threads; i++) {
        const struct thread a = database_thread(db, i - 1), b = database_thread(db, i);
        profile->has_forks |= a.rank == b.rank && a.pid != b.pid;
    }
    profile->knows_processes = true;
    return profile->has_forks || (thread->rank == NO_RANK && profile->overview.ranks > 1);
}

static void put_name(struct profile *profile, uint32_t number, enum unit unit, struct buffer *out)
{
    const struct thread thread = database_thread(profile->db, number);
    if (unit == UNIT_RANK)
        buffer_printf(out, "%" PRId32, thread.rank);
    else if (thread.pid && needs_pid(profile, &thread))
        buffer_printf(out, "p%" PRIu32 ":%" PRIu32, thread.pid, thread.number);
    else if (profile->overview.ranks > 1 && thread.rank != NO_RANK)
        buffer_printf(out, "%" PRId32 ":%" PRIu32, thread.rank, thread.number);
    else
        buffer_printf(out, "%" PRIu32, thread.number);
}

void members_name(struct profile *profile, uint32_t member, struct buffer *out)
{
    const struct population *all = profile_population(profile);
    if (member < all->count)
        put_name(profile, all->threads[member], all->unit, out);
}

size_t members_widest_name(struct profile *profile)
{
    if (profile->widest_member)
        return profile->widest_member;
    struct buffer name = { 0 };
    for (uint32_t i = 0; i < profile_population(profile)->count; i++, name.size = 0) {
        members_name(profile, i, &name);
        profile->widest_member =
            name.size > profile->widest_member ? name.size : profile->widest_member;
    }
    buffer_free(&name);
    return profile->widest_member;
}

static bool follows(struct database *db, const uint32_t *pair, enum unit unit)
{
    const struct thread a = database_thread(db, pair[0]), b = database_thread(db, pair[1]);
    return unit == UNIT_RANK ? (int64_t)b.rank - a.rank == 1 || b.rank == a.rank
                             : b.rank == a.rank && b.pid == a.pid && b.number == a.number + 1;
}

static void list(struct profile *profile, const uint32_t *threads, size_t count, enum unit unit,
                 struct buffer *out)
{
    struct database *db = profile->db;
    for (size_t i = 0; i < count; i++) {
        const size_t first = i;
        while (i + 1 < count && follows(db, threads + i, unit))
            i++;
        buffer_printf(out, "%s", first ? "," : "");
        put_name(profile, threads[first], unit, out);
        const struct thread last = database_thread(db, threads[i]);
        if (unit == UNIT_RANK ? last.rank != database_thread(db, threads[first]).rank : i > first)
            buffer_printf(out, "-%" PRIu32, unit == UNIT_RANK ? (uint32_t)last.rank : last.number);
    }
}

void members_list(struct profile *profile, const uint32_t *members, size_t count,
                  struct buffer *out)
{
    const struct population *all = profile_population(profile);
    uint32_t *threads = memory_new(count, sizeof *threads);
    for (size_t i = 0; i < count; i++)
        threads[i] = all->threads[members[i]];
    list(profile, threads, count, all->unit, out);
    free(threads);
}

void members_list_threads(struct profile *profile, const uint32_t *threads, size_t count,
                          struct buffer *out)
{
    list(profile, threads, count, UNIT_THREAD, out);
}

void members_list_ranks(struct profile *profile, const uint32_t *threads, size_t count,
                        struct buffer *out)
{
    list(profile, threads, count, UNIT_RANK, out);
}

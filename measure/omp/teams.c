#include "measure/omp/teams.h"

#include <stdatomic.h>

#include "measure/omp/record.h"
#include "measure/omp/stacks.h"
#include "measure/runtime/control.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/system.h"
#include "measure/runtime/waits.h"

/* Taking a free lock, and reading the clock around that, takes less. */
enum { LEAST_LOCK_WAIT_NS = 1000 };

/* Two threads' stopwatches differ a little. */
static uint64_t since(uint64_t begin, uint64_t end)
{
    return end > begin ? end - begin : 0;
}

static void show(struct omp_thread *own, struct visit *visit)
{
    atomic_signal_fence(memory_order_seq_cst);
    own->visit = visit;
    own->awaited = WORKING;
    own->thread->stack_key = visit ? (uintptr_t)visit->region + visit->is_opener : 0;
    atomic_signal_fence(memory_order_seq_cst);
}

/* NULL outside regions, and after a worker's has ended. */
static struct member *member_of(const struct omp_thread *own)
{
    return own->visit && !visit_is_over(own->visit) ? own->visit->member : NULL;
}

static void begin_activity(struct member *member, enum activity activity)
{
    member->activity = (uint8_t)activity;
    member->row = activity == WORKING        ? member->share->work
                  : activity == AT_BARRIER   ? member->barrier
                  : activity == AT_TASK_WAIT ? member->task_wait
                                             : member->share->pauses[activity];
}

/* Says what the thread does from now on, to a reader of the log and to walltime. */
static void announce(struct omp_thread *own, struct member *member, enum activity activity,
                     const uint64_t *row, uint64_t begin)
{
    const uint32_t site = activity == WORKING || !row ? member->node : (uint32_t)row[PAUSE_SITE];
    omp_record_stretch_begins(own, member->share, activity, site, begin);
    if (!waits_observer)
        return;
    const uint64_t *idle = member->rest ? omp_record_pause(own, member->share, IDLE) : NULL;
    member->wait_end = waits_observer->announce(own->thread, activity == WORKING ? 0 : site,
                                                idle ? (uint32_t)idle[PAUSE_SITE] : 0, begin);
}

static void announce_activity(struct omp_thread *own, struct member *member)
{
    announce(own, member, member->activity, member->row, member->since);
}

static void announce_nothing(struct omp_thread *own, uint64_t now)
{
    own->open[OPEN_BEGIN] = 0;
    if (waits_observer)
        waits_observer->announce(own->thread, 0, 0, now);
}

/* Touches only rows that exist, so that the opener can do it for any member. */
static void charge(struct member *member, uint64_t now)
{
    const uint64_t time = since(member->since, now);
    member->since += time;
    if (member->activity == WORKING) {
        member->row[member->is_nested ? WORK_NESTED : WORK_TIME] += time;
        member->work += time;
    } else if (member->row) {
        member->row[PAUSE_WAIT] += time;
    }
}

static void charge_own(struct omp_thread *own, struct member *member, uint64_t now, uint64_t before)
{
    const uint64_t begin = member->since;
    if (own->open[OPEN_BEGIN]) /* so that a kill never finds it counted twice */
        __atomic_store_n(&own->open[OPEN_BEGIN], now, __ATOMIC_RELEASE);
    charge(member, now);
    if (member->activity != WORKING && member->row)
        omp_record_stretch(own, member->row[PAUSE_SITE], begin, member->since, before);
}

static void nest(struct omp_thread *own, uint64_t now, bool is_nested)
{
    struct member *member = member_of(own);
    if (member) {
        charge_own(own, member, now, member->node);
        member->is_nested = is_nested;
    }
    if (member && !is_nested)
        announce_activity(own, member);
    else
        announce_nothing(own, now);
}

static struct member *enrol(struct omp_thread *own, struct team *team, unsigned number)
{
    if (number >= LARGEST_TEAM)
        process_note_once(NOTE_OMP_TEAM,
                          "of a larger team, only the first 4096 threads were counted");
    struct share *share = team->is_counted && number < LARGEST_TEAM
                              ? omp_record_share(own, team->region, number)
                              : NULL;
    if (!share)
        return NULL;
    const bool starts = region_has_team(team->region->kind);
    team->members[number] = (struct member){ team->serial, team->begin, .node = share->node,
                                             .share = share, .open = own->open };
    share->work[WORK_CALLS]++;
    if (starts && omp_record_pause(own, share, STARTING))
        share->pauses[STARTING][PAUSE_COUNT]++;
    begin_activity(&team->members[number], starts ? STARTING : WORKING);
    return &team->members[number];
}

struct team *team_open(struct omp_thread *own, enum region_type type, const void *body)
{
    if (own->visit && visit_is_over(own->visit))
        show(own, NULL);
    const struct path *region = stacks_find_region(own, type, body);
    struct team *team = !region            ? NULL
                        : own->spare_teams ? own->spare_teams
                                           : system_allocate(sizeof *team);
    if (region && !team)
        process_note_uncounted();
    if (!team)
        return NULL;
    own->spare_teams = team->next_spare;
    if (!team->serial)
        team->serial = 1;
    team->region = region;
    team->is_counted = !control_is_paused();
    team->bytes = 0;
    team->size = 1;
    if (team->is_counted) /* the first takes a while, which is not the region's */
        omp_record_share(own, region, 0);
    team->begin = stopwatch_read(&own->watch);
    nest(own, team->begin, true);
    struct member *member = enrol(own, team, 0);
    team->visit = (struct visit){ own->visit, region, team, team->serial, true, member, STARTING };
    if (member)
        omp_record_opening(own, team, member->share);
    if (member && !region_has_team(type))
        omp_record_stretch(own, member->node, team->begin, team->begin, member->share->outer_node);
    show(own, &team->visit);
    return team;
}

/* Accounts for the time from the end of a worker's previous region until `begin`. */
static uint64_t end_rest(struct omp_thread *own, struct member *member, uint64_t begin)
{
    uint64_t *rest = own->rest;
    const uint64_t ended = own->rest_share ? rest[STRETCH_END] : 0,
                   paused = control_was_paused() ? control_paused_time(log_now()) : 0,
                   idle = since(paused - own->paused_time, since(ended, begin));
    if (rest[STRETCH_BEGIN])
        omp_record_stretch(own, rest[STRETCH_NODE], rest[STRETCH_BEGIN], rest[STRETCH_END],
                           rest[STRETCH_BEFORE]);
    rest[STRETCH_BEGIN] = rest[STRETCH_END] = 0;
    own->paused_time = paused;
    own->rest_share = member ? member->share : NULL;
    uint64_t *row = member && ended ? omp_record_pause(own, member->share, IDLE) : NULL;
    if (!row)
        return 0;
    row[PAUSE_COUNT]++;
    row[PAUSE_IDLE] += idle;
    omp_record_stretch(own, row[PAUSE_SITE], ended, ended + since(ended, begin), 0);
    return row[PAUSE_SITE];
}

void team_join(struct omp_thread *own, struct team *team, unsigned number, unsigned size)
{
    struct member *member;
    uint64_t before = 0;
    if (own->visit == &team->visit) {
        member = team->visit.member;
        team->size = size;
        if (member && team->unfinished)
            team->unfinished[INSTANCE_THREADS] = size;
        before = member ? member->share->outer_node : 0;
    } else {
        member = enrol(own, team, number);
        before = end_rest(own, member, team->begin);
        if (member)
            member->rest = own->rest;
        show(own, NULL);
        own->as_worker =
            (struct visit){ NULL, team->region, team, team->serial, false, member, STARTING };
        show(own, &own->as_worker);
    }
    if (member) {
        charge_own(own, member, stopwatch_read(&own->watch), before);
        begin_activity(member, WORKING);
        announce_activity(own, member);
    } else {
        announce_nothing(own, stopwatch_read(&own->watch));
    }
    own->visit->activity = WORKING;
}

static void close_worker(struct member *member, uint64_t now)
{
    uint64_t *rest = member->rest;
    const uint64_t begin = member->since;
    charge(member, now);
    rest[STRETCH_END] = member->since;
    member->open[OPEN_BEGIN] = 0;
    if (member->wait_end) /* which the worker's ticks read */
        __atomic_store_n(member->wait_end, member->since, __ATOMIC_RELAXED);
    if (member->activity == WORKING || !member->row || !log_is_traced)
        return;
    rest[STRETCH_NODE] = member->row[PAUSE_SITE];
    rest[STRETCH_BEFORE] = member->node;
    __atomic_store_n(&rest[STRETCH_BEGIN], begin, __ATOMIC_RELEASE);
}

/* Returns by how much the most work of a member exceeds the mean. */
static uint64_t close_members(struct omp_thread *own, struct team *team, uint64_t now)
{
    struct member *opener = team->members;
    charge_own(own, opener, now, opener->node);
    if (opener->activity == WORKING)
        omp_record_stretch(own, opener->node, now, now, opener->node);
    uint64_t most = opener->work, sum = most, count = 1;
    for (unsigned number = 1; number < team->size && number < LARGEST_TEAM; number++) {
        struct member *member = &team->members[number];
        if (member->serial != team->serial)
            continue;
        close_worker(member, now);
        most = member->work > most ? member->work : most;
        sum += member->work;
        count++;
    }
    return most - sum / count;
}

void team_close(struct omp_thread *own, struct team *team)
{
    if (!team || own->visit != &team->visit)
        return;
    const uint64_t now = stopwatch_read(&own->watch);
    if (team->visit.member)
        omp_record_instance(own, team, team->members->share, now, close_members(own, team, now));
    show(own, team->visit.outer);
    atomic_store_explicit(&team->serial, team->visit.serial + 1, memory_order_release);
    team->next_spare = own->spare_teams;
    own->spare_teams = team;
    nest(own, now, false);
}

/* Returns what it did before. */
static enum activity change(struct omp_thread *own, struct member *member, enum activity activity)
{
    if (!own->visit)
        return WORKING;
    const enum activity before = own->visit->activity;
    own->awaited = WORKING;
    if (member)
        charge_own(own, member, stopwatch_read(&own->watch), member->node);
    own->visit->activity = activity;
    return before;
}

static void resume(struct omp_thread *own, struct member *member, enum activity activity)
{
    begin_activity(member, activity);
    announce_activity(own, member);
}

enum activity team_switch(struct omp_thread *own, enum activity activity)
{
    struct member *member = own->visit && own->visit->activity != activity ? member_of(own) : NULL;
    const enum activity before = change(own, member, activity);
    if (member)
        resume(own, member, activity);
    return before;
}

enum activity team_wait(struct omp_thread *own, enum activity kind, const void *return_address)
{
    struct member *member = member_of(own);
    const enum activity before = change(own, member, kind);
    if (kind == AT_TASK_WAIT && own->task_wait_depth++ < DEEPEST_TASK_WAIT)
        own->outer_task_waits[own->task_wait_depth - 1] = member ? member->task_wait : NULL;
    if (!member)
        return before;
    uint64_t *row = kind == AT_TASK_WAIT
                        ? omp_record_pause_at(own, member->share, kind, return_address)
                    : return_address ? omp_record_pause_here(own, member->share, kind)
                                     : omp_record_pause(own, member->share, kind);
    *(kind == AT_BARRIER ? &member->barrier : &member->task_wait) = row;
    resume(own, member, kind);
    if (row)
        row[PAUSE_COUNT]++;
    return before;
}

void team_end_wait(struct omp_thread *own, enum activity kind, enum activity next)
{
    struct member *member = member_of(own);
    change(own, member, next);
    if (kind == AT_TASK_WAIT && own->task_wait_depth &&
        --own->task_wait_depth < DEEPEST_TASK_WAIT && member)
        member->task_wait = own->outer_task_waits[own->task_wait_depth];
    if (member)
        resume(own, member, next);
}

void team_ask_lock(struct omp_thread *own, enum activity kind)
{
    struct member *member = member_of(own);
    const uint64_t *row = member ? omp_record_pause(own, member->share, kind) : NULL;
    own->asked_at = stopwatch_read(&own->watch);
    own->awaited = kind;
    if (!member)
        return;
    charge_own(own, member, own->asked_at, member->node);
    announce(own, member, kind, row, own->asked_at);
}

void team_get_lock(struct omp_thread *own)
{
    struct member *member = member_of(own);
    const enum activity kind = own->awaited;
    own->awaited = WORKING;
    const uint64_t now = stopwatch_read(&own->watch);
    uint64_t *row = member && kind != WORKING && now - own->asked_at >= LEAST_LOCK_WAIT_NS
                        ? omp_record_pause_here(own, member->share, kind)
                        : NULL;
    if (!row && member)
        announce_activity(own, member);
    if (!row)
        return;
    announce(own, member, kind, row, own->asked_at);
    omp_record_stretch(own, row[PAUSE_SITE], member->since, now, member->node);
    row[PAUSE_COUNT]++;
    row[PAUSE_WAIT] += since(member->since, now);
    member->since = now;
    announce_activity(own, member);
}

void team_count_task(struct omp_thread *own)
{
    struct member *member = member_of(own);
    if (member)
        member->share->work[WORK_TASKS]++;
}

void team_borrow(struct omp_thread *own, const struct path *origin)
{
    if (own->visit && own->visit->team)
        return;
    show(own, NULL);
    own->as_worker = (struct visit){ .region = origin };
    show(own, origin ? &own->as_worker : NULL);
}

/* The view of who waited for whom: a row for each kind of wait, call site and waiting rank. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/progress.h"
#include "common/radix.h"
#include "db/query/format.h"
#include "db/query/mpi/matching.h"
#include "db/query/mpi/views.h"
#include "db/query/rows.h"
#include "db/query/stretches.h"
#include "db/query/subject.h"
#include "db/query/tally.h"

/* What the late rank ran is looked up at so many instants, spread evenly over a row's waits. */
enum { LOOKS = 64 };
/* A rank that shares its core is often off it, yet it is late because of the code that it runs. */
enum { IDLE_DISCOUNT = 4 };

/* The part of a wait that is in the selection. */
struct instance {
    uint64_t from, time;
    uint32_t group, thread, context, late_thread;
};

struct group {
    uint64_t time, count;
    enum wait_kind kind;
    struct mpi_frame site;
    uint32_t late_rank;
    uint64_t late_time, looked; /* spent waiting for that rank; of that, what has been looked at */
    struct instance longest;    /* of those waits; or of all, if no rank is known */
    uint32_t running,
        looks; /* a context, or TRACE_IDLE; and how many of the looks found its function */
};

struct look {
    uint64_t key; /* the thread, then the time */
    uint64_t time;
    uint32_t group, thread, frame;
};

struct waits {
    struct view *view;
    struct mpi_job *job;
    struct mpi_places places;
    struct key_table keys; /* kind, site, rank */
    struct group *groups;
    struct instance *instances;
    size_t group_capacity, instance_count, instance_capacity;
};

/* `wait` begins so long after its call. */
static void add_part(struct waits *all, const struct mpi_wait *wait, uint64_t delay)
{
    struct mpi_job *job = all->job;
    struct profile *profile = all->view->profile;
    uint64_t from, to;
    profile_time_range(profile, &from, &to);
    const uint64_t begin = mpi_event_field(job, wait->call_row, EVENT_BEGIN) + delay;
    struct instance instance = {
        begin > from ? begin : from,
        collected_time_within(profile, begin, begin + wait->time, wait->time),
        .thread = database_cell_thread(job->db, &job->events, wait->call_row),
        .context = (uint32_t)mpi_event_field(job, wait->call_row, EVENT_SITE),
        .late_thread = wait->late_thread
    };
    if (!instance.time || !profile_has_thread(profile, instance.thread))
        return;
    const uint32_t site =
        mpi_site_of(&all->places, (uint32_t)mpi_event_field(job, wait->call_row, EVENT_CALL),
                    instance.context, (uint32_t)mpi_event_field(job, wait->call_row, EVENT_OFFSET));
    instance.group = key_table_add(
        &all->keys, (uint32_t[]){ wait->kind, site, (uint32_t)job->ranks[instance.thread] });
    all->groups =
        memory_grow(all->groups, &all->group_capacity, instance.group + 1, sizeof *all->groups);
    struct group *group = &all->groups[instance.group];
    group->kind = wait->kind;
    group->site = mpi_frame_of(&all->places, site);
    group->time += instance.time;
    group->count++;
    if (instance.time > group->longest.time)
        group->longest = instance;
    if (instance.late_thread == NO_LATE_THREAD)
        return;
    all->instances = memory_grow(all->instances, &all->instance_capacity, all->instance_count + 1,
                                 sizeof instance);
    all->instances[all->instance_count++] = instance;
}

static void add_wait(struct waits *all, struct mpi_wait wait)
{
    if (wait.first_time)
        add_part(all,
                 &(struct mpi_wait){ wait.call_row, wait.first_time, .kind = WAIT_AT_COLLECTIVE,
                                     .late_thread = wait.first_thread },
                 0);
    wait.time -= wait.first_time;
    add_part(all, &wait, wait.first_time);
}

static void find_late_ranks(struct waits *all)
{
    struct tally causes = { 0 };
    for (const struct instance *each = all->instances;
         each && each < all->instances + all->instance_count; each++)
        tally_add(&causes, each->group, (uint32_t)all->job->ranks[each->late_thread], each->time);
    for (uint32_t i = 0; i < causes.keys.count; i++) {
        const struct tally_entry cause = tally_get(&causes, i);
        struct group *group = &all->groups[cause.group];
        if (cause.time > group->late_time) {
            group->late_time = cause.time;
            group->late_rank = cause.item;
            group->longest.time = 0;
        }
    }
    tally_free(&causes);
}

/* Returns their count. */
static size_t plan_looks(struct waits *all, struct look *looks)
{
    size_t count = 0;
    for (const struct instance *each = all->instances;
         each && each < all->instances + all->instance_count; each++) {
        struct group *group = &all->groups[each->group];
        if ((uint32_t)all->job->ranks[each->late_thread] != group->late_rank)
            continue;
        if (each->time > group->longest.time)
            group->longest = *each;
        for (; group->looks < LOOKS; group->looks++) {
            const uint64_t point =
                (uint64_t)((__uint128_t)group->late_time * (2 * group->looks + 1) / LOOKS / 2);
            if (point >= group->looked + each->time)
                break;
            const uint64_t time = each->from + point - group->looked;
            looks[count++] = (struct look){ (uint64_t)each->late_thread << 40 | (time >> 20), time,
                                            each->group, each->late_thread, 0 };
        }
        group->looked += each->time;
    }
    return count;
}

static bool is_mpi_function(const char *name)
{
    return strncmp(name + (*name == 'P'), "MPI_", strlen("MPI_")) == 0;
}

/*
 * The outermost MPI function on the path; or else its innermost frame in the waiting call's module,
 * which tells more than one in libc; or else its innermost frame.
 */
static uint32_t telling_frame(struct mpi_job *job, uint32_t context, uint32_t module)
{
    uint32_t innermost = 0, own = 0, call = 0;
    for (; context; context = database_context(job->db, context).parent) {
        if (!kind_is_frame(database_context_kind(job->db, context)))
            continue;
        const struct scope scope =
            database_scope(job->db, database_context(job->db, context).scope);
        innermost = innermost ? innermost : context;
        own = !own && scope.module == module ? context : own;
        call = is_mpi_function(database_string(job->db, scope.name)) ? context : call;
    }
    return call ? call : own ? own : innermost;
}

static uint32_t function_of(struct mpi_job *job, uint32_t frame)
{
    return frame == TRACE_IDLE ? TRACE_IDLE : database_context(job->db, frame).scope;
}

static uint32_t weight_of(struct mpi_job *job, uint32_t frame, uint32_t looks)
{
    return frame == TRACE_IDLE || is_mpi_function(mpi_function_name(job, function_of(job, frame)))
               ? looks
               : looks * IDLE_DISCOUNT;
}

static void find_what_ran(struct waits *all)
{
    struct mpi_job *job = all->job;
    struct look *looks = memory_new((size_t)all->keys.count * LOOKS, sizeof *looks);
    const size_t count = plan_looks(all, looks);
    struct tally found = { 0 };
    radix_sort_items(looks, count, sizeof *looks);
    for (struct look *look = looks;
         look < looks + count &&
         progress_step("reading the trace", (uint64_t)(look - looks), count);
         look++) {
        struct stretches stretch = stretches_of(profile_original(all->view->profile), look->thread,
                                                look->time, look->time + 1);
        const uint32_t module =
            database_scope(job->db, all->groups[look->group].site.function).module;
        look->frame = stretches_next(&stretch) && stretch.context != TRACE_IDLE
                          ? telling_frame(job, stretch.context, module)
                          : TRACE_IDLE;
        tally_add(&found, look->group, function_of(job, look->frame), 1);
        all->groups[look->group].looks = 0;
    }
    for (const struct look *look = looks; look < looks + count && !progress_was_cancelled();
         look++) {
        struct group *group = &all->groups[look->group];
        const uint32_t hits =
            (uint32_t)tally_get(
                &found, key_table_find(&found.keys,
                                       (uint32_t[]){ look->group, function_of(job, look->frame) }))
                .time;
        if (weight_of(job, look->frame, hits) > weight_of(job, group->running, group->looks)) {
            group->running = look->frame;
            group->looks = hits;
        }
    }
    tally_free(&found);
    free(looks);
}

static int longest_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time)
                              : COMPARE(a->longest.group, b->longest.group);
}

static void add_row(struct view *view, struct mpi_job *job, const struct group *group,
                    uint32_t position)
{
    struct row *row = table_add(view);
    struct cell *cell = row->detail;
    const uint32_t running = function_of(job, group->running);
    row->subject = position;
    *cell++ = text_cell(mpi_wait_names[group->kind]);
    mpi_site_cells(view, cell, &group->site);
    cell += 3;
    *cell++ = number_cell((uint64_t)job->ranks[group->longest.thread]);
    *cell++ = time_cell(group->time);
    const struct cell empty = { .type = CELL_EMPTY };
    *cell++ = group->late_time ? number_cell(group->late_rank) : empty;
    *cell++ = text_cell(running == TRACE_IDLE ? "<not running>" : mpi_function_name(job, running));
    *cell++ = group->late_time ? share_cell(group->looks, LOOKS) : empty;
    *cell++ = group->late_time ? share_cell(group->late_time, group->time) : empty;
    *cell++ = number_cell(group->count);
    *cell = text_cell(mpi_function_name(job, group->site.function));
}

static void warn_of_clocks(struct view *view, const struct mpi_matching *matching)
{
    char time[FORMAT_SIZE];
    char *text = memory_printf(
        "%" PRIu64
        " messages seem to arrive up to %s before they are sent, so waits may be off by as much",
        matching->early_count, format_duration(time, matching->earliest));
    view->warning = view_keep(view, text);
    free(text);
}

static void load(struct view *view, struct row *root)
{
    struct mpi_job *job = mpi_job_of(view->profile);
    const struct mpi_matching *matching =
        mpi_view_begin(view, NEEDS_MESSAGES) ? mpi_matching_of(job) : NULL;
    if (!matching)
        return;
    struct waits all = {
        view, job, { .job = job, .depth = 1 }, .keys.key_size = 3 * sizeof(uint32_t)
    };
    for (size_t i = 0;
         i < matching->wait_count && progress_step("adding up waits", i, matching->wait_count); i++)
        add_wait(&all, matching->waits[i]);
    find_late_ranks(&all);
    find_what_ran(&all);
    memory_sort(all.groups, all.keys.count, sizeof *all.groups, longest_first);
    struct group *kept = root->detail = arena_new(&view->arena, all.keys.count * sizeof *kept);
    for (uint32_t i = 0; i < all.keys.count; i++) {
        kept[i] = all.groups[i];
        add_row(view, job, &kept[i], i);
    }
    if (matching->early_count && !view->warning)
        warn_of_clocks(view, matching);
    mpi_places_free(&all.places);
    key_table_free(&all.keys);
    free(all.groups);
    free(all.instances);
}

static struct subject during(struct subject subject, const struct instance *wait, uint32_t thread)
{
    subject.thread_plus_one = thread + 1;
    subject.has_time = true;
    subject.from = wait->from;
    subject.to = wait->from + wait->time;
    return subject;
}

static void find_subject(struct view *view, const struct row *row, struct subject *subject)
{
    if (!row->parent)
        return;
    const struct instance *wait = &((const struct group *)view->root->detail)[row->subject].longest;
    *subject = during(collected_subject(view->profile, wait->context), wait, wait->thread);
}

struct subject mpi_wait_cause(struct view *view, const struct row *row)
{
    const struct group *group = &((const struct group *)view->root->detail)[row->subject];
    if (!group->late_time)
        return during(collected_subject(view->profile, group->longest.context), &group->longest,
                      group->longest.thread);
    return during(
        collected_subject(view->profile, group->running == TRACE_IDLE ? 0 : group->running),
        &group->longest, group->longest.late_thread);
}

const struct view_type mpi_waits_view = {
    .name = "mpi-waits",
    .summary = "who waited in MPI for whom, and what that rank was running",
    .shape = SHAPE_TABLE,
    .columns =
        "kind call file line rank time_s late_rank running running_share late_share waits function",
    .load = load,
    .find_subject = find_subject,
};

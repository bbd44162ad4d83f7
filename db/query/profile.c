#include "db/query/profile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/arena.h"
#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "db/query/stretches.h"
#include "db/sources/convert.h"
#include "db/store/database.h"

struct profile {
    struct database *db;
    char *cache_entry;        /* where the database is, if it is a cached conversion */
    struct overview overview; /* the database's, but with the metrics that are shown */
    struct arena arena;
    bool has_time;
    uint64_t from, to;
    /* All NULL without a selection. */
    bool *selected;
    uint64_t *sums; /* as database_sum_before, metric after metric */
    uint64_t *thread_totals;
};

struct profile *profile_open(const char *path, struct error *err)
{
    struct database *db = NULL;
    char *cache_entry = NULL;
    if (database_is_at(path))
        db = database_open(path, err);
    else if (!file_exists(path) && strcmp(path, "-") != 0)
        error_format(err, "%s: %s\n%s '%s build' to make a database, or name one", path,
                     strerror(errno),
                     file_exists("measurements") ? "run" : "measure a run, then use", cli_db);
    else
        db = convert_and_open(path, &cache_entry, err);
    if (!db)
        return NULL;
    struct profile *profile = memory_new(1, sizeof *profile);
    *profile = (struct profile){
        .db = db, .cache_entry = cache_entry, .overview = *database_overview(db), .to = UINT64_MAX
    };
    profile->overview.metric_count -= profile->overview.hidden_metrics;
    return profile;
}

void profile_close(struct profile *profile)
{
    if (!profile)
        return;
    if (profile->cache_entry && profile_damage(profile))
        file_remove_tree(profile->cache_entry); /* the next try converts anew */
    database_close(profile->db);
    arena_free(&profile->arena);
    free(profile->cache_entry);
    free(profile->selected);
    free(profile->sums);
    free(profile->thread_totals);
    free(profile);
}

void profile_show_all_metrics(struct profile *profile)
{
    profile->overview.metric_count += profile->overview.hidden_metrics;
    profile->overview.hidden_metrics = 0;
}

const struct error *profile_damage(const struct profile *profile)
{
    return database_damage(profile->db);
}

void profile_check(struct profile *profile)
{
    database_check(profile->db);
}

static uint64_t *sums_of(const struct profile *profile, uint32_t metric)
{
    return profile->sums + metric * (profile->overview.contexts + 1);
}

/* A record's weight is spread evenly over its stretch, so that adjoining ranges add up exactly. */
static uint64_t part_before(const struct trace_record *record, uint64_t start, uint64_t time)
{
    const uint64_t length = record->time - start;
    if (time <= start || time >= record->time || !length)
        return time <= start ? 0 : record->weight;
    return (uint64_t)((__uint128_t)record->weight * (time - start) / length);
}

static void visit_costs(struct profile *profile, uint32_t thread, value_visitor *visit, void *state)
{
    struct database *db = profile->db;
    const struct range trace = database_trace(db, thread);
    uint64_t row = database_trace_search(db, trace, profile->from);
    uint64_t start = 0,
             end = row > trace.start ? database_trace_record(db, row - 1).time : UINT64_MAX;
    for (; row < trace.end; row++) {
        const struct trace_record record = database_trace_record(db, row);
        if (record.time != end) /* records of one instant share the stretch before it */
            start = end < record.time ? end : record.time;
        end = record.time;
        if (start >= profile->to)
            break;
        if (record.context != TRACE_IDLE && record.metric < profile->overview.metric_count)
            visit(state, thread,
                  (struct value){ record.context, record.metric,
                                  part_before(&record, start, profile->to) -
                                      part_before(&record, start, profile->from) });
    }
}

void profile_visit_values(struct profile *profile, uint32_t thread, value_visitor *visit,
                          void *state)
{
    if (!profile->has_time) {
        const struct range rows = database_thread_values(profile->db, thread);
        for (uint64_t row = rows.start; row < rows.end; row++) {
            const struct value value = database_thread_value(profile->db, row);
            if (value.metric < profile->overview.metric_count)
                visit(state, thread, value);
        }
    } else if (profile->overview.trace_kind == TRACE_OF_COSTS) {
        visit_costs(profile, thread, visit, state);
    } else {
        for (struct stretches s = stretches_of(profile, thread, profile->from, profile->to);
             stretches_next(&s);)
            if (s.context != TRACE_IDLE)
                visit(state, thread, (struct value){ s.context, 0, s.to - s.from });
    }
}

static void add_value(void *opaque, uint32_t thread, struct value value)
{
    struct profile *profile = opaque;
    sums_of(profile, value.metric)[value.context + 1] += value.amount;
    profile->thread_totals[thread * profile->overview.metric_count + value.metric] += value.amount;
}

/* A trace of states knows nothing of the metrics, so time itself takes their place. */
static void measure_by_trace(struct profile *profile)
{
    struct overview *overview = &profile->overview;
    overview->metrics = arena_new(&profile->arena, sizeof *overview->metrics);
    *overview->metrics = (struct metric){ "trace time", "s", "time between trace records", 9, 0 };
    overview->metric_count = 1;
    overview->hidden_metrics = 0;
    const char **notes = arena_new(&profile->arena, (overview->note_count + 1) * sizeof *notes);
    memcpy(notes, overview->notes, overview->note_count * sizeof *notes);
    notes[overview->note_count++] =
        "this trace holds no values, so the metrics are unavailable for "
        "a time range; 'trace time' is the time from each record to the next";
    overview->notes = notes;
}

static bool check_time(struct profile *profile, const struct selection *selection,
                       struct error *err)
{
    const struct overview *overview = &profile->overview;
    for (uint32_t thread = 0; thread < overview->threads; thread++) {
        const struct range trace = database_trace(profile->db, thread);
        const struct range values = database_thread_values(profile->db, thread);
        if (profile->selected[thread] && trace.start == trace.end && values.start < values.end &&
            (overview->trace_kind == TRACE_OF_COSTS || !overview->trace_records))
            return error_set(err,
                             "%s no trace, so a time range cannot be selected; measure with -t",
                             overview->trace_records ? "some threads have" : "the run has");
    }
    return selection->from <= overview->duration ||
           error_set(err, "the time range starts after the run, which lasted %.3f s",
                     (double)overview->duration / 1e9);
}

bool profile_select(struct profile *profile, const struct selection *selection, struct error *err)
{
    const struct overview *overview = &profile->overview;
    if (!selection->has_time && !selection->ranks.count && !selection->threads.count)
        return true;
    profile->selected = memory_new(overview->threads, sizeof *profile->selected);
    bool any = false;
    for (uint32_t i = 0; i < overview->threads; i++) {
        const struct thread thread = database_thread(profile->db, i);
        profile->selected[i] = number_set_has(&selection->ranks, thread.rank) &&
                               number_set_has(&selection->threads, thread.number);
        any = any || profile->selected[i];
    }
    if (!any)
        return error_set(err, "no thread has that rank and number; '%s report threads' lists them",
                         cli_db);
    if (selection->has_time && !check_time(profile, selection, err))
        return false;
    if (selection->has_time) {
        profile->has_time = true;
        profile->from = selection->from;
        profile->to = selection->to;
        if (overview->trace_kind == TRACE_OF_STATES)
            measure_by_trace(profile);
    }
    profile->sums = memory_new(overview->metric_count * (overview->contexts + 1), sizeof(uint64_t));
    profile->thread_totals =
        memory_new(overview->metric_count * overview->threads, sizeof(uint64_t));
    for (uint32_t thread = 0; thread < overview->threads; thread++)
        if (profile->selected[thread])
            profile_visit_values(profile, thread, add_value, profile);
    for (uint32_t metric = 0; metric < overview->metric_count; metric++) {
        uint64_t *sums = sums_of(profile, metric);
        for (size_t context = 0; context < overview->contexts; context++)
            sums[context + 1] += sums[context];
    }
    return true;
}

const struct overview *profile_overview(const struct profile *profile)
{
    return &profile->overview;
}

size_t profile_bytes(const struct profile *profile)
{
    return database_bytes(profile->db);
}

struct database *profile_database(const struct profile *profile)
{
    return profile->db;
}

bool profile_has_thread(const struct profile *profile, uint32_t thread)
{
    return !profile->selected || profile->selected[thread];
}

void profile_time_range(const struct profile *profile, uint64_t *from, uint64_t *to)
{
    *from = profile->from;
    *to = profile->to < profile->overview.duration ? profile->to : profile->overview.duration;
}

static uint64_t sum_between(struct profile *profile, uint32_t metric, uint32_t start, uint32_t end)
{
    if (profile->sums)
        return sums_of(profile, metric)[end] - sums_of(profile, metric)[start];
    return database_sum_before(profile->db, metric, end) -
           database_sum_before(profile->db, metric, start);
}

uint64_t profile_total(struct profile *profile, uint32_t metric)
{
    return profile->sums ? sums_of(profile, metric)[profile->overview.contexts]
                         : profile->overview.metrics[metric].total;
}

uint64_t profile_thread_total(struct profile *profile, uint32_t thread, uint32_t metric)
{
    if (profile->thread_totals)
        return profile->thread_totals[thread * profile->overview.metric_count + metric];
    return database_thread_total(profile->db, thread, metric);
}

uint64_t profile_inclusive(struct profile *profile, uint32_t metric, uint32_t context)
{
    return sum_between(profile, metric, context, database_context_end(profile->db, context));
}

uint64_t profile_exclusive(struct profile *profile, uint32_t metric, uint32_t context)
{
    struct database *db = profile->db;
    const bool keeps_loops = database_context_kind(db, context) != KIND_LOOP;
    const uint32_t end = database_context_end(db, context);
    uint64_t cost = sum_between(profile, metric, context, end);
    for (uint32_t at = context + 1; cost && at < end;) {
        const uint32_t kind = database_context_kind(db, at);
        const uint32_t next =
            kind == KIND_LOOP && keeps_loops ? at + 1 : database_context_end(db, at);
        if (kind_is_frame(kind) || (kind == KIND_LOOP && !keeps_loops))
            cost -= sum_between(profile, metric, at, next);
        at = next;
    }
    return cost;
}

uint32_t profile_main_context(struct profile *profile)
{
    struct database *db = profile->db;
    for (uint32_t at = 1; at < profile->overview.contexts; at = database_context_end(db, at)) {
        const uint32_t name = database_scope(db, database_context(db, at).scope).name;
        if (strcmp(database_string(db, name), MAIN_THREAD_FRAME) == 0)
            return profile_inclusive(profile, 0, at) ? at : 0;
    }
    return 0;
}

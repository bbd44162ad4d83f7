#include "db/query/profile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "db/sources/build.h"
#include "db/store/database.h"
#include "db/store/draft.h"

struct profile {
    struct database *db;
    const struct overview *overview;
    uint64_t from, to;
    /* All NULL without a selection. */
    bool *selected;
    uint64_t *sums; /* as database_sum_before, metric after metric */
    uint64_t *thread_totals;
};

/* The files are mapped, so they need not outlast the opening. */
static struct database *open_temporary(const char *path, struct error *err)
{
    const char *fallback = getenv("TMPDIR");
    char *cache = path_cache("drafts");
    char *target = path_join(cache ? cache : fallback && *fallback ? fallback : "/tmp", "tview");
    const struct source_options options = { .jobs = cli_default_jobs() };
    struct draft draft;
    struct database *db = NULL;
    if (draft_create(&draft, target, err) &&
        build_database(draft.folder, false, &path, 1, &options, err))
        db = database_open(draft.folder, err);
    draft_destroy(&draft);
    free(target);
    free(cache);
    return db;
}

struct profile *profile_open(const char *path, struct error *err)
{
    struct database *db = NULL;
    if (database_is_at(path))
        db = database_open(path, err);
    else if (!file_exists(path))
        error_format(err, "%s: %s\n%s '%s build' to make a database, or name one", path,
                     strerror(errno),
                     file_exists("measurements") ? "run" : "measure a run, then use", cli_db);
    else if (build_accepts(path, err))
        db = open_temporary(path, err);
    if (!db)
        return NULL;
    struct profile *profile = memory_new(1, sizeof *profile);
    *profile = (struct profile){ .db = db, .overview = database_overview(db), .to = UINT64_MAX };
    return profile;
}

void profile_close(struct profile *profile)
{
    if (!profile)
        return;
    database_close(profile->db);
    free(profile->selected);
    free(profile->sums);
    free(profile->thread_totals);
    free(profile);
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
    return profile->sums + metric * (profile->overview->contexts + 1);
}

static void add_value(struct profile *profile, uint32_t thread, struct value value)
{
    sums_of(profile, value.metric)[value.context + 1] += value.amount;
    profile->thread_totals[thread * profile->overview->metric_count + value.metric] += value.amount;
}

/* A record's weight is spread evenly over its stretch, so that adjoining ranges add up exactly. */
static uint64_t part_before(const struct trace_record *record, uint64_t start, uint64_t time)
{
    const uint64_t length = record->time - start;
    if (time <= start || time >= record->time || !length)
        return time <= start ? 0 : record->weight;
    return (uint64_t)((__uint128_t)record->weight * (time - start) / length);
}

static void add_thread(struct profile *profile, uint32_t thread, const struct selection *selection)
{
    struct database *db = profile->db;
    if (!selection->has_time) {
        const struct range rows = database_thread_values(db, thread);
        for (uint64_t row = rows.start; row < rows.end; row++)
            add_value(profile, thread, database_thread_value(db, row));
        return;
    }
    const struct range trace = database_trace(db, thread);
    uint64_t row = database_trace_search(db, trace, selection->from);
    uint64_t start = 0,
             end = row > trace.start ? database_trace_record(db, row - 1).time : UINT64_MAX;
    for (; row < trace.end; row++) {
        const struct trace_record record = database_trace_record(db, row);
        if (record.time != end) /* records of one instant share the stretch before it */
            start = end < record.time ? end : record.time;
        end = record.time;
        if (start >= selection->to)
            break;
        if (record.context != TRACE_IDLE)
            add_value(profile, thread,
                      (struct value){ record.context, record.metric,
                                      part_before(&record, start, selection->to) -
                                          part_before(&record, start, selection->from) });
    }
}

static bool check_time(struct profile *profile, const struct selection *selection,
                       struct error *err)
{
    const struct overview *overview = profile->overview;
    for (uint32_t thread = 0; thread < overview->threads; thread++) {
        const struct range trace = database_trace(profile->db, thread);
        const struct range values = database_thread_values(profile->db, thread);
        if (profile->selected[thread] && trace.start == trace.end && values.start < values.end)
            return error_set(err,
                             "%s no trace, so a time range cannot be selected; measure with -t",
                             overview->trace_records ? "some threads have" : "the run has");
    }
    return selection->from <= overview->duration ||
           error_set(err, "the time range starts after the run, which lasted %.3f s",
                     (double)overview->duration / 1e6);
}

bool profile_select(struct profile *profile, const struct selection *selection, struct error *err)
{
    const struct overview *overview = profile->overview;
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
        profile->from = selection->from;
        profile->to = selection->to;
    }
    profile->sums = memory_new(overview->metric_count * (overview->contexts + 1), sizeof(uint64_t));
    profile->thread_totals =
        memory_new(overview->metric_count * overview->threads, sizeof(uint64_t));
    for (uint32_t thread = 0; thread < overview->threads; thread++)
        if (profile->selected[thread])
            add_thread(profile, thread, selection);
    for (uint32_t metric = 0; metric < overview->metric_count; metric++) {
        uint64_t *sums = sums_of(profile, metric);
        for (size_t context = 0; context < overview->contexts; context++)
            sums[context + 1] += sums[context];
    }
    return true;
}

const struct overview *profile_overview(const struct profile *profile)
{
    return profile->overview;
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
    *to = profile->to < profile->overview->duration ? profile->to : profile->overview->duration;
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
    return profile->sums ? sums_of(profile, metric)[profile->overview->contexts]
                         : profile->overview->metrics[metric].total;
}

uint64_t profile_thread_total(struct profile *profile, uint32_t thread, uint32_t metric)
{
    if (profile->thread_totals)
        return profile->thread_totals[thread * profile->overview->metric_count + metric];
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

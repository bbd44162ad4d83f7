/* Narrows a profile to some threads and some time. */
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/query/collected.h"
#include "db/query/profile_private.h"

void profile_visit_values(struct profile *profile, uint32_t thread, value_visitor *visit,
                          void *state)
{
    if (profile->has_time) {
        time_range_visit(profile, thread, visit, state);
        return;
    }
    const struct range rows = database_thread_values(profile->db, thread);
    for (uint64_t row = rows.start; row < rows.end; row++) {
        const struct value value = database_thread_value(profile->db, row);
        if (value.metric < profile->overview.metric_count)
            visit(state, thread, value);
    }
}

static void add_value(void *opaque, uint32_t thread, struct value value)
{
    struct profile *profile = opaque;
    profile_sums(profile, value.context + 1)[value.metric] += value.amount;
    profile->thread_totals[thread * profile->overview.metric_count + value.metric] += value.amount;
}

/* A trace of states knows nothing of the metrics, so time itself takes their place. */
static void measure_by_trace(struct profile *profile)
{
    struct overview *overview = &profile->overview;
    overview->metrics = arena_new(&profile->arena, sizeof *overview->metrics);
    *overview->metrics =
        (struct metric){ "trace time", "s", "time between trace records", .decimals = 9 };
    overview->metric_count = 1;
    overview->hidden_metrics = 0;
}

static void add_note(struct profile *profile, const char *note)
{
    struct overview *overview = &profile->overview;
    const char **notes = arena_new(&profile->arena, (overview->note_count + 1) * sizeof *notes);
    memcpy(notes, overview->notes, overview->note_count * sizeof *notes);
    notes[overview->note_count++] = note;
    overview->notes = notes;
}

static void note_trace_time(struct profile *profile)
{
    add_note(profile,
             "this trace holds no values, so the metrics are unavailable for a time range; 'trace "
             "time' is the time from each record to the next, without the stretches that are "
             "marked as idle, so its total may be well below a metric's");
    profile->overview.metrics->total = profile_total(profile, 0);
}

/* They are zero in any range, and their names must say why. */
static void mark_untraced(struct profile *profile)
{
    static const char mark[] = " (unavailable)";
    struct overview *overview = &profile->overview;
    const size_t count = overview->metric_count + overview->hidden_metrics;
    struct metric *metrics = overview->metrics =
        memcpy(arena_new(&profile->arena, count * sizeof *metrics), overview->metrics,
               count * sizeof *metrics);
    bool has_any = false;
    for (struct metric *metric = metrics; metric < metrics + count; metric++) {
        if (!metric->is_untraced)
            continue;
        char *name = arena_new(&profile->arena, strlen(metric->name) + sizeof mark);
        stpcpy(stpcpy(name, metric->name), mark);
        metric->unavailable = metric->name;
        metric->name = name;
        has_any = true;
    }
    if (has_any)
        add_note(profile,
                 "some metrics were measured as totals only, and are unavailable for a time range");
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

/* Its record stands at the start of the run only for want of a known time. */
static void leave_out_unmeasured(struct profile *profile)
{
    for (uint32_t i = 0; i < profile->overview.threads; i++) {
        if (profile->selected[i] && collected_is_unmeasured(profile->db, i)) {
            profile->selected[i] = false;
            add_note(profile,
                     UNMEASURED_PROGRAM " has no known time, and is in no part of the run");
        }
    }
}

static void add_values(struct profile *profile)
{
    const struct overview *overview = &profile->overview;
    profile->slot_count = (uint32_t)overview->contexts + 1;
    profile->sums = memory_new(profile->slot_count * overview->metric_count, sizeof(uint64_t));
    for (uint32_t thread = 0;
         thread < overview->threads && progress_show("selecting", thread, overview->threads);
         thread++)
        if (profile->selected[thread])
            profile_visit_values(profile, thread, add_value, profile);
}

static void add_up(struct profile *profile)
{
    const size_t metrics = profile->overview.metric_count;
    database_forget(profile->db);
    profile->thread_totals = memory_new(metrics * profile->overview.threads, sizeof(uint64_t));
    (profile->has_time && !profile_is_of_states(profile) ? time_range_add_costs
                                                         : add_values)(profile);
    for (size_t i = metrics; i < profile->slot_count * metrics; i++)
        profile->sums[i] += profile->sums[i - metrics];
}

bool profile_select(struct profile *profile, const struct selection *selection, struct error *err)
{
    const struct overview *overview = &profile->overview;
    profile->unit = selection->unit;
    if (!selection->has_time && !selection->ranks.count && !selection->threads.count)
        return true;
    profile->selected = memory_new(overview->threads, sizeof *profile->selected);
    bool any = false;
    for (uint32_t i = 0; i < overview->threads; i++) {
        const struct thread thread = database_thread(profile->db, i);
        profile->selected[i] = selection_has_thread(selection, &thread);
        any = any || profile->selected[i];
    }
    if (!any)
        return error_set(err, "the run has no such %s; '%s report threads' lists them",
                         !selection->threads.count ? "rank"
                         : selection->ranks.count  ? "thread in those ranks"
                                                   : "thread",
                         cli_db);
    if (selection->has_time && !check_time(profile, selection, err))
        return false;
    if (selection->has_time) {
        profile->has_time = true;
        profile->from = selection->from;
        profile->to = selection->to;
        if (selection->from || selection->to < overview->duration)
            leave_out_unmeasured(profile);
        if (overview->trace_kind == TRACE_OF_STATES)
            measure_by_trace(profile);
        else
            mark_untraced(profile);
    }
    add_up(profile);
    if (profile_is_of_states(profile))
        note_trace_time(profile);
    return true;
}

struct profile *profile_unfiltered(struct profile *profile)
{
    struct profile *original = profile_original(profile), *twin = profile->unfiltered;
    if (!profile->is_filtered || !profile->selected)
        return profile->is_filtered ? original : profile;
    if (twin && !profile->is_unfiltered_spoilt)
        return twin;
    if (twin)
        profile_destroy(twin);
    twin = profile->unfiltered = memory_new(1, sizeof *twin);
    *twin = (struct profile){ .holds = 1,
                              .db = original->db,
                              .overview = profile->overview,
                              .has_time = profile->has_time,
                              .from = profile->from,
                              .to = profile->to,
                              .selected =
                                  memory_new(profile->overview.threads, sizeof *twin->selected) };
    twin->overview.contexts = original->overview.contexts;
    memcpy(twin->selected, profile->selected, twin->overview.threads * sizeof *twin->selected);
    add_up(twin);
    profile->is_unfiltered_spoilt = progress_was_cancelled();
    return twin;
}

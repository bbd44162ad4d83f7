#include "viewer/workspace.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/progress.h"
#include "db/query/compare/comparison.h"
#include "db/sources/live.h"

enum { PATIENCE_MS = 200 };

static const char *const states[] = {
    [LIVE_SILENT] = "silent: the job is suspended, or its launchers were killed",
    [LIVE_RUNNING] = "running"
};

void workspace_begin_work(void)
{
    progress_watch(terminal_show_progress, PATIENCE_MS);
}

/* A formula that has been accepted must not stand in the way of a selection with other metrics. */
static void adopt(struct workspace *workspace, struct lens *lens)
{
    lens_free(&workspace->lens);
    workspace->lens = *lens;
    for (size_t i = 0; i < lens->count; i++)
        lens->settings[i].is_optional = true;
}

bool workspace_open(struct workspace *workspace, struct profile *original, const struct lens *lens,
                    struct lens_fault *fault, struct error *err)
{
    struct lens own = lens_copy(lens);
    if (workspace->all_metrics)
        profile_show_all_metrics(original);
    workspace->original = original;
    workspace->whole = lens_filter(&own, original);
    workspace->profile = lens_select(&own, workspace->whole, fault, err);
    workspace->version = 1;
    workspace->metric = comparison_of(original) ? comparison_of(original)->run_count - 1 : 0;
    workspace->state = states[live_state(workspace->live)];
    adopt(workspace, &own);
    return workspace->profile != NULL;
}

void workspace_close(struct workspace *workspace)
{
    profile_close(workspace->profile);
    profile_close(workspace->whole);
    profile_close(workspace->original);
    live_stop(workspace->live);
    lens_free(&workspace->lens);
    pattern_free(&workspace->sought);
    prompt_free(&workspace->prompt);
}

static uint32_t same_metric(const struct workspace *workspace, struct profile *profile)
{
    const struct overview *overview = profile_overview(profile);
    for (uint32_t i = 0; i < overview->metric_count; i++)
        if (strcmp(overview->metrics[i].name, workspace_metric(workspace)->name) == 0)
            return i;
    return 0;
}

void workspace_refresh(struct workspace *workspace)
{
    struct error err;
    struct profile *original = profile_of_database(live_take(workspace->live, &err));
    struct profile *whole = original ? lens_filter(&workspace->lens, original) : NULL,
                   *profile =
                       whole ? lens_select(&workspace->lens, whole, &(struct lens_fault){ 0 }, &err)
                             : NULL;
    const bool is_running = live_descriptor(workspace->live) >= 0,
               is_new = profile && !progress_was_cancelled();
    workspace->state = is_running ? (is_new ? states[live_state(workspace->live)]
                                            : "running, but this is not up to date")
                       : is_new   ? NULL
                                  : "the job has ended, but this is not up to date";
    if (!profile || !is_running)
        workspace_say(workspace, "%.400s", profile ? "The job has ended" : err.text);
    workspace_begin_work();
    workspace->metric = is_new ? same_metric(workspace, profile) : workspace->metric;
    profile_close(is_new ? workspace->profile : profile);
    profile_close(is_new ? workspace->whole : whole);
    profile_close(is_new ? workspace->original : original);
    if (!is_new)
        return;
    workspace->original = original;
    workspace->whole = whole;
    workspace->profile = profile;
    workspace->version++;
}

static bool recompute(struct workspace *workspace, struct lens *lens, size_t *position,
                      struct error *err)
{
    struct lens_fault fault;
    profile_forget(workspace->profile); /* which hidden panes go on holding */
    struct profile *whole = lens_agrees(lens, &workspace->lens, SET_FILTER, SET_FILTER)
                                ? profile_hold(workspace->whole)
                                : lens_filter(lens, workspace->original);
    struct profile *profile = lens_select(lens, whole, &fault, err);
    if (fault.formula)
        *position = fault.position;
    if (progress_was_cancelled() || !profile) {
        if (progress_was_cancelled())
            error_format(err, "cancelled; nothing has changed");
        workspace_begin_work();
        profile_close(profile);
        profile_close(whole);
        return false;
    }
    profile_close(workspace->profile);
    profile_close(workspace->whole);
    workspace->whole = whole;
    workspace->profile = profile;
    workspace->version++;
    if (workspace->metric >= profile_overview(profile)->metric_count)
        workspace->metric = 0;
    return true;
}

bool workspace_change(struct workspace *workspace, struct lens *lens, size_t *position,
                      struct error *err)
{
    const bool ok = lens_agrees(lens, &workspace->lens, SET_RANK, SET_REMAP) ||
                    recompute(workspace, lens, position, err);
    if (ok)
        adopt(workspace, lens);
    else
        lens_free(lens);
    return ok;
}

bool workspace_select(struct workspace *workspace, const char *ranks, const char *threads,
                      const char *time)
{
    const char *const values[] = { [SET_RANK] = ranks, [SET_THREAD] = threads, [SET_TIME] = time };
    struct lens lens = lens_copy(&workspace->lens);
    struct error err;
    bool ok = true;
    for (enum setting_kind kind = SET_RANK; ok && kind <= SET_TIME; kind++) {
        lens_remove_all(&lens, kind);
        ok = !*values[kind] || lens_add(&lens, kind, values[kind], &err);
    }
    if (!ok)
        lens_free(&lens);
    ok = ok && workspace_change(workspace, &lens, &(size_t){ 0 }, &err);
    if (!ok)
        workspace_say(workspace, "Not selected: %.400s", err.text);
    return ok;
}

void workspace_set(struct workspace *workspace, enum setting_kind kind, const char *value)
{
    struct error err;
    if (!lens_add(&workspace->lens, kind, value, &err))
        workspace_say(workspace, "%.400s", err.text);
}

bool workspace_is(const struct workspace *workspace, enum setting_kind kind, const char *value)
{
    return strcmp(lens_value(&workspace->lens, kind), value) == 0;
}

const struct metric *workspace_metric(const struct workspace *workspace)
{
    return &profile_overview(workspace->profile)->metrics[workspace->metric];
}

void workspace_say(struct workspace *workspace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(workspace->message, sizeof workspace->message, format, arguments);
    va_end(arguments);
}

void workspace_hint(struct workspace *workspace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(workspace->hints, sizeof workspace->hints, format, arguments);
    va_end(arguments);
}

void workspace_go(struct workspace *workspace, const struct pane_type *to, bool with_subject)
{
    workspace->destination = to;
    workspace->destination_view = NULL;
    workspace->takes_subject = with_subject;
}

bool workspace_go_back(struct workspace *workspace)
{
    workspace_go(workspace, workspace->origin, false);
    return workspace->origin != NULL;
}

void workspace_put_off(struct workspace *workspace, bool (*step)(void *state), void *state)
{
    workspace->put_off = (struct put_off){ step, state };
}

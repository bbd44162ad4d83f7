#include "db/query/omp/views.h"

#include <stdlib.h>

#include "common/memory.h"
#include "db/query/format.h"
#include "db/query/rows.h"

static const struct cell empty = { .type = CELL_EMPTY };

const struct omp_summary *omp_view_summary(const struct view *view)
{
    return view->root->detail;
}

const struct omp_region *omp_row_region(const struct view *view, const struct row *row)
{
    const struct omp_summary *summary = omp_view_summary(view);
    return &summary->regions[view->type == &omp_waits_view ? summary->waits[row->subject].region
                                                           : row->subject];
}

uint64_t omp_waiting(const struct omp_times *times)
{
    uint64_t sum = 0;
    for (size_t i = AT_BARRIER; i < IDLE; i++)
        sum += times->of[i];
    return sum;
}

/* Empty on failure. */
static const struct omp_summary *summarise(struct view *view, bool needs_threads)
{
    struct omp_summary *summary = view->root->detail = arena_new(&view->arena, sizeof *summary);
    if (needs_threads && profile_has_time(view->profile) && omp_has_data(view->profile))
        error_format(&view->failure, "each thread's work and waits are totals of the whole run\n"
                                     "for a time range, see the timeline");
    else
        omp_summarise(summary, view->profile, &view->arena, &view->failure);
    collected_warn_of_filters(view);
    if (summary->unfinished)
        view->warning = "a region had not ended: it adds to the time, but not to the calls";
    return summary;
}

static void set_heading(struct view *view, const struct omp_summary *summary)
{
    char execution[FORMAT_SIZE], regions[FORMAT_SIZE];
    struct buffer text = { 0 };
    buffer_printf(&text, "total execution time %s, total region time %s",
                  format_duration(execution, summary->execution_time),
                  format_duration(regions, summary->region_time));
    if (summary->processes > 1)
        buffer_printf(&text, ", over %zu processes", summary->processes);
    view->heading = view_keep(view, buffer_text(&text));
    buffer_free(&text);
}

static struct cell *put_place(struct cell *cell, const char *file, uint32_t line)
{
    *cell++ = text_cell(file);
    *cell++ = line_cell(line);
    return cell;
}

static void find_region(struct view *view, const struct row *row, struct subject *subject)
{
    if (row->parent)
        *subject = collected_subject(view->profile, omp_row_region(view, row)->context);
}

static void load_hot(struct view *view, struct row *root)
{
    (void)root;
    const struct omp_summary *summary = summarise(view, false);
    const uint64_t total = summary->region_time ? summary->region_time : 1;
    set_heading(view, summary);
    for (size_t i = 0; i < summary->region_count; i++) {
        const struct omp_region *region = &summary->regions[i];
        if (region->type == REGION_TEAMS)
            continue;
        struct cell *cell = table_add_about(view, i);
        *cell++ = number_cell(region->id);
        *cell++ = text_cell(omp_type_names[region->type]);
        *cell++ = number_cell(region->calls);
        *cell++ = number_cell(region->bytes);
        *cell++ = number_cell(region->time);
        *cell++ = (struct cell){
            CELL_AMOUNT, 2, .unit = "",
            .number = (uint64_t)(((__uint128_t)region->time * 10000 + total / 2) / total)
        };
        *cell++ = region->calls ? number_cell(region->whole_time / region->calls) : empty;
        *cell++ = region->calls ? number_cell(region->least) : empty;
        *cell++ = region->calls ? number_cell(region->most) : empty;
        put_place(cell, region->file, region->line);
    }
}

const struct view_type omp_view = {
    .name = "omp",
    .summary = "OpenMP's regions and transfers, in the table of omp_hot_regions",
    .shape = SHAPE_TABLE,
    .columns = "region_id region_type calls transferred_bytes time_ns time_percent average_ns "
               "min_ns max_ns file line",
    .load = load_hot,
    .find_subject = find_region,
};

static void load_regions(struct view *view, struct row *root)
{
    (void)root;
    const struct omp_summary *summary = summarise(view, false);
    set_heading(view, summary);
    for (size_t i = 0; i < summary->region_count; i++) {
        const struct omp_region *region = &summary->regions[i];
        if (!region_has_team(region->type))
            continue;
        struct cell *cell = table_add_about(view, i);
        *cell++ = text_cell(region->place);
        *cell++ = number_cell(region->calls);
        *cell++ = time_cell(region->time);
        *cell++ = time_cell(region->imbalance);
        *cell++ = region->member_count ? time_cell(region->times.of[WORKING]) : empty;
        *cell++ = region->member_count ? time_cell(omp_waiting(&region->times)) : empty;
        *cell++ = region->member_count ? time_cell(region->times.of[IDLE]) : empty;
        *cell++ = region->threads ? number_cell(region->threads) : empty;
        *cell++ = share_cell(region->imbalance, region->time);
        *cell++ = region->member_count ? number_cell(region->times.tasks) : empty;
        put_place(cell, region->file, region->line);
    }
}

const struct view_type omp_regions_view = {
    .name = "omp-regions",
    .summary = "parallel regions: time, imbalance, and what their threads did",
    .shape = SHAPE_TABLE,
    .columns =
        "region calls time_s imbalance_s work_s wait_s idle_s threads imbalance tasks file line",
    .load = load_regions,
    .find_subject = find_region,
};

static void add_member(struct view *view, const struct omp_region *region,
                       const struct omp_member *member)
{
    const uint64_t *of = member->times.of;
    struct cell *cell = table_add_about(view, member->region);
    *cell++ = text_cell(region->place);
    *cell++ = member->rank == NO_RANK ? empty : number_cell((uint64_t)member->rank);
    *cell++ = number_cell(member->number);
    *cell++ = time_cell(of[WORKING]);
    *cell++ = time_cell(of[AT_BARRIER]);
    *cell++ = time_cell(of[IDLE]);
    *cell++ = time_cell(of[AT_LOCK] + of[AT_CRITICAL] + of[AT_ORDERED]);
    *cell++ = time_cell(of[AT_TASK_WAIT]);
    *cell++ = time_cell(of[STARTING]);
    *cell++ = number_cell(member->times.calls);
    *cell++ = number_cell(member->times.tasks);
    put_place(cell, region->file, region->line);
}

static void load_threads(struct view *view, struct row *root)
{
    (void)root;
    const struct omp_summary *summary = summarise(view, true);
    for (size_t i = 0; i < summary->region_count; i++) {
        const struct omp_region *region = &summary->regions[i];
        for (size_t m = 0; region_has_team(region->type) && m < region->member_count; m++)
            add_member(view, region, &region->members[m]);
    }
}

const struct view_type omp_threads_view = {
    .name = "omp-threads",
    .summary = "the work, waits and idle time of each member of a region's team",
    .shape = SHAPE_TABLE,
    .columns = "region rank member work_s barrier_s idle_s lock_s task_wait_s start_s calls tasks "
               "file line",
    .load = load_threads,
    .find_subject = find_region,
};

static void load_waits(struct view *view, struct row *root)
{
    (void)root;
    const struct omp_summary *summary = summarise(view, true);
    uint64_t total = 0;
    for (size_t i = 0; i < summary->wait_count; i++)
        total += summary->waits[i].time;
    for (size_t i = 0; i < summary->wait_count; i++) {
        const struct omp_wait *wait = &summary->waits[i];
        struct cell *cell = table_add_about(view, i);
        *cell++ = text_cell(omp_activity_names[wait->kind]);
        cell = put_place(cell, wait->file, wait->line);
        *cell++ = number_cell(wait->count);
        *cell++ = time_cell(wait->time);
        *cell++ = share_cell(wait->time, total);
        *cell = text_cell(summary->regions[wait->region].place);
    }
}

static void find_wait(struct view *view, const struct row *row, struct subject *subject)
{
    if (row->parent)
        *subject =
            collected_subject(view->profile, omp_view_summary(view)->waits[row->subject].context);
}

const struct view_type omp_waits_view = {
    .name = "omp-waits",
    .summary = "the barriers, locks and critical sections at which they waited",
    .shape = SHAPE_TABLE,
    .columns = "kind file line waits time_s share region",
    .load = load_waits,
    .find_subject = find_wait,
};

#include "db/query/summary/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/text.h"
#include "db/query/code.h"
#include "db/query/collected.h"
#include "db/query/mpi/job.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"
#include "db/query/stacks.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

enum { LARGE_TREE = 100000, LARGE_TRACE = 2000000 };

#define TELLING_SHARE 0.1 /* of an activity, from which its collector is advised */

static finder *const finders[] = { find_uneven_ranks,   find_uneven_timed_ranks, find_late_rank,
                                   find_thread_faults,  find_uneven_region,      find_shared_cores,
                                   find_contended_lock, find_tiny_requests,      find_tiny_messages,
                                   find_scalar_loop,    find_growing_heap };

bool summary_is_slow(struct profile *profile)
{
    const struct overview *overview = profile_overview(profile);
    return overview->contexts > LARGE_TREE || overview->trace_records > LARGE_TRACE;
}

static void add_run(struct inquiry *inquiry)
{
    const struct overview *overview = profile_overview(inquiry->survey.profile);
    inquiry_add(inquiry, SECTION_RUN, "command")->detail =
        *overview->command ? overview->command : overview->origin;
    if (overview->duration)
        inquiry_add(inquiry, SECTION_RUN, "duration")->value = time_cell(overview->duration);
    inquiry_add(inquiry, SECTION_RUN, "ranks")->value = number_cell(overview->ranks);
    inquiry_add(inquiry, SECTION_RUN, "threads")->value = number_cell(overview->threads);
    const struct consulted stacks = inquiry_consult(inquiry, stacks_view.name);
    if (stacks.count) {
        struct item *item = inquiry_add(inquiry, SECTION_NOW, "last seen");
        item->detail =
            inquiry_text(inquiry, "%s, up to 1 s before the end of the data", stacks.view->heading);
        item->view = stacks_view.name;
    }
    view_destroy(stacks.view);
}

static struct item *add_share(struct inquiry *inquiry, enum section section, const char *name,
                              double share)
{
    struct item *item = inquiry_add(inquiry, section, name);
    item->share = (struct cell){ CELL_SHARE, .real = fmin(share, 1) };
    return item;
}

/* POP calls the last factor communication, whatever the busiest lost its time to. */
static void add_efficiencies(struct inquiry *inquiry, double mean, double most, double length,
                             bool is_lost_in_mpi)
{
    if (most <= 0 || length <= 0)
        return;
    struct item *all = add_share(inquiry, SECTION_EFFICIENCY, "parallel efficiency", mean / length);
    if (inquiry->survey.has_samples && inquiry->survey.workers.is_arbitrary) {
        all->detail = "threads come and go, so their balance is not known";
        return;
    }
    add_share(inquiry, SECTION_EFFICIENCY, "load balance", mean / most);
    add_share(inquiry, SECTION_EFFICIENCY, "communication", most / length)->title =
        is_lost_in_mpi ? "communication" : "time at work";
}

/* Without samples, MPI's collector knows as much of the ranks. */
static void add_time_of_mpi(struct inquiry *inquiry)
{
    const struct timed_ranks ranks = inquiry_timed_ranks(inquiry);
    for (int is_mpi = 0; ranks.all && is_mpi < 2; is_mpi++) {
        struct item *item = inquiry_add(inquiry, SECTION_TIME, is_mpi ? "MPI" : "outside MPI");
        item->value = time_cell(is_mpi ? ranks.in_mpi : ranks.all - ranks.in_mpi);
        item->share = share_cell(item->value.number, ranks.all);
        item->detail = "the ranks' time";
    }
    if (ranks.count > 1)
        add_efficiencies(inquiry, (double)(ranks.all - ranks.in_mpi) / (double)ranks.count,
                         (double)ranks.most, (double)ranks.longest, true);
}

static void add_time(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const char *metric = profile_overview(survey->profile)->metrics[survey->metric].name;
    for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
        if (activity == MEASURING && !survey->activities[activity])
            continue;
        struct item *item = inquiry_add(inquiry, SECTION_TIME, activity_name(activity));
        item->value = amount_cell(inquiry->view, survey->metric, survey->activities[activity]);
        item->share = share_cell(survey->activities[activity], survey->total);
        item->detail =
            survey->unexplained || survey->unsampled_mpi ? "cpu time and idle time" : metric;
    }
    for (const struct surveyed_loop *loop = survey->loops;
         loop < survey->loops + survey->loop_count; loop++) {
        struct item *item = inquiry_add(inquiry, SECTION_LOOP, "");
        struct buffer text = { 0 };
        item->subject = subject_of_context(survey->profile, loop->context);
        const struct scope scope = database_scope(survey->db, item->subject.scope);
        code_name(survey->db, KIND_LOOP, &scope, &text);
        item->name = view_keep(inquiry->view, buffer_text(&text));
        item->title = subject_name(survey->profile, scope.function);
        text.size = 0;
        widths_name(scope.widths, &text);
        item->detail = view_keep(inquiry->view, buffer_text(&text));
        item->value = amount_cell(inquiry->view, survey->metric, loop->cost);
        item->share = share_cell(loop->cost, survey->busy_total);
        item->file = database_string(survey->db, scope.file);
        item->line = scope.line;
        item->view = "loops";
        buffer_free(&text);
    }
}

/* Loops say little of a program that spends its time in the system's libraries and headers. */
static void add_line(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const bool beats_loops = survey->line.cost / 2 >= survey->loops->cost;
    const struct surveyed_line *line = beats_loops ? &survey->line : &survey->library_line;
    const uint64_t telling = beats_loops ? line->cost : line->in_library;
    if (!telling || (double)telling < TELLING_SHARE * (double)survey->busy_total)
        return;
    struct item *item = inquiry_add(inquiry, SECTION_LINE, "");
    const uint32_t function =
        database_context(survey->db, frame_caller(survey->db, line->context)).scope;
    item->file = database_string(survey->db, line->file);
    item->line = line->line;
    item->name = inquiry_text(inquiry, "%s:%" PRIu32, path_base(item->file), item->line);
    item->title = scope_name(survey->db, function);
    item->detail = line->in_library ? "with library code" : "";
    item->value = amount_cell(inquiry->view, survey->metric, line->cost);
    item->share = share_cell(line->cost, survey->busy_total);
    item->subject = subject_of_context(survey->profile, line->context);
    item->view = "top-down";
}

/* Over the ranks' threads, or else those of the busiest process. */
static void add_pop(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const struct range all = survey->rank_count
                                 ? (struct range){ 0, profile_overview(survey->profile)->threads }
                                 : survey->process;
    const double length = (double)survey->elapsed;
    double count = 0, sum = 0, most = 0, its_mpi = 0, outside_mpi = 0;
    for (const struct surveyed_thread *thread = survey->threads + all.start;
         thread < survey->threads + all.end; thread++) {
        const double useful = thread->counts ? (double)survey_useful(thread) : 0;
        count += thread->counts;
        sum += useful;
        its_mpi = useful > most ? (double)thread->of[IN_MPI] : its_mpi;
        most = fmax(most, useful);
    }
    for (uint32_t i = 0; i < survey->rank_count; i++) {
        count += !survey->ranks[i].threads;
        outside_mpi += (length - (double)survey->threads[survey->ranks[i].first].of[IN_MPI]) /
                       survey->rank_count;
    }
    if (count < 2)
        return;
    add_efficiencies(inquiry, sum / count, most, length,
                     survey->rank_count &&
                         length - most <= fmax(2 * its_mpi, NOTABLE_SHARE * length));
    if (survey->rank_count && count > survey->rank_count && most > 0 && outside_mpi > 0) {
        add_share(inquiry, SECTION_EFFICIENCY, "MPI efficiency", outside_mpi / length);
        add_share(inquiry, SECTION_EFFICIENCY, "thread efficiency", sum / count / outside_mpi);
    }
}

/* Two standard deviations of a share of one half. */
static void add_trust(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const struct overview *overview = profile_overview(survey->profile);
    const double samples = survey_samples(survey);
    if (overview->samples) {
        inquiry_add(inquiry, SECTION_TRUST, "samples")->value = number_cell(overview->samples);
        inquiry_add(inquiry, SECTION_TRUST, "complete stacks")->share =
            share_cell(overview->samples - overview->partial_stacks, overview->samples);
        inquiry_add(inquiry, SECTION_TRUST, "lost samples")->value =
            number_cell(overview->lost_samples);
    }
    uint64_t whole = overview->metrics[survey->busy].total, part = survey->busy_total;
    for (uint32_t i = 0; i < overview->threads; i++) {
        if (collected_is_unmeasured(survey->db, i)) {
            whole -= database_thread_total(survey->db, i, survey->busy);
            part -= profile_thread_total(survey->profile, i, survey->busy);
        }
    }
    if (overview->samples && part < whole)
        inquiry_add(inquiry, SECTION_TRUST, "selected samples")->value =
            number_cell(to_u64(round((double)overview->samples * (double)part / (double)whole)));
    if (survey->busy_measuring &&
        (double)survey->busy_measuring >= NOTABLE_SHARE * (double)survey->busy_total) {
        struct item *item = inquiry_add(inquiry, SECTION_TRUST, "measuring");
        item->value = amount_cell(inquiry->view, survey->busy, survey->busy_measuring);
        item->share = share_cell(survey->busy_measuring, survey->busy_total);
        item->detail = overview->metrics[survey->busy].name;
    }
    if (samples > 0) {
        struct item *item = inquiry_add(inquiry, SECTION_TRUST, "error of a share");
        item->share = (struct cell){ CELL_SHARE, .real = fmin(1, 1 / sqrt(samples)) };
        item->detail = !survey_has_few_samples(survey) ? ""
                       : overview->samples             ? "too few samples to go by"
                                                       : "the number of samples is not known";
    }
    for (size_t i = 0; i < overview->note_count; i++)
        inquiry_add(inquiry, SECTION_TRUST, "note")->detail = overview->notes[i];
}

static bool has_metric(const struct overview *overview, const char *start)
{
    for (size_t i = 0; i < overview->metric_count; i++)
        if (strncmp(overview->metrics[i].name, start, strlen(start)) == 0)
            return true;
    return false;
}

/* Whether the costliest function is one of the program itself, and has no source. */
static bool lacks_lines(const struct survey *survey)
{
    if (!survey->function_count)
        return false;
    const struct scope function = database_scope(survey->db, survey->functions->scope);
    const uint32_t program = database_thread(survey->db, (uint32_t)survey->process.start).program;
    return function.module && !function.file &&
           strcmp(module_name(survey->db, function.module), database_string(survey->db, program)) ==
               0;
}

static void add_advice(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const struct overview *overview = profile_overview(survey->profile);
    const struct {
        enum activity activity;
        bool has;
        const char *collector, *tells;
    } all[] = {
        { IN_MPI, mpi_job_of(survey->profile)->has_messages, "mpit", "who waits for whom" },
        { IN_OPENMP, has_metric(overview, "OpenMP"), "omptp", "which region is uneven" },
        { IN_IO, io_has_data(survey->profile), "iop", "which files, and the sizes of requests" },
        { IN_GPU, has_metric(overview, "GPU") || has_metric(overview, "GKER"), "cuda",
          "which kernels" },
        { BLOCKED, !survey->unexplained, "walltime",
          "where it was blocked, or that it had no core" },
        { BLOCKED,
          survey->unexplained || overview->threads < 2 || !survey->lock_wait ||
              locks_have_data(survey->profile),
          "pthreads", "who holds the locks" },
        { IN_SYSTEM, mem_has_data(survey->profile), "mem", "who allocates" },
    };
    const size_t before = inquiry->items.size;
    for (size_t i = 0; survey->has_samples && i < LENGTH(all); i++)
        if (!all[i].has &&
            (double)survey->activities[all[i].activity] >= TELLING_SHARE * (double)survey->total)
            inquiry_add(inquiry, SECTION_ADVICE, all[i].collector)->detail = all[i].tells;
    if (!survey->has_samples && !overview->samples)
        inquiry_add(inquiry, SECTION_ADVICE, "usertime")->detail = "where the time went";
    else if (inquiry->items.size == before && survey->loop_count &&
             !survey_has_few_samples(survey) && !has_metric(overview, "PAPI"))
        inquiry_add(inquiry, SECTION_ADVICE, "hwcsamp")->detail =
            "instructions per cycle, if there are counters";
    if (lacks_lines(survey))
        inquiry_add(inquiry, SECTION_ADVICE, "debug info")->detail =
            "compile with -g for source lines";
}

static int compare_findings(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return a->value.number != b->value.number ? COMPARE(b->value.number, a->value.number)
                                              : strcmp(a->title, b->title);
}

static void add_findings(struct inquiry *inquiry)
{
    const size_t start = inquiry->items.size;
    for (size_t i = 0; i < LENGTH(finders); i++)
        finders[i](inquiry);
    memory_sort(inquiry->items.bytes + start, (inquiry->items.size - start) / sizeof(struct item),
                sizeof(struct item), compare_findings);
}

static void load(struct view *view, struct row *root)
{
    static const char *const sections[] = { "run",        "state", "time",    "loop",  "line",
                                            "efficiency", "trust", "finding", "advice" };
    struct inquiry inquiry = { .view = view };
    struct survey *survey = &inquiry.survey;
    survey_take(survey, profile_unfiltered(view->profile));
    add_run(&inquiry);
    if (survey->has_samples) {
        add_time(&inquiry);
        add_line(&inquiry);
        add_pop(&inquiry);
    } else {
        uint64_t from, to;
        profile_time_range(survey->profile, &from, &to);
        survey->second = NS_PER_S;
        survey->elapsed = to > from ? to - from : 0;
        add_time_of_mpi(&inquiry);
    }
    add_trust(&inquiry);
    add_findings(&inquiry);
    add_advice(&inquiry);
    struct item *items = root->detail = arena_new(&view->arena, inquiry.items.size);
    memcpy(items, inquiry.items.bytes, inquiry.items.size);
    for (size_t i = 0; i < inquiry.items.size / sizeof *items; i++) {
        struct item *item = &items[i];
        struct cell *cell = table_add_about(view, i);
        if (profile_is_filtered(view->profile)) /* which numbers its contexts otherwise */
            item->subject.context = item->subject.is_only_there = 0;
        *cell++ = text_cell(sections[item->section]);
        *cell++ = text_cell(item->name);
        *cell++ = item->value;
        *cell++ = item->share;
        *cell++ = text_cell(item->file);
        *cell++ = line_cell(item->line);
        *cell++ = text_cell(item->title);
        *cell = text_cell(item->detail);
    }
    buffer_free(&inquiry.items);
    survey_free(survey);
}

const struct item *summary_item(const struct view *view, const struct row *row)
{
    return (const struct item *)view->root->detail + row->subject;
}

static void find_subject(struct view *view, const struct row *row, struct subject *subject)
{
    if (row->parent)
        *subject = summary_item(view, row)->subject;
}

const struct view_type summary_view = {
    .name = "summary",
    .summary = "one page: where the time went, and what to look at first",
    .shape = SHAPE_TABLE,
    .columns = "section name value share file line title detail",
    .load = load,
    .find_subject = find_subject,
};

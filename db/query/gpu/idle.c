#include "db/query/gpu/idle.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "common/search.h"
#include "db/query/code.h"
#include "db/query/format.h"
#include "db/query/gpu/views.h"
#include "db/query/rows.h"
#include "db/query/stretches.h"
#include "db/query/subject.h"

static bool gives_work(struct gpu_run *run, uint32_t thread)
{
    const struct table_cells *calls = &run->tables[GPU_CALLS];
    struct bisection at = bisection_of(0, calls->row_count);
    while (at.low < at.high)
        bisection_step(&at, database_cell_thread(run->db, calls, at.middle) < thread);
    return calls->row_count
               ? at.low < calls->row_count && database_cell_thread(run->db, calls, at.low) == thread
               : !database_thread(run->db, thread).is_gpu_stream;
}

static uint32_t caller_of(struct database *db, uint32_t frame)
{
    return frame == TRACE_IDLE ? 0 : database_context(db, frame_caller(db, frame)).scope;
}

static void add_time(struct tally *frames, struct database *db, uint32_t context, uint64_t time)
{
    context = context == TRACE_IDLE ? context : frame_around(db, context);
    tally_add(frames, context == TRACE_IDLE ? TRACE_IDLE : database_context(db, context).scope,
              context, time);
}

static void add_thread(struct profile *profile, uint32_t thread, const struct range *gap,
                       const struct range *end, struct tally *frames)
{
    struct stretches stretch = stretches_of(profile, thread, gap->start, end[-1].end);
    while (stretches_next(&stretch)) {
        uint64_t time = 0;
        for (; gap < end && gap->start < stretch.to; gap++) {
            const uint64_t from = gap->start > stretch.from ? gap->start : stretch.from,
                           to = gap->end < stretch.to ? gap->end : stretch.to;
            time += to > from ? to - from : 0;
            if (gap->end > stretch.to)
                break;
        }
        if (time)
            add_time(frames, profile_database(profile), stretch.context, time);
    }
}

void gpu_tally_cpu(struct profile *profile, struct range process, const struct range *gaps,
                   size_t gap_count, struct tally *frames)
{
    for (uint32_t thread = (uint32_t)process.start; gap_count && thread < process.end; thread++)
        if (profile_has_thread(profile, thread) && gives_work(gpu_run_of(profile), thread))
            add_thread(profile, thread, gaps, gaps + gap_count, frames);
}

struct function_time {
    uint64_t shortfall; /* of its time from the most possible, to sort by */
    uint32_t scope, frame;
    uint64_t time, frame_time;
};

/* The longest first; with `db`, also by caller. The caller frees it. */
static struct function_time *by_function(const struct tally *frames, struct database *db,
                                         size_t *count, uint64_t *total)
{
    struct key_table scopes = { .key_size = 2 * sizeof(uint32_t) };
    struct function_time *functions = memory_new(frames->keys.count + 1, sizeof *functions);
    *total = 0;
    for (uint32_t i = 0; i < frames->keys.count; i++) {
        const struct tally_entry entry = tally_get(frames, i);
        struct function_time *function = &functions[key_table_add(
            &scopes, (uint32_t[]){ entry.group, db ? caller_of(db, entry.item) : 0 })];
        if (entry.time > function->frame_time) {
            function->frame = entry.item;
            function->frame_time = entry.time;
        }
        function->scope = entry.group;
        function->shortfall = ~(function->time += entry.time);
        *total += entry.time;
    }
    memory_sort(functions, *count = scopes.count, sizeof *functions, compare_keys);
    key_table_free(&scopes);
    return functions;
}

struct tally_entry gpu_busiest_frame(const struct tally *frames, uint64_t *total)
{
    size_t count;
    struct function_time *functions = by_function(frames, NULL, &count, total);
    const struct tally_entry busiest = { functions->scope, functions->frame, functions->time };
    free(functions);
    return busiest;
}

/* From the first record of the process to its last, within the selection. */
static struct range life_of(struct profile *profile, struct range process)
{
    struct range life = { UINT64_MAX, 0 }, limit = { 0, UINT64_MAX };
    for (uint32_t thread = (uint32_t)process.start; thread < process.end; thread++) {
        const struct range times = database_trace_times(profile_database(profile), thread);
        life.start = times.end && times.start < life.start ? times.start : life.start;
        life.end = times.end > life.end ? times.end : life.end;
    }
    if (profile_has_time(profile))
        profile_time_range(profile, &limit.start, &limit.end);
    return (struct range){ life.start > limit.start ? life.start : limit.start,
                           life.end < limit.end ? life.end : limit.end };
}

/* Appends the parts of `life` that none of the ranges covers, and returns their length. */
static uint64_t find_uncovered(struct buffer *ranges, struct range life, struct buffer *parts)
{
    const size_t count = ranges->size / sizeof life;
    uint64_t length = 0;
    memory_sort(ranges->bytes, count, sizeof life, compare_keys);
    for (size_t i = 0; i <= count && life.start < life.end; i++) {
        const struct range next = i < count ? ((const struct range *)ranges->bytes)[i]
                                            : (struct range){ life.end, life.end },
                           part = { life.start, next.start < life.end ? next.start : life.end };
        if (part.start < part.end) {
            buffer_add(parts, &part, sizeof part);
            length += part.end - part.start;
        }
        life.start = next.end > life.start ? next.end : life.start;
    }
    return length;
}

struct idleness {
    struct tally frames;
    uint64_t idle, known;
};

/* Times from which operations may be missing count for nothing. */
static void add_process(struct idleness *sum, struct profile *profile, struct range process)
{
    struct gpu_run *run = gpu_run_of(profile);
    const struct range life = life_of(profile, process);
    struct buffer covered = { 0 }, parts = { 0 };
    for (uint64_t row = 0; row < run->gaps.row_count; row++)
        if (database_cell_thread(run->db, &run->gaps, row) - process.start <
            process.end - process.start)
            buffer_add(&covered,
                       &(struct range){ database_cell(run->db, &run->gaps, row, 0),
                                        database_cell(run->db, &run->gaps, row, 1) },
                       sizeof life);
    const uint64_t known = find_uncovered(&covered, life, &parts);
    const size_t without_operations = covered.size;
    for (uint32_t thread = (uint32_t)process.start; thread < process.end; thread++) {
        size_t count;
        const struct gpu_event *operation = gpu_operations(run, thread, &count);
        for (; count--; operation++)
            buffer_add(&covered, &(struct range){ operation->begin, operation->end }, sizeof life);
    }
    if (covered.size > without_operations) {
        parts.size = 0;
        sum->known += known;
        sum->idle += find_uncovered(&covered, life, &parts);
        gpu_tally_cpu(profile, process, (const struct range *)parts.bytes, parts.size / sizeof life,
                      &sum->frames);
    }
    buffer_free(&covered);
    buffer_free(&parts);
}

static void add_row(struct view *view, const struct function_time *function, uint64_t total)
{
    struct row *row = table_add(view);
    struct cell *cell = row->detail;
    const bool runs = function->scope != TRACE_IDLE;
    const struct scope scope = database_scope(view->db, runs ? function->scope : 0);
    const uint32_t caller = caller_of(view->db, function->frame);
    row->subject = runs ? function->frame : 0;
    *cell++ = text_cell(runs ? database_string(view->db, scope.name) : "<not running>");
    *cell++ = time_cell(function->time);
    *cell++ = share_cell(function->time, total);
    *cell++ = text_cell(caller ? subject_name(view->profile, caller) : "");
    *cell++ = text_cell(database_string(view->db, scope.file));
    *cell = line_cell(scope.line);
}

static void load(struct view *view, struct row *root)
{
    (void)root;
    struct gpu_run *run = gpu_run_of(view->profile);
    const uint64_t threads = database_overview(run->db)->threads;
    struct idleness sum = { 0 };
    uint64_t total;
    if (!gpu_check(view->profile, &view->failure))
        return;
    for (struct range process = { 0 };
         process.end < threads && progress_step("reading", process.end, threads);) {
        process = collected_process(run->db, (uint32_t)process.end);
        if (collected_is_selected(view->profile, process))
            add_process(&sum, view->profile, process);
    }
    if (run->gaps.row_count)
        view->warning = "times from which operations may be missing are left out";
    size_t count;
    struct function_time *functions = by_function(&sum.frames, view->db, &count, &total);
    for (size_t i = 0; i < count; i++)
        add_row(view, &functions[i], total);
    char part[FORMAT_SIZE], all[FORMAT_SIZE], share[FORMAT_SIZE];
    if (sum.known)
        view_head(view, "no stream worked for %s of %s (%s); launching threads then ran:",
                  format_duration(part, sum.idle), format_duration(all, sum.known),
                  format_percent(share, sum.idle, sum.known));
    free(functions);
    tally_free(&sum.frames);
}

static void find_subject(struct view *view, const struct row *row, struct subject *subject)
{
    if (row->parent && row->subject) {
        *subject = subject_of_context(view->profile, row->subject);
        subject->is_only_there = true;
    }
}

const struct view_type gpu_idle_view = {
    .name = "gpu-idle",
    .summary = "what the CPU ran while its GPU sat idle",
    .shape = SHAPE_TABLE,
    .columns = "name time_s share caller file line",
    .load = load,
    .find_subject = find_subject,
};

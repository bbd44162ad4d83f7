#include "db/query/gpu/moment.h"

#include <inttypes.h>

#include "common/search.h"
#include "db/query/format.h"
#include "db/query/gpu/idle.h"
#include "db/query/subject.h"

enum { MOST_COMPARED = 2000, NAME_WIDTH = 40 };

bool gpu_is_stream(struct profile *profile, uint32_t thread)
{
    return gpu_has_data(profile) && !gpu_run_of(profile)->fault &&
           database_thread(profile_database(profile), thread).is_gpu_stream;
}

/* How many have begun by `time`. */
static size_t count_begun(const struct gpu_event *operations, size_t count, uint64_t time)
{
    struct bisection at = bisection_of(0, count);
    while (at.low < at.high)
        bisection_step(&at, operations[at.middle].begin <= time);
    return at.low;
}

static uint64_t length_of(const struct gpu_event *event)
{
    return event->end - event->begin;
}

struct gpu_moment gpu_moment_near(struct profile *profile, uint32_t thread, uint64_t time,
                                  struct range within)
{
    size_t count;
    const struct gpu_event *all = gpu_operations(gpu_run_of(profile), thread, &count), *best = NULL;
    const size_t begun = count_begun(all, count, time);
    uint64_t idle_from = 0;
    for (size_t i = begun; !best && i && begun - i < MOST_COMPARED; i--) { /* a graph's overlap */
        best = all[i - 1].end > time ? &all[i - 1] : NULL;
        idle_from = all[i - 1].end > idle_from ? all[i - 1].end : idle_from;
    }
    const size_t first = best ? count : count_begun(all, count, within.start);
    for (size_t i = first; i < count && i < first + MOST_COMPARED && all[i].begin < within.end; i++)
        best = !best || length_of(&all[i]) > length_of(best) ? &all[i] : best;
    if (best)
        return (struct gpu_moment){ thread, { best->begin, best->end }, best };
    const uint64_t end = begun < count ? all[begun].begin : profile_overview(profile)->duration;
    return (struct gpu_moment){ thread, { idle_from, end > idle_from ? end : idle_from }, NULL };
}

const struct gpu_event *gpu_operation_beside(struct profile *profile, uint32_t thread,
                                             uint64_t time, int direction)
{
    size_t count;
    const struct gpu_event *all = gpu_operations(gpu_run_of(profile), thread, &count);
    size_t at = count_begun(all, count, time);
    if (direction > 0)
        return at < count ? &all[at] : NULL;
    while (at && all[at - 1].end >= time)
        at--;
    return at ? &all[at - 1] : NULL;
}

static bool is_in_gap(struct gpu_run *run, const struct gpu_moment *moment)
{
    const struct range process = collected_process(run->db, moment->thread);
    for (uint64_t row = 0; row < run->gaps.row_count; row++)
        if (database_cell_thread(run->db, &run->gaps, row) - process.start <
                process.end - process.start &&
            database_cell(run->db, &run->gaps, row, 0) < moment->times.end &&
            database_cell(run->db, &run->gaps, row, 1) > moment->times.start)
            return true;
    return false;
}

void gpu_moment_name(struct profile *profile, const struct gpu_moment *moment, struct buffer *out)
{
    struct gpu_run *run = gpu_run_of(profile);
    buffer_printf(out, "%s",
                  moment->operation
                      ? database_string(run->db, gpu_event_name(run, moment->operation))
                  : is_in_gap(run, moment) ? "operations may be missing here"
                                           : "this stream is idle");
}

static const char *text_of(struct gpu_run *run, const struct gpu_event *event, size_t field)
{
    return database_string(run->db, (uint32_t)gpu_field(run, event, field));
}

static void say_sizes(struct gpu_run *run, const struct gpu_event *event, struct buffer *out)
{
    char size[FORMAT_SIZE], speed[FORMAT_SIZE];
    if (event->source == GPU_KERNELS)
        buffer_printf(out, "grid %s, block %s, %" PRIu64 " registers, %s shared",
                      text_of(run, event, KERNEL_GRID), text_of(run, event, KERNEL_BLOCK),
                      gpu_field(run, event, KERNEL_REGISTERS),
                      format_with_unit(size,
                                       gpu_field(run, event, KERNEL_STATIC_SHARED) +
                                           gpu_field(run, event, KERNEL_DYNAMIC_SHARED),
                                       "B"));
    if (event->source == GPU_COPIES)
        buffer_printf(out, "%s at %s,%s%s to %s memory",
                      format_with_unit(size, gpu_field(run, event, COPY_BYTES), "B"),
                      format_with_unit(speed, gpu_field(run, event, COPY_BANDWIDTH), "B/s"),
                      *text_of(run, event, COPY_FROM) ? " from " : "",
                      text_of(run, event, COPY_FROM), text_of(run, event, COPY_TO));
}

static void say_cpu(struct profile *profile, const struct gpu_moment *moment, struct buffer *out)
{
    struct tally frames = { 0 };
    uint64_t total;
    char share[FORMAT_SIZE];
    gpu_tally_cpu(profile, collected_process(gpu_run_of(profile)->db, moment->thread),
                  &moment->times, 1, &frames);
    const struct tally_entry busiest = gpu_busiest_frame(&frames, &total);
    tally_free(&frames);
    if (!total)
        return;
    buffer_printf(out, "meanwhile the CPU spent %s ", format_percent(share, busiest.time, total));
    buffer_printf(out, busiest.group == TRACE_IDLE ? "not running" : "in ");
    if (busiest.group != TRACE_IDLE)
        format_name(out, subject_name(profile, busiest.group), NAME_WIDTH);
}

void gpu_moment_details(struct profile *profile, const struct gpu_moment *moment,
                        struct buffer *out)
{
    if (moment->operation)
        say_sizes(gpu_run_of(profile), moment->operation, out);
    else
        say_cpu(profile, moment, out);
}

#include "db/sources/perf/samples.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* A thread that goes without a sample for this many usual steps was not running meanwhile. */
enum { IDLE_STEPS = 2 };

struct perf_thread {
    uint32_t pid, tid, program;
    struct trace_record *records;
    size_t count, capacity;
};

struct perf_event_total {
    uint64_t sum;
    bool is_clock; /* its periods are nanoseconds */
};

static bool is_clock(const struct perf_heading *heading)
{
    return heading->has_period && (strncmp(heading->event, "cpu-clock", 9) == 0 ||
                                   strncmp(heading->event, "task-clock", 10) == 0);
}

static uint32_t metric_of(struct perf_samples *samples, const struct perf_heading *heading)
{
    const char *name = *heading->event       ? heading->event
                       : heading->has_period ? "events"
                                             : "samples";
    const uint32_t known = samples->events.count, number = string_table_add(&samples->events, name);
    if (number < known)
        return number;
    samples->totals =
        memory_grow(samples->totals, &samples->total_capacity, number + 1, sizeof *samples->totals);
    samples->totals[number].is_clock = is_clock(heading);
    struct metric metric = { name, "samples", "the count of perf's samples", .decimals = 0 };
    if (heading->has_period)
        metric = (struct metric){ name, is_clock(heading) ? "s" : "events",
                                  "the periods of perf's samples",
                                  .decimals = is_clock(heading) ? 9 : 0 };
    metric.counts_samples = true;
    return merge_metric(samples->merge, &metric);
}

struct perf_sample perf_samples_begin(struct perf_samples *samples,
                                      const struct perf_heading *heading)
{
    samples->thread_ids.key_size = 2 * sizeof(uint32_t);
    const uint32_t number =
        key_table_add(&samples->thread_ids, (uint32_t[]){ heading->pid, heading->tid });
    samples->threads = memory_grow(samples->threads, &samples->thread_capacity, number + 1,
                                   sizeof *samples->threads);
    struct perf_thread *thread = &samples->threads[number];
    thread->pid = heading->pid;
    thread->tid = heading->tid;
    thread->program = merge_string(samples->merge, heading->command); /* the last, after any exec */
    samples->lacks_times |= !heading->has_time;
    samples->has_unnamed_event |= !*heading->event;
    samples->steps_back += thread->count && heading->time < thread->records[thread->count - 1].time;
    return (struct perf_sample){ number,
                                 { .time = heading->time,
                                   .metric = metric_of(samples, heading),
                                   .weight = heading->has_period ? heading->period : 1 } };
}

bool perf_samples_add(struct perf_samples *samples, const struct perf_sample *sample)
{
    struct perf_thread *thread = &samples->threads[sample->thread];
    thread->records =
        memory_grow(thread->records, &thread->capacity, thread->count + 1, sizeof sample->record);
    thread->records[thread->count++] = sample->record;
    samples->count++;
    merge_weigh_samples(samples->merge, sample->record.metric, 1, sample->record.weight);
    uint64_t *sum = &samples->totals[sample->record.metric].sum;
    return !__builtin_add_overflow(*sum, sample->record.weight, sum);
}

static int compare_records(const void *left, const void *right)
{
    const struct trace_record *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->metric, b->metric);
}

/* By process, with its first thread first. */
static int compare_threads(const void *left, const void *right)
{
    const struct perf_thread *a = left, *b = right;
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid - a->pid, b->tid - b->pid);
}

/* The median time between two samples of a thread. */
static uint64_t usual_step(const struct perf_samples *samples)
{
    uint64_t *steps = memory_new(samples->count, sizeof *steps);
    size_t count = 0;
    for (uint32_t t = 0; t < samples->thread_ids.count; t++) {
        const struct trace_record *records = samples->threads[t].records;
        for (size_t i = 1; i < samples->threads[t].count; i++)
            if (records[i].time > records[i - 1].time)
                steps[count++] = records[i].time - records[i - 1].time;
    }
    memory_sort(steps, count, sizeof *steps, compare_keys);
    const uint64_t median = count ? steps[(count - 1) / 2] : 0;
    free(steps);
    return median;
}

/* For how long before it a sample can speak. */
static uint64_t reach(const struct perf_samples *samples, const struct trace_record *record,
                      uint64_t usual)
{
    const uint64_t step = samples->totals[record->metric].is_clock ? record->weight : usual;
    return step < record->time ? step : record->time;
}

static void add_trace(struct perf_samples *samples, const struct perf_thread *thread,
                      uint64_t usual)
{
    for (size_t i = 0; i < thread->count; i++) {
        const struct trace_record *record = &thread->records[i];
        const uint64_t step = reach(samples, record, usual);
        if (!i || (record->time - record[-1].time) / IDLE_STEPS > step)
            merge_trace(samples->merge,
                        &(struct trace_record){ record->time - step, TRACE_IDLE, 0, 0 });
        merge_trace(samples->merge, record);
    }
}

static void add_values(struct perf_samples *samples, const struct perf_thread *thread)
{
    for (size_t i = 0; i < thread->count; i++) {
        const struct trace_record *record = &thread->records[i];
        merge_value(samples->merge,
                    &(struct value){ record->context, record->metric, record->weight });
    }
}

void perf_samples_merge(struct perf_samples *samples, const char *host, const char *command)
{
    struct merge *merge = samples->merge;
    struct perf_thread *threads = samples->threads;
    const uint32_t count = samples->thread_ids.count;
    /* perf sorts nearly all samples, so these are differences, as `--deltatime` prints. */
    samples->lacks_times |= samples->steps_back > samples->count / 10 + 2;
    memory_sort(threads, count, sizeof *threads, compare_threads);
    for (uint32_t i = 0; i < count; i++)
        memory_sort(threads[i].records, threads[i].count, sizeof *threads->records,
                    compare_records);
    const uint64_t usual = usual_step(samples);
    uint64_t start = samples->lacks_times ? 0 : UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        const struct trace_record *first = threads[i].records;
        if (first->time - reach(samples, first, usual) < start)
            start = first->time - reach(samples, first, usual);
    }
    merge_span(merge, start, start, command);
    for (uint32_t i = 0, number = 0; i < count; i++) {
        char label[32];
        snprintf(label, sizeof label, "tid %" PRIu32, threads[i].tid);
        number = i && threads[i].pid == threads[i - 1].pid ? number + 1 : 0;
        merge_begin_thread(
            merge, &(struct thread){ .host = merge_string(merge, host),
                                     .program = threads[i].program,
                                     .rank = NO_RANK,
                                     .pid = threads[i].pid,
                                     .number = number,
                                     .process_start = start,
                                     .label = threads[i].tid ? merge_string(merge, label) : 0 });
        if (samples->lacks_times)
            add_values(samples, &threads[i]);
        else
            add_trace(samples, &threads[i], usual);
        merge_end_thread(merge);
    }
}

void perf_samples_free(struct perf_samples *samples)
{
    for (uint32_t i = 0; i < samples->thread_ids.count; i++)
        free(samples->threads[i].records);
    free(samples->threads);
    free(samples->totals);
    key_table_free(&samples->thread_ids);
    string_table_free(&samples->events);
}

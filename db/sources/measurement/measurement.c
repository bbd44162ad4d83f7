/*
 * The source for what `measure` wrote. A first pass over the logs' definitions finds the addresses
 * to analyse; a second turns stacks into contexts and reads the costs.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/no_samples.h"
#include "common/progress.h"
#include "db/sources/measurement/costs.h"
#include "db/sources/measurement/definitions.h"
#include "db/sources/measurement/run_notes.h"

enum { LARGEST_STEP_S = 10, NOTABLE_NS = 30 * 1000 * 1000 };

struct measurement {
    struct merge *merge;
    struct run_files files;
    struct log *logs;
    size_t log_count;
    struct error first_failure; /* of a log that was skipped */
    struct binaries binaries;
    struct cost_reader costs;
    struct usage usage;
    uint64_t lost_samples, cpu_time, start_real;
    uint32_t stop_cause;
    bool was_paused;
};

static void skip_log(struct measurement *run, const struct error *cause)
{
    merge_note(run->merge, "a log was skipped: %s", cause->text);
    if (!*run->first_failure.text)
        run->first_failure = *cause;
}

static void collect_addresses(struct measurement *run, struct log *log)
{
    struct definitions definitions = { 0 };
    for (struct log_stream stream = { 0 }; log_next_stream(log, &stream);) {
        definitions_read(&definitions, log, stream, &run->binaries, run->merge);
        for (size_t i = 1; i < definitions.node_count; i++) {
            const struct node *node = &definitions.nodes[i];
            if (node->binary != NOT_DEFINED)
                key_table_add(&run->binaries.list[node->binary].addresses, &node->address);
        }
    }
    definitions_free(&definitions);
}

static bool open_logs(struct measurement *run, struct error *err)
{
    const struct string_table *paths = &run->files.logs;
    run->logs = memory_new(paths->count, sizeof *run->logs);
    for (uint32_t i = 0; i < paths->count; i++) {
        progress_show("reading call paths", i, paths->count);
        struct log *log = &run->logs[run->log_count];
        const enum log_result result = log_open(log, paths->texts[i], err);
        if (result == LOG_READ) {
            collect_addresses(run, log);
            log_unmap(log);
            run->log_count++;
            continue;
        }
        log_close(log);
        if (result == LOG_TOO_NEW)
            return false;
        skip_log(run, err);
    }
    return true;
}

/* The clock of the day may be stepped during a run, so each host gets one reading of it. */
static void align_clocks(struct measurement *run)
{
    struct string_table hosts = { 0 };
    uint64_t *offsets = memory_new(run->log_count, sizeof *offsets);
    for (size_t i = 0; i < run->log_count; i++) {
        struct log_header *header = &run->logs[i].header;
        const uint32_t known = hosts.count, host = string_table_add(&hosts, header->host);
        const uint64_t own = header->start_real - header->start_monotonic;
        if (host == known)
            offsets[host] = own;
        /* A larger difference is another boot, or another time namespace. */
        if (own - offsets[host] + LARGEST_STEP_S * NS_PER_S < 2 * LARGEST_STEP_S * NS_PER_S)
            header->start_real = header->start_monotonic + offsets[host];
    }
    free(offsets);
    string_table_free(&hosts);
}

/* Whether it is a helper that ended, or is not yet under way, without anything to show. */
static bool is_blank(struct log *log)
{
    struct log_state state;
    for (struct log_stream stream = { 0 }; log_next_stream(log, &stream);)
        if (log_open_wait(log, stream, &state))
            return false;
    return !log_header_samples(&log->header) && log->header.rank == LOG_NO_RANK;
}

static void add_log(struct measurement *run, struct log *log)
{
    const struct log_header *header = &log->header;
    const uint64_t before = run->costs.samples, expected = log_header_samples(header);
    struct error err;
    run->lost_samples += header->lost_samples;
    merge_span(run->merge, log_rounded(header->start_real),
               log_rounded(header->start_real + log->known_until), header->command);
    if (!log_remap(log, &err)) {
        skip_log(run, &err);
        return;
    }
    if (!is_blank(log))
        costs_read(&run->costs, log);
    log_unmap(log);
    /* The header counts a sample only after it was committed, so it never runs ahead. */
    const uint64_t found = run->costs.samples - before;
    const uint64_t missing = expected > found ? expected - found : 0;
    run->lost_samples += missing;
    if (log->is_damaged || missing)
        merge_note(run->merge, "%s is damaged or cut short; %" PRIu64 " of its samples are lost",
                   log->path, missing);
}

/* The CPU time that the kernel reported and no log has, if it is enough to matter. */
static uint64_t unseen_time(const struct measurement *run)
{
    const uint64_t used = run->usage.user + run->usage.system, seen = run->costs.cpu_time;
    const bool is_notable = used > seen + used / 20 && used > seen + NOTABLE_NS;
    return seen && is_notable && !run->was_paused && !run->lost_samples ? used - seen : 0;
}

/* As a thread of its own, so that every share is one of the true total. */
static void add_unseen_time(struct measurement *run)
{
    static const char name[] = "<not measured>";
    struct merge *merge = run->merge;
    const struct value value = {
        places_enter_named(run->costs.places, (struct position){ 0 }, name).context,
        run->costs.cpu_metric, unseen_time(run)
    };
    const uint64_t start = log_rounded(run->start_real);
    merge_begin_thread(merge, &(struct thread){ .program = merge_string(merge, name),
                                                .rank = NO_RANK,
                                                .process_start = start });
    if (run->logs[0].header.traced) { /* at no known time, so as an instant */
        merge_trace(merge, &(struct trace_record){ .time = start, .context = TRACE_IDLE });
        merge_trace(merge,
                    &(struct trace_record){ start, value.context, value.metric, value.amount });
    } else {
        merge_value(merge, &value);
    }
    merge_end_thread(merge);
}

static void note_quality(const struct measurement *run)
{
    const struct cost_reader *costs = &run->costs;
    const uint64_t used = run->usage.user + run->usage.system;
    if (run->lost_samples)
        merge_note(run->merge, "%" PRIu64 " samples were lost; %" PRIu64 " were kept",
                   run->lost_samples, costs->samples);
    if (costs->partial_stacks * 200 > costs->samples)
        merge_note(run->merge,
                   "%.1f%% of the samples have only the innermost part of their stack, so their "
                   "callers' inclusive costs are too low",
                   100.0 * (double)costs->partial_stacks / (double)costs->samples);
    if (costs->helper_waits > NOTABLE_NS)
        merge_note(run->merge,
                   "threads that hardly ran waited for %.2f s; that is not in wall time "
                   "but in the metric 'helper wait time'",
                   (double)costs->helper_waits / 1e9);
    if (unseen_time(run))
        merge_note(run->merge,
                   "%.2f s of the %.2f s of CPU time used are not in the data, but for their sum, "
                   "<not measured>: they went to "
                   "processes that were very brief, static, setuid or started with a cleared "
                   "environment, or to threads that libc started itself",
                   (double)unseen_time(run) / 1e9, (double)used / 1e9);
    if (!costs->cpu_time && run->usage.system > used / 5 + NOTABLE_NS)
        merge_note(run->merge,
                   "%.0f%% of the CPU time was spent in the kernel, where counters do "
                   "not count; add -e usertime to see it",
                   100.0 * (double)run->usage.system / (double)used);
}

static bool explain_no_samples(const struct measurement *run, const char *name, struct error *err)
{
    if (run->stop_cause)
        return error_set(err,
                         "%s: has no samples, since the recording stopped: %s\nmeasure again "
                         "into another folder, with -o DIR",
                         name, strerror((int)run->stop_cause));
    if (*run->first_failure.text || run->lost_samples)
        return error_set(err, "%s: no sample can be read: %s\ncopy or measure the run again", name,
                         run->lost_samples ? "its logs are damaged" : run->first_failure.text);
    if (!run->log_count)
        return error_set(err,
                         "%s: has no logs, so the runtime never started in the program\n"
                         "it must be a dynamically linked program that uses glibc",
                         name);
    no_samples_explain(err, run->cpu_time, run->usage.user + run->usage.system, run->was_paused);
    return error_set(err, "%s: has no samples: %s", name, err->text);
}

static void sum_headers(struct measurement *run)
{
    for (size_t i = 0; i < run->log_count; i++) {
        const struct log_header *header = &run->logs[i].header;
        run->cpu_time += header->cpu_time;
        run->was_paused |= header->was_paused;
        if (header->stop_cause)
            run->stop_cause = header->stop_cause;
        if (header->cpu_time > run->costs.most_cpu_time)
            run->costs.most_cpu_time = header->cpu_time;
        if (!i || header->start_real < run->start_real)
            run->start_real = header->start_real;
    }
}

static bool read_logs(struct measurement *run, const struct source_options *options,
                      struct error *err)
{
    struct merge *merge = run->merge;
    const struct string_table *runs = &run->files.runs;
    char *origin = memory_printf("%s%s", runs->count ? runs->texts[0] : "",
                                 runs->count > 1 ? " and others" : "");
    merge_origin(merge, origin);
    align_clocks(run);
    sum_headers(run);
    run->usage = run_notes_add(merge, &run->files, run->logs, run->log_count);
    binaries_outline(&run->binaries, runs, options, merge);
    run->costs.places = places_create(merge, &run->binaries, run->start_real);
    for (size_t i = 0; i < run->log_count; i++) {
        progress_show("reading samples", i, run->log_count);
        add_log(run, &run->logs[i]);
    }
    if (unseen_time(run))
        add_unseen_time(run);
    note_quality(run);
    merge_count_samples(merge, run->costs.samples, run->costs.partial_stacks, run->lost_samples);
    const bool ok = run->costs.samples || explain_no_samples(run, origin, err);
    free(origin);
    return ok;
}

static bool read_measurement(struct merge *merge, struct input *inputs, size_t count,
                             const struct source_options *options, struct error *err)
{
    struct measurement run = { .merge = merge,
                               .costs = { .merge = merge, .binaries = &run.binaries } };
    for (size_t i = 0; i < count; i++)
        run_files_add(&run.files, inputs[i].path);
    const bool ok = open_logs(&run, err) && read_logs(&run, options, err);
    for (size_t i = 0; i < run.log_count; i++)
        log_close(&run.logs[i]);
    free(run.logs);
    places_destroy(run.costs.places);
    binaries_free(&run.binaries);
    run_files_free(&run.files);
    return ok;
}

static bool recognises(struct input *input)
{
    return input->type != INPUT_PIPE && run_is_at(input->path);
}

const struct source measurement_source = { .name = "measurements",
                                           .merges_inputs = true,
                                           .files = FILES_GROW,
                                           .recognises = recognises,
                                           .read = read_measurement };

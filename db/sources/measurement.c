/*
 * The source for what `measure` wrote. A first pass over the logs' definitions finds the addresses
 * to analyse; a second turns stacks into contexts and reads the costs.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/sources/definitions.h"
#include "db/sources/places.h"
#include "db/sources/run_notes.h"

struct measurement {
    struct merge *merge;
    struct run_files files;
    struct log *logs;
    size_t log_count;
    struct error first_failure; /* of a log that was skipped */
    struct binaries binaries;
    struct places *places;
    uint64_t samples, partial_stacks, lost_samples;
};

/* The state of the second pass in one stream. */
struct feed {
    struct measurement *run;
    struct log *log;
    struct definitions definitions;
    struct resolved {
        struct position position;
        uint32_t leaf; /* 0 until it is needed */
    } * resolved;      /* by node */
    uint64_t time;     /* of the thread's latest trace record */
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

static void resolve_nodes(struct feed *feed)
{
    const struct definitions *definitions = &feed->definitions;
    free(feed->resolved);
    feed->resolved = memory_new(definitions->node_count, sizeof *feed->resolved);
    for (size_t i = 1; i < definitions->node_count; i++) {
        const struct node *node = &definitions->nodes[i];
        const struct position caller = feed->resolved[node->parent].position;
        feed->resolved[i].position =
            node->name ? places_enter_named(feed->run->places, caller, node->name)
                       : places_enter(feed->run->places, caller, node->binary, node->address);
    }
}

static void add_trace(struct feed *feed, const struct log_cost *cost, struct trace_record record)
{
    record.time = (feed->log->header.start_real + cost->time) / 1000;
    if (record.time < feed->time) {
        feed->log->is_damaged = true;
        record.time = feed->time;
    }
    if (record.context != TRACE_IDLE || record.time > feed->time)
        merge_trace(feed->run->merge, &record);
    feed->time = record.time;
}

static void add_cost(struct feed *feed, const struct log_cost *cost)
{
    struct measurement *run = feed->run;
    const struct definitions *definitions = &feed->definitions;
    const bool defined = cost->node < definitions->node_count && cost->metric < LOG_MAX_METRICS &&
                         definitions->metrics[cost->metric];
    if (cost->is_idle || !defined) {
        if (feed->log->header.traced)
            add_trace(feed, cost, (struct trace_record){ .context = TRACE_IDLE });
        return;
    }
    struct resolved *resolved = &feed->resolved[cost->node];
    if (!resolved->leaf)
        resolved->leaf = places_leaf(run->places, resolved->position);
    const uint32_t metric = definitions->metrics[cost->metric] - 1;
    if (feed->log->header.traced)
        add_trace(feed, cost, (struct trace_record){ 0, resolved->leaf, metric, cost->weight });
    else
        merge_value(run->merge, &(struct value){ resolved->leaf, metric, cost->weight });
    run->samples += cost->samples;
    run->partial_stacks += definitions->nodes[cost->node].is_partial ? cost->samples : 0;
}

/* A stream's threads, and their costs, come one after the other. */
static void add_threads(struct feed *feed, struct log_stream stream)
{
    struct merge *merge = feed->run->merge;
    const struct log_header *header = &feed->log->header;
    struct thread thread = { .host = merge_string(merge, header->host),
                             .program = merge_string(merge, header->program),
                             .rank = header->rank,
                             .pid = header->pid,
                             .process_start = header->start_real / 1000 };
    struct log_reader reader = log_read(feed->log, stream);
    struct log_cost cost;
    bool more = log_next_cost(&reader, &cost);
    for (size_t i = 0; i < feed->definitions.thread_count; i++) {
        thread.number = feed->definitions.threads[i];
        merge_begin_thread(merge, &thread);
        feed->time = 0;
        for (; more && cost.thread == thread.number; more = log_next_cost(&reader, &cost))
            add_cost(feed, &cost);
        merge_end_thread(merge);
    }
}

static void add_log(struct measurement *run, struct log *log)
{
    const struct log_header *header = &log->header;
    const uint64_t before = run->samples, expected = log_header_samples(header);
    struct error err;
    run->lost_samples += header->lost_samples;
    merge_span(run->merge, header->start_real / 1000,
               (header->start_real + header->end_time) / 1000, header->command);
    if (!expected && header->rank == LOG_NO_RANK)
        return; /* a helper process */
    if (!log_remap(log, &err)) {
        skip_log(run, &err);
        return;
    }
    struct feed feed = { .run = run, .log = log };
    for (struct log_stream stream = { 0 }; log_next_stream(log, &stream);) {
        definitions_read(&feed.definitions, log, stream, &run->binaries, run->merge);
        resolve_nodes(&feed);
        add_threads(&feed, stream);
    }
    free(feed.resolved);
    definitions_free(&feed.definitions);
    log_unmap(log);
    /* The header counts a sample only after it was committed, so it never runs ahead. */
    const uint64_t found = run->samples - before, missing = expected > found ? expected - found : 0;
    run->lost_samples += missing;
    if (log->is_damaged || missing)
        merge_note(run->merge, "%s is damaged or cut short; %" PRIu64 " of its samples are lost",
                   log->path, missing);
}

static void note_sample_quality(const struct measurement *run)
{
    if (run->lost_samples)
        merge_note(run->merge, "%" PRIu64 " samples were lost; %" PRIu64 " were kept",
                   run->lost_samples, run->samples);
    if (run->partial_stacks * 200 > run->samples)
        merge_note(run->merge,
                   "%.1f%% of the samples have only the innermost part of their stack, so their "
                   "callers' inclusive costs are too low",
                   100.0 * (double)run->partial_stacks / (double)run->samples);
}

static bool explain_no_samples(const struct measurement *run, const char *input, struct error *err)
{
    const char *name = run->files.runs.count == 1 ? run->files.runs.texts[0] : input;
    uint64_t cpu_time = 0, stop_cause = 0;
    for (size_t i = 0; i < run->log_count; i++) {
        cpu_time += run->logs[i].header.cpu_time;
        if (run->logs[i].header.stop_cause)
            stop_cause = run->logs[i].header.stop_cause;
    }
    if (stop_cause)
        return error_set(err,
                         "%s: has no samples, since the recording stopped: %s\nmeasure again "
                         "into another folder, with -o DIR",
                         name, strerror((int)stop_cause));
    if (*run->first_failure.text || run->lost_samples)
        return error_set(err, "%s: no sample can be read: %s\ncopy or measure the run again", name,
                         run->lost_samples ? "its logs are damaged" : run->first_failure.text);
    if (!run->log_count)
        return error_set(err,
                         "%s: has no logs, so the runtime never started in the program\n"
                         "it must be a dynamically linked program that uses glibc",
                         name);
    return error_set(err,
                     "%s: has no samples: the program used only %.1f ms of CPU time\n"
                     "give it more work, or sample more often: %s -e usertime@10000 ./app",
                     name, (double)cpu_time / 1e6, cli_measure);
}

static bool read_measurement(struct merge *merge, const char *const *paths, size_t count,
                             const struct source_options *options, struct error *err)
{
    struct measurement run = { .merge = merge };
    for (size_t i = 0; i < count; i++)
        run_files_add(&run.files, paths[i]);
    bool ok = open_logs(&run, err);
    if (ok) {
        run_notes_add(merge, &run.files, run.logs, run.log_count);
        binaries_outline(&run.binaries, &run.files.runs, options, merge);
        run.places = places_create(merge, &run.binaries);
        for (size_t i = 0; i < run.log_count; i++) {
            progress_show("reading samples", i, run.log_count);
            add_log(&run, &run.logs[i]);
        }
        note_sample_quality(&run);
        merge_count_samples(merge, run.samples, run.partial_stacks, run.lost_samples);
        ok = run.samples || explain_no_samples(&run, paths[0], err);
    }
    for (size_t i = 0; i < run.log_count; i++)
        log_close(&run.logs[i]);
    free(run.logs);
    places_destroy(run.places);
    binaries_free(&run.binaries);
    run_files_free(&run.files);
    return ok;
}

const struct source measurement_source = { .recognises = run_is_at, .read = read_measurement };

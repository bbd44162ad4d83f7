/*
 * The source for what `measure` wrote. A first pass over the logs' definitions finds the addresses
 * to analyse; a second turns stacks into contexts and reads the costs. Each member of the
 * team does both for its share of the logs.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "common/families.h"
#include "common/memory.h"
#include "common/no_samples.h"
#include "common/progress.h"
#include "db/sources/measurement/census.h"
#include "db/sources/measurement/coverage.h"
#include "db/sources/measurement/last_seen.h"

enum { NOTABLE_NS = 30 * 1000 * 1000 };

/* One member's part. */
struct measurement {
    struct merge *merge;
    struct team *team;
    struct census census;
    struct run_facts *facts;
    struct log *logs;
    struct last_seen *seen; /* likewise */
    size_t log_count;
    struct binaries binaries;
    struct call_paths paths;
    struct cost_reader costs;
    uint64_t lost_samples, looked_at; /* threads, by their launchers */
    struct buffer coverage;
    uint64_t unasked_time; /* CPU time of launches that measured other things */
};

static void collect_addresses(struct measurement *run, struct log *log, struct last_seen *seen)
{
    struct definitions definitions = { 0 };
    const uint32_t known = run->paths.count;
    for (struct log_stream stream = { 0 }; log_next_stream(log, &stream);) {
        definitions_read(&definitions, log, stream, &run->binaries, run->merge);
        call_paths_add(&run->paths, &definitions);
    }
    coverage_add(&run->coverage, log, &definitions);
    last_seen_read(seen, log, &run->binaries, run->merge);
    if (seen->definitions)
        call_paths_add(&run->paths, seen->definitions);
    for (uint32_t i = known; i < run->paths.count; i++) {
        const struct node *node = &run->paths.nodes[i];
        if (node->binary != NOT_DEFINED)
            key_table_add(&run->binaries.list[node->binary].addresses, &node->address);
    }
    definitions_free(&definitions);
}

static void open_logs(struct measurement *run)
{
    run->logs = memory_new(run->census.count, sizeof *run->logs);
    run->seen = memory_new(run->census.count, sizeof *run->seen);
    for (size_t i = 0; i < run->census.count; i++) {
        const struct process *process = &run->census.processes[i];
        struct log *log = &run->logs[run->log_count];
        struct error err;
        progress_show("reading call paths", i, run->census.count);
        if (log_open(log, process->path, &err) != LOG_READ) {
            log_close(log);
            run_notes_skip(run->merge, &err, &run->facts->first_failure);
            continue;
        }
        log->header.start_real = process->start_real;
        log->header.rank = process->rank; /* by which it was dealt, if it has gained one since */
        if (process->known_until > log->known_until)
            log->known_until = process->known_until;
        collect_addresses(run, log, &run->seen[run->log_count]);
        log_unmap(log);
        run->log_count++;
    }
}

/* Whether it is a helper that ended, or is not yet under way, without anything to show. */
static bool is_blank(struct log *log)
{
    struct log_state state;
    for (struct log_stream stream = { 0 }; log_next_stream(log, &stream);)
        if (log_open_wait(log, stream, &state))
            return false;
    return !log_header_samples(&log->header) && !log->header.has_calls &&
           log->header.rank == LOG_NO_RANK;
}

static void add_log(struct measurement *run, struct log *log, struct last_seen *seen)
{
    const struct log_header *header = &log->header;
    const uint64_t before = run->costs.samples, expected = log_header_samples(header);
    struct error err;
    run->lost_samples += header->lost_samples;
    merge_span(run->merge, log_rounded(header->start_real),
               log_rounded(header->start_real + log->known_until), header->command);
    if (!log_remap(log, &err)) {
        run_notes_skip(run->merge, &err, &run->facts->first_failure);
        return;
    }
    last_seen_place(seen, &run->costs);
    if (seen->count || !is_blank(log))
        costs_read(&run->costs, log, seen);
    run->looked_at += seen->count;
    log_unmap(log);
    /* The header counts a sample only after it was committed, so it never runs ahead. */
    const uint64_t found = run->costs.samples - before;
    const uint64_t missing = expected > found ? expected - found : 0;
    run->lost_samples += missing;
    if (log->is_damaged || missing)
        merge_note(run->merge, "%s is damaged or cut short; %" PRIu64 " of its samples are lost",
                   log->path, missing);
}

/* What the kernel reported of the launches that measured CPU time. */
static uint64_t used_time(const struct measurement *run)
{
    const uint64_t all = run->facts->usage.user + run->facts->usage.system;
    return all > run->unasked_time ? all - run->unasked_time : 0;
}

/* The CPU time that the kernel reported and no log has, if it is enough to matter. */
static uint64_t unseen_time(const struct measurement *run)
{
    const uint64_t used = used_time(run), seen = run->costs.cpu_time;
    const bool is_notable = used > seen + used / 20 && used > seen + NOTABLE_NS;
    return seen && is_notable && !run->facts->was_paused && !run->lost_samples ? used - seen : 0;
}

/* Collective. The metric of the first member that has met CPU time, as this one's merge has it. */
static uint32_t cpu_metric(struct measurement *run)
{
    const struct metric *own = &run->costs.cpu_metric;
    struct buffer all = { 0 };
    if (own->name) {
        buffer_varint(&all, own->decimals);
        buffer_string(&all, own->name);
        buffer_string(&all, own->unit);
        buffer_string(&all, own->description);
    }
    team_gather(run->team, &all);
    team_broadcast(run->team, &all);
    struct cursor in = team_read(&all);
    struct metric metric = { .decimals = (unsigned)cursor_varint(&in), .counts_samples = true };
    metric.name = cursor_string(&in);
    metric.unit = cursor_string(&in);
    metric.description = cursor_string(&in);
    const uint32_t number = merge_metric(run->merge, &metric);
    buffer_free(&all);
    return number;
}

/* As a thread of its own, so that every share is one of the true total. It follows the ranks. */
static void add_unseen_time(struct measurement *run)
{
    static const char name[] = UNMEASURED_PROGRAM;
    struct merge *merge = run->merge;
    struct value value = { .metric = cpu_metric(run), .amount = unseen_time(run) };
    if (run->team->member != run->facts->first_without_rank)
        return;
    value.context = places_enter_named(run->costs.places, (struct position){ 0 }, name).context;
    const uint64_t start = log_rounded(run->facts->start_real);
    merge_begin_thread(merge, &(struct thread){ .program = merge_string(merge, name),
                                                .rank = NO_RANK,
                                                .process_start = start });
    if (run->facts->is_traced) { /* at no known time, so as an instant */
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
    const uint64_t used = used_time(run);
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
    if (costs->guessed_waits > NOTABLE_NS && costs->guessed_waits > costs->cpu_time / 20)
        merge_note(run->merge,
                   "%.2f s of <blocked> are placed by the stacks before and after each sleep; in a "
                   "loop, it may have been between the calls that it is shown in",
                   (double)costs->guessed_waits / 1e9);
    if (unseen_time(run))
        merge_note(run->merge,
                   "%.2f s of the %.2f s of CPU time used are not in the data, but for their sum, "
                   "<not measured>: they went to "
                   "processes that were very brief, static, setuid or started with a cleared "
                   "environment, to threads that libc started itself, or to the last "
                   "milliseconds before an exit",
                   (double)unseen_time(run) / 1e9, (double)used / 1e9);
    if (costs->samples && !costs->cpu_time && !run->unasked_time &&
        run->facts->usage.system > used / 5 + NOTABLE_NS)
        merge_note(run->merge,
                   "%.0f%% of the CPU time was spent in the kernel, where counters do "
                   "not count; add -e usertime to see it",
                   100.0 * (double)run->facts->usage.system / (double)used);
}

static bool explain_no_samples(const struct measurement *run, const char *name, struct error *err)
{
    if (run->facts->stop_cause)
        return error_set(err,
                         "%s: has no samples, since the recording stopped: %s\nmeasure again "
                         "into another folder, with -o DIR",
                         name, strerror((int)run->facts->stop_cause));
    if (*run->facts->first_failure.text || run->lost_samples)
        return error_set(err, "%s: no sample can be read: %s\ncopy or measure the run again", name,
                         run->lost_samples ? "its logs are damaged"
                                           : run->facts->first_failure.text);
    if (!run->facts->log_count)
        return error_set(err,
                         "%s: has no logs, so the runtime never started in the program\n"
                         "it must be a dynamically linked program that uses glibc",
                         name);
    if (*run->facts->bad_ending)
        return error_set(err, "%s: has no samples: the program was %s before the first", name,
                         run->facts->bad_ending);
    if (run->facts->wants_calls) {
        const struct family family =
            family_of(__builtin_ctz(run->facts->wants_calls) % LOG_FAMILIES);
        return error_set(err, "%s: has no samples, and no %s was seen\n%s", name, family.counted,
                         family.advice);
    }
    no_samples_explain(err, run->facts->cpu_time, run->facts->usage.user + run->facts->usage.system,
                       run->facts->was_paused);
    return error_set(err, "%s: has no samples: %s", name, err->text);
}

static bool check_content(const struct measurement *run, const char *name, struct error *err)
{
    const struct cost_reader *costs = &run->costs;
    if (!costs->samples && !run->facts->has_calls && !run->looked_at)
        return explain_no_samples(run, name, err);
    return (costs->threads && costs->metrics) ||
           error_set(err,
                     "%s: its logs are damaged or cut short: they define no %s\ncopy or measure "
                     "the run again",
                     name, costs->threads ? "metric" : "thread");
}

/* From here on the counts are those of the whole run. */
static void sum_counts(struct measurement *run)
{
    struct cost_reader *costs = &run->costs;
    merge_count_samples(run->merge, costs->samples, costs->partial_stacks, run->lost_samples);
    uint64_t *const counts[] = { &costs->samples,      &costs->partial_stacks,
                                 &costs->helper_waits, &costs->guessed_waits,
                                 &costs->cpu_time,     &run->lost_samples,
                                 &run->looked_at,      &costs->threads,
                                 &costs->metrics };
    for (size_t i = 0; i < LENGTH(counts); i++)
        team_sum(run->team, counts[i], 1);
    team_agree(run->team, !*run->facts->first_failure.text, &run->facts->first_failure);
}

static bool read_logs(struct measurement *run, const struct source_options *options,
                      struct error *err)
{
    struct merge *merge = run->merge;
    const struct string_table *runs = &run->census.runs;
    char *origin = memory_printf("%s%s", runs->count ? runs->texts[0] : "",
                                 runs->count > 1 ? " and others" : "");
    merge_origin(merge, origin);
    if (run->facts->was_paused || run->facts->stop_cause || runs->count > 1)
        merge_mark_gaps(merge);
    progress_stage(0.01, 0.1);
    open_logs(run);
    merge_next_stage(merge);
    progress_stage(0.1, 0.12);
    if (!binaries_outline(&run->binaries, runs, options, merge, err)) {
        free(origin);
        return false;
    }
    merge_next_stage(merge);
    progress_stage(0.12, 0.6);
    run->costs.most_cpu_time = run->facts->most_cpu_time;
    run->costs.places =
        places_create(merge, &run->binaries, options->remaps, run->facts->start_real);
    call_paths_place(&run->paths, run->costs.places);
    for (size_t i = 0; i < run->log_count && !merge_has_failed(merge); i++) {
        progress_show("reading samples", i, run->log_count);
        add_log(run, &run->logs[i], &run->seen[i]);
    }
    sum_counts(run);
    merge_next_stage(merge);
    run->unasked_time = coverage_settle(&run->coverage, &run->census, merge, run->team);
    merge_next_stage(merge);
    if (unseen_time(run))
        add_unseen_time(run);
    note_quality(run);
    const bool ok = check_content(run, origin, err);
    free(origin);
    return ok;
}

static bool read_measurement(struct merge *merge, struct input *inputs, size_t count,
                             const struct source_options *options, struct error *err)
{
    struct measurement run = {
        .merge = merge,
        .team = options->team,
        .facts = &run.census.facts,
        .costs = { .merge = merge, .binaries = &run.binaries, .paths = &run.paths }
    };
    progress_stage(0, 0.01);
    const bool ok = census_take(&run.census, merge, inputs, count, run.team, err) &&
                    read_logs(&run, options, err);
    for (size_t i = 0; i < run.log_count; i++) {
        log_close(&run.logs[i]);
        last_seen_free(&run.seen[i]);
    }
    buffer_free(&run.coverage);
    free(run.seen);
    free(run.logs);
    call_paths_free(&run.paths);
    places_destroy(run.costs.places);
    binaries_free(&run.binaries);
    census_free(&run.census);
    return ok;
}

static bool recognises(struct input *input)
{
    return input->type != INPUT_PIPE && run_is_at(input->path);
}

const struct source measurement_source = { .name = "measurements",
                                           .merges_inputs = true,
                                           .is_shared = true,
                                           .files = FILES_GROW,
                                           .recognises = recognises,
                                           .read = read_measurement };

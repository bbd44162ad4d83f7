#include "db/query/lanes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/pattern.h"
#include "db/query/members.h"
#include "db/query/waiting.h"
#include "db/store/database.h"

struct thread lanes_thread(const struct lanes *lanes, size_t lane)
{
    return database_thread(profile_database(lanes->profile), lanes->threads[lane]);
}

static bool has_duration(struct database *db, uint32_t thread)
{
    const struct range times = database_trace_times(db, thread);
    return times.start < times.end;
}

static void add_lanes(struct lanes *lanes, const bool *is_quiet)
{
    struct profile *profile = lanes->profile;
    struct database *db = profile_database(profile);
    struct thread previous = { 0 };
    lanes->hidden_count = 0;
    for (uint32_t i = 0; i < profile_overview(profile)->threads; i++) {
        if (!profile_has_thread(profile, i) || !has_duration(db, i))
            continue;
        if (is_quiet && is_quiet[i]) {
            lanes->hidden_count++;
            continue;
        }
        const struct thread thread = database_thread(db, i);
        lanes->many_threads |= thread.number > 0;
        lanes->many_processes |=
            lanes->count && thread.rank == previous.rank && thread.pid != previous.pid;
        lanes->threads[lanes->count++] = i;
        previous = thread;
    }
}

/* What tells the lanes apart for a selection. */
static int64_t number_of(const struct lanes *lanes, size_t lane)
{
    struct database *db = profile_database(lanes->profile);
    const struct thread thread = lanes_thread(lanes, lane);
    return database_overview(db)->ranks > 1 ? (int64_t)thread.rank : (int64_t)thread.number;
}

static void keep_matching(struct lanes *lanes, const char *filter)
{
    struct number_set numbers = { 0 };
    struct error no_numbers;
    const bool is_list = number_set_parse(&numbers, filter, &no_numbers);
    struct pattern pattern;
    pattern_init(&pattern, filter);
    size_t kept = 0;
    for (size_t lane = 0; lane < lanes->count; lane++) {
        struct buffer name = { 0 };
        lanes_name(lanes, lane, true, &name);
        if (is_list ? number_set_has(&numbers, number_of(lanes, lane))
                    : pattern_matches(&pattern, buffer_text(&name)))
            lanes->threads[kept++] = lanes->threads[lane];
        buffer_free(&name);
    }
    lanes->count = kept;
    lanes->is_searched = !is_list;
    pattern_free(&pattern);
    free(numbers.ranges);
}

void lanes_list(const struct lanes *lanes, size_t first, size_t count, struct buffer *ranks,
                struct buffer *threads)
{
    struct database *db = profile_database(lanes->profile);
    const uint32_t *edge = lanes->threads + first, *end = edge + count;
    const int32_t low = database_thread(db, *edge).rank, high = database_thread(db, end[-1]).rank;
    if (database_overview(db)->ranks > 1 && low != NO_RANK && high != NO_RANK &&
        !lanes->is_searched && !(first && database_thread(db, edge[-1]).rank == low) &&
        !(first + count < lanes->count && database_thread(db, *end).rank == high))
        members_list_ranks(lanes->profile, lanes->threads + first, count, ranks);
    else
        members_list_threads(lanes->profile, lanes->threads + first, count, threads);
}

void lanes_choose(struct lanes *lanes, struct profile *profile, struct lane_choice choice)
{
    const size_t count = profile_overview(profile)->threads;
    *lanes = (struct lanes){ profile, .threads = memory_new(count, sizeof *lanes->threads) };
    bool *is_quiet = waiting_quiet_threads(profile);
    add_lanes(lanes, choice.all_threads ? NULL : is_quiet);
    if (!lanes->count)
        add_lanes(lanes, NULL);
    free(is_quiet);
    if (choice.filter && *choice.filter)
        keep_matching(lanes, choice.filter);
}

void lanes_free(struct lanes *lanes)
{
    free(lanes->threads);
}

static void put_thread(const struct thread *thread, struct buffer *out)
{
    buffer_printf(out, "%s %" PRIu32, thread->is_gpu_stream ? "GPU" : "thread", thread->number);
}

static void describe(struct database *db, const struct thread *thread, struct buffer *out)
{
    put_thread(thread, out);
    if (thread->program)
        buffer_printf(out, " of %s", database_string(db, thread->program));
    if (thread->pid)
        buffer_printf(out, ", pid %" PRIu32, thread->pid);
    if (thread->host)
        buffer_printf(out, " on %s", database_string(db, thread->host));
    if (thread->label)
        buffer_printf(out, " (%s)", database_string(db, thread->label));
}

void lanes_name(const struct lanes *lanes, size_t lane, bool full, struct buffer *out)
{
    struct database *db = profile_database(lanes->profile);
    const struct thread thread = lanes_thread(lanes, lane);
    const bool many_ranks = database_overview(db)->ranks > 1;
    const bool has_rank = many_ranks && thread.rank != NO_RANK;
    if (has_rank)
        buffer_printf(out, "rank %" PRId32 "%s", thread.rank, full ? ", " : "");
    if (full) {
        describe(db, &thread, out);
        return;
    }
    const bool has_process = lanes->many_processes || (many_ranks && !has_rank);
    if (has_process)
        buffer_printf(out, "%s%s", has_rank ? " " : "", database_string(db, thread.program));
    const char *label = database_string(db, thread.label), *stream = strstr(label, " GPUSTREAM ");
    const int lead = (int)strlen("GPUDEVICE ");
    if (stream && strncmp(label, "GPUDEVICE ", (size_t)lead) == 0 && stream > label + lead)
        buffer_printf(out, "%sGPU %.*s/%s", has_rank || has_process ? " " : "",
                      (int)(stream - label) - lead, label + lead, stream + strlen(" GPUSTREAM "));
    else if (!has_rank && !has_process)
        put_thread(&thread, out);
    else if (lanes->many_threads)
        buffer_printf(out, ":%" PRIu32 "%s", thread.number, thread.is_gpu_stream ? " GPU" : "");
}

#include "db/query/lanes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/pattern.h"
#include "db/store/database.h"

enum { QUIET_RATIO = 100, WAITING_RATIO = 10 };

static bool is_waiting(struct database *db, uint32_t at)
{
    static const char *const words[] = { "poll", "wait", "sleep", "select", "futex" };
    while (at && !kind_is_frame(database_context_kind(db, at)))
        at = database_context(db, at).parent;
    const char *name = database_string(db, database_scope(db, database_context(db, at).scope).name);
    for (size_t i = 0; i < LENGTH(words); i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

struct waits {
    struct database *db;
    uint64_t least, sum;
};

static void add_wait(void *opaque, uint32_t thread, struct value value)
{
    (void)thread;
    struct waits *waits = opaque;
    if (!value.metric && value.amount >= waits->least && is_waiting(waits->db, value.context))
        waits->sum += value.amount;
}

/* An imported metric may count waits too, or be of no concern to the thread, as a GPU's is. */
static bool is_quiet(struct profile *profile, uint32_t thread, uint64_t busiest)
{
    const uint64_t total = profile_thread_total(profile, thread, 0);
    if (profile_overview(profile)->trace_kind == TRACE_OF_COSTS)
        return total < busiest / QUIET_RATIO;
    struct waits waits = { profile_database(profile), total / QUIET_RATIO, 0 };
    if (database_thread(waits.db, thread).number)
        profile_visit_values(profile, thread, add_wait, &waits);
    return waits.sum > total - total / WAITING_RATIO;
}

static bool has_duration(struct database *db, uint32_t thread)
{
    const struct range trace = database_trace(db, thread);
    return trace.end - trace.start >= 2 && database_trace_record(db, trace.start).time !=
                                               database_trace_record(db, trace.end - 1).time;
}

static void add_lanes(struct lanes *lanes, bool all_threads, uint64_t busiest)
{
    struct profile *profile = lanes->profile;
    struct database *db = profile_database(profile);
    struct thread previous = { 0 };
    lanes->hidden_count = 0;
    for (uint32_t i = 0; i < profile_overview(profile)->threads; i++) {
        if (!profile_has_thread(profile, i) || !has_duration(db, i))
            continue;
        if (!all_threads && is_quiet(profile, i, busiest)) {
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
    const struct thread thread = database_thread(db, lanes->threads[lane]);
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
    pattern_free(&pattern);
    free(numbers.ranges);
}

static void list_numbers(const int64_t *numbers, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        const int64_t low = numbers[i];
        while (low >= 0 && i + 1 < count && (uint64_t)(numbers[i + 1] - numbers[i]) <= 1)
            i++;
        if (low >= 0)
            buffer_printf(out, "%s%" PRId64, out->size ? "," : "", low);
        if (numbers[i] > low)
            buffer_printf(out, "-%" PRId64, numbers[i]);
    }
}

void lanes_list(const struct lanes *lanes, size_t first, size_t count, struct buffer *ranks,
                struct buffer *threads)
{
    struct database *db = profile_database(lanes->profile);
    int64_t *numbers = memory_new(2 * count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        const struct thread thread = database_thread(db, lanes->threads[first + i]);
        numbers[i] = thread.rank;
        numbers[count + i] = thread.number;
    }
    const bool many_ranks = database_overview(db)->ranks > 1;
    if (many_ranks)
        list_numbers(numbers, count, ranks);
    if (!many_ranks || (lanes->many_threads && numbers[0] == numbers[count - 1]))
        list_numbers(numbers + count, count, threads);
    free(numbers);
}

void lanes_choose(struct lanes *lanes, struct profile *profile, struct lane_choice choice)
{
    const size_t count = profile_overview(profile)->threads;
    *lanes = (struct lanes){ profile, .threads = memory_new(count, sizeof *lanes->threads) };
    uint64_t busiest = 0;
    for (uint32_t thread = 0; thread < count; thread++) {
        const uint64_t total = profile_thread_total(profile, thread, 0);
        busiest = total > busiest ? total : busiest;
    }
    add_lanes(lanes, choice.all_threads, busiest);
    if (!lanes->count)
        add_lanes(lanes, true, busiest);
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
    const struct thread thread = database_thread(db, lanes->threads[lane]);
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
    if (!has_rank && !has_process)
        put_thread(&thread, out);
    else if (lanes->many_threads)
        buffer_printf(out, ".%" PRIu32 "%s", thread.number, thread.is_gpu_stream ? " GPU" : "");
}

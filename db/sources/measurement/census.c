#include "db/sources/measurement/census.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/sources/measurement/clocks.h"

/* Threads that share less than this would only make the database larger. */
enum { LEAST_THREAD_BYTES = 2 * 1024 * 1024 };

static void put_texts(struct buffer *out, const struct string_table *texts, uint32_t member,
                      uint32_t members)
{
    for (uint64_t i = (uint64_t)texts->count * member / members;
         i < (uint64_t)texts->count * (member + 1) / members; i++)
        buffer_string(out, texts->texts[i]);
    buffer_add(out, "", 1);
}

/* Gives each member the runs, its launch records and its logs: three lists that end in "". */
static void list_files(struct census *census, const struct input *inputs, size_t count,
                       struct team *team, struct buffer *lists)
{
    struct run_files files = { 0 };
    for (size_t i = 0; i < count; i++)
        run_files_add(&files, inputs[i].path);
    for (uint32_t member = team->size; !team->member && member-- > 0;) {
        lists->size = 0;
        put_texts(lists, &files.runs, 0, 1);
        put_texts(lists, &files.launches, member, team->size);
        put_texts(lists, &files.logs, member, team->size);
        if (member)
            team_send(team, member, lists);
    }
    if (team->member)
        team_receive(team, 0, lists);
    census->launches = files.launches;
    files.launches = (struct string_table){ 0 };
    run_files_free(&files);
}

static void put_process(struct buffer *out, const struct process *process)
{
    buffer_add(out, process, sizeof *process);
    buffer_string(out, process->path);
}

static void take_processes(struct census *census, const struct buffer *bytes)
{
    size_t capacity = census->count = 0;
    for (struct cursor in = team_read(bytes); cursor_left(&in); census->count++) {
        census->processes =
            memory_grow(census->processes, &capacity, census->count + 1, sizeof *census->processes);
        struct process *process = &census->processes[census->count];
        memcpy(process, cursor_take(&in, sizeof *process), sizeof *process);
        process->path = string_table_keep(&census->paths, cursor_string(&in));
    }
}

static uint64_t put_marks(struct buffer *out, struct log *log)
{
    uint64_t count = 0;
    for (struct log_stream stream = { 0 };
         log->header.has_calls & 1 << LOG_MPI && log_next_stream(log, &stream);) {
        struct log_reader reader = log_read(log, stream);
        for (struct log_mark mark; log_next_mark(&reader, &mark); count++)
            buffer_add(out, &mark, sizeof mark);
    }
    return count;
}

static bool look_at_logs(struct census *census, struct merge *merge, struct cursor *paths,
                         struct buffer *found, struct buffer *marks, struct error *err)
{
    const size_t all = cursor_left(paths);
    for (const char *path; *(path = cursor_string(paths));) {
        progress_show("finding processes", all - cursor_left(paths), all);
        struct log log;
        const enum log_result result = log_open(&log, path, err);
        if (result == LOG_READ) {
            struct process process = process_of(&log);
            process.mark_count = put_marks(marks, &log);
            put_process(found, &process);
        } else if (result == LOG_UNREADABLE) {
            run_notes_skip(merge, err, &census->facts.first_failure);
        }
        log_close(&log);
        if (result == LOG_TOO_NEW)
            return false;
    }
    return true;
}

static void sum_up(struct run_facts *facts, const struct process *processes, size_t count)
{
    facts->log_count = count;
    facts->is_traced = count && processes->is_traced;
    for (size_t i = 0; i < count; i++) {
        const struct process *process = &processes[i];
        facts->cpu_time += process->cpu_time;
        facts->was_paused |= process->was_paused;
        facts->has_calls |= process->has_calls;
        facts->wants_calls |= process->wants_calls;
        if (*process->ending)
            memcpy(facts->bad_ending, process->ending, sizeof facts->bad_ending);
        if (process->stop_cause)
            facts->stop_cause = process->stop_cause;
        if (process->cpu_time > facts->most_cpu_time)
            facts->most_cpu_time = process->cpu_time;
        if (!i || process->start_real < facts->start_real)
            facts->start_real = process->start_real;
    }
}

/* As their threads are sorted in a database. */
static int compare_processes(const struct process *a, const struct process *b)
{
    const uint64_t a_start = log_rounded(a->start_real), b_start = log_rounded(b->start_real);
    const int hosts = strcmp(a->host, b->host);
    return a->rank != b->rank   ? COMPARE((uint32_t)a->rank, (uint32_t)b->rank)
           : hosts              ? hosts
           : a_start != b_start ? COMPARE(a_start, b_start)
                                : COMPARE(a->pid, b->pid);
}

static int compare_logs(const void *left, const void *right)
{
    const struct process *a = left, *b = right;
    const int order = compare_processes(a, b);
    return order ? order : strcmp(a->path, b->path);
}

static bool belong_together(const struct process *a, const struct process *b)
{
    return a->rank == b->rank && (a->rank != LOG_NO_RANK || !compare_processes(a, b));
}

/* The leader keeps the first share. */
static void deal_out(struct census *census, struct team *team)
{
    struct process *processes = census->processes;
    memory_sort(processes, census->count, sizeof *processes, compare_logs);
    uint64_t all = 0, dealt = 0;
    for (size_t i = 0; i < census->count; i++)
        all += processes[i].size;
    const uint64_t worthwhile = all / LEAST_THREAD_BYTES + 1;
    const uint64_t takers =
        team->shares_memory && worthwhile < team->size ? worthwhile : team->size;
    const size_t count = census->count;
    struct buffer share = { 0 };
    for (size_t member = 0, i = 0; member < team->size; member++, share.size = 0) {
        const uint64_t due = member + 1 >= takers ? UINT64_MAX : all / takers * (member + 1);
        for (const size_t first = i;
             i < count && (dealt + processes[i].size / 2 < due ||
                           (i > first && belong_together(&processes[i - 1], &processes[i])));
             i++) {
            put_process(&share, &processes[i]);
            dealt += processes[i].size;
            if (processes[i].rank != LOG_NO_RANK)
                census->facts.first_without_rank = (uint32_t)member;
        }
        if (member)
            team_send(team, (uint32_t)member, &share);
        else
            census->count = i;
    }
    buffer_free(&share);
}

static void share_facts(struct run_facts *facts, struct team *team)
{
    struct buffer bytes = { 0 };
    team_agree(team, !*facts->first_failure.text, &facts->first_failure);
    buffer_add(&bytes, facts, sizeof *facts);
    team_broadcast(team, &bytes);
    memcpy(facts, bytes.bytes, sizeof *facts);
    buffer_free(&bytes);
}

bool census_take(struct census *census, struct merge *merge, const struct input *inputs,
                 size_t count, struct team *team, struct error *err)
{
    struct buffer lists = { 0 }, found = { 0 }, starts = { 0 }, marks = { 0 };
    *census = (struct census){ 0 };
    list_files(census, inputs, count, team, &lists);
    struct cursor paths = team_read(&lists);
    for (const char *run; *(run = cursor_string(&paths));)
        string_table_add(&census->runs, run);
    bool ok = run_notes_add_launches(merge, &paths, team, &census->facts.usage, &starts, err);
    merge_next_stage(merge);
    ok = team_agree(team, ok && look_at_logs(census, merge, &paths, &found, &marks, err), err);
    merge_next_stage(merge);
    team_gather(team, &marks);
    team_gather(team, &found);
    if (team->member)
        team_receive(team, 0, &found);
    take_processes(census, &found);
    if (!team->member) {
        census->facts.has_shifted_clocks = clocks_align(
            census->processes, census->count, (const struct log_mark *)marks.bytes, merge);
        sum_up(&census->facts, census->processes, census->count);
        run_notes_add_processes(merge, census->processes, census->count);
        deal_out(census, team);
    }
    share_facts(&census->facts, team);
    if (!census->facts.has_shifted_clocks) /* the launchers read theirs as they were */
        run_notes_add_starts(merge, &starts);
    merge_next_stage(merge);
    buffer_free(&lists);
    buffer_free(&found);
    buffer_free(&starts);
    buffer_free(&marks);
    return ok;
}

void census_free(struct census *census)
{
    string_table_free(&census->runs);
    string_table_free(&census->launches);
    string_table_free(&census->paths);
    free(census->processes);
}

#include "db/sources/measurement/binaries.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/log_format.h"
#include "common/memory.h"
#include "common/progress.h"

struct task {
    struct binary *binary;
    char *structure_file;
    struct error structure_error, error; /* empty if there was none */
};

struct work {
    struct task **queue;
    size_t count;
    _Atomic size_t next;
    const struct string_table *runs;
    const struct source_options *options;
    pthread_t first_thread;
};

uint32_t binaries_add(struct binaries *binaries, const char *id, const char *path)
{
    const uint32_t number = string_table_add(&binaries->ids, id);
    binaries->list =
        memory_grow(binaries->list, &binaries->capacity, number + 1, sizeof *binaries->list);
    struct binary *binary = &binaries->list[number];
    path = string_table_keep(&binary->paths, path);
    if (!binary->id || strcmp(path, binary->path) < 0)
        binary->path = path;
    binary->id = binaries->ids.texts[number];
    binary->addresses.key_size = sizeof(uint64_t);
    return number;
}

void binaries_free(struct binaries *binaries)
{
    for (uint32_t i = 0; i < binaries->ids.count; i++) {
        key_table_free(&binaries->list[i].addresses);
        outline_destroy(binaries->is_borrowed ? NULL : binaries->list[i].outline);
        free(binaries->is_borrowed ? NULL : binaries->list[i].found_at);
        string_table_free(&binaries->list[i].paths);
    }
    free(binaries->list);
    string_table_free(&binaries->ids);
}

static void match_structure_files(struct task *tasks, size_t count, const char *folder, bool warns)
{
    struct file_list files;
    struct error err;
    if (!file_list(&files, folder, &err))
        return;
    for (size_t f = 0; f < files.count; f++) {
        char id[MODULE_ID_SIZE];
        if (!path_has_suffix(files.paths[f], ".struct"))
            continue;
        if (!outline_file_id(files.paths[f], id, &err)) {
            if (warns)
                cli_message("warning: ignoring %s", err.text);
            continue;
        }
        for (size_t i = 0; i < count; i++)
            if (!tasks[i].structure_file && strcmp(tasks[i].binary->id, id) == 0)
                tasks[i].structure_file = memory_string(files.paths[f]);
    }
    file_list_free(&files);
}

/* Keeps `path` if the binary there is the measured one, and frees it otherwise. */
static void consider(struct binary *binary, char *path)
{
    char id[MODULE_ID_SIZE];
    struct error ignored;
    if (!binary->found_at && outline_binary_id(path, id, &ignored) && strcmp(id, binary->id) == 0)
        binary->found_at = path;
    else
        free(path);
}

static void locate(struct binary *binary, const struct string_table *runs)
{
    consider(binary, memory_string(binary->path));
    for (uint32_t i = 0; i < binary->paths.count; i++)
        consider(binary, memory_string(binary->paths.texts[i]));
    for (uint32_t i = 0; i < runs->count; i++)
        consider(binary, memory_printf("%s/%s" SAVED_MODULE_SUFFIX, runs->texts[i], binary->id));
    consider(binary, path_join(".", path_base(binary->path)));
}

static void perform(struct task *task, const struct work *work)
{
    struct binary *binary = task->binary;
    locate(binary, work->runs);
    if (task->structure_file)
        binary->outline = outline_read(task->structure_file, &task->structure_error);
    if (binary->outline)
        return;
    if (!binary->found_at) {
        error_format(&task->error, "%s %s", binary->path,
                     file_exists(binary->path) ? "has changed since it was measured"
                                               : "no longer exists");
        return;
    }
    const size_t count = binary->addresses.count;
    uint64_t *sorted = memory_new(count, sizeof *sorted);
    memcpy(sorted, binary->addresses.keys, count * sizeof *sorted);
    memory_sort(sorted, count, sizeof *sorted, compare_keys);
    const struct outline_request request = { .path = binary->found_at,
                                             .name = path_base(binary->path),
                                             .addresses = sorted,
                                             .address_count = count };
    binary->outline = outline_analyse(&request, &task->error);
    free(sorted);
}

static void *work_through(void *opaque)
{
    struct work *work = opaque;
    for (size_t i; (i = work->next++) < work->count;) {
        if (pthread_equal(pthread_self(), work->first_thread))
            progress_show("analysing binaries", i, work->count);
        perform(work->queue[i], work);
    }
    return NULL;
}

static int largest_first(const void *left, const void *right)
{
    const struct task *a = *(struct task *const *)left, *b = *(struct task *const *)right;
    return COMPARE(b->binary->addresses.count, a->binary->addresses.count);
}

static void run_tasks(struct work *work)
{
    const size_t jobs = work->options->jobs < work->count ? work->options->jobs : work->count;
    pthread_t *threads = memory_new(jobs, sizeof *threads);
    size_t started = 0;
    memory_sort(work->queue, work->count, sizeof *work->queue, largest_first);
    while (started + 1 < jobs && pthread_create(&threads[started], NULL, work_through, work) == 0)
        started++;
    work_through(work);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
}

static void report(const struct task *task, struct merge *merge)
{
    const struct outline *outline = task->binary->outline;
    if (*task->structure_error.text)
        cli_message("warning: ignoring %s", task->structure_error.text);
    if (*task->error.text)
        merge_note(merge,
                   "%s, so its code is shown by address; put the measured binary or its "
                   ".struct file in this folder and build again",
                   task->error.text);
    for (size_t i = 0; outline && i < outline->warning_count; i++)
        merge_note(merge, "%s: %s", path_base(task->binary->path), outline->warnings[i]);
}

static void outline_all(struct binaries *binaries, const struct string_table *runs,
                        const struct source_options *options, struct merge *merge)
{
    struct task *tasks = memory_new(binaries->ids.count, sizeof *tasks);
    struct work work = { .queue = memory_new(binaries->ids.count, sizeof *work.queue),
                         .runs = runs,
                         .options = options,
                         .first_thread = pthread_self() };
    for (uint32_t i = 0; i < binaries->ids.count; i++) {
        if (!binaries->list[i].addresses.count)
            continue;
        tasks[work.count].binary = &binaries->list[i];
        work.queue[work.count] = &tasks[work.count];
        work.count++;
    }
    match_structure_files(tasks, work.count, ".", !options->team->member);
    for (uint32_t i = 0; i < runs->count; i++)
        match_structure_files(tasks, work.count, runs->texts[i], !options->team->member);
    run_tasks(&work);
    for (size_t i = 0; i < work.count; i++) {
        if (!options->team->member)
            report(&tasks[i], merge);
        free(tasks[i].structure_file);
    }
    free(work.queue);
    free(tasks);
}

static void pack(void *opaque, struct buffer *out)
{
    const struct binaries *binaries = opaque;
    for (const struct binary *binary = binaries->list;
         binary < binaries->list + binaries->ids.count; binary++) {
        buffer_add(out, binary->id, strlen(binary->id) + 1);
        buffer_varint(out, binary->paths.count);
        for (uint32_t i = 0; i < binary->paths.count; i++)
            buffer_add(out, binary->paths.texts[i], strlen(binary->paths.texts[i]) + 1);
        buffer_varint(out, binary->addresses.count);
        for (uint32_t i = 0; i < binary->addresses.count; i++)
            buffer_varint(out, ((const uint64_t *)binary->addresses.keys)[i]);
    }
}

static void absorb(void *opaque, uint32_t from, struct cursor *in)
{
    (void)from;
    struct binaries *binaries = opaque;
    while (cursor_left(in)) {
        const char *id = cursor_string(in);
        uint32_t number = 0;
        for (uint64_t left = cursor_varint(in); left; left--)
            number = binaries_add(binaries, id, cursor_string(in));
        for (uint64_t left = cursor_varint(in); left; left--)
            key_table_add(&binaries->list[number].addresses, &(uint64_t){ cursor_varint(in) });
    }
}

static void borrow(struct binaries *binaries, struct team *team)
{
    struct buffer pointer = { 0 };
    const struct binaries *leaders = binaries;
    buffer_add(&pointer, &leaders, sizeof leaders);
    team_broadcast(team, &pointer);
    memcpy(&leaders, pointer.bytes, sizeof leaders);
    for (uint32_t i = 0; team->member && i < binaries->ids.count; i++) {
        const struct binary *own =
            &leaders->list[string_table_find(&leaders->ids, binaries->list[i].id)];
        binaries->list[i].outline = own->outline;
        binaries->list[i].found_at = own->found_at;
    }
    binaries->is_borrowed = team->member;
    buffer_free(&pointer);
    team_agree(team, true,
               &(struct error){ 0 }); /* the leader adds no binary before all have looked */
}

/* Threads use the leader's outlines. Ranks each make the same ones. */
void binaries_outline(struct binaries *binaries, const struct string_table *runs,
                      const struct source_options *options, struct merge *merge)
{
    struct team *team = options->team;
    struct buffer bytes = { 0 };
    team_reduce(team, pack, absorb, binaries);
    if (!team->member && team->size > 1)
        pack(binaries, &bytes);
    team_broadcast(team, &bytes);
    struct cursor in = team_read(&bytes);
    if (team->member)
        absorb(binaries, 0, &in);
    buffer_free(&bytes);
    if (!team->member || !team->shares_memory)
        outline_all(binaries, runs, options, merge);
    if (team->shares_memory)
        borrow(binaries, team);
}

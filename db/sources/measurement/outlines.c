#include "db/sources/measurement/outlines.h"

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

void outlines_make(struct binaries *binaries, const struct string_table *runs,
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

#include "db/sources/measurement/outlines.h"

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/parallel.h"
#include "common/progress.h"
#include "db/sources/measurement/function_identity.h"
#include "db/sources/measurement/loop_identity.h"
#include "db/sources/remap.h"

struct task {
    struct binary *binary;
    struct string_table structure_files;
    struct error structure_error, error; /* the former is empty if there was none */
};

struct work {
    struct task **queue;
    size_t count;
    const struct string_table *runs, *remaps;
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
            if (strcmp(tasks[i].binary->module.id, id) == 0)
                string_table_add(&tasks[i].structure_files, files.paths[f]);
    }
    file_list_free(&files);
}

static struct outline *analyse(struct task *task)
{
    struct binary *binary = task->binary;
    const size_t count = binary->addresses.count;
    uint64_t *sorted = memory_new(count, sizeof *sorted);
    memcpy(sorted, binary->addresses.keys, count * sizeof *sorted);
    memory_sort(sorted, count, sizeof *sorted, compare_keys);
    const struct outline_request request = { .path = binary->found_at,
                                             .id = binary->module.id,
                                             .name = path_base(binary->module.path),
                                             .addresses = sorted,
                                             .address_count = count };
    struct outline *outline = outline_analyse(&request, &task->error);
    free(sorted);
    return outline;
}

/* Symbols, debug information or source files may have turned up since a structure file was made. */
static void prefer_binary(struct task *task)
{
    struct binary *binary = task->binary;
    struct outline *stored = binary->outline;
    const uint32_t sources = stored ? outline_count_sources(stored, binary->found_at).usable : 0;
    /* Fewer warnings prove nothing, since only the sampled functions are analysed. */
    const bool has_lost = stored && stored->has_debug_info && sources < stored->source_count;
    struct outline *fresh =
        has_lost || (stored && outline_is_full(stored, sources)) ? NULL : analyse(task);
    if (!fresh)
        return;
    if (stored)
        fresh->source_count = sources; /* its own count is of the sampled functions only */
    const bool is_better = !stored || outline_says_more(fresh, stored);
    binary->outline = is_better ? fresh : stored;
    outline_destroy(is_better ? stored : fresh);
}

static char *locate(const struct measured_module *module, const struct work *work,
                    struct error *err)
{
    struct measured_module moved = { .id = module->id, .path = module->path };
    for (uint32_t i = 0; i < module->paths.count; i++) {
        char *now = remap_path(work->remaps, module->paths.texts[i]);
        string_table_add(&moved.paths, module->paths.texts[i]);
        string_table_add(&moved.paths, now);
        free(now);
    }
    char *found = outline_locate(&moved, work->runs, err);
    string_table_free(&moved.paths);
    return found;
}

static void perform(struct task *task, const struct work *work)
{
    struct binary *binary = task->binary;
    binary->found_at = locate(&binary->module, work, &task->error);
    for (uint32_t i = 0; i < task->structure_files.count; i++)
        outline_read_better(task->structure_files.texts[i], &binary->outline,
                            &task->structure_error);
    if (binary->found_at)
        prefer_binary(task);
    if (!binary->outline)
        return;
    const struct key_table *addresses = &binary->addresses;
    functions_unify(binary->outline, addresses->keys, addresses->count);
    binary->loop_widths = loop_widths(binary->outline, addresses->keys, addresses->count);
}

static void take_task(void *state, size_t number, unsigned worker)
{
    const struct work *work = state;
    if (!worker)
        progress_show("analysing binaries", number, work->count);
    perform(work->queue[number], work);
}

static int largest_first(const void *left, const void *right)
{
    const struct task *a = *(struct task *const *)left, *b = *(struct task *const *)right;
    return COMPARE(b->binary->addresses.count, a->binary->addresses.count);
}

static void report(const struct task *task, struct merge *merge)
{
    const struct outline *outline = task->binary->outline;
    if (*task->structure_error.text)
        cli_message("warning: ignoring %s", task->structure_error.text);
    if (!outline)
        merge_note(merge,
                   "%s, so its code is shown by address; put the measured binary or its "
                   ".struct file in this folder, or say with -R where it is, and build again",
                   task->error.text);
    for (size_t i = 0; outline && i < outline->warning_count; i++)
        merge_note(merge, "%s: %s", path_base(task->binary->module.path), outline->warnings[i]);
}

void outlines_make(struct binaries *binaries, const struct string_table *runs,
                   const struct source_options *options, struct merge *merge)
{
    struct task *tasks = memory_new(binaries->ids.count, sizeof *tasks);
    struct work work = { .queue = memory_new(binaries->ids.count, sizeof *work.queue),
                         .runs = runs,
                         .remaps = options->remaps };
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
    memory_sort(work.queue, work.count, sizeof *work.queue, largest_first);
    parallel_for(work.count, options->jobs, take_task, &work);
    for (size_t i = 0; i < work.count; i++) {
        if (!options->team->member)
            report(&tasks[i], merge);
        string_table_free(&tasks[i].structure_files);
    }
    free(work.queue);
    free(tasks);
}

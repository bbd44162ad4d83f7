#include "struct/run_modules.h"

#include <stdlib.h>

#include "common/cli.h"
#include "common/log_reader.h"
#include "common/memory.h"
#include "common/progress.h"

static void add_modules(struct run_modules *modules, struct log *log, struct log_stream stream)
{
    struct log_reader reader = log_read(log, stream);
    struct log_module defined;
    struct cursor fields;
    for (uint64_t type; log_next_definition(&reader, &type, &fields);) {
        if (type != LOG_MODULE || !log_read_module(&fields, &defined))
            continue;
        const uint32_t number = string_table_add(&modules->ids, defined.id);
        modules->list =
            memory_grow(modules->list, &modules->capacity, number + 1, sizeof *modules->list);
        modules->list[number].id = modules->ids.texts[number];
        measured_module_add_path(&modules->list[number], defined.path);
    }
}

static bool add_log(struct run_modules *modules, const char *path)
{
    struct log log;
    struct error err;
    const bool ok = log_open(&log, path, &err) == LOG_READ;
    for (struct log_stream stream = { 0 }; ok && log_next_stream(&log, &stream);)
        add_modules(modules, &log, stream);
    if (!ok)
        cli_message("%s", err.text);
    else if (log.is_damaged)
        cli_message("warning: %s is damaged or cut short; only the rest of it was read", path);
    log_close(&log);
    return ok;
}

static int compare_by_path(const void *first, const void *second)
{
    const struct measured_module *a = first, *b = second;
    const int order = strcmp(a->path, b->path);
    return order ? order : strcmp(a->id, b->id);
}

void run_modules_read(struct run_modules *modules, const char *path)
{
    *modules = (struct run_modules){ .is_complete = true };
    run_files_add(&modules->files, path);
    modules->folder = modules->files.runs.count ? modules->files.runs.texts[0] : path;
    for (uint32_t i = 0; i < modules->files.logs.count; i++) {
        progress_show("reading logs", i, modules->files.logs.count);
        modules->is_complete &= add_log(modules, modules->files.logs.texts[i]);
    }
    memory_sort(modules->list, modules->ids.count, sizeof *modules->list, compare_by_path);
}

void run_modules_free(struct run_modules *modules)
{
    for (uint32_t i = 0; i < modules->ids.count; i++)
        string_table_free(&modules->list[i].paths);
    free(modules->list);
    string_table_free(&modules->ids);
    run_files_free(&modules->files);
}

struct outline *run_modules_find_structure(const struct measured_module *module, const char *folder,
                                           char **path)
{
    struct file_list files;
    struct error ignored;
    struct outline *found = NULL;
    char id[MODULE_ID_SIZE];
    *path = NULL;
    file_list(&files, folder, &ignored);
    for (size_t i = 0; i < files.count; i++) {
        if (path_has_suffix(files.paths[i], ".struct") &&
            outline_file_id(files.paths[i], id, &ignored) && strcmp(id, module->id) == 0 &&
            outline_read_better(files.paths[i], &found, &ignored)) {
            free(*path);
            *path = memory_string(files.paths[i]);
        }
    }
    file_list_free(&files);
    return found;
}

/*
 * HPCToolkit's database before 2022: experiment.xml, and perhaps a .metric-db file for each thread.
 * Those have every digit, where the XML has six, so they are used for each metric that they cover.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/sources/hpctoolkit/experiment.h"
#include "db/sources/source.h"

#define EXPERIMENT_FILE "experiment.xml"
#define THREAD_SUFFIX ".metric-db"
#define THREAD_TAG "HPCPROF-metricdb"
#define AGREEMENT 1e-4

enum { ORDER_AT = 23, NODES_AT = 24, METRICS_AT = 28, HEADER_SIZE = 32, FIELDS_IN_NAME = 5 };

struct reader {
    struct merge *merge;
    struct experiment experiment;
    struct hpc_value *sums; /* from the XML */
    size_t sum_count;
    struct file_list files;
    size_t thread_count; /* the first of `files` are theirs */
    struct coverage {
        double in_xml, in_files;
        bool is_by_thread;
    } * coverage; /* by metric */
};

static uint64_t get_number(const struct mapped_file *file, uint64_t at, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | file->bytes[at + (file->bytes[ORDER_AT] == 'b' ? i : size - 1 - i)];
    return value;
}

static bool reject(struct error *err, const char *path, uint64_t at, const char *cause)
{
    return error_set(err,
                     "%s: byte %" PRIu64 ": %s\ncopy the file again; without it, the sums over all "
                     "threads can be opened",
                     path, at, cause);
}

static bool has_column(const struct reader *reader, const char *path,
                       const struct thread_column *column)
{
    const char *prefix = merge_text(reader->merge, column->prefix);
    return strncmp(path_base(path), prefix, strlen(prefix)) == 0;
}

/* One of a file's columns that is in use, or NULL. */
static const struct thread_column *find_column(const struct reader *reader, const char *path)
{
    for (size_t i = 0; i < reader->experiment.column_count; i++) {
        const struct thread_column *column = &reader->experiment.columns[i];
        if (reader->coverage[column->metric].is_by_thread && has_column(reader, path, column))
            return column;
    }
    return NULL;
}

/* Row n - 1 is for the node with the id n. */
static bool read_rows(struct reader *reader, const struct mapped_file *file, const char *path,
                      struct error *err)
{
    const struct experiment *experiment = &reader->experiment;
    struct hpc_tree *tree = &reader->experiment.tree;
    if (file->size < HEADER_SIZE)
        return reject(err, path, file->size, "the file is cut short, within its header");
    if (memcmp(file->bytes, THREAD_TAG, strlen(THREAD_TAG)) != 0)
        return reject(err, path, 0, "it does not start as a .metric-db file does");
    const uint64_t rows = get_number(file, NODES_AT, 4), width = get_number(file, METRICS_AT, 4);
    if (rows * width > (file->size - HEADER_SIZE) / sizeof(double))
        return reject(err, path, file->size, "the file is cut short, or its header is damaged");
    for (size_t i = 0; i < experiment->column_count; i++) {
        const struct thread_column *column = &experiment->columns[i];
        if (!has_column(reader, path, column))
            continue;
        for (uint32_t node = 1; node < tree->node_count; node++) {
            const uint64_t row = (uint64_t)tree->nodes[node].id - 1;
            if (row >= rows || node > rows || column->position >= width)
                return reject(err, path, NODES_AT, "it lacks nodes or metrics of " EXPERIMENT_FILE);
            const uint64_t at = HEADER_SIZE + (row * width + column->position) * sizeof(double);
            const uint64_t bits = get_number(file, at, sizeof bits);
            struct hpc_value value = { node, column->metric, 0 };
            memcpy(&value.value, &bits, sizeof bits);
            if (!isfinite(value.value))
                return reject(err, path, at, "a value is not a number");
            if (bits && reader->coverage[value.metric].is_by_thread)
                hpc_tree_add_value(tree, value);
        }
    }
    return true;
}

/* Leaves them in the tree. */
static bool read_values(struct reader *reader, size_t thread, struct error *err)
{
    struct mapped_file file;
    const char *path = reader->files.paths[thread];
    progress_show("reading threads", thread, reader->thread_count);
    const bool ok = file_map(&file, path, err) && read_rows(reader, &file, path, err);
    file_unmap(&file);
    return ok;
}

static void take_sums(struct reader *reader)
{
    for (size_t i = 0; i < reader->sum_count; i++)
        if (!reader->coverage[reader->sums[i].metric].is_by_thread)
            hpc_tree_add_value(&reader->experiment.tree, reader->sums[i]);
}

static double top_value(const struct hpc_tree *tree, const struct hpc_value *value)
{
    return value->node && !tree->nodes[value->node].parent ? value->value : 0;
}

static void find_files(struct reader *reader, const char *folder)
{
    struct error ignored;
    struct file_list *files = &reader->files;
    if (!folder || !reader->experiment.column_count || !file_list(files, folder, &ignored))
        return;
    for (size_t i = 0; i < files->count; i++) {
        char *path = files->paths[i];
        if (path_has_suffix(path, THREAD_SUFFIX)) {
            files->paths[i] = files->paths[reader->thread_count];
            files->paths[reader->thread_count++] = path;
        }
    }
}

/* The files are used only if they add up to what the XML says, which they cannot if one is gone. */
static bool survey(struct reader *reader, struct error *err)
{
    struct hpc_tree *tree = &reader->experiment.tree;
    for (size_t i = 0; i < reader->experiment.column_count; i++)
        reader->coverage[reader->experiment.columns[i].metric].is_by_thread = true;
    for (size_t i = 0; i < reader->sum_count; i++)
        reader->coverage[reader->sums[i].metric].in_xml += top_value(tree, &reader->sums[i]);
    for (size_t thread = 0; thread < reader->thread_count; thread++) {
        if (!read_values(reader, thread, err))
            return false;
        for (size_t i = 0; i < tree->value_count; i++)
            reader->coverage[tree->values[i].metric].in_files += top_value(tree, &tree->values[i]);
        hpc_tree_survey(tree);
    }
    bool uses_files = false;
    for (size_t i = 0; i < tree->metric_count; i++) {
        struct coverage *metric = &reader->coverage[i];
        if (metric->is_by_thread && metric->in_xml > 0 &&
            fabs(metric->in_files - metric->in_xml) > AGREEMENT * metric->in_xml) {
            if (reader->thread_count)
                merge_note(reader->merge,
                           "the " THREAD_SUFFIX
                           " files have %.1f%% of '%s', so only its sum over all "
                           "threads is shown; some may be missing",
                           100 * metric->in_files / metric->in_xml, tree->metrics[i].name);
            metric->is_by_thread = false;
        }
        if (metric->is_by_thread)
            tree->metrics[i].rounding = 0;
        uses_files |= metric->is_by_thread && metric->in_files > 0;
    }
    if (!uses_files)
        reader->thread_count = 0;
    take_sums(reader);
    hpc_tree_survey(tree);
    return true;
}

/* Each group numbers its ranks from 0. */
static uint32_t label_group(struct merge *merge, const struct thread_column *column)
{
    const char *prefix = merge_text(merge, column->prefix);
    char *label = memory_printf("group %.*s", (int)strcspn(prefix, "."), prefix);
    const uint32_t string = *prefix ? merge_string(merge, label) : 0;
    free(label);
    return string;
}

/* A name ends in -RANK-THREAD-HOST-PID-COUNT. */
static struct thread identify(struct reader *reader, size_t number, uint32_t label)
{
    const char *name = path_base(reader->files.paths[number]);
    const char *fields = strchr(name, '\0') - strlen(THREAD_SUFFIX);
    for (int dashes = 0; fields > name && dashes < FIELDS_IN_NAME;)
        dashes += *--fields == '-';
    struct thread thread = { .program = reader->experiment.title, .label = label };
    char rank[10], own_number[10], host[17], pid[10];
    if (sscanf(fields, "-%9[0-9]-%9[0-9]-%16[0-9a-f]-%9[0-9]-", rank, own_number, host, pid) != 4)
        return (struct thread){ .rank = NO_RANK,
                                .number = (uint32_t)number,
                                .label = merge_string(reader->merge, name) };
    thread.rank = (int32_t)strtol(rank, NULL, 10);
    thread.number = (uint32_t)strtoul(own_number, NULL, 10);
    thread.host = merge_string(reader->merge, host);
    thread.pid = (uint32_t)strtoul(pid, NULL, 10);
    return thread;
}

static bool add_thread(struct reader *reader, const struct thread *thread, const char *path,
                       struct error *err)
{
    struct error cause;
    merge_begin_thread(reader->merge, thread);
    if (!hpc_tree_merge_values(&reader->experiment.tree, &cause))
        return error_set(err, "%s: is inconsistent: %s\ncopy the file again, or rerun hpcprof",
                         path, cause.text);
    merge_end_thread(reader->merge);
    return true;
}

static bool add_threads(struct reader *reader, const char *name, struct error *err)
{
    struct merge *merge = reader->merge;
    merge_span(merge, 0, 0, merge_text(merge, reader->experiment.title));
    for (size_t i = 0; i < reader->thread_count; i++) {
        const struct thread_column *column = find_column(reader, reader->files.paths[i]);
        if (!column)
            continue;
        const struct thread thread = identify(reader, i, label_group(merge, column));
        if (!read_values(reader, i, err) ||
            !add_thread(reader, &thread, reader->files.paths[i], err))
            return false;
    }
    take_sums(reader);
    if (reader->thread_count && !reader->experiment.tree.value_count)
        return true;
    merge_note(merge, "%s only sums over all threads, to six digits; they are shown as one thread",
               reader->thread_count ? "some metrics have" : "there are");
    return add_thread(reader,
                      &(struct thread){ .program = reader->experiment.title,
                                        .rank = NO_RANK,
                                        .label = merge_string(merge, "all threads") },
                      name, err);
}

static bool read_file(struct merge *merge, struct input *xml, struct error *err)
{
    struct reader reader = { .merge = merge };
    struct hpc_tree *tree = &reader.experiment.tree;
    char *folder = xml->type == INPUT_FILE ? input_folder(xml) : NULL;
    bool ok = experiment_read(&reader.experiment, merge, xml->stream, xml->name, folder, err);
    if (ok) {
        reader.sum_count = tree->value_count;
        reader.sums = hpc_tree_take_values(tree);
        reader.coverage = memory_new(tree->metric_count, sizeof *reader.coverage);
        find_files(&reader, folder);
        ok = survey(&reader, err) && hpc_tree_declare_metrics(tree, xml->name, err) &&
             add_threads(&reader, xml->name, err);
    }
    experiment_free(&reader.experiment);
    file_list_free(&reader.files);
    free(reader.sums);
    free(reader.coverage);
    free(folder);
    return ok;
}

/* The caller frees it. */
static char *find_file(const char *folder)
{
    static const char *const names[] = { EXPERIMENT_FILE, EXPERIMENT_FILE ".gz",
                                         EXPERIMENT_FILE ".zst" };
    size_t i = 0;
    while (i + 1 < LENGTH(names) && !file_exists_in(folder, names[i]))
        i++;
    return path_join(folder, names[i]);
}

static bool read_database(struct merge *merge, struct input *input, size_t count,
                          const struct source_options *options, struct error *err)
{
    (void)count, (void)options;
    merge_origin(merge, input->name);
    if (input->type != INPUT_FOLDER)
        return input_open(input, err) && read_file(merge, input, err);
    char *path = find_file(input->path);
    struct input xml;
    const bool ok = input_init(&xml, path, err) &&
                    (xml.type == INPUT_FILE || error_set(err, "%s: is not a regular file", path)) &&
                    input_open(&xml, err) && read_file(merge, &xml, err);
    input_close(&xml);
    free(path);
    return ok;
}

static bool recognises(struct input *input)
{
    size_t size;
    const char *head = input_head(input, &size);
    if (input->type == INPUT_FOLDER) {
        char *path = find_file(input->path);
        const bool found = file_exists(path);
        free(path);
        return found;
    }
    return strncmp(head, "<?xml", 5) == 0 || strncmp(head, "<HPCToolkitExperiment", 21) == 0;
}

const struct source experiment_source = { .name = "HPCToolkit experiment.xml",
                                          .files = FILES_IN_FOLDER,
                                          .recognises = recognises,
                                          .read = read_database };

/*
 * HPCToolkit's database of version 4. The costs come from profile.db; cct.db has the same values in
 * another order, so it is only checked for being whole.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/sources/hpctoolkit/traces.h"
#include "db/sources/source.h"

#define AGREEMENT 1e-7 /* between the threads' values and hpcprof's sums of them */

struct reader {
    struct merge *merge;
    struct meta *meta;
    struct hpc_file file;
    struct hpc_table profiles;
    struct traces traces;
    struct thread *threads; /* by profile */
    uint32_t last_id;       /* of any context */
    bool has_only_sums;
    struct check {
        double of_threads, of_sums;
        bool has_sums, has_unplaced;
    } * checks; /* by metric */
};

static bool is_summary(struct reader *reader, uint64_t profile)
{
    return !profile || hpc_number(&reader->file, hpc_record(reader->profiles, profile) + 40, 4) &
                           HPC_IS_SUMMARY;
}

static void read_context(struct reader *reader, uint32_t id, struct hpc_table values,
                         const uint32_t *meanings)
{
    struct hpc_file *file = &reader->file;
    struct hpc_tree *tree = &reader->meta->tree;
    const uint32_t node = key_table_find(&reader->meta->node_ids, &id);
    for (uint64_t i = 0; i < values.count; i++) {
        const uint64_t at = hpc_record(values, i), metric_id = hpc_number(file, at, 2);
        if (meanings[metric_id] == META_UNLISTED)
            hpc_reject(file, at, "a value is of metric %" PRIu64 ", which does not exist",
                       metric_id);
        if (meanings[metric_id] < META_FIRST)
            continue;
        const struct hpc_value value = { node, meanings[metric_id] - META_FIRST,
                                         hpc_double(file, at + 2) };
        if (!isfinite(value.value))
            hpc_reject(file, at + 2, "a value is not a number");
        else if (node != INTERN_MISSING)
            hpc_tree_add_value(tree, value);
        else if (tree->metrics[value.metric].passes == PASSES_NEVER)
            reader->checks[value.metric].has_unplaced = true;
    }
}

/* Leaves them in the tree. */
static bool read_values(struct reader *reader, uint64_t profile)
{
    struct hpc_file *file = &reader->file;
    const uint64_t block = hpc_record(reader->profiles, profile);
    const struct hpc_table values = hpc_table(file, block + 8, hpc_number(file, block, 8),
                                              HPC_VALUE_SIZE, HPC_VALUE_SIZE, "values");
    const struct hpc_table index = hpc_table(file, block + 24, hpc_number(file, block + 16, 4),
                                             HPC_INDEX_SIZE, HPC_INDEX_SIZE, "contexts");
    for (uint64_t i = 0; i < index.count && !file->failed; i++) {
        const uint64_t at = hpc_record(index, i), first = hpc_number(file, at + 4, 8);
        const bool is_last = i + 1 == index.count;
        const uint64_t end = is_last ? values.count : hpc_number(file, at + HPC_INDEX_SIZE + 4, 8);
        const uint32_t id = (uint32_t)hpc_number(file, at, 4);
        if (first > end || end > values.count ||
            (!is_last && hpc_number(file, at + HPC_INDEX_SIZE, 4) <= id))
            return hpc_reject(file, at, "the index of a profile is out of order or out of range");
        reader->last_id = id > reader->last_id ? id : reader->last_id;
        read_context(reader, id,
                     (struct hpc_table){ hpc_record(values, first), end - first, values.stride },
                     profile ? reader->meta->in_thread : reader->meta->in_sums);
    }
    return !file->failed;
}

static bool survey_profile(struct reader *reader, uint64_t profile)
{
    struct hpc_tree *tree = &reader->meta->tree;
    if (!read_values(reader, profile))
        return false;
    for (size_t i = 0; i < tree->value_count; i++) {
        struct check *check = &reader->checks[tree->values[i].metric];
        *(profile ? &check->of_threads : &check->of_sums) +=
            tree->values[i].node ? tree->values[i].value : 0;
        check->has_sums |= !profile;
    }
    reader->has_only_sums &= !profile || !tree->value_count;
    if (profile || reader->has_only_sums)
        hpc_tree_survey(tree);
    tree->value_count = 0;
    return true;
}

static bool survey(struct reader *reader)
{
    struct hpc_tree *tree = &reader->meta->tree;
    reader->checks = memory_new(tree->metric_count, sizeof *reader->checks);
    reader->has_only_sums = true;
    for (uint64_t profile = reader->profiles.count; profile-- > 0;) {
        progress_show("reading values", reader->profiles.count - profile, reader->profiles.count);
        if ((!profile || !is_summary(reader, profile)) && !survey_profile(reader, profile))
            return false;
    }
    bool has_sums = false;
    for (size_t i = 0; i < tree->metric_count; i++) {
        const struct check *check = &reader->checks[i];
        has_sums |= check->has_sums;
        if (check->has_sums && !reader->has_only_sums &&
            !(fabs(check->of_threads - check->of_sums) <= AGREEMENT * fabs(check->of_sums)))
            return hpc_reject(&reader->file, reader->profiles.offset,
                              "the threads' values of %s disagree with their stored sums",
                              tree->metrics[i].name);
        if (check->has_unplaced)
            merge_note(
                reader->merge,
                "some values of '%s' were not read: the database does not say where they arose",
                tree->metrics[i].name);
    }
    reader->has_only_sums &= has_sums;
    for (size_t i = 0; i < tree->node_count; i++)
        reader->last_id = tree->nodes[i].id > reader->last_id ? tree->nodes[i].id : reader->last_id;
    return true;
}

/* Returns whether the id gave the thread its number. */
static bool apply_id(struct reader *reader, uint64_t at, struct thread *thread,
                     struct buffer *label)
{
    struct hpc_file *file = &reader->file;
    const char *kind = reader->meta->kinds[hpc_number(file, at, 1)];
    const uint32_t logical = (uint32_t)hpc_number(file, at + 4, 4);
    char host[24];
    snprintf(host, sizeof host, "%08" PRIx64, hpc_number(file, at + 8, 8));
    if (!kind)
        return hpc_reject(file, at, "a thread has an id of a kind that meta.db does not name");
    if (strcmp(kind, "THREAD") == 0) {
        thread->number = logical;
        return true;
    }
    if (strcmp(kind, "NODE") == 0)
        thread->host = merge_string(reader->merge, host);
    else if (strcmp(kind, "RANK") == 0 && logical <= INT32_MAX)
        thread->rank = (int32_t)logical;
    else
        buffer_printf(label, "%s%.40s %" PRIu32, label->size ? " " : "", kind, logical);
    thread->is_gpu_stream |= strncmp(kind, "GPU", 3) == 0;
    return false;
}

static bool identify(struct reader *reader, uint64_t profile, struct thread *thread)
{
    struct hpc_file *file = &reader->file;
    const uint64_t pointer = hpc_record(reader->profiles, profile) + 32;
    const uint64_t tuple = hpc_table(file, pointer, 1, 8, 8, "id tuple").offset;
    const uint64_t count = file->failed ? 0 : hpc_number(file, tuple, 2);
    hpc_table(file, pointer, 1, 8 + count * HPC_ID_SIZE, 8, "id tuple");
    struct buffer label = { 0 };
    bool has_number = false;
    for (uint64_t i = 0; i < count && !file->failed; i++)
        has_number |= apply_id(reader, tuple + 8 + i * HPC_ID_SIZE, thread, &label);
    thread->label = merge_string(reader->merge, buffer_text(&label));
    buffer_free(&label);
    return has_number && !thread->is_gpu_stream;
}

struct identity {
    struct thread *thread;
    const char *label;
    bool has_number;
};

static int compare_processes(const struct thread *a, const struct thread *b)
{
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->host, b->host);
}

static int compare_identities(const void *left, const void *right)
{
    const struct identity *a = left, *b = right;
    if (compare_processes(a->thread, b->thread))
        return compare_processes(a->thread, b->thread);
    if (a->has_number != b->has_number)
        return COMPARE(b->has_number, a->has_number);
    return a->has_number ? COMPARE(a->thread->number, b->thread->number)
                         : strverscmp(a->label, b->label);
}

/* GPU streams are numbered after the threads of their process, so that they can be selected. */
static bool identify_all(struct reader *reader)
{
    const uint32_t program = merge_string(reader->merge, reader->meta->title);
    struct identity *all = memory_new(reader->profiles.count, sizeof *all);
    size_t count = 0;
    reader->threads = memory_new(reader->profiles.count, sizeof *reader->threads);
    for (uint64_t profile = 0; profile < reader->profiles.count; profile++) {
        struct thread *thread = &reader->threads[profile];
        *thread = (struct thread){ .program = program,
                                   .rank = NO_RANK,
                                   .process_start = reader->traces.start };
        if (is_summary(reader, profile))
            continue;
        const bool has_number = identify(reader, profile, thread);
        all[count++] =
            (struct identity){ thread, merge_text(reader->merge, thread->label), has_number };
    }
    memory_sort(all, count, sizeof *all, compare_identities);
    for (size_t i = 0; i < count; i++)
        if (!all[i].has_number)
            all[i].thread->number = i && !compare_processes(all[i - 1].thread, all[i].thread)
                                        ? all[i - 1].thread->number + 1
                                        : 0;
    free(all);
    reader->threads[0].label = merge_string(reader->merge, "all threads");
    return !reader->file.failed &&
           (count || reader->has_only_sums ||
            error_set(reader->file.err, "%s: has no threads and no values", reader->file.path));
}

static bool add_thread(struct reader *reader, uint64_t profile)
{
    struct error cause;
    merge_begin_thread(reader->merge, &reader->threads[profile]);
    if (!traces_merge(&reader->traces, reader->meta, profile, reader->last_id,
                      reader->threads[profile].is_gpu_stream) ||
        !read_values(reader, profile))
        return false;
    if (!hpc_tree_merge_values(&reader->meta->tree, &cause))
        return hpc_reject(&reader->file, hpc_record(reader->profiles, profile),
                          "in profile %" PRIu64 ", %s", profile, cause.text);
    merge_end_thread(reader->merge);
    return true;
}

static bool add_threads(struct reader *reader)
{
    struct merge *merge = reader->merge;
    merge_span(merge, reader->traces.start, reader->traces.end, reader->meta->title);
    merge_trace_kind(merge, TRACE_OF_STATES);
    for (uint64_t profile = 0; profile < reader->profiles.count; profile++) {
        progress_show("reading threads", profile, reader->profiles.count);
        if ((profile ? !is_summary(reader, profile) : reader->has_only_sums) &&
            !add_thread(reader, profile))
            return false;
    }
    if (reader->has_only_sums)
        merge_note(merge, "the database has only sums over all threads, which are shown as one");
    if (!reader->traces.end)
        merge_note(merge,
                   "the database has no trace, so there is no timeline; hpcrun -t records one");
    if (reader->traces.unlisted)
        merge_note(merge, "%" PRIu64 " trace records name contexts that the database does not list",
                   reader->traces.unlisted);
    return true;
}

static bool check_cct(struct reader *reader, const char *folder, struct error *err)
{
    struct hpc_file file = { 0 };
    bool ok = !file_exists_in(folder, HPC_CCT.name) || hpc_open(&file, folder, HPC_CCT, err);
    if (ok && file.path) {
        const uint64_t at = hpc_section(&file, 0);
        const struct hpc_table contexts =
            hpc_table(&file, at, hpc_number(&file, at + 8, 4), hpc_number(&file, at + 12, 1),
                      HPC_CCT_BLOCK_SIZE, "contexts");
        reader->last_id = (uint32_t)(contexts.count - (contexts.count > 0));
        ok = !file.failed;
    }
    if (!ok)
        error_append(err, "; the database also opens without cct.db");
    hpc_close(&file);
    return ok;
}

static bool open_profiles(struct reader *reader, const char *folder, struct error *err)
{
    struct hpc_file *file = &reader->file;
    if (!hpc_open(file, folder, HPC_PROFILE, err))
        return false;
    const uint64_t at = hpc_section(file, 0);
    /* The flags end at byte 44; what follows is padding. */
    reader->profiles = hpc_table(file, at, hpc_number(file, at + 8, 4),
                                 hpc_number(file, at + 12, 1), HPC_PROFILE_SIZE - 4, "profiles");
    if (reader->profiles.count > MAX_THREADS)
        return hpc_reject(file, at + 8, "there are more than %d profiles", MAX_THREADS);
    return reader->profiles.count || hpc_reject(file, at + 8, "there are no profiles");
}

static bool read_database(struct merge *merge, struct input *input, size_t count,
                          const struct source_options *options, struct error *err)
{
    (void)count, (void)options;
    char *folder = input_folder(input);
    struct reader reader = { .merge = merge, .meta = meta_read(merge, folder, err) };
    const bool ok =
        reader.meta && open_profiles(&reader, folder, err) && check_cct(&reader, folder, err) &&
        traces_open(&reader.traces, folder, reader.profiles.count, err) && survey(&reader) &&
        identify_all(&reader) &&
        hpc_tree_declare_metrics(&reader.meta->tree, reader.file.path, err) && add_threads(&reader);
    merge_origin(merge, input->name);
    traces_close(&reader.traces);
    hpc_close(&reader.file);
    meta_destroy(reader.meta);
    free(reader.threads);
    free(reader.checks);
    free(folder);
    return ok;
}

/* The folder, or one of its files. */
static bool recognises(struct input *input)
{
    size_t size;
    if (input->type == INPUT_FOLDER)
        return file_exists_in(input->path, HPC_META.name);
    return input->type == INPUT_FILE &&
           strncmp(input_head(input, &size), HPC_MAGIC, strlen(HPC_MAGIC)) == 0;
}

const struct source hpctoolkit_source = { .name = "HPCToolkit 4 database",
                                          .files = FILES_IN_FOLDER,
                                          .recognises = recognises,
                                          .read = read_database };

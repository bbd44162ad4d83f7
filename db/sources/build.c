#include "db/sources/build.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"

enum { MOST_THREADS = 64 }; /* of a team, where each has files open */

/* Folded stacks come last, since any text may be meant as that. */
static const struct source *const sources[] = {
    &measurement_source, &hpctoolkit_source,  &experiment_source,
    &perf_data_source,   &perf_script_source, &folded_source,
};

static bool explain_folder(const char *path, struct error *err)
{
    struct file_list entries;
    if (!file_list(&entries, path, err))
        return false;
    bool has_hpcrun = false, has_columns = false;
    for (size_t i = 0; i < entries.count; i++) {
        has_hpcrun |= path_has_suffix(entries.paths[i], ".hpcrun");
        has_columns |= strcmp(path_base(entries.paths[i]), "profile.db") == 0;
    }
    if (has_columns)
        error_format(err, "%s: has a profile.db but no meta.db; copy the whole database", path);
    else if (has_hpcrun)
        error_format(err, "%s: holds raw measurements of HPCToolkit; run hpcprof on it first",
                     path);
    else
        error_format(
            err, "%s: %s\nrecord a run with '%s ./app', or name the folder that it wrote", path,
            entries.count ? "is neither a database nor a folder of measurements" : "is empty",
            cli_measure);
    file_list_free(&entries);
    return false;
}

static bool explain(struct input *input, struct error *err)
{
    if (input->type == INPUT_FOLDER)
        return explain_folder(input->path, err);
    if (!input_open(input, err))
        return false;
    size_t size;
    const char *head = stream_head(input->stream, &size);
    if (stream_failure(input->stream))
        return error_set(err, "%s", stream_failure(input->stream)->text);
    if (!size)
        return error_set(err, "%s: is empty", input->name);
    if (strncmp(head, ELFMAG, SELFMAG) == 0)
        return error_set(err, "%s: is a program, not a profile\nmeasure it first: %s --view %s%s",
                         input->name, cli_measure, strchr(input->name, '/') ? "" : "./",
                         input->name);
    if (input_is_archive(input))
        return error_set(err,
                         "%s: is an archive, or packed with neither gzip nor zstd; unpack it first",
                         input->name);
    if (strncmp(head, "\xff\xfe", 2) == 0 || strncmp(head, "\xfe\xff", 2) == 0)
        return error_set(err, "%s: is UTF-16 text; convert it with 'iconv -f UTF-16 -t UTF-8'",
                         input->name);
    error_format(err, "%s: is in no format that is known. These are:", input->name);
    for (size_t i = 0; i < LENGTH(sources); i++)
        error_append(err, "%s%s", i ? ", " : "\n", sources[i]->name);
    return false;
}

static bool add_input(struct build *build, const char *path, struct error *err)
{
    struct input *input = &build->inputs[build->input_count++];
    if (!input_init(input, path, err))
        return false;
    const struct source *source = NULL;
    for (size_t i = 0; i < LENGTH(sources) && !source; i++)
        source = sources[i]->recognises(input) ? sources[i] : NULL;
    if (!source)
        return explain(input, err);
    if (input->type != INPUT_PIPE) /* there may be thousands */
        input_close(input);
    if (build->source && (source != build->source || !source->merges_inputs))
        return error_set(err, "%s (%s) cannot be merged with %s (%s); build them one at a time",
                         input->name, source->name, build->inputs->name, build->source->name);
    build->source = source;
    return true;
}

bool build_create(struct build *build, const char *const *paths, size_t count, struct error *err)
{
    *build = (struct build){ .inputs = memory_new(count, sizeof *build->inputs) };
    for (size_t i = 0; i < count; i++)
        if (!add_input(build, paths[i], err))
            return false;
    return true;
}

void build_destroy(struct build *build)
{
    for (size_t i = 0; i < build->input_count; i++)
        input_close(&build->inputs[i]);
    free(build->inputs);
    *build = (struct build){ 0 };
}

struct job {
    const struct build *build;
    const char *folder;
    bool durable;
    const struct source_options *options;
};

static bool do_share(struct team *team, void *opaque, struct error *err)
{
    const struct job *job = opaque;
    const struct build *build = job->build;
    const struct source_options options = { job->options->jobs, team, job->options->remaps };
    struct merge *merge = merge_create(job->folder, team, err);
    progress_stage(0, 0.6);
    const bool ok = merge &&
                    build->source->read(merge, build->inputs, team->member ? 0 : build->input_count,
                                        &options, err) &&
                    merge_write(merge, job->durable, err);
    progress_clear();
    merge_destroy(merge);
    return team_agree(team, ok, err); /* by which time all temporary files are gone */
}

bool build_database(struct build *build, const char *folder, bool durable,
                    const struct source_options *options, struct error *err)
{
    struct job job = { build, folder, durable, options };
    struct buffer order = { 0 };
    size_t source = 0;
    while (sources[source] != build->source)
        source++;
    buffer_varint(&order, source);
    buffer_varint(&order, durable);
    buffer_string(&order, folder);
    if (options->team)
        team_broadcast(options->team, &order);
    buffer_free(&order);
    if (options->team && build->source->is_shared)
        return do_share(options->team, &job, err);
    const unsigned threads = options->jobs < MOST_THREADS ? options->jobs : MOST_THREADS;
    return team_of_threads(build->source->is_shared ? threads : 1, do_share, &job, err);
}

bool build_help(const struct source_options *options, struct error *err)
{
    struct buffer order = { 0 };
    team_broadcast(options->team, &order);
    struct cursor in = team_read(&order);
    const struct build build = { .source = sources[cursor_varint(&in)] };
    struct job job = { &build, .durable = cursor_varint(&in), .options = options };
    job.folder = cursor_string(&in);
    const bool ok = !build.source->is_shared || do_share(options->team, &job, err);
    buffer_free(&order);
    return ok;
}

/*
 * A sample is a heading, then a line for each frame from the inside out. Without callers, its one
 * frame ends the heading's line. With `-F +srcline`, a frame is followed by FILE:LINE.
 */
#include "db/sources/perf/script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "db/sources/limits.h"
#include "db/sources/perf/samples.h"
#include "db/sources/site.h"

#define INLINED_MARK " (inlined)"

enum { NOTABLE_SHARE = 20 };

struct frame {
    uint64_t address;
    uint32_t name, module, file, line;
    bool is_marked_inlined;
};

struct script {
    struct merge *merge;
    struct stream *stream;
    struct perf_samples samples;
    char *host, *command;
    uint64_t lost, without_callers, partial, unresolved;
    bool has_modules, has_source_lines;

    bool is_in_sample, has_frame_in_heading, is_complete, is_unresolved;
    struct perf_sample sample;
    struct frame *frames;
    size_t frame_count, frame_capacity;
};

/* Without a symbol, an address stands alone rather than join all others of its module. */
static uint32_t name_of(struct merge *merge, const struct perf_frame *frame, bool is_resolved)
{
    if (is_resolved || !*frame->module)
        return merge_string(merge, is_resolved ? frame->symbol : "[unknown]");
    char *name = memory_printf("%s@0x%" PRIx64, path_base(frame->module), frame->address);
    const uint32_t string = merge_string(merge, name);
    free(name);
    return string;
}

static bool is_outermost(const char *symbol)
{
    static const char *const starts[] = { "_start",        "__libc_start_", "start_thread",
                                          "clone",         "__clone",       "__GI___clone",
                                          "_dl_start",     "ret_from_fork", "cpu_startup_entry",
                                          "runtime.goexit" };
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (strncmp(symbol, starts[i], strlen(starts[i])) == 0)
            return true;
    return strcmp(symbol, "main") == 0;
}

static void add_frame(struct script *script, const struct perf_frame *frame)
{
    const bool is_resolved = *frame->symbol && strcmp(frame->symbol, "[unknown]") != 0;
    script->is_unresolved = script->frame_count ? script->is_unresolved : !is_resolved;
    script->is_complete |= is_outermost(frame->symbol);
    script->has_modules |= *frame->module != '\0';
    script->frames = memory_grow(script->frames, &script->frame_capacity, script->frame_count + 1,
                                 sizeof *script->frames);
    script->frames[script->frame_count++] = (struct frame){
        .address = frame->address,
        .name = frame->address == UINT64_MAX ? merge_string(script->merge, "<partial stack>")
                                             : name_of(script->merge, frame, is_resolved),
        .module = site_module(script->merge, frame->module),
        .is_marked_inlined = frame->is_marked_inlined,
    };
}

/* FILE:LINE, or for a frame without a line MODULE[ADDRESS]. */
static bool add_source_line(struct script *script, char *text)
{
    struct frame *frame = &script->frames[script->frame_count - 1];
    text += strspn(text, " ");
    script->has_source_lines = true;
    if (path_has_suffix(text, INLINED_MARK)) {
        text[strlen(text) - strlen(INLINED_MARK)] = '\0';
        frame->is_marked_inlined = true;
    }
    char *colon = strrchr(text, ':');
    uint64_t line;
    if (!colon || !cli_number(colon + 1, 0, UINT32_MAX, &line))
        return path_has_suffix(text, "]") || path_has_suffix(text, ":?");
    *colon = '\0';
    frame->file = line ? merge_string(script->merge, text) : 0;
    frame->line = (uint32_t)line;
    return true;
}

static uint32_t add_stack(struct script *script)
{
    struct site site = { 0 };
    for (size_t i = script->frame_count; i-- > 0;) {
        const struct frame *frame = &script->frames[i];
        /* perf also marks a real function as inlined if its symbol has another name. */
        const bool is_inlined = frame->is_marked_inlined && i + 1 < script->frame_count &&
                                frame[1].address == frame->address;
        site = site_call(script->merge, site, is_inlined ? KIND_INLINE : KIND_FUNCTION,
                         (struct scope){ .name = frame->name,
                                         .module = is_inlined ? site.module : frame->module });
        site = site_line(script->merge, site, frame->file, frame->line);
    }
    return site_leaf(script->merge, site);
}

static bool end_sample(struct script *script, struct error *err)
{
    if (!script->is_in_sample)
        return true;
    script->sample.record.context = add_stack(script);
    stream_weigh(script->stream, script->samples.count + script->sample.record.context);
    script->without_callers += script->has_frame_in_heading || !script->frame_count;
    script->partial += !script->is_complete || script->has_frame_in_heading;
    script->unresolved += script->is_unresolved;
    script->is_in_sample = script->has_frame_in_heading = script->is_complete =
        script->is_unresolved = false;
    script->frame_count = 0;
    return perf_samples_add(&script->samples, &script->sample) ||
           stream_reject(script->stream, err, "the periods add up to more than 64 bits hold");
}

/* A record that is no sample, as `--show-lost-events` and its like print. */
static void add_side_record(struct script *script, const char *record)
{
    const char *lost = strncmp(record, "PERF_RECORD_LOST", 16) == 0 ? strstr(record, "lost") : NULL;
    if (lost)
        script->lost += (uint32_t)strtoul(lost + strcspn(lost, "0123456789"), NULL, 10);
}

static bool begin_sample(struct script *script, const struct perf_heading *heading,
                         struct error *err)
{
    if (!end_sample(script, err))
        return false;
    if (strncmp(heading->event, "PERF_RECORD_", 12) == 0 ||
        strncmp(heading->rest, "PERF_RECORD_", 12) == 0) {
        add_side_record(script, heading->rest);
        return true;
    }
    if (strlen(heading->event) > LONGEST_METRIC_NAME)
        return stream_reject(script->stream, err, "an event's name is longer than %d bytes",
                             LONGEST_METRIC_NAME);
    script->sample = perf_samples_begin(&script->samples, heading);
    if (script->sample.record.metric >= MAX_METRICS || script->sample.thread >= MAX_THREADS)
        return stream_reject(script->stream, err, "there are more than %d events or %d threads",
                             MAX_METRICS, MAX_THREADS);
    script->is_in_sample = true;
    struct perf_frame frame;
    script->has_frame_in_heading = perf_parse_last_frame(heading->rest, &frame);
    if (script->has_frame_in_heading)
        add_frame(script, &frame);
    return true;
}

static void add_comment(struct script *script, const char *line)
{
    static const char host[] = "# hostname : ", command[] = "# cmdline : ";
    if (!script->host && strncmp(line, host, sizeof host - 1) == 0)
        script->host = memory_printf("%.255s", line + sizeof host - 1);
    if (!script->command && strncmp(line, command, sizeof command - 1) == 0)
        script->command = memory_printf("%.2047s", line + sizeof command - 1);
}

static bool add_caller(struct script *script, char *line)
{
    struct perf_frame frame;
    if (!script->is_in_sample || !perf_parse_frame(line, &frame))
        return false;
    if (script->has_frame_in_heading) /* it was something else, such as a data address */
        script->frame_count = 0;
    script->has_frame_in_heading = false;
    add_frame(script, &frame);
    return true;
}

static bool add_line(struct script *script, char *line, struct error *err)
{
    struct perf_heading heading;
    if (!*line)
        return end_sample(script, err);
    if (stream_line_is_unended(script->stream) && script->has_modules &&
        !script->has_source_lines && !path_has_suffix(line, ")"))
        return stream_reject(script->stream, err,
                             "the file is cut short; copy it again, or remove this line");
    if (*line != '\t' && strncmp(line, "# ", 2) != 0 && perf_parse_heading(line, &heading))
        return begin_sample(script, &heading, err);
    if (*line == '#') {
        add_comment(script, line);
        return true;
    }
    if (strncmp(line, "PERF_RECORD_", 12) == 0 || strncmp(line, " insn: ", 7) == 0 ||
        strncmp(line, " ilen: ", 7) == 0)
        return true;
    /* A terminal or an editor may have turned a frame's tab into spaces. */
    const size_t indent = strspn(line, " \t");
    if (*line == ' ' && indent <= 2 && script->frame_count && add_source_line(script, line))
        return true;
    if (indent && add_caller(script, line))
        return script->frame_count <= DEEPEST_PATH ||
               stream_reject(script->stream, err, "a stack has more than %d frames", DEEPEST_PATH);
    return stream_reject(script->stream, err,
                         "'%.60s' is neither a sample nor a frame of one\n"
                         "print the samples with plain 'perf script', without its messages; -F "
                         "must name time or event",
                         line + indent);
}

static bool lacks_symbols(const struct script *script)
{
    return script->unresolved > script->samples.count / NOTABLE_SHARE;
}

static void add_notes(const struct script *script)
{
    if (script->lost)
        merge_note(script->merge, "perf lost %" PRIu64 " records; %" PRIu64 " samples were kept",
                   script->lost, script->samples.count);
    if (script->without_callers == script->samples.count)
        merge_note(script->merge, "the samples have no callers; record with "
                                  "'perf record --call-graph dwarf' to see them");
    else if (script->partial > script->samples.count / NOTABLE_SHARE)
        merge_note(script->merge,
                   "%.1f%% of the stacks end before the start of their thread, so their callers' "
                   "inclusive costs are too low; try 'perf record --call-graph dwarf,65528'",
                   100.0 * (double)script->partial / (double)script->samples.count);
    if (lacks_symbols(script))
        merge_note(script->merge,
                   "perf found no symbol for %.1f%% of the samples; is the measured program at its "
                   "old path, and not stripped?",
                   100.0 * (double)script->unresolved / (double)script->samples.count);
    if (script->samples.has_unnamed_event)
        merge_note(script->merge, "perf printed no names of events, so if it recorded several, "
                                  "they are added up; use -F +event");
    if (script->samples.lacks_times)
        merge_note(script->merge,
                   "perf printed no times, or only their differences, so there is no timeline");
}

bool perf_script_read(struct merge *merge, struct stream *stream, struct input *input,
                      struct error *err)
{
    const char *name = input->name;
    struct script script = { .merge = merge, .stream = stream, .samples.merge = merge };
    bool ok = true;
    for (char *line; ok && (line = stream_line(stream));)
        ok = add_line(&script, line, err);
    if (ok && stream_failure(stream))
        ok = error_set(err, "%s", stream_failure(stream)->text);
    ok = ok && end_sample(&script, err);
    ok = ok && (script.samples.count || error_set(err, "%s: has no samples", name));
    if (ok) {
        perf_samples_merge(&script.samples, script.host ? script.host : "",
                           script.command ? script.command : "");
        merge_origin(merge, name);
        merge_count_samples(merge, script.samples.count, script.partial, script.lost);
        add_notes(&script);
        input->may_read_better = stream != input->stream && lacks_symbols(&script);
    }
    perf_samples_free(&script.samples);
    free(script.frames);
    free(script.host);
    free(script.command);
    return ok;
}

/* After any line ending: a tab and an address that is padded to 16 columns. */
static bool starts_frame(const char *text)
{
    text += strspn(text, "\r\n");
    return *text == '\t' && strspn(text + 1, " 0123456789abcdef") >= 16;
}

static bool recognises(struct input *input)
{
    size_t size;
    const char *const head = input_head(input, &size), *at = head;
    if (strncmp(at, "# ========", 10) == 0 && strstr(at, "\n# captured on"))
        return true;
    for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n"))
        at += strcspn(at, "\r\n");
    char *line = memory_printf("%.*s", (int)strcspn(at, "\r\n"), at);
    struct perf_heading heading;
    struct perf_frame frame;
    const bool has_frames = starts_frame(at + strcspn(at, "\r\n")) || starts_frame(head);
    /* Without a time, a frame's name in folded stacks could pass for a heading. */
    const bool is_script =
        has_frames || (perf_parse_heading(line, &heading) && !strchr(heading.event, ';') &&
                       (!*heading.rest || (heading.has_time && !strchr(heading.command, ';')) ||
                        (perf_parse_frame(heading.rest, &frame) && *frame.module)));
    free(line);
    return is_script;
}

static bool read_script(struct merge *merge, struct input *input, size_t count,
                        const struct source_options *options, struct error *err)
{
    (void)count, (void)options;
    return input_open(input, err) && perf_script_read(merge, input->stream, input, err);
}

const struct source perf_script_source = {
    .name = "perf script output", .files = FILES_ONE, .recognises = recognises, .read = read_script
};

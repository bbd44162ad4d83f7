/* The trace as trace-event JSON. Processes and threads are numbered anew, since hosts share pids.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/text.h"
#include "db/export/export.h"
#include "db/query/call_tree.h"
#include "db/query/collected.h"
#include "db/query/format.h"
#include "db/store/database.h"

struct writer {
    struct profile *profile;
    struct database *db;
    struct output *out;
    struct call_tree tree;
    uint32_t pid, tid;
    bool has_events;
    struct buffer name;
};

/* Leaves the event open for more members. */
static struct buffer *begin_event(struct writer *writer, char phase, const char *name)
{
    struct buffer *text = &writer->out->pending;
    output_drain(writer->out);
    buffer_printf(text, "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"name\":",
                  writer->has_events ? "," : "", phase, writer->pid, writer->tid);
    text_json(text, name);
    writer->has_events = true;
    return text;
}

static void put_time(struct buffer *text, const char *key, uint64_t time)
{
    char microseconds[FORMAT_SIZE];
    buffer_printf(text, ",\"%s\":%s", key,
                  format_exact(microseconds, &(struct metric){ .decimals = 3 }, time));
}

/* Uses up the writer's name. */
static void put_name(struct writer *writer, const char *event)
{
    struct buffer *text = begin_event(writer, 'M', event);
    buffer_printf(text, ",\"args\":{\"name\":");
    text_json(text, buffer_text(&writer->name));
    buffer_printf(text, "}}");
    writer->name.size = 0;
}

static void name_process(struct writer *writer, const struct thread *thread)
{
    struct buffer *name = &writer->name;
    if (thread->rank != NO_RANK && database_overview(writer->db)->ranks > 1)
        buffer_printf(name, "rank %" PRId32 ": ", thread->rank);
    buffer_printf(name, "%s",
                  thread->program ? database_string(writer->db, thread->program) : "program");
    if (thread->pid)
        buffer_printf(name, ", pid %" PRIu32, thread->pid);
    if (thread->host)
        buffer_printf(name, " on %s", database_string(writer->db, thread->host));
    put_name(writer, "process_name");
}

static void name_thread(struct writer *writer, const struct thread *thread)
{
    buffer_printf(&writer->name, "%s %" PRIu32, thread->is_gpu_stream ? "GPU" : "thread",
                  thread->number);
    if (thread->label)
        buffer_printf(&writer->name, " (%s)", database_string(writer->db, thread->label));
    put_name(writer, "thread_name");
}

static void put_slices(struct writer *writer, uint32_t thread)
{
    size_t count;
    struct slice *slices = call_tree_slices(&writer->tree, writer->profile, thread, &count);
    for (size_t i = 0; i < count; i++) {
        const struct call_node *node = &writer->tree.nodes[slices[i].node];
        struct buffer *text = begin_event(writer, 'X', node->name);
        put_time(text, "ts", slices[i].from);
        put_time(text, "dur", slices[i].to - slices[i].from);
        buffer_printf(text, ",\"cat\":\"%s\"}", kind_name(node->kind));
    }
    free(slices);
}

/* A counter keeps its value until the next event, so a rate is given at the start of its step. */
static void put_track(struct writer *writer, uint64_t number, uint32_t thread)
{
    struct database *db = writer->db;
    const struct track track = database_track(db, number);
    const struct range all = database_points(db, number);
    uint64_t from, to;
    profile_time_range(writer->profile, &from, &to);
    buffer_printf(&writer->name, "%s%s, thread %" PRIu32, database_string(db, track.name),
                  track.is_cumulative ? " a second" : "", thread);
    const uint64_t end = database_point_search(db, all, to + 1);
    uint64_t row = database_point_search(db, all, from);
    if (row > all.start && row < all.end && database_point(db, row).time > from)
        row--; /* the step that the range starts in */
    for (; row < end; row++) {
        const struct point point = database_point(db, row);
        const struct point next = row + 1 < all.end ? database_point(db, row + 1) : point;
        double value = (double)point.value;
        if (track.is_cumulative)
            value = next.time > point.time
                        ? ((double)next.value - value) * 1e9 / (double)(next.time - point.time)
                        : 0;
        struct buffer *text = begin_event(writer, 'C', buffer_text(&writer->name));
        put_time(text, "ts", point.time > from ? point.time : from);
        buffer_printf(text, ",\"args\":{\"value\":%.15g}}", value / pow(10, track.decimals));
    }
    writer->name.size = 0;
}

static void write_perfetto(struct export *export, struct output *out)
{
    struct writer writer = { export->profile, profile_database(export->profile), .out = out };
    const uint64_t count = profile_overview(export->profile)->threads;
    call_tree_create(&writer.tree, export->profile, 0, export->with_loops);
    buffer_printf(&out->pending, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
    struct range process = { 0, 0 };
    for (uint32_t i = 0; i < count; i++) {
        const struct range trace = database_trace(writer.db, i),
                           tracks = database_tracks(writer.db, i);
        if (!profile_has_thread(export->profile, i) ||
            (trace.start == trace.end && tracks.start == tracks.end))
            continue;
        const struct thread thread = database_thread(writer.db, i);
        writer.tid++;
        if (i >= process.end) {
            process = collected_process(writer.db, i);
            writer.pid = writer.tid;
            name_process(&writer, &thread);
        }
        name_thread(&writer, &thread);
        put_slices(&writer, i);
        for (uint64_t track = tracks.start; track < tracks.end; track++)
            put_track(&writer, track, thread.number);
    }
    buffer_printf(&out->pending, "\n]");
    if (*export->selection) {
        buffer_printf(&out->pending, ",\"otherData\":{\"selection\":");
        text_json(&out->pending, export->selection);
        buffer_printf(&out->pending, "}");
    }
    buffer_printf(&out->pending, "}\n");
    buffer_free(&writer.name);
    call_tree_free(&writer.tree);
}

const struct exporter perfetto_exporter = {
    .name = "perfetto",
    .summary = "the trace as JSON, for Perfetto or chrome://tracing",
    .needs_trace = true,
    .can_show_loops = true,
    .write = write_perfetto,
};

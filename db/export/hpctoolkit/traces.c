/* trace.db, in which a record holds until the next one. */
#include "db/export/hpctoolkit/parts.h"
#include "db/query/stretches.h"

struct tracer {
    struct parts *parts;
    struct layout layout;
    uint64_t first, last; /* of all times so far */
    bool is_idle;
};

static void put_element(struct tracer *tracer, uint64_t time, uint32_t context)
{
    if (context == TRACE_IDLE && tracer->is_idle) /* the format forbids two in a row */
        return;
    tracer->is_idle = context == TRACE_IDLE;
    time += database_overview(tracer->parts->db)->start;
    tracer->first = time < tracer->first ? time : tracer->first;
    tracer->last = time > tracer->last ? time : tracer->last;
    layout_number(&tracer->layout, time, 8);
    layout_number(&tracer->layout, tracer->is_idle ? 0 : nodes_leaf(&tracer->parts->nodes, context),
                  4);
}

static void put_line(struct tracer *tracer, uint32_t thread)
{
    struct database *db = tracer->parts->db;
    const struct overview *overview = database_overview(db);
    uint64_t from, to;
    profile_time_range(tracer->parts->profile, &from, &to);
    tracer->is_idle = false;
    if (overview->trace_kind == TRACE_OF_STATES && !from && to == overview->duration) {
        const struct range rows = database_trace(db, thread);
        for (uint64_t row = rows.start; row < rows.end; row++) {
            const struct trace_record record = database_trace_record(db, row);
            put_element(tracer, record.time, record.context);
        }
        return;
    }
    const uint64_t start = layout_position(&tracer->layout);
    struct stretches stretch = stretches_of(tracer->parts->profile, thread, from, to);
    while (stretches_next(&stretch))
        if (stretch.from < stretch.to)
            put_element(tracer, stretch.from, stretch.context);
    if (layout_position(&tracer->layout) > start)
        put_element(tracer, stretch.to, TRACE_IDLE);
}

bool write_traces(struct parts *parts, struct error *err)
{
    struct tracer tracer = { parts, layout_create(parts->folder, HPC_TRACE), .first = UINT64_MAX };
    struct layout *layout = &tracer.layout;
    layout_begin_section(layout, 0);
    const uint64_t header = layout_position(layout), lines = header + 32;
    layout_number(layout, lines, 8);
    layout_number(layout, parts->thread_count, 4);
    layout_number(layout, HPC_TRACE_SIZE, 4);
    layout_number(layout, 0, 8);
    layout_number(layout, 0, 8);
    for (uint32_t i = 0; i < parts->thread_count; i++) {
        layout_number(layout, i + 1, 8);
        layout_number(layout, 0, 8);
        layout_number(layout, 0, 8);
    }
    layout_end_section(layout);
    for (uint64_t i = 0; i < parts->thread_count; i++) {
        layout_point(layout, lines + i * HPC_TRACE_SIZE + 8, layout_align(layout, 8));
        put_line(&tracer, parts->threads[i]);
        layout_point(layout, lines + i * HPC_TRACE_SIZE + 16, layout_position(layout));
    }
    output_patch(&layout->out, header + 16, tracer.last ? tracer.first : 0);
    output_patch(&layout->out, header + 24, tracer.last);
    return layout_close(layout, err);
}

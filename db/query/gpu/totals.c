/* The view of totals by kernel, by direction of copy, and by function that synchronises. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/format.h"
#include "db/query/gpu/operations.h"
#include "db/query/gpu/views.h"
#include "db/query/rows.h"
#include "db/query/tally.h"

enum kind_of_total { KERNEL, COPY, MEMSET, SYNC, KINDS };

struct total {
    enum kind_of_total kind;
    uint32_t name, context;
    uint64_t time, count, bytes;
    uint64_t whole_time, least, most; /* of those that are counted, also beyond a time range */
    uint64_t context_time;
};

struct totals {
    struct key_table keys;
    struct total *list;
    size_t capacity;
    struct tally contexts;
    uint64_t times[KINDS];
};

/* Imported operations have only their names. */
static enum kind_of_total kind_of(enum gpu_source source, const char *name)
{
    if (source == GPU_WAITS || (source == GPU_IMPORTED && strcmp(name, "<gpu sync>") == 0))
        return SYNC;
    if (source == GPU_KERNELS || *name != '<')
        return KERNEL;
    return strstr(name, "memset") ? MEMSET : strstr(name, "copy") ? COPY : KERNEL;
}

static void add_event(struct totals *totals, struct profile *profile, const struct gpu_event *event)
{
    struct gpu_run *run = gpu_run_of(profile);
    const uint64_t length = gpu_field(run, event, GPU_TIME),
                   time = collected_time_within(profile, event->begin, event->end, length);
    const bool ends = collected_ends_within(profile, event->end);
    if (!profile_has_thread(profile, event->thread) || (!time && !ends))
        return;
    const uint32_t name = gpu_event_name(run, event),
                   number = key_table_add(&totals->keys, (uint32_t[]){ event->source, name });
    totals->list = memory_grow(totals->list, &totals->capacity, number + 1, sizeof *totals->list);
    struct total *total = &totals->list[number];
    if (!total->name)
        total->kind = kind_of(event->source, database_string(run->db, name));
    total->name = name;
    total->time += time;
    totals->times[total->kind] += time;
    tally_add(&totals->contexts, number, (uint32_t)gpu_field(run, event, GPU_PATH), time + 1);
    if (!ends)
        return;
    const uint64_t batch = event->source <= GPU_COPIES ? gpu_field(run, event, GPU_COUNT) : 1,
                   each = length / (batch ? batch : 1);
    total->least = !total->count || each < total->least ? each : total->least;
    total->most = each > total->most ? each : total->most;
    total->count += batch;
    total->whole_time += length;
    total->bytes += event->source == GPU_COPIES ? gpu_field(run, event, COPY_BYTES) : 0;
}

static int compare_totals(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    return (a->kind == SYNC) != (b->kind == SYNC) ? COMPARE(a->kind, b->kind)
           : a->time != b->time                   ? COMPARE(b->time, a->time)
                                                  : COMPARE(a->name, b->name);
}

/* A copy's frame has its kind in its name. */
static const char *short_name(struct view *view, const struct total *total)
{
    const char *name = database_string(view->db, total->name);
    const size_t lead = strlen(GPU_COPY_FRAME);
    return total->kind == COPY && strncmp(name, GPU_COPY_FRAME, lead) == 0 && name[lead]
               ? arena_string(&view->arena, name + lead, strlen(name) - lead - 1)
               : name;
}

static void add_row(struct view *view, const struct total *total, uint64_t busy)
{
    static const char *const kinds[KINDS] = { "kernel", "copy", "memset", "sync" };
    const struct cell empty = { .type = CELL_EMPTY };
    struct row *row = table_add(view);
    struct cell *cell = row->detail;
    row->subject = total->context;
    *cell++ = text_cell(kinds[total->kind]);
    *cell++ = text_cell(short_name(view, total));
    *cell++ = number_cell(total->count);
    *cell++ = time_cell(total->time);
    *cell++ = share_cell(total->time, total->kind == SYNC ? 0 : busy);
    *cell++ = total->bytes ? bytes_cell(total->bytes) : empty;
    *cell++ = bandwidth_cell(total->bytes, total->whole_time);
    *cell++ = total->count ? time_cell(total->whole_time / total->count) : empty;
    *cell++ = total->count ? time_cell(total->least) : empty;
    *cell = total->count ? time_cell(total->most) : empty;
}

static void load(struct view *view, struct row *root)
{
    (void)root;
    struct gpu_run *run = gpu_run_of(view->profile);
    struct totals totals = { .keys.key_size = 2 * sizeof(uint32_t) };
    if (!gpu_check(view->profile, &view->failure))
        return;
    collected_warn_of_filters(view);
    for (enum gpu_source source = 0; source <= GPU_WAITS; source++) {
        const uint64_t count = run->tables[source].row_count;
        for (uint64_t row = 0; row < count && progress_step("reading", row, count); row++) {
            const struct gpu_event event = gpu_event_at(run, source, row);
            add_event(&totals, view->profile, &event);
        }
    }
    for (uint32_t i = 0; i < totals.contexts.keys.count; i++) {
        const struct tally_entry entry = tally_get(&totals.contexts, i);
        struct total *total = &totals.list[entry.group];
        total->context = entry.time > total->context_time ? entry.item : total->context;
        total->context_time = entry.time > total->context_time ? entry.time : total->context_time;
    }
    memory_sort(totals.list, totals.keys.count, sizeof *totals.list, compare_totals);
    const uint64_t copying = totals.times[COPY] + totals.times[MEMSET];
    for (uint32_t i = 0; i < totals.keys.count; i++)
        add_row(view, &totals.list[i], totals.times[KERNEL] + copying);
    char kernels[FORMAT_SIZE], copies[FORMAT_SIZE], waits[FORMAT_SIZE];
    view_head(view, "kernels %s, copies and memsets %s; synchronising took %s",
              format_duration(kernels, totals.times[KERNEL]), format_duration(copies, copying),
              format_duration(waits, totals.times[SYNC]));
    free(totals.list);
    tally_free(&totals.contexts);
    key_table_free(&totals.keys);
}

const struct view_type gpu_view = {
    .name = "gpu",
    .summary = "what the GPUs did, by kernel and by direction of copy",
    .shape = SHAPE_TABLE,
    .columns = "kind name count time_s share bytes bandwidth mean_s min_s max_s",
    .load = load,
    .find_subject = collected_find_path,
};

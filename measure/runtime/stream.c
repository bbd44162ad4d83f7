#include "measure/runtime/stream.h"

#include <stdatomic.h>
#include <string.h>

#include "common/varint.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/system.h"

enum {
    LARGEST_EXTENT = 128 * 1024,
    TRACE_RECORDS_SIZE = 12 * VARINT_MAX, /* a switch, an idle record and two others */
    LEAST_IDLE_NS = 100 * 1000,           /* shorter gaps are interrupts, not idleness */
    FIRST_TABLE_CAPACITY = 512,
};

/* Maps (parent, frame) to a node, and (node, TOTAL_KEY + which total) to a struct log_total. */
struct stream_entry {
    uint64_t key;
    uint64_t value; /* 0: free */
    uint32_t node;
};

#define TOTAL_KEY frame_make(LOG_MARKER_MODULE, (UINT64_C(1) << 32) + LOG_NAMED / 2)

static _Atomic uint32_t stream_count;

static struct stream_entry *probe(struct stream_entry *table, size_t capacity, uint32_t node,
                                  uint64_t key)
{
    const uint64_t mixed = (key + node * UINT64_C(0xc2b2ae3d27d4eb4f)) * 0x9e3779b97f4a7c15;
    for (size_t at = mixed >> 32;; at++) {
        struct stream_entry *entry = &table[at & (capacity - 1)];
        if (!entry->value || (entry->key == key && entry->node == node))
            return entry;
    }
}

static bool grow_table(struct stream *stream)
{
    const size_t capacity = stream->table ? stream->table_capacity * 2 : FIRST_TABLE_CAPACITY;
    struct stream_entry *table = system_allocate(capacity * sizeof *table);
    if (!table)
        return false;
    for (size_t i = 0; stream->table && i < stream->table_capacity; i++) {
        const struct stream_entry *old = &stream->table[i];
        if (old->value)
            *probe(table, capacity, old->node, old->key) = *old;
    }
    system_free(stream->table, stream->table_capacity * sizeof *table);
    stream->table = table;
    stream->table_capacity = capacity;
    return true;
}

/* The key's entry, whose value the caller sets if it is 0. NULL without memory. */
static struct stream_entry *find_entry(struct stream *stream, uint32_t node, uint64_t key)
{
    if (stream->table_count * 3 >= stream->table_capacity * 2 && !grow_table(stream))
        return NULL;
    struct stream_entry *entry = probe(stream->table, stream->table_capacity, node, key);
    if (!entry->value) {
        *entry = (struct stream_entry){ .key = key, .node = node };
        stream->table_count++;
    }
    return entry;
}

/* Where `size` more bytes go, in a new extent if the current one is full. NULL if there is none. */
static uint8_t *room(struct stream *stream, struct log_extent **current, enum log_extent_kind kind,
                     size_t size)
{
    struct log_extent *extent = *current;
    if (!extent || sizeof *extent + extent->committed + size > extent->size) {
        uint32_t wanted = extent ? extent->size * 2 : LOG_PAGE;
        if (wanted > LARGEST_EXTENT)
            wanted = LARGEST_EXTENT;
        if (wanted < sizeof *extent + size)
            wanted = (uint32_t)(sizeof *extent + size);
        struct log_extent *fresh = log_extent_create(kind, stream->number, wanted);
        if (!fresh)
            return NULL;
        if (extent && kind != LOG_TOTALS && kind != LOG_TALLIES)
            log_extent_seal(extent);
        extent = *current = fresh;
    }
    return (uint8_t *)(extent + 1) + extent->committed;
}

static void commit(struct log_extent *extent, const void *end)
{
    const uint32_t size = (uint32_t)((const uint8_t *)end - (const uint8_t *)(extent + 1));
    __atomic_store_n(&extent->committed, size, __ATOMIC_RELEASE);
}

void stream_forget(struct stream *stream)
{
    system_free(stream->table, stream->table_capacity * sizeof *stream->table);
    system_free(stream->defined_names, LOG_MAX_NAMES / 8);
    memset(stream, 0, offsetof(struct stream, path_frames));
    memset(stream->defined_modules, 0, sizeof stream->defined_modules);
    stream_count = 0;
}

static bool append(struct stream *stream, enum log_extent_kind kind, uint32_t type,
                   const uint64_t *numbers, size_t count, const char *const *strings)
{
    struct log_extent **extent = kind == LOG_ROWS ? &stream->rows : &stream->definitions;
    uint8_t scratch[VARINT_MAX];
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += (size_t)(varint_put(scratch, numbers[i]) - scratch);
    for (const char *const *text = strings; text && *text; text++)
        size += strlen(*text) + 1;
    uint8_t *out = room(stream, extent, kind, size + 2 * VARINT_MAX);
    if (!out)
        return false;
    out = varint_put(varint_put(out, type), size);
    for (size_t i = 0; i < count; i++)
        out = varint_put(out, numbers[i]);
    for (const char *const *text = strings; text && *text; text++)
        out = mempcpy(out, *text, strlen(*text) + 1);
    commit(*extent, out);
    return true;
}

bool stream_define(struct stream *stream, enum log_definition type, const uint64_t *numbers,
                   size_t count, const char *const *strings)
{
    return append(stream, LOG_DEFINITIONS, type, numbers, count, strings);
}

bool stream_row(struct stream *stream, uint32_t table, const uint64_t *numbers, size_t count,
                const char *const *strings)
{
    return append(stream, LOG_ROWS, table, numbers, count, strings);
}

static uint8_t *put_switch(const struct stream *stream, uint8_t *out)
{
    return varint_put(varint_put(out, (uint64_t)stream->thread << LOG_KIND_BITS | LOG_SWITCH),
                      stream->time);
}

void stream_begin_thread(struct stream *stream, uint32_t thread, uint32_t kernel_id)
{
    if (!stream->number)
        stream->number = ++stream_count;
    stream->thread = thread;
    stream->path_depth = stream->shared_depth = 0;
    stream->time = log_now();
    stream_define(stream, LOG_THREAD, (uint64_t[]){ thread, kernel_id, stream->time }, 3, NULL);
    uint8_t *out = stream->trace ? room(stream, &stream->trace, LOG_TRACE, 2 * VARINT_MAX) : NULL;
    if (out)
        commit(stream->trace, put_switch(stream, out));
}

static bool define_module(struct stream *stream, uint32_t number)
{
    uint8_t *byte = &stream->defined_modules[number / 8];
    const uint8_t bit = (uint8_t)(1U << number % 8);
    if (number < LOG_FIRST_MODULE || *byte & bit)
        return true;
    const struct module *module = module_numbered(number);
    if (!stream_define(stream, LOG_MODULE, (uint64_t[]){ number }, 1,
                       (const char *[]){ module->id, module->path, NULL }))
        return false;
    *byte |= bit;
    return true;
}

bool stream_define_name(struct stream *stream, uint64_t number)
{
    if (stream_has_name(stream, number))
        return true;
    const char *text = names_text(number);
    if (!text ||
        (!stream->defined_names && !(stream->defined_names = system_allocate(LOG_MAX_NAMES / 8))) ||
        !stream_define(stream, LOG_NAME, &number, 1, (const char *[]){ text, NULL }))
        return false;
    stream->defined_names[number / 8] |= (uint8_t)(1U << number % 8);
    return true;
}

static bool define_frame(struct stream *stream, uint64_t frame)
{
    const uint64_t name = frame - marker_frame(LOG_NAMED);
    return name < LOG_MAX_NAMES ? stream_define_name(stream, name)
                                : define_module(stream, frame_module(frame));
}

uint32_t stream_child(struct stream *stream, uint32_t parent, uint64_t frame)
{
    struct stream_entry *entry =
        parent == STREAM_NO_NODE ? NULL : find_entry(stream, parent, frame);
    if (!entry)
        return STREAM_NO_NODE;
    if (!entry->value) {
        const uint64_t fields[] = { parent, frame_module(frame), frame_offset(frame) };
        if (!define_frame(stream, frame) || !stream_define(stream, LOG_NODE, fields, 3, NULL))
            return STREAM_NO_NODE;
        entry->value = ++stream->node_count;
    }
    return (uint32_t)entry->value;
}

uint32_t stream_node(struct stream *stream, const struct stack *stack)
{
    size_t depth = 0;
    while (depth < stack->depth && depth < stream->path_depth &&
           stream->path_frames[depth] == stack->frames[stack->depth - 1 - depth])
        depth++;
    if (depth < stream->shared_depth)
        stream->shared_depth = depth;
    uint32_t node = depth ? stream->path_nodes[depth - 1] : 0;
    for (; depth < stack->depth; depth++) {
        const uint64_t frame = stack->frames[stack->depth - 1 - depth];
        node = stream_child(stream, node, frame);
        if (node == STREAM_NO_NODE)
            break;
        stream->path_frames[depth] = frame;
        stream->path_nodes[depth] = node;
    }
    stream->path_depth = depth;
    return node;
}

static uint8_t *put_cost(uint8_t *out, const struct charge *charge, uint64_t step)
{
    out = varint_put(varint_put(out, (uint64_t)charge->node << LOG_KIND_BITS | charge->kind), step);
    return varint_put(varint_put(out, charge->metric), charge->weight);
}

static bool add_to_trace(struct stream *stream, const struct charge *charge)
{
    uint8_t *out = room(stream, &stream->trace, LOG_TRACE, TRACE_RECORDS_SIZE);
    if (!out)
        return false;
    if (!stream->trace->committed)
        out = put_switch(stream, out); /* every extent can be read on its own */
    uint64_t step = charge->time > stream->time ? charge->time - stream->time : 0;
    stream->time += step;
    const uint64_t waiting = charge->kind == LOG_WAIT ? charge->weight : 0;
    const uint64_t covered = charge->running + waiting, idle = step > covered ? step - covered : 0;
    if (idle > LEAST_IDLE_NS && idle > covered / 4) {
        out = varint_put(varint_put(out, LOG_IDLE), idle);
        step -= idle;
    }
    if (waiting && step > waiting) {
        const struct charge before = { .kind = LOG_REMAINDER,
                                       .node = charge->running_node,
                                       .metric = charge->metric };
        out = put_cost(out, &before, step - waiting);
        step = waiting;
    }
    commit(stream->trace, put_cost(out, charge, step));
    return true;
}

struct log_total *stream_total(struct stream *stream, uint32_t node, uint32_t metric, bool is_wait)
{
    struct stream_entry *entry = find_entry(stream, node, TOTAL_KEY + 2 * metric + is_wait);
    if (!entry)
        return NULL;
    struct log_total *total = (struct log_total *)entry->value;
    if (!total || total->thread != stream->thread) {
        total = (struct log_total *)room(stream, &stream->totals, LOG_TOTALS, sizeof *total);
        if (!total)
            return NULL;
        *total = (struct log_total){ stream->thread, node, metric, is_wait, 0, 0 };
        commit(stream->totals, total + 1);
        entry->value = (uintptr_t)total;
    }
    return total;
}

static void note_latest(struct stream *stream, const struct charge *charge)
{
    if (!stream->latest || stream->latest->thread != stream->thread) {
        if (!(stream->latest = (struct log_total *)room(stream, &stream->totals, LOG_TOTALS,
                                                        sizeof *stream->latest)))
            return;
        *stream->latest = (struct log_total){ stream->thread, .metric = LOG_LATEST };
        commit(stream->totals, stream->latest + 1);
    }
    stream->latest->node = charge->node;
    stream->latest->value = charge->time;
}

static bool add_to_totals(struct stream *stream, const struct charge *charge)
{
    struct log_total *total =
        stream_total(stream, charge->node, charge->metric, charge->kind == LOG_WAIT);
    if (!total)
        return false;
    if (charge->kind == LOG_SAMPLE)
        note_latest(stream, charge);
    total->value += charge->weight;
    total->samples += charge->kind != LOG_REMAINDER;
    return true;
}

bool stream_charge(struct stream *stream, const struct charge *charge)
{
    if (charge->node == STREAM_NO_NODE || log_is_stopped())
        return false;
    return log_is_traced ? add_to_trace(stream, charge) : add_to_totals(stream, charge);
}

void stream_point(struct stream *stream, uint32_t metric, uint64_t time, uint64_t count)
{
    uint8_t *out = room(stream, &stream->points, LOG_POINTS, 4 * VARINT_MAX);
    if (!out)
        return;
    out = varint_put(varint_put(out, stream->thread), metric);
    commit(stream->points, varint_put(varint_put(out, time), count));
}

void stream_level(struct stream *stream, uint32_t track, uint64_t time, uint64_t value)
{
    uint8_t *out = room(stream, &stream->levels, LOG_LEVELS, 3 * VARINT_MAX);
    if (out)
        commit(stream->levels, varint_put(varint_put(varint_put(out, track), time), value));
}

static void *add_bytes(struct stream *stream, struct log_extent **extent, enum log_extent_kind kind,
                       const void *bytes, size_t size)
{
    uint8_t *out = room(stream, extent, kind, size);
    if (out)
        commit(*extent, mempcpy(out, bytes, size));
    return out;
}

void *stream_tally(struct stream *stream, const void *bytes, size_t size)
{
    return add_bytes(stream, &stream->tallies, LOG_TALLIES, bytes, size);
}

void stream_mark(struct stream *stream, const struct log_mark *mark)
{
    add_bytes(stream, &stream->marks, LOG_MARKS, mark, sizeof *mark);
}

bool stream_make_event_room(struct stream *stream, size_t size)
{
    return room(stream, &stream->events, LOG_EVENTS, size) != NULL;
}

struct log_state *stream_state(struct stream *stream)
{
    if (!stream->state && room(stream, &stream->state, LOG_STATE, sizeof(struct log_state)))
        commit(stream->state, (struct log_state *)(stream->state + 1) + 1);
    return stream->state ? (struct log_state *)(stream->state + 1) : NULL;
}

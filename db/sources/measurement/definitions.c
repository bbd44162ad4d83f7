#include "db/sources/measurement/definitions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/gpu_format.h"
#include "common/memory.h"
#include "db/sources/limits.h"

enum { ADDRESS_BITS = 48 };

struct reading {
    struct definitions *definitions;
    struct binaries *binaries;
    struct merge *merge;
    uint32_t *modules; /* the binary plus one, by the log's number */
    size_t module_capacity;
};

static bool read_metric(struct reading *reading, struct cursor *in)
{
    const uint64_t number = cursor_varint(in), decimals = cursor_varint(in),
                   flags = cursor_varint(in);
    struct metric metric = { .decimals = (unsigned)decimals,
                             .is_untraced = flags & LOG_METRIC_IS_UNTRACED,
                             .counts_samples = true };
    metric.name = cursor_string(in);
    metric.unit = cursor_string(in);
    metric.description = cursor_string(in);
    if (in->failed || number >= LOG_MAX_METRICS || decimals > MAX_DECIMALS)
        return false;
    struct log_metric *known = &reading->definitions->metrics[number];
    if (known->metric.name)
        return known->flags == flags && known->metric.decimals == decimals &&
               strcmp(known->metric.name, metric.name) == 0;
    *known = (struct log_metric){ metric, flags, merge_metric(reading->merge, &metric) };
    return true;
}

static bool read_table(struct reading *reading, struct cursor *in)
{
    static const enum field_type types[] = {
        [LOG_FIELD_AMOUNT] = FIELD_AMOUNT, [LOG_FIELD_TEXT] = FIELD_TEXT,
        [LOG_FIELD_NODE] = FIELD_CONTEXT,  [LOG_FIELD_TIME] = FIELD_TIME,
        [LOG_FIELD_NAME] = FIELD_TEXT,     [LOG_FIELD_INDEX] = FIELD_INDEX
    };
    _Static_assert((int)LOG_MAX_FIELDS <= MAX_FIELDS, "a database holds any table of a log");
    const uint64_t number = cursor_varint(in), count = cursor_varint(in);
    if (number >= LOG_MAX_TABLES || count > LOG_MAX_FIELDS)
        return false;
    struct log_table defined = { .table.field_count = (uint32_t)count, .first_time = count };
    struct table *table = &defined.table;
    for (size_t i = 0; i < count; i++) {
        const uint64_t type = cursor_varint(in), decimals = cursor_varint(in);
        if (type >= LOG_FIELD_TYPES || decimals > MAX_DECIMALS)
            return false;
        table->fields[i] = (struct field){ .type = types[type], .decimals = (uint32_t)decimals };
        defined.types[i] = (uint8_t)type;
        if (type == LOG_FIELD_TIME && defined.first_time == count)
            defined.first_time = i;
    }
    table->name = merge_string(reading->merge, cursor_string(in));
    table->description = merge_string(reading->merge, cursor_string(in));
    for (size_t i = 0; i < count; i++) {
        table->fields[i].name = merge_string(reading->merge, cursor_string(in));
        table->fields[i].unit = merge_string(reading->merge, cursor_string(in));
    }
    struct log_table *known = &reading->definitions->tables[number];
    if (in->failed ||
        (known->table.field_count && memcmp(&known->table, table, sizeof *table) != 0))
        return false;
    *known = defined;
    return true;
}

static bool read_feed(struct definitions *definitions, struct cursor *in)
{
    const uint64_t table = cursor_varint(in), field = cursor_varint(in), metric = cursor_varint(in);
    if (in->failed || table >= LOG_MAX_TABLES || field >= LOG_MAX_FIELDS ||
        metric >= LOG_MAX_METRICS)
        return false;
    definitions->tables[table].metrics_plus_one[field] = (uint16_t)(metric + 1);
    return true;
}

static bool read_name(struct reading *reading, struct cursor *in)
{
    struct definitions *definitions = reading->definitions;
    const uint64_t number = cursor_varint(in);
    const char *text = cursor_string(in);
    if (in->failed || number >= LOG_MAX_NAMES)
        return false;
    definitions->names = memory_grow(definitions->names, &definitions->name_capacity, number + 1,
                                     sizeof *definitions->names);
    definitions->names[number] = merge_string(reading->merge, text);
    return true;
}

static bool read_module(struct reading *reading, struct cursor *in)
{
    struct log_module module;
    if (!log_read_module(in, &module))
        return false;
    reading->modules = memory_grow(reading->modules, &reading->module_capacity, module.number + 1,
                                   sizeof *reading->modules);
    reading->modules[module.number] = binaries_add(reading->binaries, module.id, module.path) + 1;
    return true;
}

static inline void add_node(struct definitions *definitions, struct node node)
{
    if (definitions->node_count == definitions->node_capacity)
        definitions->nodes = memory_grow(definitions->nodes, &definitions->node_capacity,
                                         definitions->node_count + 1, sizeof node);
    definitions->nodes[definitions->node_count++] = node;
}

static inline bool read_node(struct reading *reading, struct cursor *in)
{
    const uint64_t parent = cursor_varint(in), module = cursor_varint(in);
    struct node node = { (uint32_t)parent, NOT_DEFINED, cursor_varint(in) };
    if (in->failed || parent >= reading->definitions->node_count || node.address >> ADDRESS_BITS)
        return false;
    if (module == LOG_ANONYMOUS_MODULE)
        node.address = OUTSIDE_ANY_FILE;
    else if (module != LOG_MARKER_MODULE && reading->modules && module < reading->module_capacity &&
             reading->modules[module])
        node.binary = reading->modules[module] - 1;
    else if (module == LOG_MARKER_MODULE &&
             node.address - LOG_NAMED < reading->definitions->name_capacity)
        node.address = NAMED_FRAME + reading->definitions->names[node.address - LOG_NAMED];
    else if (module != LOG_MARKER_MODULE ||
             (node.address >= OUTSIDE_ANY_FILE && !log_marks_region(node.address)))
        return false;
    add_node(reading->definitions, node);
    return true;
}

static bool read_thread(struct definitions *definitions, struct cursor *in)
{
    struct log_thread thread = { .number = (uint32_t)cursor_varint(in) };
    thread.kernel_id = (uint32_t)cursor_varint(in);
    if (in->failed)
        return false;
    definitions->threads = memory_grow(definitions->threads, &definitions->thread_capacity,
                                       definitions->thread_count + 1, sizeof thread);
    definitions->threads[definitions->thread_count++] = thread;
    return true;
}

static bool read_track(struct reading *reading, struct cursor *in)
{
    const uint64_t number = cursor_varint(in), decimals = cursor_varint(in),
                   is_count = cursor_varint(in);
    struct track track = { merge_string(reading->merge, cursor_string(in)), 0, (unsigned)decimals,
                           is_count };
    track.unit = merge_string(reading->merge, cursor_string(in));
    if (in->failed || number >= LOG_MAX_TRACKS || decimals > MAX_DECIMALS)
        return false;
    reading->definitions->tracks[number] = track;
    return true;
}

static bool read_drawn(struct definitions *definitions, struct cursor *in)
{
    const uint64_t table = cursor_varint(in);
    if (in->failed || table >= LOG_MAX_TABLES)
        return false;
    return definitions->tables[table].is_drawn = true;
}

static bool read_gpu_stream(struct reading *reading, struct cursor *in)
{
    const uint64_t device = cursor_varint(in), stream = cursor_varint(in);
    char *label = stream == GPU_OTHER_STREAMS
                      ? memory_printf("GPUDEVICE %" PRIu64 " GPUSTREAM others", device)
                      : memory_printf("GPUDEVICE %" PRIu64 " GPUSTREAM %" PRIu64, device, stream);
    reading->definitions->gpu_label = merge_string(reading->merge, label);
    free(label);
    return !in->failed;
}

static bool read_definition(struct reading *reading, uint64_t type, struct cursor *in)
{
    switch (type) {
    case LOG_METRIC:
        return read_metric(reading, in);
    case LOG_MODULE:
        return read_module(reading, in);
    case LOG_NODE:
        return read_node(reading, in);
    case LOG_THREAD:
        return read_thread(reading->definitions, in);
    case LOG_TABLE:
        return read_table(reading, in);
    case LOG_FEED:
        return read_feed(reading->definitions, in);
    case LOG_TRACK:
        return read_track(reading, in);
    case LOG_DRAWN:
        return read_drawn(reading->definitions, in);
    case LOG_GPU_STREAM:
        return read_gpu_stream(reading, in);
    case LOG_NAME:
        return read_name(reading, in);
    case LOG_NOTE:
        merge_note(reading->merge, "%s", cursor_string(in));
        return true;
    default: /* a later release may add what a reader can do without */
        return true;
    }
}

/* Drops the nodes from the first that is too deep on. False if there was one. */
static bool limit_depth(struct definitions *definitions)
{
    const size_t count = definitions->node_count;
    if (count <= DEEPEST_NODE)
        return true;
    uint32_t *depths = memory_new(count, sizeof *depths);
    size_t kept = 1;
    while (kept < count &&
           (depths[kept] = depths[definitions->nodes[kept].parent] + 1) <= DEEPEST_NODE)
        kept++;
    free(depths);
    definitions->node_count = kept;
    return kept == count;
}

void definitions_read(struct definitions *definitions, struct log *log, struct log_stream stream,
                      struct binaries *binaries, struct merge *merge)
{
    struct reading reading = { definitions, binaries, merge, NULL, 0 };
    definitions->node_count = definitions->thread_count = definitions->gpu_label = 0;
    add_node(definitions,
             (struct node){ 0, NOT_DEFINED, LOG_BLOCKED } /* where an unknown call waits */);
    struct log_reader reader = log_read(log, stream);
    struct cursor fields;
    for (uint64_t type; log_next_definition(&reader, &type, &fields);) {
        if (!read_definition(&reading, type, &fields)) {
            log->is_damaged = true;
            break;
        }
    }
    log->is_damaged |= !limit_depth(definitions);
    free(reading.modules);
}

const struct log_metric *definitions_metric(const struct definitions *definitions, uint64_t metric)
{
    return metric < LOG_MAX_METRICS && definitions->metrics[metric].metric.name
               ? &definitions->metrics[metric]
               : NULL;
}

void definitions_free(struct definitions *definitions)
{
    free(definitions->nodes);
    free(definitions->threads);
    free(definitions->names);
}

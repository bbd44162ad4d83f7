/*
 * CUPTI adds fields to a record only at its end, so the types here are the oldest that have all
 * that is needed, and serve for every later release.
 */
#include "measure/cuda/activity.h"

#include <pthread.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/gpu_format.h"
#include "measure/cuda/calls.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/sample.h"
#include "measure/runtime/table.h"
#include "measure/shared/fields.h"

enum { MOST_STREAMS = 128 };

#define OPERATION(title, count)                                                                    \
    NODE(title), TIME("begin_s"), TIME("end_s"), SECONDS("time_s"), COUNT(count)
#define PLACE COUNT("device"), COUNT("stream"), INDEX("graph")

static struct tview_table kernels = {
    GPU_KERNELS_TABLE,
    "each kernel that a GPU ran",
    .fields = { OPERATION("kernel", "launches"), TEXT("grid"), TEXT("block"), COUNT("registers"),
                BYTES("static_shared"), BYTES("dynamic_shared"), BYTES("local"), PLACE },
};

static struct tview_table copies = {
    GPU_COPIES_TABLE,
    "each copy and memset of a GPU",
    .fields = { OPERATION("copy", "copies"),
                BYTES("bytes"),
                { "bandwidth", LOG_FIELD_AMOUNT, .unit = "B/s" },
                TEXT("from"),
                TEXT("to"),
                PLACE },
};

static const struct tview_table gaps = {
    GPU_GAPS_TABLE, "times from which a GPU's operations are or may be missing",
    .fields = { TIME("begin_s"), TIME("end_s") }
};

static uint32_t kernels_table, copies_table, gaps_table;
static uint64_t *unflushed; /* the gap from the latest operation to the end of the process */

struct gpu_stream {
    struct link link;
    struct thread *thread;
    struct map nodes;
    uint64_t *pause; /* the gap that its latest operation was in, or NULL */
};

struct numbered {
    struct link link;
    uint32_t number;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map streams;

/* What all records have. */
struct operation {
    const char *name;
    uint64_t start, end;
    uint32_t device, stream, graph, correlation;
    uint64_t count;
};

void cuda_activity_declare(void)
{
    const struct tview_metric metrics[] = {
        { "GPU kernel time", "s", "the time of kernels, where they were launched", 9, 0 },
        { "GPU copy time", "s", "that of copies and memsets", 9, 0 },
        { "GPU operations", "", "kernels, copies and memsets", 0, 0 },
        { "GPU bytes", "B", "that were copied or set", 0, 0 },
    };
    kernels.fields[GPU_TIME].metric = metric_declare(&metrics[0]) + 1;
    copies.fields[GPU_TIME].metric = metric_declare(&metrics[1]) + 1;
    kernels.fields[GPU_COUNT].metric = copies.fields[GPU_COUNT].metric =
        metric_declare(&metrics[2]) + 1;
    copies.fields[COPY_BYTES].metric = metric_declare(&metrics[3]) + 1;
    kernels_table = table_declare(&kernels);
    copies_table = table_declare(&copies);
    gaps_table = table_declare(&gaps);
}

void cuda_activity_begin(struct thread *thread)
{
    unflushed = table_add_tally(thread, gaps_table, (uint64_t[]){ log_now(), LOG_UNTIL_END });
}

void cuda_activity_end(void)
{
    pthread_mutex_lock(&lock);
    if (unflushed)
        *unflushed = 0;
    unflushed = NULL;
    pthread_mutex_unlock(&lock);
}

static uint32_t node_of(struct gpu_stream *stream, const struct path *caller, const char *name)
{
    const uint32_t number = names_add(name);
    struct numbered *known =
        number ? map_get(&stream->nodes, key_mix((uintptr_t)caller, number), sizeof *known) : NULL;
    if (known && !known->number)
        known->number = stream_child(
            &stream->thread->stream,
            caller ? path_node(stream->thread, caller, 0)
                   : stream_child(&stream->thread->stream, 0,
                                  marker_frame(LOG_NAMED + names_add("<unknown caller>"))),
            marker_frame(LOG_NAMED + number));
    return known ? known->number : STREAM_NO_NODE;
}

static uint64_t log_time(uint64_t monotonic)
{
    return monotonic > log_header->start_monotonic ? monotonic - log_header->start_monotonic : 1;
}

/* Each costs the process some of the mappings that it may have. */
static struct gpu_stream *find_stream(const struct operation *operation)
{
    const uint64_t device = (uint64_t)operation->device << 32;
    const uint32_t number =
        streams.count < MOST_STREAMS || map_find(&streams, device | operation->stream)
            ? operation->stream
            : GPU_OTHER_STREAMS;
    struct gpu_stream *stream = map_get(&streams, device | number, sizeof *stream);
    if (stream && !stream->thread)
        stream->thread = thread_create_for_gpu(operation->device, number);
    return stream && stream->thread ? stream : NULL;
}

static void add_to_pause(struct gpu_stream *stream, uint64_t begin, uint64_t end)
{
    if (!stream->pause)
        stream->pause = table_add_tally(stream->thread, gaps_table, (uint64_t[]){ begin, end });
    if (stream->pause && end > stream->pause[1])
        stream->pause[1] = end;
}

/* Fills in the cells that all tables have. `place` is the first of those that say where it ran. */
static void add(const struct operation *operation, uint32_t table, union cell *cells, size_t place)
{
    const struct path *caller;
    struct gpu_stream *stream = find_stream(operation);
    if (!cuda_calls_find(operation->correlation, &caller)) {
        if (stream && operation->start)
            add_to_pause(stream, log_time(operation->start), log_time(operation->end));
        return;
    }
    const uint32_t node = stream ? node_of(stream, caller, operation->name) : STREAM_NO_NODE;
    if (!operation->start || operation->end < operation->start || node == STREAM_NO_NODE) {
        LOG_ADD(lost_gpu_records, 1);
        return;
    }
    const uint64_t begin = log_time(operation->start), time = operation->end - operation->start;
    cells[GPU_PATH].number = node;
    cells[GPU_BEGIN].number = begin;
    cells[GPU_END].number = begin + time;
    cells[GPU_TIME].number = time;
    cells[GPU_COUNT].number = operation->count ? operation->count : 1;
    cells[place].number = operation->device;
    cells[place + 1].number = operation->stream;
    cells[place + 2].number = operation->graph ? operation->graph + UINT64_C(1) : 0;
    table_add_row(stream->thread, table, cells);
    stream->pause = NULL;
    if (unflushed && begin + time > *unflushed)
        *unflushed = begin + time;
    LOG_ADD(calls[LOG_CUDA], cells[GPU_COUNT].number);
    log_extend_to(begin + time);
}

#define OPERATION_OF(record, title, count)                                                         \
    &(struct operation)                                                                            \
    {                                                                                              \
        title, (record)->start, (record)->end, (record)->deviceId, (record)->streamId,             \
            (record)->graphId, (record)->correlationId, count                                      \
    }

static void add_kernel(const CUpti_ActivityKernel5 *kernel)
{
    char grid[40], block[40];
    snprintf(grid, sizeof grid, "%dx%dx%d", kernel->gridX, kernel->gridY, kernel->gridZ);
    snprintf(block, sizeof block, "%dx%dx%d", kernel->blockX, kernel->blockY, kernel->blockZ);
    union cell cells[KERNEL_FIELDS] = {
        [KERNEL_GRID].text = grid,
        [KERNEL_BLOCK].text = block,
        [KERNEL_REGISTERS].number = kernel->registersPerThread,
        [KERNEL_STATIC_SHARED].number = (uint32_t)kernel->staticSharedMemory,
        [KERNEL_DYNAMIC_SHARED].number = (uint32_t)kernel->dynamicSharedMemory,
        [KERNEL_LOCAL].number = kernel->localMemoryPerThread,
    };
    add(OPERATION_OF(kernel, kernel->name && *kernel->name ? kernel->name : "<kernel>", 1),
        kernels_table, cells, KERNEL_DEVICE);
}

static const char *memory_name(unsigned kind)
{
    static const char *const names[] = {
        [CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE] = "pageable",
        [CUPTI_ACTIVITY_MEMORY_KIND_PINNED] = "pinned",
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE] = "device",
        [CUPTI_ACTIVITY_MEMORY_KIND_ARRAY] = "array",
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED] = "managed",
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC] = "device static",
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC] = "managed static",
    };
    return kind < sizeof names / sizeof *names && names[kind] ? names[kind] : "unknown";
}

/* An array is on the device. */
static const char *copy_name(unsigned kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return "<copy host to device>";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return "<copy device to host>";
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
        return "<copy device to device>";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return "<copy host to host>";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return "<copy peer to peer>";
    default:
        return "<copy>";
    }
}

static void add_copy(const struct operation *copy, uint64_t bytes, const char *from, const char *to)
{
    union cell cells[COPY_FIELDS] = {
        [COPY_BYTES].number = bytes,
        [COPY_BANDWIDTH].number =
            copy->end > copy->start
                ? (uint64_t)((__uint128_t)bytes * NS_PER_S / (copy->end - copy->start))
                : 0,
        [COPY_FROM].text = from,
        [COPY_TO].text = to,
    };
    add(copy, copies_table, cells, COPY_DEVICE);
}

/* One record can stand for a batch. */
static uint64_t count_copies(const CUpti_Activity *record)
{
#if CUPTI_API_VERSION >= 130000
    return ((const CUpti_ActivityMemcpy6 *)record)->copyCount;
#else
    return record != NULL;
#endif
}

static void add_record(const CUpti_Activity *record)
{
    const CUpti_ActivityMemcpy4 *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP3 *peer = (const void *)record;
    const CUpti_ActivityMemset3 *set = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
        record->kind == CUPTI_ACTIVITY_KIND_KERNEL)
        add_kernel((const void *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        add_copy(OPERATION_OF(copy, copy_name(copy->copyKind), count_copies(record)), copy->bytes,
                 memory_name(copy->srcKind), memory_name(copy->dstKind));
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        add_copy(OPERATION_OF(peer, copy_name(peer->copyKind), 1), peer->bytes,
                 memory_name(peer->srcKind), memory_name(peer->dstKind));
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        add_copy(OPERATION_OF(set, GPU_MEMSET_FRAME, 1), set->bytes, "",
                 memory_name(set->memoryKind));
}

void cuda_activity_read(uint8_t *buffer, size_t size)
{
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    size_t dropped = 0;
    pthread_mutex_lock(&lock);
    while (size && (result = cupti.ActivityGetNextRecord(buffer, size, &record)) == CUPTI_SUCCESS)
        add_record(record);
    pthread_mutex_unlock(&lock);
    cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped);
    /* Nothing after an incomplete record can be read, or counted. */
    LOG_ADD(lost_gpu_records, dropped + (result != CUPTI_ERROR_MAX_LIMIT_REACHED));
}

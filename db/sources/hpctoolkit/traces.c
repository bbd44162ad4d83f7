#include "db/sources/hpctoolkit/traces.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/gpu_format.h"
#include "common/memory.h"

static void read_line(struct traces *traces, uint64_t at, uint64_t profile_count)
{
    struct hpc_file *file = &traces->file;
    const uint64_t profile = hpc_number(file, at, 4);
    const uint64_t size = hpc_number(file, at + 16, 8) - hpc_number(file, at + 8, 8);
    if (!profile || profile >= profile_count || traces->lines[profile].count) {
        hpc_reject(file, at, "a trace is for profile %" PRIu64 ", which is no thread or has one",
                   profile);
        return;
    }
    if (size % HPC_ELEMENT_SIZE)
        hpc_reject(file, at + 16, "a trace does not end with a whole record");
    const struct hpc_table line = traces->lines[profile] = hpc_table(
        file, at + 8, size / HPC_ELEMENT_SIZE, HPC_ELEMENT_SIZE, HPC_ELEMENT_SIZE, "trace records");
    if (!line.count)
        return;
    const uint64_t first = hpc_number(file, line.offset, 8);
    const uint64_t last = hpc_number(file, hpc_record(line, line.count - 1), 8);
    traces->start = !traces->end || first < traces->start ? first : traces->start;
    traces->end = last > traces->end ? last : traces->end;
}

static bool advise(struct traces *traces)
{
    error_append(traces->file.err,
                 "; a folder with links to the other files opens without the trace");
    return false;
}

bool traces_open(struct traces *traces, const char *folder, uint64_t profile_count,
                 struct error *err)
{
    struct hpc_file *file = &traces->file;
    *traces = (struct traces){ .lines = memory_new(profile_count, sizeof *traces->lines) };
    if (!file_exists_in(folder, HPC_TRACE.name))
        return true;
    if (!hpc_open(file, folder, HPC_TRACE, err))
        return advise(traces);
    const uint64_t at = hpc_section(file, 0);
    const struct hpc_table headers =
        hpc_table(file, at, hpc_number(file, at + 8, 4), hpc_number(file, at + 12, 1),
                  HPC_TRACE_SIZE, "traces");
    for (uint64_t i = 0; i < headers.count && !file->failed; i++)
        read_line(traces, hpc_record(headers, i), profile_count);
    if (traces->end > INT64_MAX || traces->start > traces->end)
        hpc_reject(file, at, "the traces have impossible times");
    return !file->failed || advise(traces);
}

void traces_close(struct traces *traces)
{
    hpc_close(&traces->file);
    free(traces->lines);
}

static uint32_t context_of(struct traces *traces, struct meta *meta, uint32_t id)
{
    if (!id)
        return TRACE_IDLE;
    const uint32_t node = key_table_find(&meta->node_ids, &id);
    traces->unlisted += node == INTERN_MISSING;
    return node != INTERN_MISSING
               ? hpc_tree_leaf(&meta->tree, node)
               : site_call_named(meta->tree.merge, (struct site){ 0 }, "<unlisted context>")
                     .context;
}

static uint32_t gpu_table(struct merge *merge)
{
    const struct table table = {
        .name = merge_string(merge, GPU_IMPORTED_TABLE),
        .description = merge_string(merge, "each kernel and copy in a GPU stream's trace"),
        .field_count = 4,
        .fields = { { .name = merge_string(merge, "call"), .type = FIELD_CONTEXT },
                    { .name = merge_string(merge, "begin_s"), .type = FIELD_TIME },
                    { .name = merge_string(merge, "end_s"), .type = FIELD_TIME },
                    { merge_string(merge, "time_s"), FIELD_AMOUNT, merge_string(merge, "s"), 9 } },
    };
    return merge_table(merge, &table);
}

bool traces_merge(struct traces *traces, struct meta *meta, uint64_t profile, uint32_t last_id,
                  bool is_gpu_stream)
{
    struct hpc_file *file = &traces->file;
    const struct hpc_table line = traces->lines[profile];
    const uint64_t unlisted = traces->unlisted;
    struct merge *merge = meta->tree.merge;
    struct trace_record before = { .time = traces->start, .context = TRACE_IDLE };
    for (uint64_t i = 0; i < line.count; i++) {
        const uint64_t at = hpc_record(line, i), time = hpc_number(file, at, 8);
        const uint32_t id = (uint32_t)hpc_number(file, at + 8, 4);
        if (time < before.time || time > traces->end)
            hpc_reject(file, at, "the times of a trace are out of order");
        if (id > last_id)
            hpc_reject(file, at + 8, "a trace names context %" PRIu32 ", which does not exist", id);
        if (file->failed)
            return advise(traces);
        if (is_gpu_stream && before.context != TRACE_IDLE)
            merge_row(merge, gpu_table(merge),
                      (uint64_t[]){ before.context, before.time, time, time - before.time });
        before = (struct trace_record){ .time = time, .context = context_of(traces, meta, id) };
        merge_trace(merge, &before);
    }
    return traces->unlisted - unlisted <= line.count / 2 ||
           hpc_reject(file, line.offset,
                      "most contexts of a trace are not in meta.db, so it is of another run") ||
           advise(traces);
}

/* What the GPUs did, unfiltered: measured with cuda, or imported. What all GPU views read. */
#ifndef DB_QUERY_GPU_OPERATIONS_H
#define DB_QUERY_GPU_OPERATIONS_H

#include "common/gpu_format.h"
#include "db/query/collected.h"

enum gpu_source { GPU_KERNELS, GPU_COPIES, GPU_IMPORTED, GPU_WAITS, GPU_CALLS, GPU_SOURCES };

struct gpu_event {
    uint64_t begin, end;
    uint32_t thread, row;
    enum gpu_source source;
};

struct gpu_run {
    struct database *db;
    struct table_cells tables[GPU_SOURCES]; /* without rows if there is none */
    struct table_cells gaps;
    const char *fault; /* why they cannot be used, or NULL */

    /* Private. */
    struct gpu_event *operations;
    size_t operation_count;
};

/* It lasts as long as the profile that was opened. */
struct gpu_run *gpu_run_of(struct profile *profile);
void gpu_run_free(struct gpu_run *run);
bool gpu_has_data(struct profile *profile);
bool gpu_check(struct profile *profile, struct error *err);

struct gpu_event gpu_event_at(struct gpu_run *run, enum gpu_source source, uint64_t row);

static inline uint64_t gpu_field(struct gpu_run *run, const struct gpu_event *event, size_t field)
{
    return database_cell(run->db, &run->tables[event->source], event->row, field);
}

/* A string: that of a kernel, a kind of copy, or a function of CUDA. */
uint32_t gpu_event_name(struct gpu_run *run, const struct gpu_event *event);

/* A stream's operations, in the order in which they began. */
const struct gpu_event *gpu_operations(struct gpu_run *run, uint32_t thread, size_t *count);

#endif

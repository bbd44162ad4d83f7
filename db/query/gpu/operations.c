#include "db/query/gpu/operations.h"

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/search.h"
#include "db/query/profile_private.h"

struct gpu_run *gpu_run_of(struct profile *profile)
{
    static const struct {
        const char *name, *types;
    } tables[GPU_SOURCES] = {
        [GPU_KERNELS] = { GPU_KERNELS_TABLE, "cwwaattaaaaaai" },
        [GPU_COPIES] = { GPU_COPIES_TABLE, "cwwaaaattaai" },
        [GPU_IMPORTED] = { GPU_IMPORTED_TABLE, "cwwa" },
        [GPU_WAITS] = { GPU_WAITS_TABLE, "cwwat" },
        [GPU_CALLS] = { GPU_CALLS_TABLE, "cwwat" },
    };
    profile = profile_original(profile);
    if (profile->gpu)
        return profile->gpu;
    struct gpu_run *run = profile->gpu = memory_new(1, sizeof *run);
    run->db = profile->db;
    for (size_t i = 0; i < GPU_SOURCES; i++)
        run->tables[i] = collected_open(run->db, tables[i].name, tables[i].types,
                                        strlen(tables[i].types), &run->fault);
    run->gaps = collected_open(run->db, GPU_GAPS_TABLE, "ww", 2, &run->fault);
    return run;
}

void gpu_run_free(struct gpu_run *run)
{
    if (run)
        free(run->operations);
    free(run);
}

bool gpu_has_data(struct profile *profile)
{
    const struct gpu_run *run = gpu_run_of(profile);
    for (size_t i = 0; i < GPU_SOURCES; i++)
        if (run->tables[i].row_count)
            return true;
    return false;
}

bool gpu_check(struct profile *profile, struct error *err)
{
    if (gpu_run_of(profile)->fault)
        return error_set(err, "the GPU data cannot be used: %s", gpu_run_of(profile)->fault);
    return gpu_has_data(profile) ||
           error_set(
               err,
               "the run has no GPU operations\nthey need %s -e cuda; if it had that, see its notes",
               cli_measure);
}

struct gpu_event gpu_event_at(struct gpu_run *run, enum gpu_source source, uint64_t row)
{
    const struct table_cells *table = &run->tables[source];
    return (struct gpu_event){ database_cell(run->db, table, row, GPU_BEGIN),
                               database_cell(run->db, table, row, GPU_END),
                               database_cell_thread(run->db, table, row), (uint32_t)row, source };
}

uint32_t gpu_event_name(struct gpu_run *run, const struct gpu_event *event)
{
    if (event->source >= GPU_WAITS)
        return (uint32_t)gpu_field(run, event, GPU_FUNCTION);
    const uint32_t frame = collected_function(run->db, (uint32_t)gpu_field(run, event, GPU_PATH));
    return database_scope(run->db, database_context(run->db, frame).scope).name;
}

static int compare_events(const void *left, const void *right)
{
    const struct gpu_event *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
           : a->begin != b->begin ? COMPARE(a->begin, b->begin)
                                  : COMPARE(a->end, b->end);
}

static void list_operations(struct gpu_run *run)
{
    size_t count = 0;
    for (size_t source = 0; source < GPU_WAITS; source++)
        count += run->tables[source].row_count;
    run->operations = memory_new(count, sizeof *run->operations);
    for (enum gpu_source source = 0; source < GPU_WAITS; source++)
        for (uint64_t row = 0; row < run->tables[source].row_count; row++)
            run->operations[run->operation_count++] = gpu_event_at(run, source, row);
    memory_sort(run->operations, count, sizeof *run->operations, compare_events);
}

static size_t first_of(const struct gpu_run *run, uint32_t thread)
{
    struct bisection at = bisection_of(0, run->operation_count);
    while (at.low < at.high)
        bisection_step(&at, run->operations[at.middle].thread < thread);
    return at.low;
}

const struct gpu_event *gpu_operations(struct gpu_run *run, uint32_t thread, size_t *count)
{
    if (!run->operations)
        list_operations(run);
    const size_t first = first_of(run, thread);
    *count = first_of(run, thread + 1) - first;
    return run->operations + first;
}

/*
 * Makes an outline. The binary is divided into functions first. The wanted ones are then analysed,
 * each by itself and in batches that share a compilation unit, and are put together in order of
 * address. So the result depends neither on the number of threads nor on what else was wanted.
 */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/parallel.h"
#include "common/radix.h"
#include "struct/assemble.h"
#include "struct/debug/debug.h"
#include "struct/elf/debug_file.h"
#include "struct/flow/graph.h"
#include "struct/functions.h"
#include "struct/namer.h"
#include "struct/nest.h"
#include "struct/outline.h"
#include "struct/warnings.h"

enum { BATCH_WITHOUT_UNIT = 32 };

struct task {
    uint64_t unit;
    const struct piece *function;
};

/* A run of tasks. */
struct batch {
    size_t first, end;
    uint64_t code_size;
};

struct analysis {
    const struct outline_request *request;
    struct outline *outline;
    struct names names;
    unsigned jobs;
    struct binary *binary, *debug_file;
    char *stale_debug_file;
    struct symbols symbols;
    struct debug_info *debug;
    struct debug_reader **readers; /* for each worker; made when it first needs one */
    struct function_table functions;
    struct returns *returns;
    struct sources *sources;
    struct task *tasks;
    size_t task_count;
    struct batch *batches;
    size_t batch_count;
    struct nest *nests; /* for each piece that is wanted and has an entry */
    _Atomic size_t tasks_done;
};

static int largest_first(const void *first, const void *second)
{
    const struct batch *a = first, *b = second;
    return COMPARE(b->code_size, a->code_size);
}

static bool is_wanted(const struct outline_request *request, const struct piece *piece)
{
    const uint64_t *addresses = request->addresses;
    if (!piece || !addresses)
        return piece != NULL;
    const size_t n =
        count_up_to(addresses, request->address_count, sizeof *addresses, piece->range.end - 1);
    return n && addresses[n - 1] >= piece->range.start;
}

static void plan(struct analysis *a)
{
    a->tasks = memory_new(a->functions.count, sizeof *a->tasks);
    for (size_t i = 0; i < a->functions.count; i++) {
        const struct piece *piece = &a->functions.pieces[i];
        if (piece->hot || !(is_wanted(a->request, piece) || is_wanted(a->request, piece->cold)))
            continue;
        const uint32_t unit = a->debug ? debug_unit_at(a->debug, piece->range.start) : NO_UNIT;
        a->tasks[a->task_count++] = (struct task){ .function = piece, .unit = unit };
    }
    radix_sort_items(a->tasks, a->task_count, sizeof *a->tasks);
    a->batches = memory_new(a->task_count, sizeof *a->batches);
    for (size_t i = 0; i < a->task_count; i++) {
        const struct task *task = &a->tasks[i];
        if (!i || task->unit != task[-1].unit ||
            (task->unit == NO_UNIT && i % BATCH_WITHOUT_UNIT == 0))
            a->batches[a->batch_count++].first = i;
        struct batch *batch = &a->batches[a->batch_count - 1];
        batch->end = i + 1;
        batch->code_size += task->function->range.end - task->function->range.start;
    }
    memory_sort(a->batches, a->batch_count, sizeof *a->batches, largest_first);
}

static void analyse_function(struct analysis *a, struct debug_reader *reader,
                             const struct piece *function)
{
    const struct namer namer = { &a->functions, &a->names,
                                 a->request->name ? a->request->name : path_base(a->request->path),
                                 reader };
    struct function_source source = namer_describe(&namer, function);
    struct flow flow = flow_create(a->binary, function, a->returns);
    a->nests[function - a->functions.pieces] =
        nest_create(&flow, &source, a->sources, function->range.start);
    flow_free(&flow);
    function_source_free(&source);
}

static struct debug_reader *reader_of(struct analysis *a, unsigned worker)
{
    if (a->debug && !a->readers[worker])
        a->readers[worker] = debug_reader_create(a->debug);
    return a->readers[worker];
}

static void analyse_batch(void *state, size_t number, unsigned worker)
{
    struct analysis *a = state;
    const struct batch *batch = &a->batches[number];
    if (!worker && a->request->progress)
        a->request->progress(a->tasks_done, a->task_count);
    for (size_t i = batch->first; i < batch->end; i++)
        analyse_function(a, reader_of(a, worker), a->tasks[i].function);
    a->tasks_done += batch->end - batch->first;
}

static bool open_binary(struct analysis *a, struct error *err)
{
    const char *path = a->request->path;
    a->binary = binary_open(path, err);
    if (!a->binary)
        return false;
    if (!a->binary->code_count && binary_has_dwarf(a->binary))
        return error_set(err,
                         "%s: holds debug information, but no code\n"
                         "name the program or library that it belongs to",
                         path);
    module_id(&a->binary->image, a->outline->id);
    if (a->request->id && strcmp(a->request->id, a->outline->id) != 0)
        return error_set(err, "%s has changed since it was measured", path);
    a->outline->path = names_real_path(&a->names, path);
    return true;
}

static void analyse(struct analysis *a)
{
    a->debug_file = debug_file_open(a->binary, &a->stale_debug_file);
    symbols_read(&a->symbols, a->binary, a->debug_file);
    a->debug = debug_open(a->debug_file ? a->debug_file : a->binary, a->binary, &a->symbols,
                          &a->names, a->jobs);
    a->outline->has_debug_info = a->debug != NULL;
    a->readers = memory_new(a->jobs, sizeof *a->readers);
    functions_find(&a->functions, a->binary, &a->symbols, reader_of(a, 0));
    a->returns = returns_create(&a->functions);
    a->sources = sources_create(a->request->path);
    a->nests = memory_new(a->functions.count, sizeof *a->nests);
    plan(a);
    parallel_for(a->batch_count, a->jobs, analyse_batch, a);
    for (unsigned i = 0; i < a->jobs; i++)
        debug_reader_destroy(a->readers[i]);
    assemble_outline(a->outline, &a->functions, a->nests, names_keep(&a->names, ""), a->jobs);
    a->outline->source_count = outline_count_sources(a->outline, a->request->path).usable;
    warnings_add(a->outline, &a->names, a->binary, a->debug, a->stale_debug_file);
}

struct outline *outline_analyse(const struct outline_request *request, struct error *err)
{
    struct outline *outline = memory_new(1, sizeof *outline);
    struct analysis a = {
        .request = request,
        .outline = outline,
        .jobs = request->jobs ? request->jobs : 1,
        .names = { &outline->strings, PTHREAD_MUTEX_INITIALIZER },
    };
    if (open_binary(&a, err)) {
        analyse(&a);
    } else {
        outline_destroy(outline);
        outline = NULL;
    }
    free(a.stale_debug_file);
    free(a.readers);
    free(a.nests);
    free(a.batches);
    free(a.tasks);
    sources_destroy(a.sources);
    returns_destroy(a.returns);
    functions_free(&a.functions);
    debug_close(a.debug);
    symbols_free(&a.symbols);
    binary_close(a.debug_file);
    binary_close(a.binary);
    return outline;
}

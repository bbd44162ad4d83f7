/*
 * Makes an outline. The binary is divided into functions first. The wanted ones are then analysed,
 * each by itself and in batches that share a compilation unit, and are put together in order of
 * address. So the result depends neither on the number of threads nor on what else was wanted.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "struct/debug/debug.h"
#include "struct/elf/debug_file.h"
#include "struct/flow/graph.h"
#include "struct/functions.h"
#include "struct/names.h"
#include "struct/nest.h"
#include "struct/outline.h"

enum { BATCH_WITHOUT_UNIT = 32 };

struct task {
    const struct piece *function;
    uint32_t unit;
    struct nest nest;
};

struct analysis {
    const struct outline_request *request;
    struct outline *outline;
    struct names names;
    struct binary *binary, *debug_file;
    struct symbols symbols;
    struct debug_info *debug;
    struct function_table functions;
    struct returns *returns;
    struct sources *sources;
    struct task *tasks;
    size_t task_count;
    size_t *batches; /* where each starts among the tasks, and where the last ends */
    size_t batch_count;
    atomic_size_t next_batch;
};

static int compare_by_address(const void *first, const void *second)
{
    const struct task *a = first, *b = second;
    return COMPARE(a->function, b->function);
}

static int compare_by_unit(const void *first, const void *second)
{
    const struct task *a = first, *b = second;
    return a->unit != b->unit ? COMPARE(a->unit, b->unit) : compare_by_address(a, b);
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
    memory_sort(a->tasks, a->task_count, sizeof *a->tasks, compare_by_unit);
    a->batches = memory_new(a->task_count + 1, sizeof *a->batches);
    for (size_t i = 0; i < a->task_count; i++)
        if (!i || a->tasks[i].unit != a->tasks[i - 1].unit ||
            (a->tasks[i].unit == NO_UNIT && i % BATCH_WITHOUT_UNIT == 0))
            a->batches[a->batch_count++] = i;
    a->batches[a->batch_count] = a->task_count;
}

static const char *name_without_dwarf(struct analysis *a, const struct piece *function)
{
    if (function->stub)
        return names_function(&a->names, function->stub->name, "@plt");
    if (function->symbol)
        return names_function(&a->names, function->symbol, "");
    const char *module = a->request->name ? a->request->name : path_base(a->request->path);
    char *name = memory_printf("%s+0x%" PRIx64, module, function->range.start);
    const char *kept = names_keep(&a->names, name);
    free(name);
    return kept;
}

static void analyse_function(struct analysis *a, struct debug_reader *reader, struct task *task)
{
    const uint64_t entry = task->function->range.start;
    struct function_source source = debug_describe(reader, entry);
    if (!source.contexts[0].name)
        source.contexts[0].name = name_without_dwarf(a, task->function);
    struct flow flow = flow_create(a->binary, task->function, a->returns);
    task->nest = nest_create(&flow, &source, a->sources, entry);
    flow_free(&flow);
    function_source_free(&source);
}

static void take_batches(struct analysis *a, struct debug_reader *reader,
                         void (*progress)(uint64_t, uint64_t))
{
    for (size_t batch; (batch = a->next_batch++) < a->batch_count;) {
        if (progress)
            progress(a->batches[batch], a->task_count);
        for (size_t i = a->batches[batch]; i < a->batches[batch + 1]; i++)
            analyse_function(a, reader, &a->tasks[i]);
    }
}

static void *help(void *argument)
{
    struct analysis *a = argument;
    struct debug_reader *reader = a->debug ? debug_reader_create(a->debug) : NULL;
    take_batches(a, reader, NULL);
    debug_reader_destroy(reader);
    return NULL;
}

static void run(struct analysis *a, struct debug_reader *reader)
{
    const size_t jobs = a->request->jobs < a->batch_count ? a->request->jobs : a->batch_count;
    pthread_t *helpers = memory_new(jobs, sizeof *helpers);
    size_t started = 0;
    while (started + 1 < jobs && pthread_create(&helpers[started], NULL, help, a) == 0)
        started++;
    take_batches(a, reader, a->request->progress);
    while (started)
        pthread_join(helpers[--started], NULL);
    free(helpers);
}

static void append_nest(struct outline *outline, const struct nest *nest, const char *unknown)
{
    const uint32_t base = outline->scope_count;
    for (size_t i = 0; i < nest->scope_count; i++) {
        struct outline_scope scope = nest->scopes[i];
        scope.parent += i ? base : 0;
        scope.name = scope.name ? scope.name : unknown;
        scope.file = scope.file ? scope.file : unknown;
        scope.call_file = scope.call_file ? scope.call_file : unknown;
        outline->scopes[outline->scope_count++] = scope;
    }
    for (size_t i = 0; i < nest->span_count; i++) {
        struct outline_span span = nest->spans[i];
        span.scope += base;
        span.file = span.file ? span.file : unknown;
        outline->spans[outline->span_count++] = span;
    }
}

static void assemble(struct analysis *a)
{
    struct outline *outline = a->outline;
    size_t scope_count = 0, span_count = 0;
    for (size_t i = 0; i < a->task_count; i++) {
        scope_count += a->tasks[i].nest.scope_count;
        span_count += a->tasks[i].nest.span_count;
    }
    outline->scopes = memory_new(scope_count, sizeof *outline->scopes);
    outline->spans = memory_new(span_count, sizeof *outline->spans);
    memory_sort(a->tasks, a->task_count, sizeof *a->tasks, compare_by_address);
    const char *unknown = names_keep(&a->names, "");
    for (size_t i = 0; i < a->task_count; i++) {
        append_nest(outline, &a->tasks[i].nest, unknown);
        nest_free(&a->tasks[i].nest);
    }
    memory_sort(outline->spans, span_count, sizeof *outline->spans, compare_keys);
}

/* Frees `text`. */
static void warn(struct analysis *a, char *text)
{
    struct outline *outline = a->outline;
    outline->warnings =
        memory_resize(outline->warnings, outline->warning_count + 1, sizeof *outline->warnings);
    outline->warnings[outline->warning_count++] = names_keep(&a->names, text);
    free(text);
}

static void add_warnings(struct analysis *a)
{
    if (architecture_of(a->binary)->machine == EM_NONE)
        warn(a,
             memory_printf("loops are missing: the machine code of ELF machine %u is not decoded",
                           a->binary->header.e_machine));
    const struct debug_losses losses =
        a->debug ? debug_losses(a->debug) : (struct debug_losses){ 0 };
    if (losses.damaged)
        warn(a, memory_printf("some lines and inlined calls are missing: the debug information of "
                              "%zu compilation unit%s cannot be read",
                              losses.damaged, text_plural(losses.damaged)));
    if (losses.elsewhere)
        warn(a, memory_printf("inlined calls are missing or unnamed in %zu compilation unit%s: "
                              "split debug information (-gsplit-dwarf, dwz) is not read",
                              losses.elsewhere, text_plural(losses.elsewhere)));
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
                         "Name the program or library that it belongs to.",
                         path);
    module_id(&a->binary->image, a->outline->id);
    a->outline->path = names_real_path(&a->names, path);
    return true;
}

static void analyse(struct analysis *a)
{
    a->debug_file = debug_file_open(a->binary);
    symbols_read(&a->symbols, a->binary, a->debug_file);
    a->debug =
        debug_open(a->debug_file ? a->debug_file : a->binary, a->binary, &a->symbols, &a->names);
    a->outline->has_debug_info = a->debug != NULL;
    struct debug_reader *reader = a->debug ? debug_first_reader(a->debug) : NULL;
    functions_find(&a->functions, a->binary, &a->symbols, reader);
    a->returns = returns_create(&a->functions);
    a->sources = sources_create(a->request->path);
    plan(a);
    run(a, reader);
    assemble(a);
    add_warnings(a);
}

struct outline *outline_analyse(const struct outline_request *request, struct error *err)
{
    struct outline *outline = memory_new(1, sizeof *outline);
    struct analysis a = {
        .request = request,
        .outline = outline,
        .names = { &outline->strings, PTHREAD_MUTEX_INITIALIZER },
    };
    if (open_binary(&a, err)) {
        analyse(&a);
    } else {
        outline_destroy(outline);
        outline = NULL;
    }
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

#include "db/export/hpctoolkit/nodes.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/sources/hpctoolkit/format.h"

struct node nodes_get(const struct nodes *nodes, uint32_t number)
{
    return ((const struct node *)nodes->table.keys)[number];
}

static uint32_t add_entry(struct nodes *nodes, uint32_t type)
{
    return key_table_add(&nodes->table, &(struct node){ .relation = type });
}

enum { ON_MAIN_THREAD = 1, ON_OTHER_THREAD = 2 };

/*
 * For each outermost context, the kinds of thread with values in or below it, in the whole run.
 * GPU streams and threads of no known process are of neither kind. The caller frees the result.
 */
static uint8_t *find_threads(struct database *db)
{
    const struct overview *overview = database_overview(db);
    uint8_t *kinds = memory_new(overview->contexts, sizeof *kinds);
    for (uint32_t i = 0; i < overview->threads; i++) {
        const struct thread thread = database_thread(db, i);
        const struct range rows = database_thread_values(db, i);
        for (uint64_t row = rows.start; thread.pid && !thread.is_gpu_stream && row < rows.end;
             row++)
            kinds[database_thread_value(db, row).context] |=
                thread.number ? ON_OTHER_THREAD : ON_MAIN_THREAD;
    }
    for (uint32_t top = 1, at = 1; at < overview->contexts; at++) {
        top = database_context(db, at).parent ? top : at;
        kinds[top] |= kinds[at];
    }
    return kinds;
}

/* For an outermost frame that has no entry point of its own. */
static uint32_t infer_entry(struct nodes *nodes, uint8_t threads)
{
    nodes->has_inferred_entries |= threads == ON_OTHER_THREAD;
    return add_entry(nodes, threads == ON_OTHER_THREAD ? HPC_APPLICATION_THREAD : HPC_MAIN_THREAD);
}

/* Code of a module always has a line, if only line 0. */
static uint32_t add_line(struct nodes *nodes, uint32_t parent, uint32_t file, uint32_t line)
{
    const struct node outer = nodes_get(nodes, parent);
    const uint32_t module = line ? 0 : database_scope(nodes->db, outer.scope).module;
    if (!line && !module)
        return parent;
    return key_table_add(&nodes->table, &(struct node){ .parent = parent,
                                                        .type = HPC_LINE,
                                                        .file = line ? file : 0,
                                                        .line = line,
                                                        .module = module });
}

static uint32_t add_context(struct nodes *nodes, const struct context *context, uint8_t threads)
{
    static const char *const entries[] = HPC_ENTRY_FRAMES;
    const struct scope scope = database_scope(nodes->db, context->scope);
    for (uint32_t type = 0; !context->parent && type < LENGTH(entries); type++)
        if (strcmp(database_string(nodes->db, scope.name), entries[type]) == 0)
            return add_entry(nodes, type);
    uint32_t parent = context->parent ? nodes->own[context->parent] : infer_entry(nodes, threads);
    if (context->kind == KIND_INSTRUCTION)
        return parent;
    if (context->kind == KIND_LINE)
        return add_line(nodes, parent, scope.file, scope.line);
    struct node node = { .parent = parent, .type = HPC_LOOP, .scope = context->scope };
    if (kind_is_frame(context->kind))
        node = (struct node){ .parent =
                                  add_line(nodes, parent, context->call_file, context->call_line),
                              .relation = context->kind == KIND_INLINE ? HPC_INLINED : HPC_CALLED,
                              .type = HPC_FUNCTION,
                              .scope = context->scope };
    return key_table_add(&nodes->table, &node);
}

void nodes_create(struct nodes *nodes, struct database *db)
{
    const size_t count = database_overview(db)->contexts;
    *nodes = (struct nodes){ .db = db,
                             .table.key_size = sizeof(struct node),
                             .own = memory_new(count, sizeof *nodes->own),
                             .leaves = memory_new(count, sizeof *nodes->leaves) };
    key_table_add(&nodes->table, &(struct node){ .parent = UINT32_MAX });
    uint8_t *threads = find_threads(db);
    for (uint32_t at = 1; at < count; at++) {
        const struct context context = database_context(db, at);
        nodes->own[at] = add_context(nodes, &context, threads[at]);
    }
    free(threads);
}

void nodes_free(struct nodes *nodes)
{
    key_table_free(&nodes->table);
    free(nodes->own);
    free(nodes->leaves);
}

static uint32_t add_filtered_out(struct nodes *nodes)
{
    const struct node node = { add_entry(nodes, HPC_MAIN_THREAD), HPC_CALLED,
                               .type = HPC_FUNCTION };
    return key_table_add(&nodes->table, &node);
}

uint32_t nodes_leaf(struct nodes *nodes, uint32_t context)
{
    if (!nodes->leaves[context])
        nodes->leaves[context] =
            context ? add_line(nodes, nodes->own[context], 0, 0) : add_filtered_out(nodes);
    return nodes->leaves[context];
}

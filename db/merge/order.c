/* The canonical order: each table is sorted by content, after the tables that it refers to. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/radix.h"
#include "db/merge/merge_private.h"

typedef int comparison(const void *a, const void *b, void *table);

#define AT(type, table, index) (&((const type *)(table))[*(const uint32_t *)(index)])
#define BY(field)                                                                                  \
    if (a->field != b->field)                                                                      \
    return COMPARE(a->field, b->field)

static int compare_strings(const void *left, const void *right, void *table)
{
    return strcmp(*AT(char *const, table, left), *AT(char *const, table, right));
}

static int compare_modules(const void *left, const void *right, void *table)
{
    const struct module *a = AT(struct module, table, left), *b = AT(struct module, table, right);
    BY(name);
    BY(id);
    return COMPARE(a->path, b->path);
}

static int compare_own_fields(const struct scope *a, const struct scope *b)
{
    BY(kind);
    BY(module);
    BY(name);
    BY(file);
    BY(line);
    BY(widths);
    return COMPARE(a->address, b->address);
}

static int compare_scopes(const void *left, const void *right, void *table)
{
    const struct scope *a = AT(struct scope, table, left), *b = AT(struct scope, table, right);
    const int own = compare_own_fields(a, b);
    return own ? own
               : compare_own_fields(AT(struct scope, table, &a->function),
                                    AT(struct scope, table, &b->function));
}

/* Siblings end up together; which family comes first does not matter. */
static int compare_contexts(const void *left, const void *right, void *table)
{
    const struct context *a = AT(struct context, table, left),
                         *b = AT(struct context, table, right);
    BY(parent);
    BY(kind);
    BY(scope);
    BY(call_file);
    return COMPARE(a->call_line, b->call_line);
}

static struct numbering sort(uint32_t count, comparison *compare, void *table)
{
    const struct numbering numbering = { memory_new(count, sizeof(uint32_t)),
                                         memory_new(count, sizeof(uint32_t)) };
    for (uint32_t i = 0; i < count; i++)
        numbering.provisional[i] = i;
    qsort_r(numbering.provisional, count, sizeof(uint32_t), compare, table);
    for (uint32_t i = 0; i < count; i++)
        numbering.final[numbering.provisional[i]] = i;
    return numbering;
}

static void order_scopes(struct order *order, struct key_table *table)
{
    struct scope *scopes = table->keys;
    for (uint32_t i = 0; i < table->count; i++) {
        scopes[i].name = order->strings.final[scopes[i].name];
        scopes[i].file = order->strings.final[scopes[i].file];
        scopes[i].module = order->modules.final[scopes[i].module];
    }
    order->scopes = sort(table->count, compare_scopes, scopes);
    for (uint32_t i = 0; i < table->count; i++)
        scopes[i].function = order->scopes.final[scopes[i].function];
}

/* A parent always has a lower number than its children, so no walk needs a stack. */
static void order_contexts(struct order *order, struct key_table *table)
{
    struct context *contexts = table->keys;
    const uint32_t count = table->count;
    uint32_t *sizes = order->subtree_sizes = memory_new(count, sizeof *sizes);
    for (uint32_t i = count; i-- > 0;) {
        contexts[i].scope = order->scopes.final[contexts[i].scope];
        contexts[i].call_file = order->strings.final[contexts[i].call_file];
        sizes[i]++;
        if (i)
            sizes[contexts[i].parent] += sizes[i];
    }
    const struct numbering numbering = order->contexts = sort(count, compare_contexts, contexts);
    for (uint32_t i = 1, parent = 0, next = 1; i < count; i++) {
        const uint32_t child = numbering.provisional[i];
        if (contexts[child].parent != parent) {
            parent = contexts[child].parent;
            next = numbering.final[parent] + 1;
        }
        numbering.final[child] = next;
        next += sizes[child];
    }
    for (uint32_t i = 0; i < count; i++) {
        numbering.provisional[numbering.final[i]] = i;
        contexts[i].parent = numbering.final[contexts[i].parent];
    }
}

static int compare_tables(const void *left, const void *right, void *table)
{
    const struct table *a = AT(struct table, table, left), *b = AT(struct table, table, right);
    BY(name);
    return memcmp(a, b, sizeof *a);
}

void table_renumber(struct table *table, const uint32_t *strings)
{
    table->name = strings[table->name];
    table->description = strings[table->description];
    for (struct field *f = table->fields; f < table->fields + table->field_count; f++)
        *f = (struct field){ strings[f->name], f->type, strings[f->unit], f->decimals };
}

static void order_tables(struct order *order, struct key_table *all)
{
    struct table *tables = all->keys;
    for (uint32_t i = 0; i < all->count; i++)
        table_renumber(&tables[i], order->strings.final);
    order->tables = sort(all->count, compare_tables, tables);
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread *a = left, *b = right; /* the first member of a spilled thread */
    if (a->rank != b->rank)                    /* those without a rank come last */
        return COMPARE((uint32_t)a->rank, (uint32_t)b->rank);
    BY(host);
    BY(process_start);
    BY(pid);
    BY(number);
    return COMPARE(a->label, b->label);
}

void order_threads(struct merge *merge, const uint32_t *strings)
{
    for (size_t i = 0; i < merge->share.threads; i++) {
        struct thread *thread = &merge->threads[i].thread;
        thread->host = strings[thread->host];
        thread->program = strings[thread->program];
        thread->label = strings[thread->label];
    }
    memory_sort(merge->threads, merge->share.threads, sizeof *merge->threads, compare_threads);
}

static int compare_turns(const void *left, const void *right, void *turns)
{
    return COMPARE(*AT(uint64_t, turns, left), *AT(uint64_t, turns, right));
}

/* The commonest in the trace come first, and equally common ones in the contexts' order. */
static void order_symbols(struct order *order, struct merge *merge)
{
    const uint32_t count = merge->contexts.count + 1;
    merge_count_records(merge, count - 1, 0);
    struct keyed_value *items = memory_new(2 * (size_t)count, sizeof *items);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t own = i ? order->contexts.provisional[i - 1] + 1 : 0;
        items[i] = (struct keyed_value){ ~merge->record_counts[own], own };
    }
    radix_sort(items, items + count, count, 0);
    order->symbols = (struct numbering){ memory_new(count, sizeof(uint32_t)),
                                         memory_new(count, sizeof(uint32_t)) };
    for (uint32_t i = 0; i < count; i++)
        order->symbols.final[order->symbols.provisional[i] = (uint32_t)items[i].value] = i;
    free(items);
}

void order_create(struct order *order, struct merge *merge)
{
    order->strings = sort(merge->strings.count, compare_strings, merge->strings.texts);
    const uint32_t *string = order->strings.final;
    struct module *modules = merge->modules.keys;
    for (uint32_t i = 0; i < merge->modules.count; i++)
        modules[i] = (struct module){ string[modules[i].name], string[modules[i].path],
                                      string[modules[i].id] };
    order->modules = sort(merge->modules.count, compare_modules, modules);
    order_scopes(order, &merge->scopes);
    order_contexts(order, &merge->contexts);
    order_symbols(order, merge);
    order_tables(order, &merge->tables);
    order->metrics = sort(merge->metric_keys.texts.count, compare_turns, merge->metric_keys.turns);
    order->notes = sort(merge->notes.texts.count, compare_turns, merge->notes.turns);
}

void order_destroy(struct order *order)
{
    const struct numbering all[] = { order->strings,  order->modules, order->scopes,
                                     order->contexts, order->tables,  order->symbols,
                                     order->metrics,  order->notes };
    for (size_t i = 0; i < LENGTH(all); i++) {
        free(all[i].final);
        free(all[i].provisional);
    }
    free(order->subtree_sizes);
    *order = (struct order){ 0 };
}

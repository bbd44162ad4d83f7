#include "db/query/filter.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/pattern.h"
#include "common/preorder.h"
#include "common/progress.h"
#include "db/query/rows.h"

bool filter_parse(struct filter *filter, const char *text, struct error *err)
{
    static const char *const kinds[] = { "self:", "descendants:", "subtree:" };
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        *filter = (struct filter){ FILTER_SELF + i, text + strnlen(text, strlen(kinds[i])) };
        if (strncmp(text, kinds[i], strlen(kinds[i])) == 0)
            return *filter->glob || error_set(err, "a name must follow '%s', as in MPI_*", text);
    }
    return error_set(err,
                     "it starts with self:, descendants: or subtree:, as in descendants:MPI_*");
}

struct shaper {
    struct database *db;
    const struct filter *filters;
    size_t filter_count;
    bool *hits;
    struct key_table scopes;
    uint8_t *verdicts; /* by the number in `scopes` */
    size_t verdict_capacity;
    struct key_table kept; /* the new contexts */
};

/* What became of a context. */
struct fate {
    uint32_t place;
    bool hides_all;                /* below it */
    bool is_in_hidden_frame;       /* so its loops and lines go, and its calls take over: */
    uint32_t call_file, call_line; /* the call site of the outermost such frame */
};

/* The kinds of all filters that match. */
static unsigned verdict(struct shaper *shaper, const struct context *context)
{
    const uint32_t known = shaper->scopes.count,
                   number = key_table_add(&shaper->scopes, &context->scope);
    shaper->verdicts = memory_grow(shaper->verdicts, &shaper->verdict_capacity, number + 1, 1);
    if (number < known)
        return shaper->verdicts[number];
    const struct scope scope = database_scope(shaper->db, context->scope);
    struct buffer name = { 0 };
    code_name(shaper->db, context->kind, &scope, &name);
    for (size_t i = 0; i < shaper->filter_count; i++) {
        if (glob_matches(shaper->filters[i].glob, buffer_text(&name))) {
            shaper->verdicts[number] |= shaper->filters[i].kind;
            shaper->hits[i] = true;
        }
    }
    buffer_free(&name);
    return shaper->verdicts[number];
}

static struct fate decide(struct shaper *shaper, struct context context, struct fate outer)
{
    const bool is_frame = kind_is_frame(context.kind);
    const unsigned kinds = context.kind == KIND_INSTRUCTION ? 0 : verdict(shaper, &context);
    if (outer.hides_all)
        return outer;
    outer.hides_all = kinds & FILTER_DESCENDANTS;
    if (is_frame && outer.is_in_hidden_frame) {
        context.call_file = outer.call_file;
        context.call_line = outer.call_line;
    }
    if (is_frame && kinds & FILTER_SELF)
        return (struct fate){ outer.place, outer.hides_all, true, context.call_file,
                              context.call_line };
    if (kinds & FILTER_SELF || (!is_frame && outer.is_in_hidden_frame))
        return outer;
    context.parent = outer.place;
    return (struct fate){ .place = key_table_add(&shaper->kept, &context),
                          .hides_all = outer.hides_all };
}

static int compare_siblings(uint32_t left, uint32_t right, const void *contexts)
{
    const struct context *a = (const struct context *)contexts + left,
                         *b = (const struct context *)contexts + right;
    return a->kind != b->kind             ? COMPARE(a->kind, b->kind)
           : a->scope != b->scope         ? COMPARE(a->scope, b->scope)
           : a->call_file != b->call_file ? COMPARE(a->call_file, b->call_file)
                                          : COMPARE(a->call_line, b->call_line);
}

static struct shape make_shape(const struct key_table *kept, const struct fate *fates, size_t count)
{
    const struct context *contexts = kept->keys;
    uint32_t *parents = memory_new(kept->count, sizeof *parents);
    for (uint32_t i = 0; i < kept->count; i++)
        parents[i] = contexts[i].parent;
    struct preorder order = preorder_create(parents, kept->count, compare_siblings, contexts);
    const struct shape shape = { memory_new(kept->count, sizeof *contexts),
                                 memory_new(kept->count, sizeof(uint32_t)), kept->count,
                                 memory_new(count, sizeof(uint32_t)) };
    for (uint32_t i = 0; i < kept->count; i++) {
        shape.contexts[order.places[i]] = contexts[i];
        shape.contexts[order.places[i]].parent = order.places[parents[i]];
        shape.sizes[order.places[i]] = order.sizes[i];
    }
    for (size_t at = 0; at < count; at++)
        shape.places[at] = order.places[fates[at].place];
    preorder_free(&order);
    free(parents);
    return shape;
}

struct database *filter_database(struct database *db, const struct filter *filters, size_t count,
                                 bool *hits)
{
    struct shaper shaper = { db, filters, count, .scopes.key_size = sizeof(uint32_t),
                             .kept.key_size = sizeof(struct context) };
    const size_t contexts = database_overview(db)->contexts;
    struct fate *fates = memory_new(contexts, sizeof *fates);
    database_load_tree(db, UINT32_MAX);
    shaper.hits = hits;
    key_table_add(&shaper.kept, &(struct context){ .kind = KIND_ROOT });
    for (uint32_t at = 1; at < contexts && progress_step("filtering", at, contexts); at++) {
        const struct context context = database_context(db, at);
        fates[at] = decide(&shaper, context, fates[context.parent]);
    }
    const struct shape shape = make_shape(&shaper.kept, fates, contexts);
    key_table_free(&shaper.kept);
    key_table_free(&shaper.scopes);
    free(shaper.verdicts);
    free(fates);
    return database_reshape(db, &shape);
}

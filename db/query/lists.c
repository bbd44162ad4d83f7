/* Lists with one row for each function, loop, line or module. */
#include "common/progress.h"
#include "db/query/rows.h"

typedef void add_context(struct view *view, struct row_finder *finder, uint32_t at,
                         const struct context *context);

static void load_list(struct view *view, add_context *add)
{
    struct row_finder finder = { 0 };
    const uint64_t count = database_overview(view->db)->contexts;
    for (uint32_t at = 1; at < count && progress_step("adding up", at, count); at++) {
        if (database_context_kind(view->db, at) != KIND_INSTRUCTION) {
            const struct context context = database_context(view->db, at);
            add(view, &finder, at, &context);
        }
    }
    row_finder_free(&finder);
    if (profile_is_of_states(view->profile) &&
        (view->type == &loops_view || view->type == &lines_view))
        view->warning =
            "this trace mostly names whole functions, so hot loops and lines go missing";
}

static struct row *scope_row(struct view *view, struct row_finder *finder, uint32_t kind,
                             uint32_t scope)
{
    return row_find(finder, view, view->root, &(struct row_key){ .kind = kind, .scope = scope });
}

static void add_function(struct view *view, struct row_finder *finder, uint32_t at,
                         const struct context *context)
{
    if (kind_is_frame(context->kind))
        row_add(view, row_find_function(finder, view, view->root, context), at);
}

/* A row's `detail` is the cost of its body, by metric. */
static void add_loop(struct view *view, struct row_finder *finder, uint32_t at,
                     const struct context *context)
{
    struct database *db = view->db;
    if (context->kind != KIND_LOOP)
        return;
    struct row *row = scope_row(view, finder, KIND_LOOP, context->scope);
    row_add(view, row, at);
    if (!row->detail)
        row->detail = arena_new(&view->arena, view->metric_count * sizeof(uint64_t));
    uint64_t *body = row->detail;
    for (uint32_t inner = at, end = database_context_end(db, at); inner < end;) {
        const uint32_t kind = database_context_kind(db, inner);
        const bool is_apart = inner > at && (kind == KIND_LOOP || kind == KIND_FUNCTION);
        for (uint32_t metric = 0; (is_apart || inner == at) && metric < view->metric_count;
             metric++) {
            const uint64_t cost = profile_inclusive(view->profile, metric, inner);
            body[metric] = is_apart ? body[metric] - cost : body[metric] + cost;
        }
        inner = is_apart ? database_context_end(db, inner) : inner + 1;
    }
}

/* What a function spends outside any known line gets a row too, so that the list adds up. */
static void add_line(struct view *view, struct row_finder *finder, uint32_t at,
                     const struct context *context)
{
    struct database *db = view->db;
    if (context->kind == KIND_LINE) {
        row_add(view, scope_row(view, finder, KIND_LINE, context->scope), at);
        return;
    }
    const uint32_t function =
        context->kind == KIND_LOOP ? database_scope(db, context->scope).function : context->scope;
    struct row *rest = scope_row(view, finder, KIND_LINE, function);
    const uint32_t end = database_context_end(db, at);
    row_add_part(view, rest, at, true);
    for (uint32_t metric = 0; metric < view->metric_count; metric++) {
        uint64_t cost = profile_inclusive(view->profile, metric, at);
        for (uint32_t child = at + 1; child < end; child = database_context_end(db, child))
            if (database_context_kind(db, child) != KIND_INSTRUCTION)
                cost -= profile_inclusive(view->profile, metric, child);
        rest->values[value_index(metric, INCLUSIVE)] += cost;
        rest->values[value_index(metric, EXCLUSIVE)] += cost;
    }
}

static void add_module(struct view *view, struct row_finder *finder, uint32_t at,
                       const struct context *context)
{
    if (!kind_is_frame(context->kind))
        return;
    const struct row_key key = { .kind = KIND_MODULE,
                                 .subject = database_scope(view->db, context->scope).module };
    row_add(view, row_find(finder, view, view->root, &key), at);
}

#define LIST_VIEW(plural, singular, key, text)                                                     \
    static void load_##plural(struct view *view, struct row *root)                                 \
    {                                                                                              \
        (void)root;                                                                                \
        load_list(view, add_##singular);                                                           \
    }                                                                                              \
    const struct view_type plural##_view = { .name = #plural,                                      \
                                             .summary = (text),                                    \
                                             .shape = SHAPE_LIST,                                  \
                                             .first_sort = EXCLUSIVE,                              \
                                             .first_key = (key),                                   \
                                             .is_bulk = true,                                      \
                                             .load = load_##plural }

LIST_VIEW(functions, function, SORT_COST, "every function, inlined ones included");
LIST_VIEW(loops, loop, SORT_BODY, "every loop, ranked by its own lines and what is inlined there");
LIST_VIEW(lines, line, SORT_COST, "every source line");
LIST_VIEW(modules, module, SORT_COST, "the program and its libraries");

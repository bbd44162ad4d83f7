#include "db/query/find.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/rows.h"

struct search {
    struct view *view;
    const struct pattern *pattern;
    bool *leads_to_match; /* by context; made when a row would have to be loaded */
    struct row **chain;   /* the cursor's ancestors and itself, by depth */
    uint32_t cursor_depth;
    uint64_t seen;
};

/* In flat, what lies below a call is not below its row. */
static void mark_matches(struct search *search)
{
    enum { UNKNOWN, NO, YES };
    struct database *db = search->view->db;
    const uint32_t count = (uint32_t)database_overview(db)->contexts;
    uint8_t *matches = memory_new(database_scope_count(db), 1);
    bool *leads = search->leads_to_match = memory_new(count, sizeof *leads);
    struct buffer name = { 0 };
    database_load_tree(db, UINT32_MAX);
    for (uint32_t at = count - 1; at > 0 && progress_step("searching", count - at, count); at--) {
        const struct context context = database_context(db, at);
        if (context.kind != KIND_INSTRUCTION && matches[context.scope] == UNKNOWN) {
            const struct scope scope = database_scope(db, context.scope);
            name.size = 0;
            code_name(db, context.kind, &scope, &name);
            matches[context.scope] =
                pattern_matches(search->pattern, buffer_text(&name)) ? YES : NO;
        }
        leads[context.parent] |=
            matches[context.scope] == YES ||
            (leads[at] && !(search->view->type == &flat_view && kind_is_frame(context.kind)));
    }
    buffer_free(&name);
    free(matches);
}

static bool is_worth_entering(struct search *search, const struct row *row)
{
    if (search->view->type->shows_callers || !row->has_children)
        return row->is_open;
    if (row->sorted_for || row->newest_child || !row->parent || row == search->view->top)
        return true;
    if (!search->leads_to_match)
        mark_matches(search);
    const struct part *part = row->parts;
    while (part && !search->leads_to_match[part->context])
        part = part->next;
    return part;
}

struct visit {
    struct row *row;
    bool is_entered;
};

static void push(struct buffer *stack, struct row *row, bool is_entered)
{
    buffer_add(stack, &(struct visit){ row, is_entered }, sizeof(struct visit));
}

/* Backwards, a row comes after its children. Until the cursor, only what leads there is entered. */
static struct row *scan(struct search *search, bool from_cursor, int direction)
{
    struct buffer stack = { 0 };
    struct row *found = NULL;
    const uint64_t most = profile_overview(search->view->profile)->contexts;
    push(&stack, search->view->top, false);
    while (!found && stack.size && progress_step("searching", ++search->seen, most)) {
        const struct visit visit = *(struct visit *)(stack.bytes + (stack.size -= sizeof visit));
        struct row *row = visit.row, *cursor = search->chain[search->cursor_depth];
        const bool is_above = row->depth < search->cursor_depth && search->chain[row->depth] == row;
        if (direction < 0 && !visit.is_entered)
            push(&stack, row, true);
        if (direction >= 0 || visit.is_entered) {
            const bool counts = !from_cursor || (row == cursor && !direction);
            found = counts && pattern_matches(search->pattern, view_label(search->view, row).name)
                        ? row
                        : NULL;
            from_cursor &= row != cursor;
        }
        size_t count = 0;
        const bool enters = !found && !visit.is_entered &&
                            (from_cursor ? is_above : is_worth_entering(search, row));
        struct row *const *children = enters ? view_children(search->view, row, &count) : NULL;
        for (size_t i = 0; i < count; i++) {
            struct row *child = children[direction < 0 ? i : count - 1 - i];
            child->level = row->level + 1;
            push(&stack, child, false);
        }
    }
    buffer_free(&stack);
    return found;
}

struct row *find_next(struct view *view, struct row *cursor, const struct pattern *pattern,
                      int direction)
{
    struct search search = { view, pattern, .chain = memory_new(cursor->depth + 1, sizeof cursor),
                             .cursor_depth = cursor->depth };
    for (struct row *row = cursor; row; row = row->parent)
        search.chain[row->depth] = row;
    struct row *found = scan(&search, true, direction);
    found = found ? found : scan(&search, false, direction);
    free(search.leads_to_match);
    free(search.chain);
    return found;
}

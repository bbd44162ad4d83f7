#include "db/query/line_costs.h"

#include <stdlib.h>

#include "common/intern.h"
#include "common/memory.h"
#include "db/query/profile_private.h"

struct line_costs {
    uint32_t metric, next;
    struct key_table places; /* file and line */
    struct line_cost {
        uint64_t cost;
        uint32_t covered_end;
    } * costs;
    size_t capacity;
    uint32_t *place_plus_one; /* by scope */
};

void line_costs_free(struct line_costs *lines)
{
    if (!lines)
        return;
    key_table_free(&lines->places);
    free(lines->costs);
    free(lines->place_plus_one);
    free(lines);
}

static void add_context(struct profile *profile, struct line_costs *lines, uint32_t at)
{
    const struct context context = database_context(profile->db, at);
    if (context.kind != KIND_LINE && !(kind_is_frame(context.kind) && context.call_line))
        return;
    if (context.kind == KIND_LINE && !lines->place_plus_one[context.scope]) {
        const struct scope scope = database_scope(profile->db, context.scope);
        lines->place_plus_one[context.scope] =
            key_table_add(&lines->places, (uint32_t[]){ scope.file, scope.line }) + 1;
    }
    const uint32_t place =
        context.kind == KIND_LINE
            ? lines->place_plus_one[context.scope] - 1
            : key_table_add(&lines->places, (uint32_t[]){ context.call_file, context.call_line });
    lines->costs = memory_grow(lines->costs, &lines->capacity, place + 1, sizeof *lines->costs);
    if (at < lines->costs[place].covered_end)
        return;
    lines->costs[place].covered_end = database_context_end(profile->db, at);
    lines->costs[place].cost += profile_inclusive(profile, lines->metric, at);
}

bool line_costs_advance(struct profile *profile, uint32_t metric, uint32_t most)
{
    if (!profile->lines || profile->lines->metric != metric) {
        line_costs_free(profile->lines);
        profile->lines = memory_new(1, sizeof *profile->lines);
        *profile->lines =
            (struct line_costs){ metric, 1, .places.key_size = 2 * sizeof(uint32_t),
                                 .place_plus_one = memory_new(database_scope_count(profile->db),
                                                              sizeof(uint32_t)) };
    }
    struct line_costs *lines = profile->lines;
    if (most)
        database_load_tree(profile->db, most + 1);
    for (; most && lines->next < profile->overview.contexts; most--)
        add_context(profile, lines, lines->next++);
    return lines->next >= profile->overview.contexts;
}

uint64_t line_costs_of(const struct profile *profile, uint32_t file, uint32_t line)
{
    const uint32_t place = key_table_find(&profile->lines->places, (uint32_t[]){ file, line });
    return place == INTERN_MISSING ? 0 : profile->lines->costs[place].cost;
}

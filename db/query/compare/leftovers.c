/* Pairs the functions that their names have left apart, by where they are in the source. */
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/spelling.h"
#include "db/query/compare/line_map.h"
#include "db/query/compare/matching.h"
#include "db/store/database.h"

enum { MOST_ALIKE = 512 };

struct function {
    uint32_t runs;   /* a bit for each that has it */
    uint32_t joined; /* the function that it has become, or its own number */
};

struct leftover {
    uint64_t hash; /* of its name and its file's */
    uint64_t lambdas;
    uint32_t run, scope, function, file, line;
    bool has_parameters;
};

static int compare_leftovers(const void *left, const void *right)
{
    const struct leftover *a = left, *b = right;
    return COMPARE(a->hash, b->hash);
}

static uint32_t resolve(const struct function *functions, uint32_t number)
{
    while (functions[number].joined != number)
        number = functions[number].joined;
    return number;
}

/* Those that `run` has and `other_run` lacks. */
static void list_leftovers(struct buffer *list, const struct matching *matching,
                           const struct function *functions, uint32_t run, uint32_t other_run)
{
    struct database *db = profile_database(matching->profiles[run]);
    for (uint32_t i = 1; i < database_scope_count(db); i++) {
        const struct scope scope = database_scope(db, i);
        if (scope.kind != KIND_FUNCTION || !scope.file || !scope.line)
            continue;
        const uint32_t function = resolve(functions, matching->function_of[run][i]);
        if (functions[function].runs & 1U << other_run)
            continue;
        const char *name = database_string(db, scope.name);
        const struct leftover own = {
            .hash = hash_text(path_base(database_string(db, scope.file)), spelling_hash(name)),
            .lambdas = spelling_lambda_numbers(name),
            .run = run,
            .scope = i,
            .function = function,
            .file = scope.file,
            .line = scope.line,
            .has_parameters = name[spelling_before_parameters(name)] != '\0',
        };
        buffer_add(list, &own, sizeof own);
    }
}

/* Where its line is in the other's run, or 0 if it was edited. Without the texts it has stayed. */
static uint32_t line_there(struct matching *matching, const struct leftover *own,
                           const struct leftover *other)
{
    const struct line_map map =
        matching_lines(matching, own->run, own->file, other->run, other->file);
    return !map.lines ? own->line : own->line <= map.count ? map.lines[own->line] : 0;
}

static bool fits(struct matching *matching, const struct leftover *a, const struct leftover *b)
{
    if (a->lambdas && b->lambdas && a->lambdas != b->lambdas)
        return false;
    const struct leftover *early = a->run < b->run ? a : b, *late = early == a ? b : a;
    const char *build = matching_build(matching, a->run, a->scope);
    if (*build && strcmp(build, matching_build(matching, b->run, b->scope)) == 0)
        return a->line == b->line && a->has_parameters != b->has_parameters;
    const uint32_t line = line_there(matching, early, late);
    return line ? line == late->line : !line_there(matching, late, early);
}

/* NULL unless exactly one function of the other run fits. */
static const struct leftover *only_partner(struct matching *matching, const struct leftover *own,
                                           const struct leftover *first, const struct leftover *end)
{
    const struct leftover *found = NULL;
    for (const struct leftover *other = first; other < end; other++) {
        if (other->run == own->run || !fits(matching, own, other))
            continue;
        if (found && found->function != other->function)
            return NULL;
        found = other;
    }
    return found;
}

/* Two functions that any one run has both of stay apart. */
static void pair_alike(struct matching *matching, struct function *functions,
                       const struct leftover *first, const struct leftover *end)
{
    for (const struct leftover *own = first; own < end; own++) {
        const struct leftover *other = only_partner(matching, own, first, end);
        if (!other || !only_partner(matching, other, first, end))
            continue;
        struct function *a = &functions[resolve(functions, own->function)],
                        *b = &functions[resolve(functions, other->function)];
        if (a->runs & b->runs)
            continue;
        b->runs |= a->runs;
        a->joined = b->joined;
    }
}

static void pair_runs(struct matching *matching, struct function *functions, uint32_t run,
                      uint32_t later)
{
    struct buffer list = { 0 };
    list_leftovers(&list, matching, functions, run, later);
    list_leftovers(&list, matching, functions, later, run);
    struct leftover *all = (struct leftover *)list.bytes;
    const size_t count = list.size / sizeof *all;
    memory_sort(all, count, sizeof *all, compare_leftovers);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && all[end].hash == all[first].hash)
            end++;
        if (end - first <= MOST_ALIKE)
            pair_alike(matching, functions, all + first, all + end);
    }
    buffer_free(&list);
}

/* Gives each scope the function that its own has become, and tells that function of the run. */
static void update(struct matching *matching, struct function *functions)
{
    for (uint32_t run = 0; run < matching->count; run++) {
        struct database *db = profile_database(matching->profiles[run]);
        for (uint32_t i = 1; i < database_scope_count(db); i++) {
            if (database_scope(db, i).kind != KIND_FUNCTION)
                continue;
            uint32_t *number = &matching->function_of[run][i];
            *number = resolve(functions, *number);
            functions[*number].runs |= 1U << run;
        }
    }
}

void matching_pair_leftovers(struct matching *matching)
{
    struct function *functions = memory_new(matching->function_keys.count, sizeof *functions);
    for (uint32_t i = 0; i < matching->function_keys.count; i++)
        functions[i].joined = i;
    update(matching, functions);
    for (uint32_t run = matching->count; run-- > 0;)
        for (uint32_t later = run + 1; later < matching->count; later++)
            pair_runs(matching, functions, run, later);
    update(matching, functions);
    free(functions);
}

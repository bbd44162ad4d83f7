/* Writes the runs into one temporary database, and opens that. */
#include "db/query/compare/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/query/compare/matching.h"
#include "db/query/period.h"
#include "db/query/profile_private.h"
#include "db/query/stacks.h"
#include "db/store/draft.h"

/* A metric that all runs have. */
struct common_metric {
    uint32_t numbers[MOST_COMPARED];
    unsigned decimals; /* the fewest */
};

struct combination {
    struct matching matching;
    char *const *paths;
    struct common_metric *kinds;
    uint32_t kind_count;
    struct key_table nodes; /* parent and scope */
    bool *is_real;          /* by node: a frame that some run did not inline */
    size_t capacity;
    struct buffer values; /* with nodes for contexts */
};

const struct comparison *comparison_of(const struct profile *profile)
{
    while (profile->original)
        profile = profile->original;
    return profile->comparison;
}

static const struct overview *overview_of(const struct combination *all, uint32_t run)
{
    return profile_overview(all->matching.profiles[run]);
}

static const struct metric *metric_of(const struct combination *all, uint32_t kind, uint32_t run)
{
    return &overview_of(all, run)->metrics[all->kinds[kind].numbers[run]];
}

/* False if it does not fit. */
static bool rescale(uint64_t *amount, unsigned from_decimals, unsigned to_decimals)
{
    bool fits = true;
    for (unsigned i = from_decimals; i < to_decimals; i++)
        fits &= !__builtin_mul_overflow(*amount, 10, amount);
    for (unsigned i = to_decimals; i < from_decimals; i++)
        *amount /= 10;
    return fits;
}

static bool find_common(struct combination *all, uint32_t first, bool by_name)
{
    const struct metric *wanted = &overview_of(all, 0)->metrics[first];
    struct common_metric *kind = &all->kinds[all->kind_count];
    *kind = (struct common_metric){ 0 };
    for (uint32_t run = 0; run < all->matching.count; run++) {
        const struct overview *overview = overview_of(all, run);
        uint32_t *number = &kind->numbers[run];
        while (by_name && *number < overview->metric_count &&
               strcmp(overview->metrics[*number].name, wanted->name) != 0)
            ++*number;
        if (*number == overview->metric_count || overview->metrics[*number].unavailable ||
            strcmp(overview->metrics[*number].unit, wanted->unit) != 0 ||
            (!by_name && overview->metrics[*number].counts_samples &&
             !overview->metrics[*number].samples))
            return false;
        if (overview->metrics[*number].decimals > kind->decimals)
            kind->decimals = overview->metrics[*number].decimals;
    }
    for (uint32_t run = 0; run < all->matching.count; run++) {
        const struct metric *own = metric_of(all, all->kind_count, run);
        while (!rescale(&(uint64_t){ own->total }, own->decimals, kind->decimals))
            kind->decimals--;
    }
    return ++all->kind_count;
}

/* Different tools have different names for time. */
static bool find_kinds(struct combination *all, struct error *err)
{
    const struct overview *first = overview_of(all, 0);
    all->kinds = memory_new(first->metric_count, sizeof *all->kinds);
    for (uint32_t i = 0; i < first->metric_count && all->kind_count < MAX_METRICS / MOST_COMPARED;
         i++)
        find_common(all, i, true);
    if (all->kind_count || (strcmp(first->metrics->unit, "s") == 0 && find_common(all, 0, false)))
        return true;
    error_format(err, "the runs have no metric in common; measure them with the same collectors");
    for (uint32_t run = 0; run < all->matching.count; run++)
        error_append(err, "\n%.200s has '%.60s'%s", all->paths[run],
                     overview_of(all, run)->metrics->name,
                     overview_of(all, run)->metric_count > 1 ? " and more" : "");
    return false;
}

/* How many of a run's own units make one of the comparison's. */
static double scale_of(const struct combination *all, uint32_t kind, uint32_t run)
{
    return pow(10, (double)metric_of(all, kind, run)->decimals - all->kinds[kind].decimals);
}

static void describe(struct combination *all)
{
    struct merge *merge = all->matching.merge;
    for (uint32_t kind = 0; kind < all->kind_count; kind++) {
        for (uint32_t run = 0; run < all->matching.count; run++) {
            const struct metric *own = metric_of(all, kind, run), *first = metric_of(all, kind, 0);
            char *name = memory_printf("%s %c", first->name, 'A' + run);
            merge_metric(merge, &(struct metric){ name, own->unit, own->description,
                                                  .decimals = all->kinds[kind].decimals });
            if (strcmp(own->name, first->name) != 0)
                merge_note(merge, "%c's '%s' is compared with A's '%s'", 'A' + run, own->name,
                           first->name);
            free(name);
        }
    }
    for (uint32_t run = 0; run < all->matching.count; run++)
        for (size_t i = 0; i < overview_of(all, run)->note_count; i++)
            merge_note(merge, "%c: %s", 'A' + run, overview_of(all, run)->notes[i]);
    merge_span(merge, 0, 0, "");
}

/* Calls of one function from one place in the tree become one, inlined or not. */
static uint32_t *add_tree(struct combination *all, uint32_t run)
{
    struct database *db = profile_database(all->matching.profiles[run]);
    const uint64_t count = database_overview(db)->contexts;
    uint32_t *nodes = memory_new(count, sizeof *nodes);
    for (uint32_t at = 1; at < count && progress_step("comparing", at, count); at++) {
        const struct context context = database_context(db, at);
        const uint32_t scope = all->matching.scopes[run][context.scope];
        nodes[at] = scope ? key_table_add(&all->nodes, (uint32_t[]){ nodes[context.parent], scope })
                          : nodes[context.parent];
        all->is_real = memory_grow(all->is_real, &all->capacity, all->nodes.count, sizeof(bool));
        all->is_real[nodes[at]] |= context.kind == KIND_FUNCTION;
    }
    return nodes;
}

static void add_values(struct combination *all, uint32_t run, const uint32_t *nodes)
{
    struct profile *profile = all->matching.profiles[run];
    const size_t count = overview_of(all, run)->contexts;
    uint64_t *sums = memory_new(count + 1, sizeof *sums);
    for (uint32_t kind = 0; kind < all->kind_count; kind++) {
        profile_read_sums(profile, all->kinds[kind].numbers[run], 0, count + 1, sums);
        for (size_t at = 0; at <= count; at++)
            rescale(&sums[at], metric_of(all, kind, run)->decimals, all->kinds[kind].decimals);
        for (size_t at = 0; at < count; at++) {
            const struct value value = { nodes[at], kind * all->matching.count + run,
                                         sums[at + 1] - sums[at] };
            if (value.amount)
                buffer_add(&all->values, &value, sizeof value);
        }
    }
    free(sums);
}

static void write_tree(struct combination *all)
{
    struct merge *merge = all->matching.merge;
    uint32_t *contexts = memory_new(all->nodes.count, sizeof *contexts);
    for (uint32_t node = 1; node < all->nodes.count; node++) {
        const uint32_t *key = (const uint32_t *)all->nodes.keys + 2 * (size_t)node;
        const struct scope scope = merge_scope_of(merge, key[1]);
        contexts[node] = merge_context(
            merge,
            &(struct context){ contexts[key[0]],
                               scope.kind == KIND_FUNCTION && !all->is_real[node] ? KIND_INLINE
                                                                                  : scope.kind,
                               key[1], .width = scope.widths });
    }
    merge_begin_thread(merge, &(struct thread){ .rank = NO_RANK });
    for (size_t i = 0; i < all->values.size / sizeof(struct value); i++) {
        struct value value = ((const struct value *)all->values.bytes)[i];
        value.context = contexts[value.context];
        merge_value(merge, &value);
    }
    merge_end_thread(merge);
    free(contexts);
}

static bool write_all(struct combination *all, struct error *err)
{
    struct matching *matching = &all->matching;
    struct team team = TEAM_OF_ONE;
    if (!(matching->merge = merge_create(matching->folder, &team, err)))
        return false;
    describe(all);
    for (uint32_t run = 0; run < matching->count; run++)
        database_load_tree(profile_database(matching->profiles[run]), UINT32_MAX);
    matching_run(matching);
    key_table_add(&all->nodes, (uint32_t[]){ 0, 0 });
    bool ok = true;
    for (uint32_t run = 0; ok && run < matching->count; run++) {
        uint32_t *nodes = add_tree(all, run);
        add_values(all, run, nodes);
        free(nodes);
        profile_forget(matching->profiles[run]);
        if (profile_damage(matching->profiles[run]))
            ok = error_set(err, "%s", profile_damage(matching->profiles[run])->text);
    }
    write_tree(all);
    ok = ok && merge_write(matching->merge, false, err);
    merge_destroy(matching->merge);
    progress_clear();
    return ok;
}

static uint32_t count_ranks(struct profile *profile)
{
    const struct population *population = profile_population(profile);
    return population->unit == UNIT_RANK && population->count ? population->count : 1;
}

static const char *keep(struct profile *profile, const char *text)
{
    return arena_string(&profile->arena, text, strlen(text));
}

static void attach(struct profile *profile, const struct combination *all)
{
    struct comparison *own = profile->comparison = arena_new(&profile->arena, sizeof *own);
    own->run_count = all->matching.count;
    own->kinds = arena_new(&profile->arena, all->kind_count * sizeof *own->kinds);
    const size_t size = (size_t)all->kind_count * own->run_count * sizeof(double);
    own->periods = arena_new(&profile->arena, size);
    own->clumps = arena_new(&profile->arena, size);
    for (uint32_t run = 0; run < own->run_count; run++) {
        struct profile *each = all->matching.profiles[run];
        own->runs[run] = (struct compared_run){ keep(profile, all->paths[run]),
                                                keep(profile, overview_of(all, run)->command),
                                                overview_of(all, run)->duration, count_ranks(each),
                                                stacks_show_no_end(each) };
        own->has_scaling |= own->runs[run].ranks != own->runs->ranks;
        for (uint32_t kind = 0; kind < all->kind_count; kind++) {
            const uint32_t number = all->kinds[kind].numbers[run], at = kind * own->run_count + run;
            own->periods[at] = period_of(each, number) / scale_of(all, kind, run);
            own->clumps[at] = period_clump(each, number) / scale_of(all, kind, run);
        }
    }
    for (uint32_t kind = 0; kind < all->kind_count; kind++)
        own->kinds[kind] = keep(profile, metric_of(all, kind, 0)->name);
}

/* The files stay open, so they need not outlast the opening. */
static struct profile *combine(struct combination *all, struct error *err)
{
    char *cache = path_cache("converted"),
         *target = memory_printf("%s/tview-%ld", cache ? cache : path_temporary(), (long)getpid());
    struct draft draft = { 0 };
    struct profile *profile = NULL;
    if (find_kinds(all, err) && draft_create(&draft, target, err)) {
        all->matching.folder = draft.folder;
        profile = write_all(all, err) ? profile_open(draft.folder, err) : NULL;
    }
    if (profile)
        attach(profile, all);
    if (draft.folder)
        file_remove_tree(draft.folder); /* it has copies of sources too */
    draft_destroy(&draft);
    free(target);
    free(cache);
    return profile;
}

struct profile *comparison_open(struct profile *const *originals, char *const *paths, size_t count,
                                const struct lens *lens, struct error *err)
{
    struct profile *selected[MOST_COMPARED] = { 0 };
    struct combination all = { .matching = { .profiles = selected, .count = (uint32_t)count },
                               .paths = paths,
                               .nodes.key_size = 2 * sizeof(uint32_t) };
    struct lens selection = lens_selection(lens);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct error cause;
        selected[i] = lens_select(&selection, originals[i], &(struct lens_fault){ 0 }, &cause);
        ok = selected[i] || error_set(err, "%s: %.1500s", paths[i], cause.text);
    }
    struct profile *profile = ok ? combine(&all, err) : NULL;
    matching_free(&all.matching);
    for (size_t i = 0; i < count; i++)
        profile_close(selected[i]);
    lens_free(&selection);
    key_table_free(&all.nodes);
    buffer_free(&all.values);
    free(all.is_real);
    free(all.kinds);
    return profile;
}

/* Every view against a brute-force count over the samples. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/find.h"
#include "db/query/spread.h"
#include "db/query/subject.h"
#include "tests/unit/view_model.h"

static char *path_of(struct view *view, const struct row *row)
{
    char *path = memory_string("");
    for (; row->parent; row = row->parent) {
        const struct label label = view_label(view, row);
        char call[24] = "";
        if (kind_is_frame(row->kind))
            snprintf(call, sizeof call, "@%u%s", label.call_line,
                     row->kind == KIND_INLINE && view->type == view_type_named("top-down") ? "i"
                                                                                           : "");
        char *longer = memory_printf("/%s%s%.*s%s", label.name, call, (int)row->group, "''", path);
        free(path);
        path = longer;
    }
    return path;
}

/* The selected ranks are always the last ones. */
static bool is_right(struct view *view, const struct row *row, const uint64_t *by_rank)
{
    const uint32_t count = profile_population(view->profile)->count;
    const uint64_t *expected = by_rank + RUN_RANKS - count;
    uint64_t sum = 0, min = UINT64_MAX, max = 0;
    double squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += expected[i];
        squares += (double)(expected[i] * expected[i]);
        min = expected[i] < min ? expected[i] : min;
        max = expected[i] > max ? expected[i] : max;
    }
    const double mean = (double)sum / count;
    const struct spread *spread = spread_of(view, row);
    uint64_t *values = spread_values(view, row);
    const bool is_same = memcmp(values, expected, count * sizeof *values) == 0;
    free(values);
    return is_same && row->values[view->sort.cost] == sum && spread->min == min &&
           spread->max == max && expected[spread->min_at] == min &&
           expected[spread->max_at] == max && spread->mean == mean &&
           fabs(spread->deviation - sqrt(squares / count - mean * mean)) < 1e-3;
}

static void compare(struct view *view, struct model *model, enum cost cost)
{
    const uint32_t expected_rows = model->paths.count;
    uint32_t rows = 0;
    view_sort(view, (struct sort){ .cost = cost });
    assert_int_equal(view->root->values[INCLUSIVE], model->total);
    struct walk walk = walk_start(view, view->root);
    for (struct row *row; (row = walk_next(&walk));) {
        walk_descend(&walk, row);
        if (!row->parent)
            continue;
        char *path = path_of(view, row);
        const uint32_t number = string_table_add(&model->paths, path);
        if (!model->rows || number >= expected_rows ||
            !is_right(view, row, model->rows[number].costs[cost]))
            fail_msg("%s: %s is wrong", view->type->name, path);
        free(path);
        rows++;
    }
    walk_end(&walk);
    assert_int_equal(rows, expected_rows);
}

static void check_views(struct random_run *run, struct profile *original,
                        const struct selection *selection, const struct filter *filters,
                        size_t filter_count)
{
    static const char *const names[] = { "top-down",  "bottom-up", "flat",  "butterfly",
                                         "functions", "loops",     "lines", "modules" };
    struct error err;
    bool hits[3];
    struct profile *profile = profile_copy(original);
    if (filter_count)
        profile_filter(profile, filters, filter_count, hits);
    assert_true(profile_select(profile, selection, &err));
    const struct view_options options = { .function = subject_function_named(original, "f1", 0) };
    for (size_t v = 0; v < LENGTH(names); v++) {
        struct model model = model_create(names[v], run, selection, filters, filter_count);
        struct view *view = view_create_with(view_type_named(names[v]), profile, &options);
        compare(view, &model, INCLUSIVE);
        compare(view, &model, EXCLUSIVE);
        view_destroy(view);
        model_free(&model);
    }
    profile_close(profile);
}

static void random_recursive_runs_match_the_model(void **state)
{
    (void)state;
    static const char *const globs[] = { "f0",  "f1",           "f2",    "f[34]", "f?",
                                         "*:1", "loop at s1:?", "loop*", "s0:2",  "none" };
    static struct random_run run;
    const struct number_set last_two = { &(struct number_range){ .first = 1, .last = 2 }, 1 };
    for (uint64_t seed = 1; seed <= 25; seed++) {
        const struct selection selections[] = {
            { .unit = UNIT_ANY },
            { .ranks = last_two },
            { .has_time = true, .to = UINT64_MAX },
            { .ranks = last_two, .from = seed * 7, .to = 200 + seed * 11, .has_time = true },
        };
        random_run_create(&run, seed);
        struct profile *profile = scratch_open(&run.scratch);
        uint64_t choice = seed;
        for (size_t s = 0; s < LENGTH(selections); s++) {
            struct filter filters[3];
            for (size_t i = 0; i < LENGTH(filters); i++) {
                filters[i].kind = FILTER_SELF + random_below(&choice, 3);
                filters[i].glob = globs[random_below(&choice, LENGTH(globs))];
            }
            check_views(&run, profile, &selections[s], NULL, 0);
            check_views(&run, profile, &selections[s], filters, 1 + random_below(&choice, 3));
        }
        profile_close(profile);
        scratch_destroy(&run.scratch);
    }
}

static void check_search(struct profile *profile, const char *type, const char *text, int direction)
{
    struct view *all = view_create(view_type_named(type), profile),
                *lazy = view_create(all->type, profile);
    struct pattern pattern;
    pattern_init(&pattern, text);
    struct buffer list = { 0 };
    struct walk walk = walk_start(all, all->root);
    for (struct row *row; (row = walk_next(&walk)); walk_descend(&walk, row))
        if (pattern_matches(&pattern, view_label(all, row).name))
            buffer_add(&list, &row, sizeof row);
    walk_end(&walk);
    const size_t count = list.size / sizeof(struct row *);
    struct row *cursor = lazy->root;
    for (size_t i = 0; count && i <= count && cursor; i++) {
        cursor = find_next(lazy, cursor, &pattern, direction);
        assert_non_null(cursor);
        char *found = path_of(lazy, cursor),
             *expected = path_of(
                 all,
                 ((struct row **)list.bytes)[direction > 0 ? i % count : count - 1 - i % count]);
        assert_string_equal(found, expected);
        assert_ptr_equal(find_next(lazy, cursor, &pattern, 0), cursor);
        free(found);
        free(expected);
    }
    assert_true(count || !find_next(lazy, cursor, &pattern, direction));
    buffer_free(&list);
    pattern_free(&pattern);
    view_destroy(all);
    view_destroy(lazy);
}

static void a_search_meets_every_match_in_order(void **state)
{
    (void)state;
    static const char *const texts[] = { "f3", "loop at s1:2", "^s0:1", "nowhere" };
    static struct random_run run;
    random_run_create(&run, 77);
    struct profile *profile = scratch_open(&run.scratch);
    for (size_t i = 0; i < 4 * LENGTH(texts); i++)
        check_search(profile, i % 2 ? "flat" : "top-down", texts[i / 4], i / 2 % 2 ? 1 : -1);
    profile_close(profile);
    scratch_destroy(&run.scratch);
}

static struct row *expect(struct view *view, struct row *parent, const char *name,
                          uint64_t inclusive, uint64_t exclusive)
{
    struct row *row = child_named(view, parent, name);
    assert_int_equal(row->values[INCLUSIVE], inclusive);
    assert_int_equal(row->values[EXCLUSIVE], exclusive);
    return row;
}

/* The worked example of recursion in hpcviewer's manual. */
static void recursion_counts_once(void **state)
{
    (void)state;
    struct scratch s = scratch_create();
    const uint32_t m = scratch_call(&s, 0, "m", "1.c"), f = scratch_call(&s, m, "f", "1.c");
    const uint32_t outer = scratch_call(&s, f, "g", "2.c"),
                   inner = scratch_call(&s, outer, "g", "2.c");
    const struct value values[] = { { scratch_call(&s, m, "g", "2.c"), 0, 3 },
                                    { f, 0, 1 },
                                    { outer, 0, 1 },
                                    { inner, 0, 1 },
                                    { scratch_call(&s, inner, "h", "2.c"), 0, 4 } };
    merge_begin_thread(s.merge, &(struct thread){ 0 });
    for (size_t i = 0; i < LENGTH(values); i++)
        merge_value(s.merge, &values[i]);
    merge_end_thread(s.merge);
    struct profile *profile = scratch_open(&s);

    struct view *view = view_create(view_type_named("top-down"), profile);
    struct row *g = expect(view, view->root, "m", 10, 0);
    expect(view, g, "g", 3, 3);
    g = expect(view, expect(view, g, "f", 7, 1), "g", 6, 1);
    expect(view, expect(view, g, "g", 5, 1), "h", 4, 4);
    view_destroy(view);

    view = view_create(view_type_named("bottom-up"), profile);
    g = expect(view, expect(view, expect(view, view->root, "h", 4, 4), "g", 4, 4), "g", 4, 4);
    expect(view, expect(view, g, "f", 4, 4), "m", 4, 4);
    expect(view, expect(view, view->root, "f", 7, 1), "m", 7, 1);
    g = expect(view, view->root, "g", 9, 5);
    expect(view, expect(view, expect(view, g, "g", 5, 1), "f", 5, 1), "m", 5, 1);
    expect(view, g, "m", 3, 3);
    expect(view, expect(view, g, "f", 6, 1), "m", 6, 1);
    expect(view, view->root, "m", 10, 0);
    view_destroy(view);

    view = view_create(view_type_named("flat"), profile);
    struct row *module = child_named(view, view->root, "<no module>");
    struct row *first = expect(view, module, "1.c", 10, 1);
    expect(view, expect(view, first, "f", 7, 1), "g", 6, 1);
    expect(view, expect(view, first, "m", 10, 0), "g", 3, 3);
    expect(view, expect(view, first, "m", 10, 0), "f", 7, 1);
    g = expect(view, expect(view, module, "2.c", 9, 9), "g", 9, 5);
    expect(view, g, "g", 5, 1);
    expect(view, g, "h", 4, 4);
    view_destroy(view);

    view = view_create(view_type_named("hot-path"), profile);
    struct buffer path = { 0 };
    for (struct row *row = view->root; (row = view_hot_child(view, row));)
        buffer_printf(&path, "%s", view_label(view, row).name);
    assert_string_equal(buffer_text(&path), "mfggh");
    buffer_free(&path);
    view_destroy(view);
    profile_close(profile);
    scratch_destroy(&s);
}

static void a_very_deep_stack_needs_no_recursion(void **state)
{
    (void)state;
    struct scratch s = scratch_create();
    uint32_t context = 0;
    for (int i = 0; i < 100000; i++)
        context = scratch_call(&s, context, i % 2 ? "odd" : "even", "a.c");
    merge_begin_thread(s.merge, &(struct thread){ 0 });
    merge_value(s.merge, &(struct value){ context, 0, 5 });
    merge_end_thread(s.merge);
    struct profile *profile = scratch_open(&s);
    struct view *view = view_create(view_type_named("top-down"), profile);
    struct row *row = view->root;
    while (view_hot_child(view, row))
        row = view_hot_child(view, row);
    assert_int_equal(row->depth, 100000);
    view_destroy(view);
    view = view_create(view_type_named("bottom-up"), profile);
    expect(view, expect(view, view->root, "odd", 5, 5), "even", 5, 5);
    expect(view, view->root, "even", 5, 0);
    view_destroy(view);
    profile_close(profile);
    scratch_destroy(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(random_recursive_runs_match_the_model),
                                        cmocka_unit_test(a_search_meets_every_match_in_order),
                                        cmocka_unit_test(recursion_counts_once),
                                        cmocka_unit_test(a_very_deep_stack_needs_no_recursion) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Every view against a brute-force count over the samples. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/intern.h"
#include "common/memory.h"
#include "tests/unit/random_run.h"

/* The expected rows, by their path of names. */
struct model {
    struct string_table paths;
    struct expected {
        uint64_t inclusive, exclusive;
        const struct sample *counted; /* a sample adds to an inclusive cost once */
    } * rows;
    size_t capacity;
};

static void count(struct model *model, struct buffer *path, const struct sample *sample,
                  bool is_own)
{
    const uint32_t number = string_table_add(&model->paths, buffer_text(path));
    model->rows = memory_grow(model->rows, &model->capacity, number + 1, sizeof *model->rows);
    struct expected *row = &model->rows[number];
    row->inclusive += row->counted == sample ? 0 : sample->weight;
    row->exclusive += is_own ? sample->weight : 0;
    row->counted = sample;
}

/* Whether the sample belongs to the exclusive cost of its step i. */
static bool is_own(const struct sample *sample, size_t i)
{
    for (size_t later = i + 1; later < sample->count; later++)
        if (kind_is_frame(sample->steps[later].kind) ||
            (sample->steps[i].kind == KIND_LOOP && sample->steps[later].kind == KIND_LOOP))
            return false;
    return true;
}

static void put_step(struct buffer *path, const struct step *step)
{
    if (kind_is_frame(step->kind))
        buffer_printf(path, "/f%u@%u", step->function, step->line);
    else
        buffer_printf(path, "/%ss%u:%u", step->kind == KIND_LOOP ? "loop at " : "",
                      step->function % 3, step->line);
}

static void top_down(struct model *model, struct buffer *path, const struct sample *sample)
{
    for (size_t i = 0; i < sample->count; i++) {
        put_step(path, &sample->steps[i]);
        buffer_printf(path, "%s", sample->steps[i].kind == KIND_INLINE ? "i" : "");
        count(model, path, sample, is_own(sample, i));
    }
}

static void bottom_up(struct model *model, struct buffer *path, const struct sample *sample)
{
    for (size_t i = 0; i < sample->count; i++) {
        path->size = 0;
        uint32_t call_line = 0;
        for (size_t j = i + 1; kind_is_frame(sample->steps[i].kind) && j-- > 0;) {
            if (!kind_is_frame(sample->steps[j].kind))
                continue;
            buffer_printf(path, "/f%u@%u", sample->steps[j].function, call_line);
            call_line = sample->steps[j].line;
            count(model, path, sample, is_own(sample, i));
        }
    }
}

static void flat(struct model *model, struct buffer *path, const struct sample *sample)
{
    for (size_t i = 0; i < sample->count; i++) {
        const struct step *step = &sample->steps[i];
        if (i) {
            put_step(path, step);
            count(model, path, sample, is_own(sample, i));
        }
        if (!kind_is_frame(step->kind))
            continue;
        path->size = 0;
        buffer_printf(path, "/m%u", step->function % 2);
        count(model, path, sample, is_own(sample, i));
        buffer_printf(path, "/s%u", step->function % 3);
        count(model, path, sample, is_own(sample, i));
        buffer_printf(path, "/f%u@0", step->function);
        count(model, path, sample, is_own(sample, i));
    }
}

static void list(struct model *model, struct buffer *path, const struct sample *sample,
                 uint32_t kind)
{
    for (size_t i = 0; i < sample->count; i++) {
        const struct step *step = &sample->steps[i];
        path->size = 0;
        if (kind_is_frame(step->kind) && kind == KIND_MODULE) {
            buffer_printf(path, "/m%u", step->function % 2);
        } else if (kind_is_frame(step->kind) && kind == KIND_FUNCTION) {
            buffer_printf(path, "/f%u@0", step->function);
        } else if (step->kind == kind) {
            put_step(path, step);
            buffer_printf(path, " in f%u", step->function);
        } else if (kind == KIND_LINE && i + 1 == sample->count) {
            buffer_printf(path, "/<no line> in f%u", step->function);
        }
        if (path->size)
            count(model, path, sample, is_own(sample, i));
    }
}

static char *path_of(struct view *view, const struct row *row)
{
    char *path = memory_string("");
    for (; row->parent; row = row->parent) {
        const struct label label = view_label(view, row);
        char call[24] = "";
        if (kind_is_frame(row->kind))
            snprintf(call, sizeof call, "@%u%s", label.call_line,
                     row->kind == KIND_INLINE && view->type == view_types[0] ? "i" : "");
        char *longer = memory_printf("/%s%s%s", label.name, call, path);
        free(path);
        path = longer;
    }
    return path;
}

static void compare(struct view *view, struct model *model, uint64_t total)
{
    const uint32_t expected_rows = model->paths.count;
    uint32_t rows = 0;
    assert_int_equal(view->root->values[INCLUSIVE], total);
    struct walk walk = walk_start(view, view->root);
    for (struct row *row; (row = walk_next(&walk));) {
        walk_descend(&walk, row);
        if (!row->parent)
            continue;
        char *path = path_of(view, row);
        const uint32_t number = string_table_add(&model->paths, path);
        if (!model->rows || number >= expected_rows ||
            row->values[INCLUSIVE] != model->rows[number].inclusive ||
            row->values[EXCLUSIVE] != model->rows[number].exclusive)
            fail_msg("%s: %s is wrong", view->type->name, path);
        free(path);
        rows++;
    }
    walk_end(&walk);
    assert_int_equal(rows, expected_rows);
}

static uint64_t weight_before(const struct sample *sample, uint64_t time)
{
    uint64_t elapsed = 0;
    for (uint64_t t = sample->from; t < sample->time && t < time; t++)
        elapsed++;
    return sample->weight * elapsed / (sample->time - sample->from);
}

static void check_views(struct random_run *run, const struct selection *selection)
{
    static const struct {
        const char *name;
        void (*count)(struct model *, struct buffer *, const struct sample *);
        uint32_t listed;
    } views[] = { { "top-down", top_down, 0 },
                  { "bottom-up", bottom_up, 0 },
                  { "flat", flat, 0 },
                  { "functions", NULL, KIND_FUNCTION },
                  { "loops", NULL, KIND_LOOP },
                  { "lines", NULL, KIND_LINE },
                  { "modules", NULL, KIND_MODULE } };
    static struct sample parts[RUN_SAMPLES];
    struct error err;
    struct profile *profile = scratch_open(&run->scratch);
    assert_true(profile_select(profile, selection, &err));
    for (size_t v = 0; v < LENGTH(views); v++) {
        struct model model = { 0 };
        uint64_t total = 0;
        for (const struct sample *s = run->samples; s < run->samples + RUN_SAMPLES; s++) {
            struct sample *part = &parts[s - run->samples];
            *part = *s;
            if (selection->has_time)
                part->weight = weight_before(s, selection->to) - weight_before(s, selection->from);
            if (!number_set_has(&selection->ranks, s->rank) || !part->weight)
                continue;
            struct buffer path = { 0 };
            if (views[v].count)
                views[v].count(&model, &path, part);
            else
                list(&model, &path, part, views[v].listed);
            buffer_free(&path);
            total += part->weight;
        }
        struct view *view = view_create(view_type_named(views[v].name), profile);
        compare(view, &model, total);
        view_destroy(view);
        string_table_free(&model.paths);
        free(model.rows);
    }
    profile_close(profile);
}

static void random_recursive_runs_match_the_model(void **state)
{
    (void)state;
    static struct random_run run;
    const struct number_set last_two = { &(struct number_range){ 1, 2 }, 1 };
    for (uint64_t seed = 1; seed <= 25; seed++) {
        random_run_create(&run, seed);
        check_views(&run, &(struct selection){ 0 });
        check_views(&run, &(struct selection){ .ranks = last_two });
        check_views(&run, &(struct selection){ .has_time = true, .to = UINT64_MAX });
        check_views(&run, &(struct selection){
                              last_two, { 0 }, true, seed * 7, 200 + seed * 11, UNIT_ANY });
        scratch_destroy(&run.scratch);
    }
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

    struct view *view = view_create(view_type_named("bottom-up"), profile);
    struct row *g = expect(view, view->root, "g", 9, 5);
    expect(view, expect(view, expect(view, g, "g", 5, 1), "f", 5, 1), "m", 5, 1);
    expect(view, g, "m", 3, 3);
    expect(view, expect(view, g, "f", 6, 1), "m", 6, 1);
    expect(view, view->root, "m", 10, 0);
    view_destroy(view);

    view = view_create(view_type_named("flat"), profile);
    struct row *module = child_named(view, view->root, "<no module>");
    expect(view, expect(view, expect(view, module, "1.c", 10, 1), "f", 7, 1), "g", 6, 1);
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
                                        cmocka_unit_test(recursion_counts_once),
                                        cmocka_unit_test(a_very_deep_stack_needs_no_recursion) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/unit/view_model.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static void count(struct model *model, struct buffer *path, const struct sample *sample,
                  bool is_own)
{
    const uint32_t number = string_table_add(&model->paths, buffer_text(path));
    model->rows = memory_grow(model->rows, &model->capacity, number + 1, sizeof *model->rows);
    struct expected *row = &model->rows[number];
    row->costs[INCLUSIVE][sample->rank] += row->counted == sample ? 0 : sample->weight;
    row->costs[EXCLUSIVE][sample->rank] += is_own ? sample->weight : 0;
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
            buffer_printf(path, "/<%sno line> in f%u", model->is_filtered ? "filtered, or " : "",
                          step->function);
        }
        if (path->size)
            count(model, path, sample, is_own(sample, i));
    }
}

static void butterfly(struct model *model, struct buffer *path, const struct sample *sample)
{
    const struct step *caller = NULL;
    for (size_t i = 0; i < sample->count; i++) {
        const struct step *step = &sample->steps[i];
        if (!kind_is_frame(step->kind))
            continue;
        const bool is_subject = step->function == BUTTERFLY_SUBJECT;
        const struct step *const named[] = {
            [BUTTERFLY_CALLER] = is_subject ? caller : NULL,
            [BUTTERFLY_FUNCTION] = is_subject ? step : NULL,
            [BUTTERFLY_CALLEE] = caller && caller->function == BUTTERFLY_SUBJECT ? step : NULL,
        };
        for (unsigned group = 0; group < LENGTH(named); group++) {
            if (!named[group])
                continue;
            path->size = 0;
            buffer_printf(path, "/f%u@0%.*s", named[group]->function, (int)group, "''");
            count(model, path, sample, is_own(sample, i));
        }
        caller = step;
    }
}

static uint64_t weight_before(const struct sample *sample, uint64_t time)
{
    uint64_t elapsed = 0;
    for (uint64_t t = sample->from; t < sample->time && t < time; t++)
        elapsed++;
    return sample->weight * elapsed / (sample->time - sample->from);
}

static bool matches(const struct step *step, const struct filter *filters, size_t count,
                    enum filter_kind kind)
{
    struct buffer name = { 0 };
    put_step(&name, step);
    *strchrnul(buffer_text(&name), '@') = '\0';
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= filters[i].kind & kind && fnmatch(filters[i].glob, buffer_text(&name) + 1, 0) == 0;
    buffer_free(&name);
    return found;
}

/* The stack as if the program had been written without what is hidden. */
static void filter_stack(struct sample *sample, const struct filter *filters, size_t count)
{
    const struct sample whole = *sample;
    const struct step *hidden = NULL; /* the outermost frame since the last one that stays */
    sample->count = 0;
    for (const struct step *step = whole.steps; step < whole.steps + whole.count; step++) {
        const bool goes = matches(step, filters, count, FILTER_SELF);
        if (kind_is_frame(step->kind) && goes) {
            hidden = hidden ? hidden : step;
        } else if (!goes && (kind_is_frame(step->kind) || !hidden)) {
            sample->steps[sample->count++] =
                (struct step){ step->kind, step->function, (hidden ? hidden : step)->line };
            hidden = NULL;
        }
        if (matches(step, filters, count, FILTER_DESCENDANTS))
            break;
    }
}

struct model model_create(const char *view, const struct random_run *run,
                          const struct selection *selection, const struct filter *filters,
                          size_t filter_count)
{
    static const struct {
        const char *name;
        void (*count)(struct model *, struct buffer *, const struct sample *);
        uint32_t listed;
    } views[] = { { "top-down", top_down, 0 },
                  { "bottom-up", bottom_up, 0 },
                  { "flat", flat, 0 },
                  { "butterfly", butterfly, 0 },
                  { "functions", NULL, KIND_FUNCTION },
                  { "loops", NULL, KIND_LOOP },
                  { "lines", NULL, KIND_LINE },
                  { "modules", NULL, KIND_MODULE } };
    static struct sample parts[RUN_SAMPLES];
    struct model model = { .is_filtered = filter_count > 0 };
    size_t v = 0;
    while (v + 1 < LENGTH(views) && strcmp(views[v].name, view) != 0)
        v++;
    for (const struct sample *s = run->samples; s < run->samples + RUN_SAMPLES; s++) {
        struct sample *part = &parts[s - run->samples];
        *part = *s;
        if (selection->has_time)
            part->weight = weight_before(s, selection->to) - weight_before(s, selection->from);
        if (!number_set_has(&selection->ranks, s->rank) || !part->weight)
            continue;
        filter_stack(part, filters, filter_count);
        struct buffer path = { 0 };
        if (views[v].count)
            views[v].count(&model, &path, part);
        else
            list(&model, &path, part, views[v].listed);
        buffer_free(&path);
        model.total += part->weight;
    }
    return model;
}

void model_free(struct model *model)
{
    string_table_free(&model->paths);
    free(model->rows);
}

#include "struct/assemble.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/parallel.h"

enum { PIECES_PER_ROUND = 256 };

struct assembly {
    struct outline *outline;
    const struct function_table *functions;
    struct nest *nests;
    const char *unknown;
    struct start {
        size_t scope, span;
    } * starts; /* for each piece */
};

static const char *known(const struct assembly *a, const char *text)
{
    return text ? text : a->unknown;
}

/* The spans of `nest` that lie in `piece`. Returns the first, and sets their number. */
static size_t spans_in(const struct nest *nest, const struct piece *piece, size_t *count)
{
    const size_t size = sizeof *nest->spans, all = nest->span_count;
    const size_t first =
        piece->range.start ? count_up_to(nest->spans, all, size, piece->range.start - 1) : 0;
    *count = count_up_to(nest->spans, all, size, piece->range.end - 1) - first;
    return first;
}

static void copy_spans(const struct assembly *a, size_t function, const struct piece *piece)
{
    size_t count;
    const struct nest *nest = &a->nests[function];
    const size_t first = spans_in(nest, piece, &count);
    struct outline_span *out = a->outline->spans + a->starts[piece - a->functions->pieces].span;
    for (size_t i = 0; i < count; i++) {
        out[i] = nest->spans[first + i];
        out[i].scope += a->starts[function].scope;
        out[i].file = known(a, out[i].file);
    }
}

static void copy_function(const struct assembly *a, size_t function)
{
    const struct piece *piece = &a->functions->pieces[function];
    struct nest *nest = &a->nests[function];
    struct outline_scope *out = a->outline->scopes + a->starts[function].scope;
    for (size_t i = 0; i < nest->scope_count; i++) {
        out[i] = nest->scopes[i];
        out[i].parent += i ? a->starts[function].scope : 0;
        out[i].name = known(a, out[i].name);
        out[i].file = known(a, out[i].file);
        out[i].call_file = known(a, out[i].call_file);
    }
    copy_spans(a, function, piece);
    if (piece->cold)
        copy_spans(a, function, piece->cold);
    nest_free(nest);
}

static void copy_functions(void *state, size_t round, unsigned worker)
{
    (void)worker;
    const struct assembly *a = state;
    for (size_t i = round * PIECES_PER_ROUND;
         i < (round + 1) * PIECES_PER_ROUND && i < a->functions->count; i++)
        copy_function(a, i);
}

void assemble_outline(struct outline *outline, const struct function_table *functions,
                      struct nest *nests, const char *unknown, unsigned jobs)
{
    struct assembly a = { outline, functions, nests, unknown,
                          memory_new(functions->count, sizeof(struct start)) };
    for (size_t i = 0; i < functions->count; i++) {
        const struct piece *piece = &functions->pieces[i];
        size_t count;
        spans_in(&nests[piece->hot ? (size_t)(piece->hot - functions->pieces) : i], piece, &count);
        a.starts[i] = (struct start){ outline->scope_count, outline->span_count };
        outline->scope_count += nests[i].scope_count;
        outline->span_count += count;
    }
    outline->scopes = memory_new(outline->scope_count, sizeof *outline->scopes);
    outline->spans = memory_new(outline->span_count, sizeof *outline->spans);
    parallel_for(functions->count / PIECES_PER_ROUND + 1, jobs, copy_functions, &a);
    free(a.starts);
}

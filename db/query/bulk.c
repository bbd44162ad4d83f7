#include "db/query/bulk.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/store/database.h"

enum { GROUP = 8, BLOCK = 1024 }; /* metrics in one pass; contexts whose sums are read at once */

enum { NOTES_PER_CONTEXT = 3 };

struct note {
    uint64_t *values;
    uint32_t context;
    bool is_outermost;
};

/* A context whose subtree is being passed. */
struct open {
    uint32_t end;
    uint32_t frame, loop; /* on the stack: who owns its own cost. For no loop, the frame again */
    size_t first_note, end_note;
    uint64_t before[GROUP], exclusive[GROUP];
};

struct pass {
    struct view *view;
    struct shape tree;
    const struct note *notes;
    uint32_t first_metric, metric_count;
    struct open *stack;
    size_t depth, capacity;
    uint64_t sums[BLOCK + 1][GROUP], column[BLOCK + 1];
};

void bulk_begin(struct view *view)
{
    const uint64_t contexts = database_overview(view->db)->contexts;
    for (uint64_t done = 0; !database_load_tree(view->db, 64 * BLOCK) &&
                            progress_show("reading the tree", done, contexts);)
        done += 64 * BLOCK;
    /* Room that is never touched costs nothing. */
    view->bulk_notes = memory_resize(NULL, NOTES_PER_CONTEXT * contexts, sizeof(struct note));
    view->bulk_count = 0;
}

void bulk_note(struct view *view, struct row *row, uint32_t context, bool is_outermost)
{
    view->bulk_notes[view->bulk_count++] = (struct note){ row->values, context, is_outermost };
}

static void read_block(struct pass *pass, uint32_t first, size_t count)
{
    for (uint32_t metric = 0; metric < pass->metric_count; metric++) {
        profile_read_sums(pass->view->profile, pass->first_metric + metric, first, count,
                          pass->column);
        for (size_t i = 0; i < count; i++)
            pass->sums[i][metric] = pass->column[i];
    }
}

/* Of those that end at `at`, before which there are these sums. */
static inline void close_contexts(struct pass *pass, uint32_t at, const uint64_t *sums)
{
    for (; pass->depth && pass->stack[pass->depth - 1].end <= at; pass->depth--) {
        const struct open *top = &pass->stack[pass->depth - 1];
        for (const struct note *note = pass->notes + top->first_note;
             note < pass->notes + top->end_note; note++) {
            uint64_t *values = note->values + value_index(pass->first_metric, INCLUSIVE);
            const uint64_t counts = note->is_outermost ? UINT64_MAX : 0;
            for (size_t metric = 0; metric < pass->metric_count; metric++) {
                values[value_index((uint32_t)metric, INCLUSIVE)] +=
                    (sums[metric] - top->before[metric]) & counts;
                values[value_index((uint32_t)metric, EXCLUSIVE)] += top->exclusive[metric];
            }
        }
    }
}

static struct open *open_context(struct pass *pass, uint32_t at, uint32_t kind,
                                 const uint64_t *sums)
{
    if (pass->depth == pass->capacity)
        pass->stack =
            memory_grow(pass->stack, &pass->capacity, pass->depth + 1, sizeof *pass->stack);
    const uint32_t own = (uint32_t)pass->depth++;
    struct open *top = &pass->stack[own];
    top->end = at + pass->tree.sizes[at];
    top->frame = !own || kind_is_frame(kind) ? own : top[-1].frame;
    top->loop = !own || kind_is_frame(kind) || kind == KIND_LOOP ? own : top[-1].loop;
    memcpy(top->before, sums, sizeof top->before);
    memset(top->exclusive, 0, sizeof top->exclusive);
    return top;
}

/* The innermost open context may be a line, which is neither its frame nor its loop. */
static inline void add_own_cost(struct pass *pass, const uint64_t *before, const uint64_t *after)
{
    const size_t own = pass->depth - 1;
    const size_t owners[] = { pass->stack[own].frame, pass->stack[own].loop, own };
    for (size_t i = 0; i < LENGTH(owners); i++)
        if (!i || owners[i] != owners[i - 1])
            for (size_t metric = 0; metric < GROUP; metric++)
                pass->stack[owners[i]].exclusive[metric] += after[metric] - before[metric];
}

static void make_pass(struct pass *pass, size_t note_count)
{
    const uint32_t contexts = pass->tree.count;
    size_t next = 0;
    for (uint32_t first = 0;
         first < contexts && progress_show("adding up",
                                           (uint64_t)pass->first_metric * contexts +
                                               (uint64_t)first * pass->metric_count,
                                           contexts * pass->view->metric_count);
         first += BLOCK) {
        const uint32_t count = contexts - first < BLOCK ? contexts - first : BLOCK;
        read_block(pass, first, count + 1);
        for (uint32_t i = 0, at = first; i < count; i++, at++) {
            const uint32_t kind = pass->tree.contexts[at].kind;
            const bool is_noted = next < note_count && pass->notes[next].context == at;
            if (!pass->depth || is_noted || kind < KIND_LINE) {
                struct open *top = open_context(pass, at, kind, pass->sums[i]);
                for (top->first_note = next; next < note_count && pass->notes[next].context == at;
                     next++)
                    __builtin_prefetch(pass->notes[next].values +
                                       value_index(pass->first_metric, INCLUSIVE));
                top->end_note = next;
            }
            uint64_t change = 0;
            for (size_t metric = 0; metric < GROUP; metric++)
                change |= pass->sums[i][metric] ^ pass->sums[i + 1][metric];
            if (change)
                add_own_cost(pass, pass->sums[i], pass->sums[i + 1]);
            close_contexts(pass, at + 1, pass->sums[i + 1]);
        }
    }
    pass->depth = 0;
}

void bulk_end(struct view *view)
{
    struct pass *pass = memory_new(1, sizeof *pass);
    pass->view = view;
    pass->tree = *database_tree(view->db);
    pass->notes = view->bulk_notes;
    for (; view->bulk_count && pass->first_metric < view->metric_count;
         pass->first_metric += GROUP) {
        const size_t left = view->metric_count - pass->first_metric;
        pass->metric_count = left < GROUP ? (uint32_t)left : GROUP;
        make_pass(pass, view->bulk_count);
    }
    free(pass->stack);
    free(pass);
    free(view->bulk_notes);
    view->bulk_notes = NULL;
}

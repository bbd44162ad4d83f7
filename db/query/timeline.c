#include "db/query/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/code.h"
#include "db/query/rows.h"
#include "db/query/timeline_private.h"

enum { DOMINANT_PERCENT = 85 };

static void list_by_symbol(struct database *db, const uint32_t *by_context, uint32_t *by_symbol)
{
    const uint32_t count = database_symbol_count(db);
    for (uint32_t symbol = 0; symbol < count; symbol++)
        by_symbol[symbol] = database_symbol_context(db, symbol);
    for (uint32_t symbol = 0; symbol < count; symbol++)
        by_symbol[symbol] =
            by_symbol[symbol] == TRACE_IDLE ? TIMELINE_IDLE : by_context[by_symbol[symbol]];
}

struct timeline *timeline_create(struct profile *profile, struct lane_choice choice)
{
    const uint32_t count = (uint32_t)profile_overview(profile)->contexts;
    struct timeline *timeline = memory_new(1, sizeof *timeline);
    *timeline = (struct timeline){ .profile = profile_hold(profile),
                                   .db = profile_database(profile),
                                   .context_count = count,
                                   .frames = memory_new(count, sizeof(uint32_t)),
                                   .frame_counts = memory_new(count, sizeof(uint32_t)),
                                   .shown = memory_new(count, sizeof(uint32_t)),
                                   .shown_depth = UINT32_MAX };
    database_load_tree(timeline->db, UINT32_MAX);
    for (uint32_t at = 1; at < count; at++) {
        const struct context context = database_context(timeline->db, at);
        const bool is_frame = kind_is_frame(context.kind);
        timeline->frames[at] = is_frame ? at : timeline->frames[context.parent];
        timeline->frame_counts[at] = timeline->frame_counts[context.parent] + is_frame;
        if (timeline->frame_counts[at] > timeline->deepest + 1)
            timeline->deepest++;
    }
    timeline->symbol_frames = memory_new(database_symbol_count(timeline->db), sizeof(uint32_t));
    timeline->symbol_shown = memory_new(database_symbol_count(timeline->db), sizeof(uint32_t));
    list_by_symbol(timeline->db, timeline->frames, timeline->symbol_frames);
    lanes_choose(&timeline->lanes, profile, choice);
    return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
    if (!timeline)
        return;
    lanes_free(&timeline->lanes);
    buffer_free(&timeline->marked_name);
    profile_close(timeline->profile);
    free(timeline->frames);
    free(timeline->frame_counts);
    free(timeline->shown);
    free(timeline->symbol_frames);
    free(timeline->symbol_shown);
    free(timeline);
}

const struct lanes *timeline_lanes(const struct timeline *timeline)
{
    return &timeline->lanes;
}

uint32_t timeline_deepest(const struct timeline *timeline)
{
    return timeline->deepest;
}

const char *timeline_function_name(struct timeline *timeline, uint32_t function)
{
    if (function == TIMELINE_IDLE)
        return "not running";
    if (function == TIMELINE_OTHER)
        return "other code";
    if (function && function == timeline->marked.scope)
        return buffer_text(&timeline->marked_name);
    return scope_name(timeline->db, function);
}

void timeline_mark(struct timeline *timeline, const struct subject *subject)
{
    timeline->marked = *subject;
    timeline->shown_depth = UINT32_MAX;
    const struct scope scope = database_scope(timeline->db, subject->scope);
    timeline->marked_name.size = 0;
    code_name(timeline->db, scope.kind, &scope, &timeline->marked_name);
}

uint32_t timeline_marked(const struct timeline *timeline)
{
    return timeline->marked.scope;
}

static uint32_t shown_of(const struct timeline *timeline, uint32_t at, uint32_t depth)
{
    const struct context context = database_context(timeline->db, at);
    const struct subject *marked = &timeline->marked;
    if (marked->scope)
        return (marked->is_only_there ? at == marked->context : context.scope == marked->scope)
                   ? marked->scope
                   : timeline->shown[context.parent];
    const bool counts = timeline->frames[at] == at && timeline->frame_counts[at] <= depth + 1;
    return counts ? context.scope : timeline->shown[context.parent];
}

void timeline_show_depth(struct timeline *timeline, uint32_t depth)
{
    if (depth == timeline->shown_depth)
        return;
    timeline->shown[0] = TIMELINE_OTHER;
    for (uint32_t at = 1; at < timeline->context_count; at++)
        timeline->shown[at] = shown_of(timeline, at, depth);
    list_by_symbol(timeline->db, timeline->shown, timeline->symbol_shown);
    timeline->shown_depth = depth;
}

/* MPI's start and end are none in any caller, since the `main` of a stripped program has no name.
 */
static bool is_phase(const char *name, bool is_in_main)
{
    return !(is_in_main && *name == '<') && !strcasestr(name, "MPI_Init") &&
           !strcasestr(name, "MPI_Finalize");
}

/* The costliest frame that `caller` calls, and the share of all its calls to that function. */
static uint32_t hottest_callee(struct timeline *timeline, uint32_t caller, double *share)
{
    struct tally functions = { 0 };
    uint32_t hottest = 0;
    uint64_t most = 0, whole = profile_inclusive(timeline->profile, 0, caller);
    const uint32_t end = database_context_end(timeline->db, caller);
    const bool is_main =
        strcmp(timeline_function_name(timeline, database_context(timeline->db, caller).scope),
               "main") == 0;
    for (uint32_t at = caller + 1; at < end;) {
        if (timeline->frames[at] != at) {
            at++;
            continue;
        }
        const uint64_t inclusive = profile_inclusive(timeline->profile, 0, at);
        const uint32_t function = database_context(timeline->db, at).scope;
        const bool counts = is_phase(timeline_function_name(timeline, function), is_main);
        tally_add(&functions, 0, function, counts ? inclusive : 0);
        whole -= counts ? 0 : inclusive;
        if (counts && inclusive > most) {
            most = inclusive;
            hottest = at;
        }
        at = database_context_end(timeline->db, at);
    }
    *share = whole ? (double)tally_largest(&functions).time / (double)whole : 0;
    tally_free(&functions);
    return hottest;
}

uint32_t timeline_telling_depth(struct timeline *timeline)
{
    const uint32_t top = profile_main_context(timeline->profile);
    uint32_t depth = UINT32_MAX, frame = top;
    double share;
    for (uint32_t callee; (callee = hottest_callee(timeline, frame, &share)); frame = callee) {
        const uint32_t function = database_context(timeline->db, callee).scope;
        /* Threads differ in their first frames, and processes before main, without any phases. */
        if (strcmp(timeline_function_name(timeline, function), "main") == 0)
            depth = UINT32_MAX;
        else if (depth == UINT32_MAX && frame != top && share * 100 < DOMINANT_PERCENT)
            depth = timeline->frame_counts[callee] - 1;
    }
    return depth != UINT32_MAX ? depth : frame ? timeline->frame_counts[frame] - 1 : 0;
}

struct stack_frame *timeline_stack(struct timeline *timeline, const struct window *cell,
                                   uint32_t function, size_t *depth)
{
    uint32_t frame = timeline_context(timeline, cell, function);
    *depth = timeline->frame_counts[frame];
    struct stack_frame *stack = memory_new(*depth, sizeof *stack);
    for (size_t i = *depth; i-- > 0;) {
        const struct context context = database_context(timeline->db, frame);
        stack[i] = (struct stack_frame){ context.scope, frame, context.kind == KIND_INLINE };
        frame = timeline->frames[context.parent];
    }
    return stack;
}

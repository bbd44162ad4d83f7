#include "db/query/stacks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/seen_format.h"
#include "common/text.h"
#include "db/query/code.h"
#include "db/query/collected.h"
#include "db/query/format.h"
#include "db/query/members.h"
#include "db/query/pile.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"
#include "db/query/waiting.h"

enum { MOST_IN_HEADING = 4, WIDEST_IN_HEADING = 40 };

struct group {
    uint32_t context; /* of its first thread: the call that it is in, or else its function */
    uint32_t state;   /* a string */
    struct origin origin;
    bool is_in_mpi, is_helper;
    uint64_t shortest;
    struct buffer threads;
};

bool stacks_have_data(struct profile *profile)
{
    return collected_has_rows(profile, SEEN_TABLE);
}

bool stacks_show_no_end(struct profile *profile)
{
    struct database *db = profile_database(profile_original(profile));
    struct collected_rows rows = { .profile = profile_original(profile) };
    for (collected_start(&rows, SEEN_TABLE, "cta"); collected_next(&rows);) {
        const struct thread own = database_thread(db, rows.thread);
        uint32_t first = rows.thread;
        while (first && database_thread(db, first - 1).rank == own.rank)
            first--;
        if (database_thread(db, first).pid == own.pid)
            return true;
    }
    return false;
}

/* MPI's outermost call; or else the innermost of the program's frames, and the call that it made.
 */
static void locate(struct database *db, uint32_t context, const char *program, struct group *group)
{
    uint32_t mpi = 0, own = 0, call = 0;
    group->is_helper = true;
    for (uint32_t at = context; at; at = database_context(db, at).parent) {
        const struct context frame = database_context(db, at);
        const struct scope scope = database_scope(db, frame.scope);
        if (!kind_is_frame(frame.kind))
            continue;
        mpi = waiting_is_mpi(database_string(db, scope.name), module_name(db, scope.module)) ? at
                                                                                             : mpi;
        own = own || collected_is_systems(db, &scope) ? own : at;
        call = own || frame.kind == KIND_INLINE ? call : at;
        group->is_helper &= strcmp(module_name(db, scope.module), program) != 0;
    }
    group->is_in_mpi = mpi;
    group->context = mpi ? mpi : !own ? collected_function(db, context) : call ? call : own;
    if (group->context == own && !mpi) {
        const struct context frame = database_context(db, own);
        const struct scope scope = database_scope(db, frame.scope);
        group->origin = (struct origin){ frame.scope, scope.file, scope.line, 0 };
    } else {
        group->origin = collected_origin(db, group->context);
    }
}

static void add_thread(struct database *db, struct pile *groups, const struct collected_rows *rows,
                       const bool *is_quiet)
{
    const struct thread thread = database_thread(db, rows->thread);
    const uint64_t length = rows->cells[SEEN_LENGTH];
    struct group own = { .state = (uint32_t)rows->cells[SEEN_STATE], .shortest = length };
    locate(db, (uint32_t)rows->cells[SEEN_SITE], database_string(db, thread.program), &own);
    own.is_helper &= !own.is_in_mpi && (thread.number ? is_quiet[rows->thread] : false);
    own.is_helper |= thread.rank == NO_RANK && database_overview(db)->ranks > 1;
    struct group *group = pile_get(
        groups, (uint32_t[]){ own.context, own.is_in_mpi ? 0 : own.state, own.is_helper, 0 });
    if (!group->threads.size)
        *group = own;
    group->shortest = length < group->shortest ? length : group->shortest;
    buffer_add(&group->threads, &rows->thread, sizeof rows->thread);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return a->is_helper != b->is_helper ? COMPARE(a->is_helper, b->is_helper)
           : a->threads.size != b->threads.size
               ? COMPARE(b->threads.size, a->threads.size)
               : COMPARE(*(const uint32_t *)a->threads.bytes, *(const uint32_t *)b->threads.bytes);
}

/* Appends who they are, and returns what they are. */
static const char *put_members(struct view *view, const struct group *group, struct buffer *out)
{
    const uint32_t *threads = (const uint32_t *)group->threads.bytes;
    const size_t count = group->threads.size / sizeof *threads;
    bool are_ranks = database_overview(view->db)->ranks > 1;
    for (size_t i = 0; i < count; i++) {
        const struct thread thread = database_thread(view->db, threads[i]);
        are_ranks &= !thread.number && thread.rank != NO_RANK &&
                     (!i || database_thread(view->db, threads[i - 1]).rank != thread.rank);
    }
    if (are_ranks)
        members_list_ranks(view->profile, threads, count, out);
    else
        members_list_threads(view->profile, threads, count, out);
    return are_ranks ? "rank" : "thread";
}

static void add_group(struct view *view, struct database *db, const struct group *group,
                      struct buffer *heading)
{
    const size_t count = group->threads.size / sizeof(uint32_t);
    const char *call = waiting_plain_name(database_string(db, group->origin.call)),
               *function = scope_name(db, group->origin.function),
               *state = group->is_in_mpi ? "in MPI" : database_string(db, group->state);
    struct buffer who = { 0 }, text = { 0 };
    const char *unit = put_members(view, group, &who);
    struct cell *cell = table_add_about(view, group->context);
    call += group->is_in_mpi && strncmp(call, "PMPI_", strlen("PMPI_")) == 0;
    *cell++ = number_cell(count);
    buffer_printf(&text, "%s %s", group->is_helper ? "helper" : unit, buffer_text(&who));
    *cell++ = text_cell(view_keep(view, buffer_text(&text)));
    *cell++ = text_cell(state);
    cell = collected_origin_cells(db, cell, &group->origin);
    *cell++ = text_cell(call);
    *cell++ =
        group->shortest && !group->is_in_mpi ? time_cell(group->shortest) : (struct cell){ 0 };
    text.size = 0;
    locks_name_path(view->profile, group->context, &text);
    *cell = text_cell(view_keep(view, buffer_text(&text)));
    if (heading) {
        const bool is_lost = strcmp(state, SEEN_LOST) == 0;
        buffer_printf(heading, "%s", heading->size ? ", " : "");
        count > 1 ? buffer_printf(heading, "%zu %ss", count, unit)
                  : buffer_printf(heading, "%s %s", unit, buffer_text(&who));
        buffer_printf(heading, !group->context ? " at no known place"
                               : is_lost       ? " stopped after "
                                               : " in ");
        format_name(heading, group->is_in_mpi || !*function ? call : function, WIDEST_IN_HEADING);
        if (!group->is_in_mpi && *call && *function && !is_lost)
            buffer_printf(heading, " (%.40s)", call);
    }
    buffer_free(&who);
    buffer_free(&text);
}

static void load(struct view *view, struct row *root)
{
    (void)root;
    if (!stacks_have_data(view->profile)) {
        error_format(&view->failure, "the run has ended; this view is of a running or killed job");
        return;
    }
    struct database *db = profile_database(profile_original(view->profile));
    struct collected_rows rows = { .profile = view->profile };
    struct pile pile = { .size = sizeof(struct group) };
    struct buffer heading = { 0 };
    bool *is_quiet = waiting_quiet_threads(view->profile);
    size_t count, named = 0;
    for (collected_start(&rows, SEEN_TABLE, "cta"); collected_next(&rows);)
        add_thread(db, &pile, &rows, is_quiet);
    collected_report(view, &rows);
    struct group *groups = pile_take(&pile, &view->arena, compare_groups, &count);
    for (size_t i = 0; i < count; i++) {
        named += !groups[i].is_helper || !i;
        add_group(view, db, &groups[i],
                  named == i + 1 && named <= MOST_IN_HEADING ? &heading : NULL);
        buffer_free(&groups[i].threads);
    }
    if (named > MOST_IN_HEADING)
        buffer_printf(&heading, ", and %zu more place%s", named - MOST_IN_HEADING,
                      text_plural(named - MOST_IN_HEADING));
    view_head(view, "%s", buffer_text(&heading));
    view->warning = "this may be a second old, and so is not where a process has crashed";
    buffer_free(&heading);
    free(is_quiet);
}

bool stacks_name_frame(struct view *view, const struct row *row, size_t depth, size_t width,
                       struct buffer *out)
{
    struct database *db = profile_database(profile_original(view->profile));
    struct context callee = { 0 };
    for (uint32_t at = row->subject; at; at = database_context(db, at).parent) {
        const struct context frame = database_context(db, at);
        if (kind_is_frame(frame.kind) && !depth--) {
            format_name(out, scope_name(db, frame.scope), width * 2 / 3);
            if (callee.call_line)
                buffer_printf(out, "  %s:%" PRIu32,
                              path_base(database_string(db, callee.call_file)), callee.call_line);
            return true;
        }
        callee = kind_is_frame(frame.kind) ? frame : callee;
    }
    return false;
}

const struct view_type stacks_view = {
    .name = "stacks",
    .summary = "where the threads of a running or killed job were last seen",
    .shape = SHAPE_TABLE,
    .columns = "count who state function file line call for_s call_path",
    .load = load,
    .find_subject = collected_find_path,
};

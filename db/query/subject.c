#include "db/query/subject.h"

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/pattern.h"
#include "db/query/code.h"
#include "db/query/format.h"
#include "db/query/members.h"
#include "db/query/rows.h"

static uint32_t function_of(struct database *db, uint32_t number)
{
    const struct scope scope = database_scope(db, number);
    return scope.kind == KIND_FUNCTION ? number : scope.function;
}

struct subject subject_of_context(struct profile *profile, uint32_t context)
{
    struct database *db = profile_database(profile);
    while (database_context_kind(db, context) == KIND_INSTRUCTION)
        context = database_context(db, context).parent;
    const uint32_t scope = database_context(db, context).scope;
    return (
        struct subject){ .function = function_of(db, scope), .scope = scope, .context = context };
}

struct subject subject_around(struct profile *profile, const struct subject *subject)
{
    const uint32_t parent = database_context(profile_database(profile), subject->context).parent;
    return subject->context && parent ? subject_of_context(profile, parent) : (struct subject){ 0 };
}

struct subject subject_of_row(struct view *view, const struct row *row)
{
    struct subject subject = { .function = function_of(view->db, row->scope), .scope = row->scope };
    if (view->type->find_subject)
        view->type->find_subject(view, row, &subject);
    if (view->type == &top_down_view) {
        subject.context = row->subject;
        subject.is_only_there = true;
    }
    return subject;
}

uint32_t subject_costliest_context(struct profile *profile, uint32_t metric, uint32_t scope)
{
    struct database *db = profile_database(profile);
    uint32_t best = 0;
    uint64_t most = 0;
    database_load_tree(db, UINT32_MAX);
    for (uint32_t at = 1; at < database_overview(db)->contexts; at++) {
        if (database_context(db, at).scope != scope)
            continue;
        const uint64_t cost = profile_inclusive(profile, metric, at);
        if (cost > most || !best) {
            most = cost;
            best = at;
        }
    }
    return best;
}

bool subject_concerns(struct view *view, const struct row *row, const struct subject *subject)
{
    const struct subject own = subject_of_row(view, row);
    if (subject->thread_plus_one)
        return own.thread_plus_one == subject->thread_plus_one &&
               (!own.has_time || (own.from <= subject->to && own.to >= subject->from));
    for (uint32_t at = own.context; at; at = database_context(view->db, at).parent)
        if (subject->is_only_there ? at == subject->context
                                   : database_context(view->db, at).scope == subject->scope)
            return true;
    return false;
}

bool subject_selection(struct view *view, const struct row *row, struct buffer *ranks,
                       struct buffer *threads, struct buffer *time)
{
    const struct subject own = subject_of_row(view, row);
    const struct lens none = { 0 }, *lens = view->options.lens ? view->options.lens : &none;
    if (view->type == &clusters_view) {
        const bool by_rank = profile_population(view->profile)->unit == UNIT_RANK;
        buffer_printf(by_rank ? ranks : threads, "%s", view_cell(view, row, CLUSTER_MEMBERS).text);
        if (by_rank)
            lens_list(lens, SET_THREAD, threads);
        lens_list(lens, SET_TIME, time);
        return true;
    }
    if (own.thread_plus_one)
        members_list_threads(view->profile, &(uint32_t){ own.thread_plus_one - 1 }, 1, threads);
    if (own.from < own.to)
        format_time_range(time, own.from, own.to);
    else
        lens_list(lens, SET_TIME, time);
    return own.thread_plus_one;
}

/* Or the nearest one above it that has any cost. */
static struct row *find_context(struct view *view, uint32_t context)
{
    struct row *row = view->root;
    for (struct row *outer = NULL; row != outer && row->subject != context;) {
        size_t count;
        struct row *const *children = view_children(view, outer = row, &count);
        for (size_t i = 0; i < count; i++)
            if (children[i]->subject <= context &&
                context < database_context_end(view->db, children[i]->subject))
                row = children[i];
    }
    return row != view->root ? row : NULL;
}

static struct row *find_scope(struct view *view, const struct subject *subject)
{
    const bool is_flat = view->type == &flat_view;
    struct row *found = NULL;
    struct walk walk = walk_start(view, view->root);
    for (struct row *row; (row = walk_next(&walk));) {
        const bool is_function = kind_is_frame(row->kind) && row->scope == subject->function &&
                                 (!is_flat || row->depth == FLAT_FUNCTION_DEPTH);
        const bool is_exact =
            row->scope == subject->scope && (is_function || !kind_is_frame(row->kind));
        if (row->parent && is_exact) {
            found = row;
            break;
        }
        /* A list of loops has no row for a function, but may have for its loops. */
        if (is_function ||
            (!found && row->scope && function_of(view->db, row->scope) == subject->function))
            found = row;
        if (!row->parent || (is_flat && (row->depth < FLAT_FUNCTION_DEPTH || is_function ||
                                         row->kind == KIND_LOOP)))
            walk_descend(&walk, row);
    }
    walk_end(&walk);
    return found;
}

struct row *subject_find(struct view *view, const struct subject *subject)
{
    if (!subject->scope)
        return NULL;
    if (view->type == &top_down_view)
        return find_context(view, subject->context
                                      ? subject->context
                                      : subject_costliest_context(view->profile, view->sort.metric,
                                                                  subject->scope));
    return find_scope(view, subject);
}

bool subject_is_scope(struct profile *profile, uint32_t scope)
{
    struct database *db = profile_database(profile);
    for (uint32_t at = 1; at < database_overview(db)->contexts; at++)
        if (database_context(db, at).scope == scope)
            return true;
    return false;
}

const char *subject_name(struct profile *profile, uint32_t function)
{
    struct database *db = profile_database(profile);
    return scope_name(db, function);
}

const char *subject_path(struct profile *profile, uint32_t number)
{
    struct database *db = profile_database(profile);
    const struct scope scope = database_scope(db, number);
    return database_string(db, scope.line ? scope.file : database_module(db, scope.module).path);
}

uint32_t subject_hottest_function(struct profile *profile, uint32_t metric)
{
    struct view *view = view_create(&functions_view, profile);
    view_sort(view, (struct sort){ .metric = metric, .cost = EXCLUSIVE });
    size_t count;
    struct row *const *rows = view_children(view, view->root, &count);
    const uint32_t function = count ? rows[0]->scope : 0;
    view_destroy(view);
    return function;
}

uint32_t subject_function_named(struct profile *profile, const char *name, uint32_t metric)
{
    struct view *view = view_create(&functions_view, profile);
    view_sort(view, (struct sort){ .metric = metric, .cost = INCLUSIVE });
    size_t count;
    struct row *const *rows = view_children(view, view->root, &count);
    struct pattern pattern;
    pattern_init(&pattern, name);
    uint64_t number = 0;
    if (*name == '#')
        cli_number(name + 1, 1, UINT32_MAX, &number);
    uint32_t best = 0;
    enum likeness most = LIKE_NOTHING;
    for (size_t i = 0; i < count && most < LIKE_ITSELF; i++) {
        const enum likeness likeness =
            !number ? pattern_likeness(&pattern, subject_name(profile, rows[i]->scope))
            : rows[i]->scope == number ? LIKE_ITSELF
                                       : LIKE_NOTHING;
        best = likeness > most ? rows[i]->scope : best;
        most = likeness > most ? likeness : most;
    }
    pattern_free(&pattern);
    view_destroy(view);
    return best;
}

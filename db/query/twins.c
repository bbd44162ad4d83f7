/* Finds rows and functions again in another view, perhaps of another database. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/subject.h"
#include "db/store/database.h"

/* Numbers mean nothing in another database. */
static bool are_twins(struct twins *twins, const struct row *row, const struct row *other)
{
    if (row->group != other->group || row->call_line != other->call_line)
        return false;
    if (profile_original(twins->view->profile) == profile_original(twins->other->profile))
        return row->scope == other->scope && row->call_file == other->call_file &&
               (row->scope || row->subject == other->subject);
    const struct label a = view_label(twins->view, row), b = view_label(twins->other, other);
    const size_t length = strlen(a.name); /* the other may go on with its function's name */
    return a.line == b.line && kind_is_frame(row->kind) == kind_is_frame(other->kind) &&
           (row->kind == KIND_LOOP || row->kind == KIND_LINE ? strncmp(a.name, b.name, length)
                                                             : strcmp(a.name, b.name)) == 0 &&
           strcmp(a.file, b.file) == 0 && strcmp(a.module, b.module) == 0;
}

static struct row *twin_child(struct twins *twins, struct row *parent, const struct row *other)
{
    size_t count;
    struct row *const *children = view_children(twins->view, parent, &count);
    for (size_t i = 0; i < count; i++)
        if (are_twins(twins, children[i], other))
            return children[i];
    return parent;
}

struct row *twins_find(struct twins *twins, const struct row *other)
{
    /* Rows are numbered after their parents. */
    twins->found = memory_grow(twins->found, &twins->capacity, other->serial + 1, sizeof other);
    twins->found[0] = twins->view->root;
    const struct row **path = memory_new(other->depth + 1, sizeof other);
    size_t count = 0;
    for (const struct row *at = other; !twins->found[at->serial]; at = at->parent)
        path[count++] = at;
    while (count--)
        twins->found[path[count]->serial] =
            twin_child(twins, twins->found[path[count]->parent->serial], path[count]);
    free(path);
    return twins->found[other->serial];
}

void twins_free(struct twins *twins)
{
    free(twins->found);
}

uint32_t subject_twin_function(struct profile *profile, struct profile *other, uint32_t function)
{
    struct database *db = profile_database(profile);
    for (uint32_t i = 1; function && i < database_scope_count(db); i++)
        if (database_scope(db, i).kind == KIND_FUNCTION &&
            strcmp(subject_name(profile, i), subject_name(other, function)) == 0 &&
            strcmp(subject_path(profile, i), subject_path(other, function)) == 0)
            return i;
    return 0;
}

#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"

struct scratch scratch_create(void)
{
    const char *base = getenv("TMPDIR");
    struct scratch scratch = { path_join(base ? base : "/tmp", "tview-test-XXXXXX"), NULL };
    struct error err;
    assert_non_null(mkdtemp(scratch.folder));
    static struct team alone = { .size = 1, .shares_memory = true };
    scratch.merge = merge_create(scratch.folder, &alone, &err);
    assert_non_null(scratch.merge);
    merge_metric(scratch.merge, &(struct metric){ "cost", "units", "made up", .decimals = 0 });
    merge_span(scratch.merge, 0, 0, "test");
    return scratch;
}

struct profile *scratch_open(struct scratch *scratch)
{
    struct error err;
    if (scratch->merge && !merge_write(scratch->merge, false, &err))
        fail_msg("%s", err.text);
    merge_destroy(scratch->merge);
    scratch->merge = NULL;
    struct profile *profile = profile_open(scratch->folder, &err);
    if (!profile)
        fail_msg("%s", err.text);
    profile_check(profile);
    if (profile_damage(profile))
        fail_msg("%s", profile_damage(profile)->text);
    return profile;
}

void scratch_destroy(struct scratch *scratch)
{
    merge_destroy(scratch->merge);
    file_remove_tree(scratch->folder);
    free(scratch->folder);
}

uint32_t scratch_call(struct scratch *scratch, uint32_t parent, const char *name, const char *file)
{
    struct merge *merge = scratch->merge;
    const struct scope function = { .kind = KIND_FUNCTION,
                                    .name = merge_string(merge, name),
                                    .file = merge_string(merge, file),
                                    .line = 1 };
    return merge_context(merge, &(struct context){ .parent = parent,
                                                   .kind = KIND_FUNCTION,
                                                   .scope = merge_scope(merge, &function) });
}

struct row *child_named(struct view *view, struct row *parent, const char *name)
{
    size_t count;
    struct row *const *children = view_children(view, parent, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(view_label(view, children[i]).name, name) == 0)
            return children[i];
    fail_msg("no row '%s'", name);
    abort();
}

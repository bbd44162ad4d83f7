#include "db/sources/measurement/function_identity.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/spelling.h"

/* What the copies of a function have in common, and whether this one has what others may lack. */
struct likeness {
    uint64_t key[3];
    bool is_complete;
};

/*
 * GCC gives the name of a local function parameters only where it has a symbol. Lambdas keep their
 * names, since one line often has several.
 */
static struct likeness without_parameters(const struct outline_scope *scope)
{
    const char *name = scope->name;
    return (struct likeness){ { (uintptr_t)scope->file, scope->line,
                                strstr(name, "{lambda") ? (uintptr_t)name : spelling_hash(name) },
                              name[spelling_before_parameters(name)] != '\0' };
}

/* With line tables only, Clang gives a header's function a line only where it is out of line. */
static struct likeness without_line(const struct outline_scope *scope)
{
    return (struct likeness){ { (uintptr_t)scope->file, (uintptr_t)scope->name },
                              scope->line != 0 };
}

static void complete(struct outline_scope **functions, size_t count,
                     struct likeness (*liken)(const struct outline_scope *scope))
{
    struct model {
        const struct outline_scope *scope;
        bool is_ambiguous;
    } *models = memory_new(count, sizeof *models);
    const struct model **wanted = memory_new(count, sizeof *wanted);
    struct key_table keys = { .key_size = sizeof(uint64_t[3]) };
    for (size_t i = 0; i < count; i++) {
        const struct outline_scope *own = functions[i];
        const struct likeness likeness = liken(own);
        struct model *model = &models[key_table_add(&keys, likeness.key)];
        if (!likeness.is_complete)
            wanted[i] = model;
        else if (!model->scope)
            model->scope = own;
        else if (model->scope->name != own->name || model->scope->line != own->line)
            model->is_ambiguous = true;
    }
    for (size_t i = 0; i < count; i++) {
        if (wanted[i] && wanted[i]->scope && !wanted[i]->is_ambiguous) {
            functions[i]->name = wanted[i]->scope->name;
            functions[i]->line = wanted[i]->scope->line;
        }
    }
    key_table_free(&keys);
    free(wanted);
    free(models);
}

void functions_unify(struct outline *outline, const uint64_t *addresses, size_t count)
{
    struct outline_scope *scopes = outline->scopes;
    struct outline_scope **functions = memory_new(outline->scope_count, sizeof *functions);
    bool *seen = memory_new(outline->scope_count, sizeof *seen);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const struct outline_span *span = outline_find(outline, addresses[i]);
        for (uint32_t at = span ? span->scope : OUTLINE_NO_PARENT;
             at != OUTLINE_NO_PARENT && !seen[at]; at = scopes[at].parent) {
            seen[at] = true;
            if (scopes[at].kind != OUTLINE_LOOP && *scopes[at].file)
                functions[found++] = &scopes[at];
        }
    }
    complete(functions, found, without_parameters);
    complete(functions, found, without_line);
    free(seen);
    free(functions);
}

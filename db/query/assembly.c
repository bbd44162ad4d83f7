#include "db/query/assembly.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/search.h"
#include "db/query/code.h"
#include "db/store/database.h"
#include "struct/outline.h"

/* How much an instruction has to do with a scope: 2 if it is in it, 1 if in its function. */
static int nearness(struct database *db, uint32_t at, uint32_t scope, uint32_t function)
{
    int found = 0;
    for (struct context context; at; at = context.parent) {
        context = database_context(db, at);
        if (context.scope == scope)
            return 2;
        found |= context.scope == function;
        if (context.kind == KIND_FUNCTION)
            break;
    }
    return found;
}

/* The costliest instruction that is nearest, or else the scope's own address. */
static struct scope find_anchor(struct profile *profile, uint32_t number, uint32_t metric)
{
    struct database *db = profile_database(profile);
    const struct scope scope = database_scope(db, number);
    struct scope best = { .module = scope.module, .address = scope.line ? 0 : scope.address };
    int nearest = 0;
    uint64_t most = 0;
    for (uint32_t at = 1; at < database_overview(db)->contexts; at++) {
        const int near = database_context_kind(db, at) == KIND_INSTRUCTION
                             ? nearness(db, at, number, scope.function)
                             : 0;
        const uint64_t cost = near ? profile_inclusive(profile, metric, at) : 0;
        if (near > nearest || (near == nearest && cost > most)) {
            best = database_scope(db, database_context(db, at).scope);
            nearest = near;
            most = cost;
        }
    }
    return best;
}

/* The instruction that holds the address, or the count. */
static size_t find_instruction(const struct listing *listing, uint64_t address)
{
    struct bisection at = bisection_of(0, listing->count);
    while (at.low < at.high)
        bisection_step(&at, listing->instructions[at.middle].address <= address);
    return at.low && address - listing->instructions[at.low - 1].address <
                         listing->instructions[at.low - 1].size
               ? at.low - 1
               : listing->count;
}

/* At its old path, remapped, or in the current folder. The caller frees it. */
static char *find_binary(struct assembly *assembly, struct database *db, uint32_t number,
                         const struct lens *lens)
{
    const struct module module = database_module(db, number);
    const char *path = database_string(db, module.path), *wanted = database_string(db, module.id);
    char *places[] = { lens ? lens_remap(lens, path) : memory_string(path),
                       path_join(".", path_base(path)) };
    char *found = NULL;
    bool has_changed = false;
    for (size_t i = 0; i < LENGTH(places); i++) {
        char id[MODULE_ID_SIZE];
        const bool exists = !found && outline_binary_id(places[i], id, &assembly->failure);
        if (exists && (strcmp(id, wanted) == 0 || (!*wanted && !i)))
            found = memory_string(places[i]);
        has_changed |= exists && *wanted;
        free(places[i]);
    }
    assembly->warning = *wanted ? NULL : "may differ from the binary measured";
    assembly->lacks_binary = !found;
    if (!found)
        error_format(
            &assembly->failure, "%s: %s; a remapping can say where the measured one is", path,
            has_changed ? "is not the binary that was measured" : "is not on this machine");
    return found;
}

static void add_costs(struct assembly *assembly, struct profile *profile, uint32_t metric)
{
    struct database *db = profile_database(profile);
    free(assembly->costs);
    assembly->costs = memory_new(assembly->listing.count + 1, sizeof *assembly->costs);
    for (uint32_t at = 1; at < database_overview(db)->contexts; at++) {
        if (database_context_kind(db, at) != KIND_INSTRUCTION)
            continue;
        const struct scope scope = database_scope(db, database_context(db, at).scope);
        if (scope.module == assembly->module)
            assembly->costs[find_instruction(&assembly->listing, scope.address)] +=
                profile_inclusive(profile, metric, at);
    }
}

bool assembly_update(struct assembly *assembly, struct profile *profile, uint32_t scope,
                     uint32_t metric, const struct lens *lens)
{
    profile = profile_unfiltered(profile);
    struct database *db = profile_database(profile);
    database_load_tree(db, UINT32_MAX);
    struct scope anchor = scope ? find_anchor(profile, scope, metric) : (struct scope){ 0 };
    assembly->lacks_binary = false;
    if (!anchor.module)
        return error_set(&assembly->failure, "this row is no piece of a known binary");
    if (anchor.module != assembly->module ||
        find_instruction(&assembly->listing, anchor.address) == assembly->listing.count) {
        assembly_free(assembly);
        char *path = assembly->path = find_binary(assembly, db, anchor.module, lens);
        const uint32_t owner = database_scope(db, scope).function;
        if (path && !anchor.address)
            anchor.address = listing_find(path, scope_name(db, owner ? owner : scope));
        if (path && !anchor.address)
            return error_set(&assembly->failure,
                             "no sample fell in this code itself, and no one symbol has its name");
        if (!path || !listing_create(&assembly->listing, path, anchor.address, &assembly->failure))
            return false;
        assembly->module = anchor.module;
    }
    assembly->hottest = find_instruction(&assembly->listing, anchor.address);
    add_costs(assembly, profile, metric);
    return true;
}

void assembly_free(struct assembly *assembly)
{
    listing_free(&assembly->listing);
    free(assembly->costs);
    free(assembly->path);
    *assembly = (struct assembly){ 0 };
}

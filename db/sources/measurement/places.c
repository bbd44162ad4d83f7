#include "db/sources/measurement/places.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "db/sources/measurement/loop_identity.h"

/* What an address adds to the context of its caller. */
struct place {
    struct context *steps; /* outermost first; `parent` is unused */
    size_t step_count;
    uint32_t module, function; /* the innermost function's scope */
    uint32_t file, line;
    uint64_t address;
};

struct places {
    struct merge *merge;
    const struct binaries *binaries;
    struct key_table addresses; /* binary and address */
    struct place **by_number;
    size_t capacity;
    struct key_table checked_files;
    uint64_t start_real;
    struct arena arena;
};

struct places *places_create(struct merge *merge, const struct binaries *binaries,
                             uint64_t start_real)
{
    struct places *places = memory_new(1, sizeof *places);
    *places = (struct places){ .merge = merge,
                               .binaries = binaries,
                               .start_real = start_real,
                               .addresses.key_size = 2 * sizeof(uint64_t),
                               .checked_files.key_size = 2 * sizeof(uint32_t) };
    return places;
}

void places_destroy(struct places *places)
{
    if (!places)
        return;
    key_table_free(&places->addresses);
    key_table_free(&places->checked_files);
    arena_free(&places->arena);
    free(places->by_number);
    free(places);
}

/* The string of a source file, which is also to be copied into the database. */
static uint32_t source_file(struct places *places, const struct binary *binary, const char *path)
{
    const uint32_t file = merge_string(places->merge, path), known = places->checked_files.count;
    const uint32_t key[] = { file, (uint32_t)(binary - places->binaries->list) };
    struct stat source, built;
    if (!file || key_table_add(&places->checked_files, key) < known || stat(path, &source) != 0)
        return file;
    const uint64_t changed = clock_to_ns(source.st_mtim);
    const bool is_newer = binary->found_at && stat(binary->found_at, &built) == 0
                              ? changed > clock_to_ns(built.st_mtim)
                              : changed > places->start_real;
    merge_source_file(places->merge, file, path, is_newer);
    return file;
}

static struct context make_step(struct places *places, const struct binary *binary,
                                const struct outline_scope *from, struct place *place)
{
    struct scope scope = { .kind = from->kind == OUTLINE_LOOP ? KIND_LOOP : KIND_FUNCTION,
                           .name = merge_string(places->merge, from->name),
                           .file = source_file(places, binary, from->file),
                           .line = from->line,
                           .module = place->module };
    struct context step = { .kind = from->kind == OUTLINE_INLINE ? KIND_INLINE : scope.kind };
    if (from->kind == OUTLINE_LOOP) {
        scope.function = place->function;
        scope.address = loop_distinction(binary->outline, from);
        step.width = from->vector_bits ? from->vector_bits : WIDTH_SCALAR;
        scope.widths = binary->loop_widths[from - binary->outline->scopes];
    } else if (from->kind == OUTLINE_INLINE) {
        step.call_file = source_file(places, binary, from->call_file);
        step.call_line = from->call_line;
    } else if (!from->line) {
        scope.address = from->address;
    }
    step.scope = merge_scope(places->merge, &scope);
    if (from->kind != OUTLINE_LOOP)
        place->function = step.scope;
    return step;
}

static void describe_known(struct places *places, const struct binary *binary,
                           const struct outline_span *span, struct place *place)
{
    const struct outline_scope *scopes = binary->outline->scopes;
    for (uint32_t at = span->scope; at != OUTLINE_NO_PARENT; at = scopes[at].parent)
        place->step_count++;
    place->steps = arena_new(&places->arena, place->step_count * sizeof *place->steps);
    size_t i = place->step_count;
    for (uint32_t at = span->scope; at != OUTLINE_NO_PARENT; at = scopes[at].parent)
        place->steps[--i].scope = at;
    for (; i < place->step_count; i++)
        place->steps[i] = make_step(places, binary, &scopes[place->steps[i].scope], place);
    place->line = span->line;
    place->file = span->line ? source_file(places, binary, span->file) : 0;
}

/* With no function known around it, an address stands alone rather than join a neighbour. */
static void describe_unknown(struct places *places, const struct binary *binary,
                             struct place *place)
{
    char *name = memory_printf("%s+0x%" PRIx64, path_base(binary->module.path), place->address);
    place->function =
        merge_scope(places->merge, &(struct scope){ .kind = KIND_FUNCTION,
                                                    .name = merge_string(places->merge, name),
                                                    .module = place->module,
                                                    .address = place->address });
    free(name);
    place->steps = arena_new(&places->arena, sizeof *place->steps);
    place->steps[place->step_count++] =
        (struct context){ .kind = KIND_FUNCTION, .scope = place->function };
}

static const struct place *find_place(struct places *places, uint32_t number, uint64_t address)
{
    const uint32_t known = places->addresses.count;
    const uint32_t index = key_table_add(&places->addresses, (uint64_t[]){ number, address });
    if (index < known)
        return places->by_number[index];
    struct merge *merge = places->merge;
    const struct binary *binary = &places->binaries->list[number];
    struct place *place = arena_new(&places->arena, sizeof *place);
    place->address = address;
    place->module = merge_module(
        merge, &(struct module){ .name = merge_string(merge, path_base(binary->module.path)),
                                 .path = merge_string(merge, binary->module.path),
                                 .id = merge_string(merge, binary->module.id) });
    const struct outline_span *span =
        binary->outline ? outline_find(binary->outline, address) : NULL;
    if (span)
        describe_known(places, binary, span, place);
    else
        describe_unknown(places, binary, place);
    places->by_number =
        memory_grow(places->by_number, &places->capacity, index + 1, sizeof *places->by_number);
    return places->by_number[index] = place;
}

static uint32_t call(struct places *places, struct position caller, uint32_t function)
{
    return merge_context(places->merge,
                         &(struct context){ .parent = caller.context,
                                            .kind = KIND_FUNCTION,
                                            .scope = function,
                                            .call_file = caller.place ? caller.place->file : 0,
                                            .call_line = caller.place ? caller.place->line : 0 });
}

struct position places_enter(struct places *places, struct position caller, uint32_t binary,
                             uint64_t address)
{
    const struct place *place = find_place(places, binary, address);
    uint32_t context = call(places, caller, place->steps[0].scope);
    for (size_t i = 1; i < place->step_count; i++) {
        struct context step = place->steps[i];
        step.parent = context;
        context = merge_context(places->merge, &step);
    }
    return (struct position){ context, place };
}

struct position places_enter_named(struct places *places, struct position caller, const char *name)
{
    const struct scope scope = { .kind = KIND_FUNCTION, .name = merge_string(places->merge, name) };
    return (struct position){ call(places, caller, merge_scope(places->merge, &scope)), NULL };
}

static uint32_t descend(struct places *places, uint32_t parent, const struct scope *scope)
{
    return merge_context(places->merge,
                         &(struct context){ .parent = parent,
                                            .kind = scope->kind,
                                            .scope = merge_scope(places->merge, scope) });
}

uint32_t places_leaf(struct places *places, struct position position)
{
    const struct place *place = position.place;
    uint32_t context = position.context;
    if (!place)
        return context;
    if (place->line)
        context = descend(places, context,
                          &(struct scope){ .kind = KIND_LINE,
                                           .file = place->file,
                                           .line = place->line,
                                           .module = place->module,
                                           .function = place->function });
    return descend(places, context,
                   &(struct scope){ .kind = KIND_INSTRUCTION,
                                    .module = place->module,
                                    .address = place->address });
}

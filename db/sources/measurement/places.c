#include "db/sources/measurement/places.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/omp_format.h"
#include "db/sources/measurement/definitions.h"
#include "db/sources/measurement/loop_identity.h"
#include "db/sources/remap.h"
#include "db/sources/source_code.h"
#include "struct/names.h"

/* What an address adds to the context of its caller. */
struct place {
    struct context *steps; /* outermost first; `parent` is unused */
    size_t step_count;
    uint32_t module, function; /* the innermost function's scope */
    uint32_t file, line;
    uint64_t address;
    const struct outline_scope *scopes, *innermost; /* its binary's, and its last step's; or NULL */
    const struct outline_scope *body; /* of a region: its function, if that is known */
    bool continues; /* it is in the body of its caller, a region, and so adds no frame */
};

struct places {
    struct merge *merge;
    const struct binaries *binaries;
    const struct string_table *remaps;
    struct key_table addresses; /* binary, address, and a region's marker or place */
    struct place **by_number;
    size_t capacity;
    struct key_table checked_files;
    uint64_t start_real;
    struct arena arena;
};

struct places *places_create(struct merge *merge, const struct binaries *binaries,
                             const struct string_table *remaps, uint64_t start_real)
{
    struct places *places = memory_new(1, sizeof *places);
    *places = (struct places){ .merge = merge,
                               .binaries = binaries,
                               .remaps = remaps,
                               .start_real = start_real,
                               .addresses.key_size = 4 * sizeof(uint64_t),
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

static void offer_source(struct places *places, const struct binary *binary, uint32_t file,
                         const char *path)
{
    struct stat source, built;
    if (stat(path, &source) != 0)
        return;
    const uint64_t changed = clock_to_ns(source.st_mtim);
    const bool is_newer = binary->found_at && stat(binary->found_at, &built) == 0
                              ? changed > clock_to_ns(built.st_mtim)
                              : changed > places->start_real;
    char *real = S_ISREG(source.st_mode) ? realpath(path, NULL) : NULL;
    if (real && source_code_is_at(real))
        merge_source_file(places->merge, file, path, is_newer);
    else if (real)
        source_code_note_refusal(places->merge, path);
    free(real);
}

/* The string of a source file, which is also to be copied into the database. */
static uint32_t source_file(struct places *places, const struct binary *binary, const char *path)
{
    const uint32_t file = merge_string(places->merge, path), known = places->checked_files.count;
    const uint32_t key[] = { file, (uint32_t)(binary - places->binaries->list) };
    if (file && key_table_add(&places->checked_files, key) == known) {
        char *now = remap_path(places->remaps, path);
        offer_source(places, binary, file, file_exists(now) ? now : path);
        free(now);
    }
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

/* Clang makes two functions of a region, and names that of a target region otherwise. */
static bool is_body(struct places *places, const struct outline_scope *scope,
                    const struct place *region)
{
    return scope == region->body ||
           (scope->kind != OUTLINE_LOOP && region->line && scope->line == region->line &&
            (strstr(scope->name, REGION_MARK) || strstr(scope->name, "__omp_offloading_")) &&
            strcmp(scope->file, merge_text(places->merge, region->file)) == 0);
}

static bool is_around(const struct outline_scope *scope, const struct place *place)
{
    const struct outline_scope *at = place ? place->innermost : NULL;
    while (at && at != scope)
        at = at->parent == OUTLINE_NO_PARENT ? NULL : &place->scopes[at->parent];
    return at;
}

/* Whether the caller's frame stands for that scope already. */
static bool is_covered(struct places *places, const struct outline_scope *scope,
                       const struct position *caller)
{
    return caller->marker == LOG_RESUME ? is_around(scope, caller->opener)
                                        : caller->region && is_body(places, scope, caller->region);
}

static void describe_known(struct places *places, const struct binary *binary,
                           const struct outline_span *span, const struct position *caller,
                           struct place *place)
{
    const struct outline_scope *scopes = binary->outline->scopes;
    uint32_t end = span->scope;
    for (; end != OUTLINE_NO_PARENT && !is_covered(places, &scopes[end], caller);
         end = scopes[end].parent)
        place->step_count++;
    place->scopes = scopes;
    place->innermost = &scopes[span->scope];
    place->continues = end != OUTLINE_NO_PARENT;
    place->function = !place->continues ? 0
                      : caller->marker  ? caller->scope
                                        : caller->region->function;
    place->steps = arena_new(&places->arena, place->step_count * sizeof *place->steps);
    size_t i = place->step_count;
    for (uint32_t at = span->scope; at != end; at = scopes[at].parent)
        place->steps[--i].scope = at;
    for (; i < place->step_count; i++)
        place->steps[i] = make_step(places, binary, &scopes[place->steps[i].scope], place);
    place->line = span->line;
    place->file = span->line ? source_file(places, binary, span->file) : 0;
}

/* Frees `name`. */
static void describe_as(struct places *places, char *name, struct place *place)
{
    place->function =
        merge_scope(places->merge, &(struct scope){ .kind = KIND_FUNCTION,
                                                    .name = merge_string(places->merge, name),
                                                    .file = place->file,
                                                    .line = place->line,
                                                    .module = place->module,
                                                    .address = place->line ? 0 : place->address });
    free(name);
    place->steps = arena_new(&places->arena, sizeof *place->steps);
    place->steps[place->step_count++] =
        (struct context){ .kind = KIND_FUNCTION, .scope = place->function };
}

/* With no function known around it, an address stands alone rather than join a neighbour. */
static void describe_unknown(struct places *places, const struct binary *binary,
                             struct place *place)
{
    describe_as(places,
                memory_printf("%s+0x%" PRIx64, path_base(binary->module.path), place->address),
                place);
}

static void describe_variable(struct places *places, const struct binary *binary,
                              struct place *place)
{
    char *name = binary->found_at ? outline_name_variable(binary->found_at, place->address) : NULL;
    if (name)
        describe_as(places, name, place);
    else
        describe_unknown(places, binary, place);
}

static void describe_region(struct places *places, const struct binary *binary,
                            const struct outline_span *span, uint64_t marker, struct place *place)
{
    const char *kind = omp_frame_names[marker % LOG_LINE - LOG_PARALLEL];
    const struct outline_scope *const innermost =
                                          span ? &binary->outline->scopes[span->scope] : NULL,
                                      *function = innermost;
    while (function && function->parent != OUTLINE_NO_PARENT)
        function = &binary->outline->scopes[function->parent];
    place->body = function && function->address == place->address ? function : NULL;
    const bool is_defined = place->body && place->body->line;
    const char *file = is_defined ? place->body->file : span ? span->file : "";
    place->line = is_defined ? place->body->line : span ? span->line : 0;
    if (marker >= LOG_LINE && innermost && *innermost->file) {
        file = innermost->file;
        place->line = (uint32_t)(marker / LOG_LINE);
    }
    place->file = place->line ? source_file(places, binary, file) : 0;
    char *name = place->line
                     ? memory_printf("%s at %s:%" PRIu32, kind, path_base(file), place->line)
                     : memory_printf("%s at %s+0x%" PRIx64, kind, path_base(binary->module.path),
                                     place->address);
    describe_as(places, name, place);
}

static const struct place *find_place(struct places *places, const struct position *caller,
                                      uint32_t number, uint64_t address)
{
    const uint32_t known = places->addresses.count;
    const uint32_t index = key_table_add(
        &places->addresses,
        (uint64_t[]){ number, address,
                      caller->marker == LOG_RESUME ? (uintptr_t)caller->opener
                                                   : (uintptr_t)caller->region,
                      caller->marker == LOG_RESUME ? ~(uint64_t)caller->scope : caller->marker });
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
    if (caller->marker == LOG_VARIABLE)
        describe_variable(places, binary, place);
    else if (log_marks_region(caller->marker))
        describe_region(places, binary, span, caller->marker, place);
    else if (span)
        describe_known(places, binary, span, caller, place);
    else
        describe_unknown(places, binary, place);
    places->by_number =
        memory_grow(places->by_number, &places->capacity, index + 1, sizeof *places->by_number);
    return places->by_number[index] = place;
}

/* What the runtime does in a region, such as to start a task, comes from no line of it. */
static uint32_t call(struct places *places, struct position caller, uint32_t function)
{
    if (caller.place == caller.region)
        caller.place = NULL;
    return merge_context(places->merge,
                         &(struct context){ .parent = caller.context,
                                            .kind = KIND_FUNCTION,
                                            .scope = function,
                                            .call_file = caller.place ? caller.place->file : 0,
                                            .call_line = caller.place ? caller.place->line : 0 });
}

static uint32_t take_steps(struct places *places, uint32_t context, const struct place *place,
                           size_t end)
{
    for (size_t i = !place->continues; i < end; i++) {
        struct context step = place->steps[i];
        step.parent = context;
        context = merge_context(places->merge, &step);
    }
    return context;
}

/*
 * Compilers give the call that opens a region no place, so it seems to be in whatever was inlined
 * before it. Returns how many of the opener's steps lead to the function that has the directive.
 */
static size_t count_true_steps(const struct place *opener, const struct place *region,
                               bool is_for_device)
{
    const char *host_end = region->body ? strstr(region->body->name, "::" REGION_MARK) : NULL;
    const size_t length = host_end ? (size_t)(host_end - region->body->name) : 0;
    const struct outline_scope *scope = opener->innermost;
    size_t kept = opener->step_count, candidate = kept;
    for (size_t i = opener->step_count; scope && i-- > 0;
         scope = &opener->scopes[i ? scope->parent : 0]) {
        if (scope->kind == OUTLINE_LOOP)
            continue;
        if (length && strncmp(scope->name, region->body->name, length) == 0 &&
            (!scope->name[length] || strstr(scope->name + length, REGION_MARK)))
            return candidate;
        candidate = i;
        if (is_for_device && scope->kind == OUTLINE_INLINE &&
            strstr(scope->name, "__omp_offloading_"))
            kept = i;
    }
    return length && opener->continues ? candidate : kept;
}

static struct position enter_region(struct places *places, struct position caller,
                                    const struct place *region)
{
    const struct place *opener = caller.place == caller.region ? NULL : caller.place;
    const struct place *site = region->line ? region : opener;
    if (opener)
        caller.context = take_steps(places, caller.function, opener,
                                    count_true_steps(opener, region, caller.marker >= LOG_LINE));
    const uint32_t context =
        merge_context(places->merge, &(struct context){ .parent = caller.context,
                                                        .kind = KIND_FUNCTION,
                                                        .scope = region->function,
                                                        .call_file = site ? site->file : 0,
                                                        .call_line = site ? site->line : 0 });
    return (struct position){ context, context, region, .region = region };
}

/* It leaves the inlined calls and loops that only its begin was in. */
static uint32_t enter_named_region(struct places *places, const struct position *named,
                                   const struct place *inside)
{
    const struct place *opener = named->opener;
    struct context frame = { .kind = KIND_FUNCTION,
                             .scope = named->scope,
                             .call_file = opener->file,
                             .call_line = opener->line };
    size_t kept = opener->step_count;
    for (const struct outline_scope *scope = opener->innermost; kept && !is_around(scope, inside);
         scope = &opener->scopes[scope->parent]) {
        const struct context *left = &opener->steps[--kept];
        frame.call_file = left->kind == KIND_INLINE ? left->call_file : frame.call_file;
        frame.call_line = left->kind == KIND_INLINE ? left->call_line : frame.call_line;
    }
    frame.parent = take_steps(places, named->opener_function, opener, kept);
    return merge_context(places->merge, &frame);
}

struct position places_enter(struct places *places, struct position caller, uint32_t binary,
                             uint64_t address)
{
    const struct place *place = find_place(places, &caller, binary, address);
    if (log_marks_region(caller.marker))
        return enter_region(places, caller, place);
    if (caller.marker == LOG_RESUME && place->continues)
        caller.function = enter_named_region(places, &caller, place);
    const uint32_t function =
        place->continues ? caller.function : call(places, caller, place->steps[0].scope);
    return (
        struct position){ take_steps(places, function, place, place->step_count), function, place,
                          .region = place->continues && !place->step_count ? caller.region : NULL,
                          .named = caller.function };
}

struct position places_enter_named(struct places *places, struct position caller, const char *name)
{
    const struct scope scope = { .kind = KIND_FUNCTION, .name = merge_string(places->merge, name) };
    const uint32_t number = merge_scope(places->merge, &scope),
                   context = call(places, caller, number);
    return (struct position){ context, context, .opener = caller.place,
                              .opener_function = caller.function, .scope = number };
}

struct position places_enter_marker(struct places *places, struct position caller, uint64_t marker)
{
    static const char *const names[] = { [LOG_PARTIAL_STACK] = "<partial stack>",
                                         [LOG_CUT_STACK] = "<stack too deep>",
                                         [LOG_NOT_SAMPLED] = "<not sampled>",
                                         [LOG_STARTING] = "<starting>",
                                         [LOG_BLOCKED] = "<blocked>",
                                         [LOG_MEASURING] = "<measuring>",
                                         [LOG_OMP_IDLE] = "<omp idle>",
                                         [LOG_OMP_RUNTIME] = "<omp runtime>",
                                         [LOG_OMP_BARRIER] = "<omp barrier wait>",
                                         [LOG_OMP_TASK_WAIT] = "<omp task wait>",
                                         [LOG_OMP_LOCK] = "<omp lock wait>",
                                         [LOG_OMP_CRITICAL] = "<omp critical wait>",
                                         [LOG_OMP_ORDERED] = "<omp ordered wait>",
                                         [OUTSIDE_ANY_FILE] = "<code outside any file>" };
    if (marker == LOG_IN_REGION)
        return (struct position){ caller.named, .function = caller.named };
    if (marker == LOG_ANYWHERE)
        return (struct position){ caller.function, .function = caller.function };
    if (marker < NAMED_FRAME &&
        (log_marks_region(marker) || marker == LOG_RESUME || marker == LOG_VARIABLE)) {
        caller.marker = marker;
        return caller;
    }
    if (marker < NAMED_FRAME)
        return places_enter_named(places, caller, names[marker]);
    struct string_table kept = { 0 };
    struct names readable = { &kept, PTHREAD_MUTEX_INITIALIZER };
    caller = places_enter_named(
        places, caller, names_function(&readable, merge_text(places->merge, (uint32_t)marker), ""));
    string_table_free(&kept);
    return caller;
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
    if (!place || place == position.region)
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

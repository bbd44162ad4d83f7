#include "struct/namer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "struct/flow/code.h"

enum {
    REACH = 64, /* in functions; Clang puts regions right after theirs */
    DEEPEST_REGION = 6,
};

static const char *name_without_dwarf(const struct namer *namer, const struct piece *function)
{
    if (function->stub)
        return names_function(namer->names, function->stub->name, "@plt");
    if (function->symbol)
        return names_function(namer->names, function->symbol, "");
    char *name = memory_printf("%s+0x%" PRIx64, namer->module, function->range.start);
    const char *kept = names_keep(namer->names, name);
    free(name);
    return kept;
}

/* With the compiler's names for OpenMP regions. */
static struct function_source describe(const struct namer *namer, const struct piece *function)
{
    struct function_source source = debug_describe(namer->reader, function->range.start);
    if (!source.contexts[0].name)
        source.contexts[0].name = name_without_dwarf(namer, function);
    return source;
}

static bool find_use(const struct binary *binary, const struct piece *piece, uint64_t target,
                     uint64_t *address)
{
    struct sweep sweep = sweep_over(binary, piece->range);
    for (struct instruction next; sweep_next(&sweep, &next);) {
        *address = next.address;
        if (next.target == target)
            return true;
    }
    return false;
}

/* The piece nearby that takes the address of `region` or calls it, and where; or NULL. */
static const struct piece *find_user(const struct function_table *table, const struct piece *region,
                                     uint64_t *address)
{
    const size_t own = (size_t)(region - table->pieces);
    for (int direction = -1; direction <= 1; direction += 2) {
        size_t effort = 0;
        for (size_t i = own + direction; i < table->count && effort < REACH * REACH;
             i += direction) {
            const struct piece *other = &table->pieces[i];
            if (find_use(table->binary, other, region->range.start, address))
                return other;
            effort += other->symbol && name_region_suffix(other->symbol) ? 1 : REACH;
        }
    }
    return NULL;
}

/* Older Clang leaves out the function that has the region. */
static bool lacks_host(const char *name)
{
    return name_region_suffix(name) == name;
}

/* Less what the demangler puts before a suffix, and less the name of a region around this one. */
static int host_length(const char *host, const char *end)
{
    static const char *const openings[] = { " [clone ", "::" REGION_MARK };
    for (size_t i = 0; i < LENGTH(openings); i++) {
        const char *opening = strstr(host, openings[i]);
        if (opening && opening < end)
            end = opening;
    }
    return strncmp(host, REGION_MARK, strlen(REGION_MARK)) == 0 ? 0 : (int)(end - host);
}

/* From the compiler's `name`. `host` serves if that lacks one, and may be NULL; `line` may be 0. */
static const char *region_name(struct names *names, const char *name, const char *host,
                               uint32_t line)
{
    const char *suffix = name_region_suffix(name), *end = suffix;
    if (!suffix)
        return name;
    if (suffix != name || !host)
        host = name;
    else if (!(end = name_region_suffix(host)))
        end = strchr(host, '\0');
    const int length = host_length(host, end);
    const unsigned long number =
        line ? line : strtoul(suffix + strcspn(suffix, "0123456789"), NULL, 10);
    const char *kind = !line && strstr(suffix, "task") ? "task" : "region"; /* numbered apart */
    char *text = memory_printf("%.*s%s" REGION_MARK "%s%c%lu}", length, host, length ? "::" : "",
                               kind, line ? '@' : '#', number);
    const char *kept = names_keep(names, text);
    free(text);
    return kept;
}

/* The function, inlined or not, that uses `*piece`, which moves on to its code. Zeroed if none. */
static struct context step_to_user(const struct namer *namer, const struct piece **piece)
{
    uint64_t address;
    const struct piece *user = find_user(namer->functions, *piece, &address);
    if (!user)
        return (struct context){ 0 };
    *piece = user->hot ? user->hot : user;
    struct function_source source = describe(namer, *piece);
    uint32_t number = function_source_context(&source, address);
    while (number && lacks_host(source.contexts[number].name))
        number = source.contexts[number].parent;
    const struct context context = source.contexts[number];
    function_source_free(&source);
    return context;
}

/* Asks the users of a region for what its own name and place do not say. */
static struct context identify_region(const struct namer *namer, const struct piece *piece,
                                      struct context region)
{
    struct context host = region;
    if (name_is_region_body(region.name)) {
        const struct context wrapper = step_to_user(namer, &piece);
        if (wrapper.name && name_region_suffix(wrapper.name))
            host = region = wrapper;
    }
    for (int depth = 0; depth < DEEPEST_REGION && lacks_host(host.name); depth++) {
        host = step_to_user(namer, &piece);
        if (!host.name)
            break;
    }
    region.name = region_name(namer->names, region.name, host.name, region.definition.line);
    return region;
}

struct function_source namer_describe(const struct namer *namer, const struct piece *function)
{
    struct function_source source = describe(namer, function);
    if (name_region_suffix(source.contexts[0].name)) {
        const struct context region = identify_region(namer, function, source.contexts[0]);
        function_source_free(&source); /* the reader may have left its unit */
        source = describe(namer, function);
        source.contexts[0].name = region.name;
        source.contexts[0].definition = region.definition;
    }
    for (size_t i = 1; i < source.context_count; i++) {
        struct context *call = &source.contexts[i];
        call->name = region_name(namer->names, call->name, source.contexts[call->parent].name,
                                 call->definition.line);
    }
    return source;
}

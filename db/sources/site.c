#include "db/sources/site.h"

#include "common/file.h"

uint32_t site_module(struct merge *merge, const char *path)
{
    return merge_module(merge, &(struct module){ .name = merge_string(merge, path_base(path)),
                                                 .path = merge_string(merge, path) });
}

struct site site_call(struct merge *merge, struct site caller, enum kind kind,
                      struct scope function)
{
    function.kind = KIND_FUNCTION;
    if (function.line)
        function.address = 0;
    const struct context call = { .parent = caller.context,
                                  .kind = caller.context ? kind : KIND_FUNCTION,
                                  .scope = merge_scope(merge, &function),
                                  .call_file = caller.file,
                                  .call_line = caller.line };
    return (struct site){ .context = merge_context(merge, &call),
                          .function = call.scope,
                          .module = function.module };
}

struct site site_call_named(struct merge *merge, struct site caller, const char *name)
{
    return site_call(merge, caller, KIND_FUNCTION,
                     (struct scope){ .name = merge_string(merge, name) });
}

static struct site in_function(struct merge *merge, struct site site)
{
    return site.function ? site : site_call_named(merge, site, UNKNOWN_FUNCTION);
}

static uint32_t descend(struct merge *merge, uint32_t parent, uint32_t kind, uint32_t scope)
{
    return merge_context(merge,
                         &(struct context){ .parent = parent, .kind = kind, .scope = scope });
}

struct site site_loop(struct merge *merge, struct site outer, uint32_t file, uint32_t line,
                      uint64_t address)
{
    outer = in_function(merge, outer);
    const uint32_t around = line == outer.loop_line ? outer.loops_on_line : 0;
    const struct scope loop = { .kind = KIND_LOOP,
                                .file = file,
                                .line = line,
                                .module = outer.module,
                                .function = outer.function,
                                .address = line ? around : address };
    return (struct site){ .context =
                              descend(merge, outer.context, KIND_LOOP, merge_scope(merge, &loop)),
                          .function = outer.function,
                          .module = outer.module,
                          .loop_line = line,
                          .loops_on_line = around + 1 };
}

struct site site_line(struct merge *merge, struct site outer, uint32_t file, uint32_t line)
{
    struct site site = in_function(merge, outer);
    site.file = line ? file : 0;
    site.line = line;
    site.instruction = 0;
    return site;
}

struct site site_instruction(struct merge *merge, struct site outer, uint32_t module,
                             uint64_t address)
{
    struct site site = in_function(merge, outer);
    site.instruction = merge_scope(
        merge, &(struct scope){ .kind = KIND_INSTRUCTION, .module = module, .address = address });
    return site;
}

uint32_t site_leaf(struct merge *merge, struct site site)
{
    uint32_t context = in_function(merge, site).context;
    if (site.line)
        context = descend(merge, context, KIND_LINE,
                          merge_scope(merge, &(struct scope){ .kind = KIND_LINE,
                                                              .file = site.file,
                                                              .line = site.line,
                                                              .module = site.module,
                                                              .function = site.function }));
    return site.instruction ? descend(merge, context, KIND_INSTRUCTION, site.instruction) : context;
}

#include "measure/mpi/sites.h"

#include "measure/mpi/record.h"
#include "measure/runtime/linkage.h"

struct search {
    const struct call *call;
    unsigned depth;
    uint64_t registers[ARCH_REGISTERS];
    uint32_t node, offset;
};

/* Marks the bindings on the stack, and leaves out what lies beyond the depth. Returns the call's
 * offset. */
static uint32_t cut_stack(struct mpi_thread *own, struct stack *stack, unsigned depth)
{
    unsigned counted = 0;
    uint32_t offset = 0;
    for (size_t i = 0; i < stack->depth; i++) {
        const uint32_t number = frame_module(stack->frames[i]);
        const char *path = number >= LOG_FIRST_MODULE ? module_numbered(number)->path : "";
        own->bindings[number] = mpi_is_binding(strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
        offset = counted ? offset : (uint32_t)frame_offset(stack->frames[i]);
        counted += !own->bindings[number];
        if (depth && counted == depth)
            stack->depth = i + 1;
    }
    return offset;
}

static void walk(void *opaque)
{
    struct search *search = opaque;
    const struct call *call = search->call;
    struct thread *thread = call->thread;
    thread_unwind(thread, &call->own->unwinder, search->registers);
    if (!search->depth)
        sample_shape(thread);
    search->offset = cut_stack(call->own, &thread->stack, search->depth);
    search->node = sample_stack_node(thread, call->function);
    record_name_call(call);
}

static uint64_t key_of_caller(const struct call *call, const struct arch_entry *entry)
{
    return key_mix(entry->return_address, ~(uint64_t)call->number);
}

/* NULL if the program did not make the call itself. Only after a walk. */
static struct module *calling_module(const struct call *call, const struct arch_entry *entry)
{
    const uintptr_t address = entry->return_address - 1;
    struct module *module = linkage_is_own_code(address) ? NULL : module_at(address);
    return module && !module->is_collector && !call->own->bindings[module->number] ? module : NULL;
}

__attribute__((noinline)) static struct site *
find_slowly(const struct call *call, const struct arch_entry *entry, unsigned depth)
{
    struct mpi_thread *own = call->own;
    struct search search = { .call = call, .depth = depth };
    uint64_t digest;
    arch_capture(search.registers);
    thread_work(call->thread, walk, &search);
    if (search.node == STREAM_NO_NODE)
        return NULL;
    /* A stack that needs more than offsets is walked in this way every time. */
    if (!unwind_digest(&own->unwinder, entry, depth, own->bindings, &digest))
        digest = search.node;
    struct module *module = depth == 1 ? calling_module(call, entry) : NULL;
    struct site *site =
        map_get(&own->sites,
                module ? key_of_caller(call, entry)
                       : key_mix(digest ^ thread_shape_key(call->thread), call->number),
                sizeof *site);
    if (site)
        *site = (struct site){ site->link, search.node, search.offset, module };
    return site;
}

const struct site *sites_find(const struct call *call, const struct arch_entry *entry,
                              unsigned depth)
{
    const struct site *site =
        depth == 1 ? map_find(&call->own->sites, key_of_caller(call, entry)) : NULL;
    if (site && site->module && module_holds(site->module, entry->return_address - 1))
        return site;
    uint64_t digest;
    site = unwind_digest(&call->own->unwinder, entry, depth, call->own->bindings, &digest)
               ? map_find(&call->own->sites,
                          key_mix(digest ^ thread_shape_key(call->thread), call->number))
               : NULL;
    return site ? site : find_slowly(call, entry, depth);
}

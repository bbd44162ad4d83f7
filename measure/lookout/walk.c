#include "measure/lookout/walk.h"

#include "config.h"
#include "measure/lookout/frame_pointer.h"
#include "measure/runtime/arch.h"
#include "measure/shared/unwind_library.h"

static struct libunwind unwind;

struct step {
    struct remote *remote;
    const struct remote_module *module;
    uint64_t registers[ARCH_REGISTERS];
    uint32_t known;     /* a bit for each */
    uintptr_t function; /* its start, once the step has been tried */
};

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *opaque)
{
    (void)space;
    const struct step *step = opaque;
    return !write && remote_read(step->remote, value, address, sizeof *value) ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t reg, unw_word_t *value, int write,
                           void *opaque)
{
    (void)space;
    const struct step *step = opaque;
    if (write || reg < 0 || reg >= ARCH_REGISTERS || !(step->known >> reg & 1))
        return -UNW_EBADREG;
    *value = step->registers[reg];
    return 0;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info,
                          int need_unwind_info, void *opaque)
{
    struct step *step = opaque;
    const struct remote_module *module = step->module;
    struct frame_index index;
    unw_dyn_info_t table;
    if (!module->frame_index ||
        !remote_read(step->remote, &index, module->frame_index, sizeof index) ||
        !frame_index_describe(&index, module->frame_index, module->start, module->end, &table) ||
        unwind.dwarf_search_unwind_table(space, address, &table, info, need_unwind_info, step) < 0)
        return -UNW_EINVAL;
    step->function = info->start_ip;
    return 0;
}

static unw_addr_space_t address_space(void)
{
    static unw_accessors_t accessors = { .find_proc_info = find_proc_info,
                                         .put_unwind_info = unwind_put_nothing,
                                         .get_dyn_info_list_addr = unwind_find_no_list,
                                         .access_mem = access_memory,
                                         .access_reg = access_register };
    static unw_addr_space_t space;
    static bool has_tried;
    if (!has_tried && !unwind_library_load(&unwind, UNWIND_LIBRARY))
        space = unwind.create_addr_space(&accessors, 0);
    has_tried = true;
    return space;
}

/* Returns as unw_step does. When that is positive, the registers have become the caller's. */
static int take_step(struct step *step)
{
    unw_cursor_t cursor;
    struct step caller = { step->remote, .known = 0 };
    int result = address_space() ? unwind.init_remote(&cursor, address_space(), step) : -1;
    if (result >= 0)
        result = unwind.step(&cursor);
    for (int reg = 0; result > 0 && reg < ARCH_REGISTERS; reg++)
        caller.known |= (uint32_t)(unwind.get_reg(&cursor, reg, &caller.registers[reg]) >= 0)
                        << reg;
    if (result > 0 && caller.registers[ARCH_SP] <= step->registers[ARCH_SP])
        return -1;
    if (result > 0)
        *step = caller;
    return result;
}

void walk_stack(struct remote *remote, uintptr_t pc, uintptr_t sp, struct walked *stack)
{
    struct step step = { remote, .known = 1U << ARCH_PC | 1U << ARCH_SP };
    int result = 1;
    step.registers[ARCH_PC] = pc;
    step.registers[ARCH_SP] = sp;
    remote_forget(remote);
    for (stack->depth = 0; result > 0 && stack->depth < DEEPEST_WALK;) {
        const uintptr_t address = stack->addresses[stack->depth++] = --step.registers[ARCH_PC];
        result = (step.module = remote_module_at(remote, address)) ? take_step(&step) : -1;
        if (result < 0 && step.function && !(step.known >> ARCH_FP & 1) &&
            (step.registers[ARCH_FP] =
                 frame_pointer_find(remote, step.function, step.registers[ARCH_SP]))) {
            step.known |= 1U << ARCH_FP;
            result = take_step(&step);
        }
    }
    stack->is_whole = !result;
}

#include "measure/runtime/frame_rule.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>

#include "measure/runtime/linkage.h"
#include "measure/runtime/start_files.h"
#include "measure/runtime/system.h"

/*
 * Made-up values. Register n holds REGISTER_TAG + n * TAG_STRIDE, and memory near such a value
 * holds its own address plus LOADED_TAG. Tags are odd, so that rounding one gives itself away.
 */
#define REGISTER_TAG (UINT64_C(0x4000000000000001) + TAG_STRIDE / 2)
#define TAG_STRIDE (UINT64_C(1) << 32)
#define LOADED_TAG UINT64_C(0x2000000000000000)

static struct libunwind unwind;
static unw_addr_space_t address_space;
static _Atomic unsigned pauses, users;

/* What the accessors see during one step. */
struct step {
    const struct module *module;
    uint64_t registers[ARCH_REGISTERS];
    const struct readable *stack; /* NULL if the registers are made up */
    bool has_entry;               /* the module describes this address */
};

bool readable_word(const struct readable *range, uintptr_t address, uint64_t *word)
{
    if (address < range->start || address >= range->end || range->end - address < sizeof *word)
        return system_read(word, address, sizeof *word);
    memcpy(word, (const void *)address, sizeof *word);
    return true;
}

/* Splits a made-up value into its register and the offset that was added to it. */
static bool untag(uint64_t value, uint8_t *reg, int32_t *offset)
{
    const uint64_t number = (value - REGISTER_TAG + TAG_STRIDE / 2) / TAG_STRIDE;
    *reg = (uint8_t)number;
    *offset = (int32_t)(value - REGISTER_TAG - number * TAG_STRIDE);
    return number < ARCH_PC && *offset % 8 == 0;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info,
                          int need_unwind_info, void *opaque)
{
    struct step *step = opaque;
    const struct module *module = step->module;
    struct frame_index header;
    unw_dyn_info_t table;
    /* Not UNW_ENOINFO, which would have libunwind guess from the frame pointer. */
    if (!module->frame_index || module->frame_index + sizeof header > module->tables_end)
        return -UNW_EINVAL;
    memcpy(&header, (const void *)module->frame_index, sizeof header);
    if (!frame_index_describe(&header, module->frame_index, module->start, module->end, &table))
        return -UNW_EINVAL;
    step->has_entry =
        unwind.dwarf_search_unwind_table(space, address, &table, info, need_unwind_info, step) >= 0;
    return step->has_entry ? 0 : -UNW_EINVAL;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *opaque)
{
    (void)space;
    const struct step *step = opaque;
    const struct readable tables = { step->module->tables_start, step->module->tables_end };
    const bool in_tables = address >= tables.start && address < tables.end;
    uint8_t reg;
    int32_t offset;
    if (write)
        return -UNW_EINVAL;
    if (!step->stack && untag(address, &reg, &offset)) {
        *value = address + LOADED_TAG;
        return 0;
    }
    const struct readable *range = step->stack && !in_tables ? step->stack : &tables;
    return readable_word(range, address, value) ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t reg, unw_word_t *value, int write,
                           void *opaque)
{
    (void)space;
    const struct step *step = opaque;
    if (write || reg < 0 || reg >= ARCH_REGISTERS)
        return -UNW_EBADREG;
    *value = step->registers[reg];
    return 0;
}

/* Returns as unw_step does. When that is positive, the registers have become the caller's. */
static int take_step(struct step *step)
{
    unw_cursor_t cursor;
    int result = unwind.init_remote(&cursor, address_space, step);
    if (result >= 0)
        result = unwind.step(&cursor);
    if (result <= 0)
        return result;
    uint64_t caller[ARCH_REGISTERS];
    for (int reg = 0; reg < ARCH_REGISTERS; reg++)
        if (unwind.get_reg(&cursor, reg, &caller[reg]) < 0)
            caller[reg] = step->registers[reg];
    memcpy(step->registers, caller, sizeof caller);
    return result;
}

static bool enter_library(void)
{
    users++;
    if (!pauses)
        return true;
    users--;
    return false;
}

static bool is_saved(const uint64_t caller[ARCH_REGISTERS], unsigned reg)
{
    return caller[reg] != REGISTER_TAG + reg * TAG_STRIDE;
}

static bool read_offsets(struct frame_rule *rule, const uint64_t caller[ARCH_REGISTERS])
{
    if (!untag(caller[ARCH_SP], &rule->base, &rule->offset))
        return false;
    for (int i = 0; i < ARCH_RESTORED; i++) {
        const unsigned reg = arch_restored[i];
        rule->saved[i] = 0;
        if (!is_saved(caller, reg))
            continue;
        const int64_t distance = (int64_t)(caller[reg] - LOADED_TAG - caller[ARCH_SP]);
        if (distance >= 0 || distance < INT8_MIN * 8)
            return false;
        rule->saved[i] = (int8_t)(distance / 8);
        rule->saved_bits |= 1U << i;
    }
    return rule->saved[0] != 0;
}

/* A throw has a frame pointer until it jumps. */
static bool is_throw(const struct frame_rule *rule, const uint64_t caller[ARCH_REGISTERS])
{
    uint8_t code[ARCH_THROW_JUMP_SIZE];
    return is_saved(caller, arch_exception_registers[0]) &&
           is_saved(caller, arch_exception_registers[1]) &&
           ((rule->kind == RULE_OFFSETS && rule->base == ARCH_FP) ||
            (system_read(code, rule->address, sizeof code) && arch_is_in_throw_jump(code)));
}

bool frame_rule_find(struct frame_rule *rule)
{
    rule->kind = RULE_UNKNOWN;
    if (!address_space || !enter_library())
        return !address_space;
    struct step step = { .module = rule->module };
    for (unsigned reg = 0; reg < ARCH_REGISTERS; reg++)
        step.registers[reg] = REGISTER_TAG + reg * TAG_STRIDE;
    step.registers[ARCH_PC] = rule->address;
    const int result = take_step(&step);
    users--;
    uint8_t code[ARCH_SIGNAL_RETURN_SIZE];
    if (!step.has_entry)
        rule->kind = start_files_find_rule(rule) ? RULE_OFFSETS : RULE_UNKNOWN;
    else if (result == 0)
        rule->kind = RULE_OUTERMOST;
    else if (result > 0 && read_offsets(rule, step.registers))
        rule->kind = RULE_OFFSETS;
    else if (system_read(code, rule->address + 1, sizeof code) && arch_is_signal_return(code))
        rule->kind = RULE_SIGNAL;
    else
        rule->kind = RULE_COMPUTED;
    rule->throws = is_throw(rule, step.registers);
    return true;
}

bool frame_step(const struct frame_rule *rule, uint64_t registers[ARCH_REGISTERS],
                const struct readable *stack)
{
    if (!enter_library())
        return false;
    struct step step = { .module = rule->module, .stack = stack };
    memcpy(step.registers, registers, sizeof step.registers);
    step.registers[ARCH_PC] = rule->address;
    const bool stepped = take_step(&step) > 0;
    users--;
    memcpy(registers, step.registers, sizeof step.registers);
    return stepped;
}

void frame_rules_pause(void)
{
    pauses++;
    while (users)
        SYSTEM(nanosleep, &(struct timespec){ .tv_nsec = 10000 }, NULL);
}

void frame_rules_resume(bool in_child)
{
    if (in_child)
        pauses = users = 0;
    else
        pauses--;
}

/* libunwind 1.6 opens a pipe on first use, for an address check that our accessors replace. */
static void initialise_without_pipe(void)
{
    int free_numbers[2] = { -1, -1 };
    if (SYSTEM(pipe2, free_numbers, O_CLOEXEC) == 0) {
        SYSTEM(close, free_numbers[0]);
        SYSTEM(close, free_numbers[1]);
    }
    struct frame_rule rule = { .address = (uintptr_t)frame_rules_start };
    rule.module = module_at(rule.address);
    if (rule.module)
        frame_rule_find(&rule);
    struct stat ends[2] = { 0 };
    if (SYSTEM(fstat, free_numbers[0], &ends[0]) == 0 && S_ISFIFO(ends[0].st_mode) &&
        SYSTEM(fstat, free_numbers[1], &ends[1]) == 0 && ends[0].st_ino == ends[1].st_ino) {
        SYSTEM(close, free_numbers[0]);
        SYSTEM(close, free_numbers[1]);
    }
}

const char *frame_rules_start(void)
{
    static unw_accessors_t accessors = { .find_proc_info = find_proc_info,
                                         .put_unwind_info = unwind_put_nothing,
                                         .get_dyn_info_list_addr = unwind_find_no_list,
                                         .access_mem = access_memory,
                                         .access_reg = access_register };
    const char *failure = linkage_libunwind(&unwind);
    if (failure)
        return failure;
    address_space = unwind.create_addr_space(&accessors, 0); /* with libunwind's own cache off */
    if (!address_space)
        return "out of memory";
    initialise_without_pipe();
    return NULL;
}

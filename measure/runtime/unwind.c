#include "measure/runtime/unwind.h"

#include <stdatomic.h>

#include "common/log_format.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/system.h"

enum { CACHE_WAYS = 4, ENTRY_FRAME_SIZE = 64, QUICK_FRAME_NS = 25, SLOW_FRAME_NS = 3000 };
enum { SEARCHED_BYTES = 64 << 10 };

static inline bool is_programs(const struct module *module, uintptr_t address)
{
    return !module->is_collector && !linkage_is_own_code(address);
}

static inline size_t set_number(uintptr_t address)
{
    return address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RULE_CACHE_BITS) & -CACHE_WAYS;
}

static inline struct frame_rule *rule_set(struct unwinder *unwinder, uintptr_t address)
{
    return &unwinder->rules[set_number(address)];
}

/* `verified` is a module that is known to be still loaded. NULL outside every module. */
static const struct frame_rule *find_rule(struct unwinder *unwinder, uintptr_t address,
                                          const struct module *verified)
{
    struct frame_rule *set = rule_set(unwinder, address);
    int way = 0;
    while (way < CACHE_WAYS - 1 && set[way].address != address)
        way++;
    if (set[way].address == address && set[way].module &&
        (set[way].module == verified || module_holds(set[way].module, address)))
        return &set[way];

    struct frame_rule rule = { .address = address, .module = module_at(address) };
    if (!rule.module)
        return NULL;
    if (!frame_rule_find(&rule))
        rule.address = 0;
    memmove(set + 1, set, (size_t)way * sizeof *set);
    *set = rule;
    return set;
}

static bool apply_offsets(const struct frame_rule *rule, uint64_t registers[ARCH_REGISTERS],
                          const struct readable *stack)
{
    const uint64_t caller_sp = registers[rule->base] + (uint64_t)(int64_t)rule->offset;
    if (caller_sp <= registers[ARCH_SP])
        return false;
    for (unsigned bits = rule->saved_bits; bits; bits &= bits - 1) {
        const int i = __builtin_ctz(bits);
        const uintptr_t place = caller_sp + (uint64_t)(int64_t)(rule->saved[i] * 8);
        if (place >= stack->start && caller_sp <= stack->end && place < caller_sp)
            memcpy(&registers[arch_restored[i]], (const void *)place, sizeof *registers);
        else if (!readable_word(stack, place, &registers[arch_restored[i]]))
            return false;
    }
    registers[ARCH_SP] = caller_sp;
    return true;
}

/* On the thread's own stack, all above the stack pointer is readable. Elsewhere nothing is sure. */
static struct readable live_stack(const struct unwinder *unwinder, uintptr_t sp)
{
    if (sp < unwinder->bounds.start || sp >= unwinder->bounds.end)
        return (struct readable){ 0, 0 };
    const uintptr_t page = sp & ~(uintptr_t)(LOG_PAGE - 1); /* the one below may not exist yet */
    return (struct readable){ sp - ARCH_RED_ZONE > page ? sp - ARCH_RED_ZONE : sp,
                              unwinder->bounds.end };
}

/* Steps to the caller with the stack and frame pointers alone. False if the frame needs more. */
static inline bool step_plainly(const struct frame_rule *rule, struct readable readable,
                                uintptr_t *address, uintptr_t *sp, uintptr_t *fp)
{
    const uintptr_t caller_sp =
        (rule->base == ARCH_SP ? *sp : *fp) + (uintptr_t)(intptr_t)rule->offset;
    const uintptr_t *const above = (const uintptr_t *)caller_sp;
    const int lowest = rule->saved[0] < rule->saved[1] ? rule->saved[0] : rule->saved[1];
    if (rule->kind != RULE_OFFSETS || (rule->base != ARCH_SP && rule->base != ARCH_FP) ||
        caller_sp <= *sp || caller_sp > readable.end || caller_sp % sizeof *above ||
        (uintptr_t)(above + lowest) < readable.start)
        return false;
    if (rule->saved[1])
        *fp = above[rule->saved[1]];
    *address = above[rule->saved[0]] - 1;
    *sp = caller_sp;
    return true;
}

static inline void trail_add(struct trail *trail, uintptr_t place, uintptr_t word)
{
    if (trail->length < TRAIL_LIMIT)
        trail->words[trail->length] = (struct trail_word){ (const uintptr_t *)place, word };
    trail->length++;
}

__attribute__((always_inline)) static inline bool
digest_path(const struct unwinder *unwinder, const struct arch_entry *entry, unsigned depth,
            const uint8_t *uncounted, struct trail *trail, uint64_t *digest)
{
    uintptr_t address = entry->return_address - 1, sp = (uintptr_t)entry->on_stack,
              fp = entry->frame_pointer;
    const struct readable readable = live_stack(unwinder, sp);
    const struct module *module = NULL;
    uint64_t hash = 0;
    uintptr_t fp_place = (uintptr_t)&entry->frame_pointer;
    for (unsigned steps = 0, counted = 0; steps < STACK_LIMIT; steps++) {
        const struct frame_rule *rule = &unwinder->rules[set_number(address)];
        for (int way = 1; way < CACHE_WAYS && rule->address != address; way++)
            rule++;
        if (rule->address != address || !rule->module ||
            (rule->module != module && !module_holds(rule->module, address)))
            return false;
        module = rule->module;
        const __uint128_t product = (__uint128_t)(hash ^ frame_make(module->number, address)) *
                                    UINT64_C(0x9e3779b97f4a7c15);
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
        counted += depth && !uncounted[module->number] && is_programs(module, address);
        if (rule->kind == RULE_OUTERMOST || (depth && counted == depth))
            break;
        if (trail && rule->base == ARCH_FP)
            trail_add(trail, fp_place, fp);
        if (!step_plainly(rule, readable, &address, &sp, &fp))
            return false;
        if (trail)
            trail_add(trail, (uintptr_t)((const uintptr_t *)sp + rule->saved[0]), address + 1);
        if (rule->saved[1])
            fp_place = (uintptr_t)((const uintptr_t *)sp + rule->saved[1]);
    }
    *digest = hash;
    return true;
}

bool unwind_digest(const struct unwinder *unwinder, const struct arch_entry *entry, unsigned depth,
                   const uint8_t uncounted[MODULE_LIMIT], uint64_t *digest)
{
    return digest_path(unwinder, entry, depth, uncounted, NULL, digest);
}

static inline bool trail_holds(const struct trail *trail)
{
    uintptr_t difference = 0;
    for (const struct trail_word *at = trail->words; at < trail->words + trail->length; at++)
        difference |= *at->place ^ at->word;
    return !difference;
}

bool unwind_digest_again(const struct unwinder *unwinder, const struct arch_entry *entry,
                         struct trail *trail, uint64_t *digest)
{
    const uint64_t unloads = modules_unload_count();
    if (trail->entry == entry && trail->return_address == entry->return_address &&
        trail->stack_end == unwinder->bounds.end && trail->unloads == unloads &&
        trail_holds(trail)) {
        *digest = trail->digest;
        return true;
    }
    trail->entry = NULL;
    trail->length = 0;
    atomic_signal_fence(memory_order_seq_cst); /* a handler may jump out */
    if (!digest_path(unwinder, entry, 0, NULL, trail, digest))
        return false;
    trail->return_address = entry->return_address;
    trail->stack_end = unwinder->bounds.end;
    trail->unloads = unloads;
    trail->digest = *digest;
    atomic_signal_fence(memory_order_seq_cst);
    trail->entry = trail->length <= TRAIL_LIMIT ? entry : NULL;
    return true;
}

bool unwind_finds_own(struct unwinder *unwinder, const struct arch_entry *entry, const void *object)
{
    uintptr_t address = entry->return_address - 1, sp = (uintptr_t)entry->on_stack,
              fp = entry->frame_pointer;
    const struct readable readable = live_stack(unwinder, sp);
    for (bool is_own = false;;) {
        if (sp > (uintptr_t)object)
            return is_own;
        const struct frame_rule *rule = find_rule(unwinder, address, NULL);
        is_own = rule && !is_programs(rule->module, address);
        if (!rule || !step_plainly(rule, readable, &address, &sp, &fp))
            return true;
    }
}

/*
 * Nearly all stacks need only the stack and frame pointers, which can stay in the processor's own
 * registers. False at the first frame that needs more.
 */
static bool unwind_plain(struct unwinder *unwinder, const uint64_t registers[ARCH_REGISTERS],
                         struct readable readable, struct stack *stack)
{
    uintptr_t address = registers[ARCH_PC], sp = registers[ARCH_SP], fp = registers[ARCH_FP];
    const struct module *module = NULL;
    uint64_t *out = stack->frames;
    size_t steps = 0;
    for (; steps < STACK_LIMIT; steps++) {
        const struct frame_rule *rule = rule_set(unwinder, address);
        if ((rule->address != address || rule->module != module || !module) &&
            !(rule = find_rule(unwinder, address, module)))
            return false;
        module = rule->module;
        *out = frame_make(module->number, address - module->bias);
        out += is_programs(module, address);
        if (linkage_is_accounting(address)) {
            out = stack->frames;
            stack->is_accounting = true;
        }
        if (rule->kind == RULE_OUTERMOST)
            break;
        if (rule->throws || !step_plainly(rule, readable, &address, &sp, &fp))
            return false;
    }
    if (steps == STACK_LIMIT)
        *out++ = frame_make(LOG_MARKER_MODULE, LOG_CUT_STACK);
    stack->depth = (size_t)(out - stack->frames);
    stack->is_all_programs = steps < STACK_LIMIT && stack->depth == steps + 1;
    stack->effort = steps * QUICK_FRAME_NS;
    return true;
}

/* A walk with all registers. */
struct walk {
    struct unwinder *unwinder;
    uint64_t *registers;
    struct readable readable;
    const struct module *module;
    bool interrupted;      /* the current frame is not in a call */
    uintptr_t after_throw; /* the return address that a throw had, or 0 */
};

static const struct frame_rule *current_rule(struct walk *walk)
{
    return find_rule(walk->unwinder, walk->registers[ARCH_PC] - !walk->interrupted, walk->module);
}

static bool step(struct walk *walk, const struct frame_rule *rule)
{
    const bool stepped =
        rule->kind == RULE_OFFSETS
            ? apply_offsets(rule, walk->registers, &walk->readable)
            : rule->kind != RULE_UNKNOWN && frame_step(rule, walk->registers, &walk->readable);
    walk->interrupted = rule->kind == RULE_SIGNAL;
    /* After a handler on another stack, or an overflow of this one. */
    if (walk->interrupted || !walk->readable.end)
        walk->readable = live_stack(walk->unwinder, walk->registers[ARCH_SP]);
    return stepped && walk->registers[ARCH_PC];
}

static bool has_code_for_caller(struct walk *walk)
{
    const struct frame_rule *rule = current_rule(walk);
    if (!rule || rule->kind != RULE_OFFSETS || rule->base != ARCH_SP)
        return true;
    uint64_t caller[ARCH_REGISTERS];
    memcpy(caller, walk->registers, sizeof caller);
    if (!apply_offsets(rule, caller, &walk->readable))
        return false;
    rule = find_rule(walk->unwinder, caller[ARCH_PC] - 1, NULL);
    return rule && rule->kind != RULE_UNKNOWN;
}

/* If the stack pointer leads nowhere, tries each place further up that has the return address. */
static void find_true_place(struct walk *walk)
{
    uint64_t *const registers = walk->registers;
    const uintptr_t first = registers[ARCH_SP];
    if (has_code_for_caller(walk) || first < walk->readable.start || first % sizeof first)
        return;
    for (uintptr_t at = first; at < walk->readable.end && at - first < SEARCHED_BYTES;
         at += sizeof at) {
        registers[ARCH_SP] = at + sizeof at;
        if (*(const uintptr_t *)at == registers[ARCH_PC] && has_code_for_caller(walk))
            return;
    }
    registers[ARCH_SP] = first;
}

/*
 * Before a throw enters a handler, it replaces its own return address by that of the call in the
 * handler's function. That word is still in its true place too, further up, until the last few
 * instructions put the handler's address there.
 */
static bool step_out_of_throw(struct walk *walk, const struct frame_rule *rule)
{
    uint64_t *const registers = walk->registers;
    const bool is_jumping = rule->kind != RULE_OFFSETS || rule->base != ARCH_FP;
    uint8_t code[ARCH_THROW_END_SIZE];
    const uintptr_t handler_sp =
        walk->interrupted && system_read(code, registers[ARCH_PC], sizeof code)
            ? arch_handler_sp(code, registers)
            : 0;
    if (!step(walk, rule))
        return false;
    if (is_jumping)
        walk->interrupted = true; /* at the handler's first instruction */
    else if (handler_sp >= registers[ARCH_SP] && handler_sp <= walk->readable.end)
        registers[ARCH_SP] = handler_sp;
    else
        find_true_place(walk);
    walk->after_throw = registers[ARCH_PC];
    return true;
}

void unwind(struct unwinder *unwinder, uint64_t registers[ARCH_REGISTERS], struct stack *stack)
{
    struct walk walk = { unwinder, registers, live_stack(unwinder, registers[ARCH_SP]),
                         .interrupted = true };
    stack->is_accounting = stack->is_all_programs = false;
    if (unwind_plain(unwinder, registers, walk.readable, stack))
        return;
    enum log_marker marker = LOG_CUT_STACK;
    bool is_in_handler = false;
    size_t depth_at_throw = 0;
    stack->depth = stack->effort = 0;
    for (size_t steps = 0; steps < STACK_LIMIT; steps++) {
        const uintptr_t address = registers[ARCH_PC] - !walk.interrupted;
        const struct frame_rule *rule = current_rule(&walk);
        if (!rule) {
            stack->frames[stack->depth++] = frame_make(LOG_ANONYMOUS_MODULE, 0);
            marker = LOG_PARTIAL_STACK;
            break;
        }
        /* A wrong stack pointer can lead to calls below the handler, and so to it once more. */
        if (registers[ARCH_PC] == walk.after_throw && stack->depth > depth_at_throw)
            stack->depth = depth_at_throw;
        const struct module *module = walk.module = rule->module;
        if (is_programs(module, address))
            stack->frames[stack->depth++] = frame_make(module->number, address - module->bias);
        is_in_handler |= rule->kind == RULE_SIGNAL;
        if (linkage_is_accounting(address) && !is_in_handler) {
            stack->depth = 0;
            stack->is_accounting = true;
        }
        /* The loader's entry code, which runs the constructors, has no unwind data. */
        const bool at_entry = unwinder->entry_sp - registers[ARCH_SP] + ENTRY_FRAME_SIZE <
                              2 * (uintptr_t)ENTRY_FRAME_SIZE;
        if (rule->kind == RULE_OUTERMOST || (rule->kind == RULE_UNKNOWN && at_entry)) {
            stack->is_all_programs = stack->depth == steps + 1;
            return;
        }
        const bool on_own_stack =
            registers[ARCH_SP] - walk.readable.start < walk.readable.end - walk.readable.start;
        stack->effort +=
            rule->kind == RULE_OFFSETS && on_own_stack ? QUICK_FRAME_NS : SLOW_FRAME_NS;
        depth_at_throw = rule->throws ? stack->depth : depth_at_throw;
        if (!(rule->throws ? step_out_of_throw(&walk, rule) : step(&walk, rule))) {
            marker = LOG_PARTIAL_STACK;
            break;
        }
    }
    stack->frames[stack->depth++] = frame_make(LOG_MARKER_MODULE, marker);
}

#include "measure/runtime/unwind.h"

#include <stdatomic.h>

#include "common/log_format.h"
#include "measure/runtime/linkage.h"

enum { CACHE_WAYS = 4, ENTRY_FRAME_SIZE = 64, QUICK_FRAME_NS = 25, SLOW_FRAME_NS = 3000 };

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
        if (!step_plainly(rule, readable, &address, &sp, &fp))
            return false;
    }
    if (steps == STACK_LIMIT)
        *out++ = frame_make(LOG_MARKER_MODULE, LOG_CUT_STACK);
    stack->depth = (size_t)(out - stack->frames);
    stack->effort = steps * QUICK_FRAME_NS;
    return true;
}

void unwind(struct unwinder *unwinder, uint64_t registers[ARCH_REGISTERS], struct stack *stack)
{
    struct readable readable = live_stack(unwinder, registers[ARCH_SP]);
    stack->is_accounting = false;
    if (unwind_plain(unwinder, registers, readable, stack))
        return;
    const struct module *module = NULL;
    enum log_marker marker = LOG_CUT_STACK;
    bool interrupted = true, is_in_handler = false;
    stack->depth = stack->effort = 0;
    for (size_t steps = 0; steps < STACK_LIMIT; steps++) {
        const uintptr_t address = registers[ARCH_PC] - !interrupted;
        const struct frame_rule *rule = find_rule(unwinder, address, module);
        if (!rule) {
            stack->frames[stack->depth++] = frame_make(LOG_ANONYMOUS_MODULE, 0);
            marker = LOG_PARTIAL_STACK;
            break;
        }
        module = rule->module;
        interrupted = rule->kind == RULE_SIGNAL;
        if (is_programs(module, address))
            stack->frames[stack->depth++] = frame_make(module->number, address - module->bias);
        is_in_handler |= interrupted;
        if (linkage_is_accounting(address) && !is_in_handler) {
            stack->depth = 0;
            stack->is_accounting = true;
        }
        /* The loader's entry code, which runs the constructors, has no unwind data. */
        const bool at_entry = unwinder->entry_sp - registers[ARCH_SP] + ENTRY_FRAME_SIZE <
                              2 * (uintptr_t)ENTRY_FRAME_SIZE;
        if (rule->kind == RULE_OUTERMOST || (rule->kind == RULE_UNKNOWN && at_entry))
            return;
        const bool on_own_stack =
            registers[ARCH_SP] - readable.start < readable.end - readable.start;
        stack->effort +=
            rule->kind == RULE_OFFSETS && on_own_stack ? QUICK_FRAME_NS : SLOW_FRAME_NS;
        const bool stepped =
            rule->kind == RULE_OFFSETS
                ? apply_offsets(rule, registers, &readable)
                : rule->kind != RULE_UNKNOWN && frame_step(rule, registers, &readable);
        /* After a handler on another stack, or an overflow of this one. */
        if (interrupted || !readable.end)
            readable = live_stack(unwinder, registers[ARCH_SP]);
        if (!stepped || !registers[ARCH_PC]) {
            marker = LOG_PARTIAL_STACK;
            break;
        }
    }
    stack->frames[stack->depth++] = frame_make(LOG_MARKER_MODULE, marker);
}

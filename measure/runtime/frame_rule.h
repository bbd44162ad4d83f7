/*
 * How to get from a frame to its caller, asked of libunwind's remote interface.
 *
 * The local interface takes the loader's lock, allocates, and probes addresses through a pipe, so a
 * signal handler cannot use it. The remote one reads only through our accessors. Stepping once over
 * made-up registers, whose values say which register they are, shows where the caller's registers
 * come from. That rule is cached, so libunwind runs once per address and not once per frame.
 */
#ifndef MEASURE_RUNTIME_FRAME_RULE_H
#define MEASURE_RUNTIME_FRAME_RULE_H

#include <stdbool.h>
#include <stdint.h>

#include "measure/runtime/arch.h"
#include "measure/runtime/modules.h"

enum rule_kind {
    RULE_UNKNOWN,   /* no unwind data */
    RULE_OUTERMOST, /* the frame says that it has no caller */
    RULE_OFFSETS,   /* as `base`, `offset` and `saved` say */
    RULE_COMPUTED,  /* a DWARF expression: needs frame_step */
    RULE_SIGNAL,    /* likewise, and the next frame was interrupted rather than calling */
};

struct frame_rule {
    uintptr_t address;
    struct module *module;
    int32_t offset; /* the caller's stack pointer is register `base` plus this */
    uint8_t base;
    uint8_t kind;
    bool throws;                 /* it ends by entering an exception's handler */
    uint8_t saved_bits;          /* which of `saved` are not 0 */
    int8_t saved[ARCH_RESTORED]; /* in words from there; 0 if the register is unchanged */
};

/* The addresses that are known to be readable without asking the kernel. */
struct readable {
    uintptr_t start, end;
};

bool readable_word(const struct readable *range, uintptr_t address, uint64_t *word);

/* Loads libunwind. Returns NULL, or why it could not; every rule is then RULE_UNKNOWN. */
const char *frame_rules_start(void);
/* Around a fork, so that the child does not inherit a lock of libunwind's that is held. */
void frame_rules_pause(void);
void frame_rules_resume(bool in_child);

/*
 * Async-signal-safe while signals are blocked. frame_rule_find fills in a rule whose `address` and
 * `module` are set, and is false if the answer holds for now only. frame_step replaces
 * `registers` by the caller's.
 */
bool frame_rule_find(struct frame_rule *rule);
bool frame_step(const struct frame_rule *rule, uint64_t registers[ARCH_REGISTERS],
                const struct readable *stack);

#endif

/* Walks a thread's stack with cached frame rules. Async-signal-safe; needs no frame pointers. */
#ifndef MEASURE_RUNTIME_UNWIND_H
#define MEASURE_RUNTIME_UNWIND_H

#include <stddef.h>
#include <stdint.h>

#include "common/log_format.h"
#include "measure/runtime/frame_rule.h"

enum { STACK_LIMIT = 4096, STACK_CAPACITY = STACK_LIMIT + 1, RULE_CACHE_BITS = 13 };

/* A frame is a module number and an offset. A caller's offset is inside its call instruction. */
static inline uint64_t frame_make(uint32_t module, uint64_t offset)
{
    return (uint64_t)module << 48 | (offset & ((UINT64_C(1) << 48) - 1));
}

static inline uint64_t marker_frame(uint64_t marker)
{
    return frame_make(LOG_MARKER_MODULE, marker);
}

static inline uint32_t frame_module(uint64_t frame)
{
    return (uint32_t)(frame >> 48);
}

static inline uint64_t frame_offset(uint64_t frame)
{
    return frame_make(0, frame);
}

/* Innermost frame first. A stack that did not reach its start ends in a marker that says why. */
struct stack {
    size_t depth;
    uint64_t effort;    /* roughly the nanoseconds that walking it again would take */
    bool is_accounting; /* the runtime has called a library for itself, whose frames are left out */
    bool is_all_programs; /* it is whole, and no frame was left out */
    uint64_t frames[STACK_CAPACITY];
};

/* One per thread. Set `bounds` to the thread's stack; the rest starts zeroed. */
struct unwinder {
    struct readable bounds;
    uintptr_t entry_sp; /* for the first thread, where the loader's frame is */
    struct frame_rule rules[1 << RULE_CACHE_BITS];
};

/* Leaves out the runtime's own frames, and overwrites `registers`. */
void unwind(struct unwinder *unwinder, uint64_t registers[ARCH_REGISTERS], struct stack *stack);
/*
 * A hash of the path of a call, up to `depth` frames outside the modules that are marked in
 * `uncounted`, or all of it for 0. It only reads, and so needs no thread_enter if no tick uses the
 * unwinder. False unless `unwind` has met every frame before, and all are plain.
 */
bool unwind_digest(const struct unwinder *unwinder, const struct arch_entry *entry, unsigned depth,
                   const uint8_t uncounted[MODULE_LIMIT], uint64_t *digest);

enum { TRAIL_LIMIT = 61 };

/* The words of the stack that a walk has read. While they stay the same, so does its result. */
struct trail {
    const struct arch_entry *entry;
    uintptr_t return_address, stack_end;
    uint64_t unloads, digest;
    size_t length;
    struct trail_word {
        const uintptr_t *place;
        uintptr_t word;
    } words[TRAIL_LIMIT];
};

/* The digest of a whole path, and much quicker if `trail`, at first zeroed, was last used for it.
 */
bool unwind_digest_again(const struct unwinder *unwinder, const struct arch_entry *entry,
                         struct trail *trail, uint64_t *digest);
/*
 * Whether `object`, on the stack above a call, lies in a frame of the toolkit's that is still live.
 * True also if that cannot be told.
 */
bool unwind_finds_own(struct unwinder *unwinder, const struct arch_entry *entry,
                      const void *object);

#endif

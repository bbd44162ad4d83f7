#include "struct/flow/gaps.h"

#include "common/memory.h"
#include "struct/flow/code.h"

struct gap_calls gap_find_calls(const struct binary *binary, struct range gap)
{
    struct gap_calls calls = { 0 };
    size_t capacity = 0;
    struct sweep sweep = sweep_over(binary, gap);
    for (struct instruction next; sweep_next(&sweep, &next);) {
        if (next.kind != INSTRUCTION_CALL || next.target <= gap.start || next.target >= gap.end)
            continue;
        calls.targets = memory_grow(calls.targets, &capacity, calls.count + 1, sizeof(uint64_t));
        calls.targets[calls.count++] = next.target;
    }
    memory_sort(calls.targets, calls.count, sizeof *calls.targets, compare_keys);
    return calls;
}

uint64_t gap_skip_padding(const struct binary *binary, struct range gap)
{
    struct sweep sweep = sweep_over(binary, gap);
    for (struct instruction next;;) {
        for (; cursor_left(&sweep.bytes) && !*sweep.bytes.at; sweep.address++)
            cursor_take(&sweep.bytes, 1);
        if (!sweep_next(&sweep, &next))
            return gap.end;
        if (next.kind != INSTRUCTION_PADDING)
            return next.address;
    }
}

/* A function ends where control stops and no jump seen so far leads further. */
uint64_t gap_function_end(const struct binary *binary, struct range gap,
                          const struct gap_calls *calls)
{
    const size_t passed = count_up_to(calls->targets, calls->count, sizeof(uint64_t), gap.start);
    if (passed < calls->count)
        gap.end = calls->targets[passed];
    uint64_t furthest = 0;
    struct sweep sweep = sweep_over(binary, gap);
    for (struct instruction next; sweep_next(&sweep, &next);) {
        /* A jump that nothing passes and that padding follows is a tail call. */
        const bool tail_call =
            next.kind == INSTRUCTION_JUMP && furthest < sweep.address &&
            gap_skip_padding(binary, (struct range){ sweep.address, gap.end }) != sweep.address;
        if (instruction_jumps(&next) && !tail_call && next.target > furthest &&
            next.target < gap.end)
            furthest = next.target;
        if (!instruction_goes_on(&next) && furthest < sweep.address)
            return sweep.address;
    }
    return gap.end;
}

#include "measure/lookout/frame_pointer.h"

#include <string.h>

enum { WORD = 8, DIRECT_CALL = 0xe8, CALL_SIZE = 5, INDIRECT = 0xff, FURTHEST = 1 << 20 };

/* What the usual prologue puts between the two pointers, or -1 for another. */
static int64_t read_prologue(struct remote *remote, uintptr_t function)
{
    uint8_t code[32];
    const uint8_t *at = code;
    int64_t size = 0;
    int32_t large;
    if (!remote_read(remote, code, function, sizeof code))
        return -1;
    at += memcmp(at, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    if (memcmp(at, "\x55\x48\x89\xe5", 4) != 0)           /* push rbp; mov rbp, rsp */
        return -1;
    for (at += 4; at < code + sizeof code - WORD - 1 && (at[*at == 0x41] & 0xf8) == 0x50;
         at += 1 + (*at == 0x41))
        size += WORD; /* a push */
    memcpy(&large, at + 3, sizeof large);
    return size + (memcmp(at, "\x48\x83\xec", 3) == 0   ? (int8_t)at[3] /* sub rsp */
                   : memcmp(at, "\x48\x81\xec", 3) == 0 ? large
                   : memcmp(at, "\x48\x83\xc4", 3) == 0 ? -(int8_t)at[3] /* add rsp */
                                                        : 0);
}

/* Whether a return address lies above that frame pointer; from a call of `callee`, unless that is
 * 0. */
static bool has_return_address(struct remote *remote, uintptr_t fp, uintptr_t callee)
{
    uint8_t before[7];
    uintptr_t address;
    int32_t distance;
    if (!remote_read(remote, &address, fp + WORD, WORD) || !remote_module_at(remote, address) ||
        !remote_read(remote, before, address - sizeof before, sizeof before))
        return false;
    memcpy(&distance, before + sizeof before - sizeof distance, sizeof distance);
    const bool is_direct = before[sizeof before - CALL_SIZE] == DIRECT_CALL;
    if (callee)
        return is_direct && address + (uintptr_t)(intptr_t)distance == callee;
    for (size_t i = 0; i + 1 < sizeof before; i++)
        if (before[i] == INDIRECT && (before[i + 1] >> 3 & 7) == 2)
            return true;
    return is_direct;
}

uintptr_t frame_pointer_find(struct remote *remote, uintptr_t function, uintptr_t sp)
{
    const int64_t size = read_prologue(remote, function);
    if (size >= 0 && has_return_address(remote, sp + (uintptr_t)size, 0))
        return sp + (uintptr_t)size;
    for (uintptr_t fp = sp, word; fp < sp + FURTHEST && remote_read(remote, &word, fp, WORD);
         fp += 2 * (uintptr_t)WORD)
        if (has_return_address(remote, fp, function))
            return fp;
    return 0;
}

/*
 * What the exception tables, which survive stripping, say about functions: their bounds
 * (.eh_frame) and where a call goes on if it throws (.gcc_except_table).
 */
#ifndef STRUCT_ELF_FRAMES_H
#define STRUCT_ELF_FRAMES_H

#include "struct/elf/binary.h"

struct frame {
    uint64_t start, end;
    uint64_t handlers; /* the address of its table of call sites, or 0 */
    bool continues;    /* it begins with a stack frame already built, as no function does */
};

struct call_site {
    uint64_t start, end, landing_pad;
};

/* In the order of the file. The caller frees the result. */
struct frame *frames_read(const struct binary *binary, size_t *count);
/* The call sites that have a landing pad, for the frame at `start`. The caller frees the result. */
struct call_site *frames_call_sites(const struct binary *binary, uint64_t start, uint64_t handlers,
                                    size_t *count);

#endif

/* Which x86-64 instructions work on one value, and which on a vector of them. */
#ifndef STRUCT_FLOW_X86_64_WORK_H
#define STRUCT_FLOW_X86_64_WORK_H

#include <Zydis/Zydis.h>

#include "struct/flow/code.h"

/* Once, before the other. */
void x86_64_work_start(void);
/* Sets `work` and `computes`. Minimal mode is enough for `d`. */
void x86_64_work(const ZydisDecodedInstruction *d, struct instruction *instruction);

#endif

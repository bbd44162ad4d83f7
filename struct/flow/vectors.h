/*
 * Whether a loop is vectorised: it is if its vector instructions do most of its work. One of them
 * among much scalar code, as when two coordinates are added at once, is not enough.
 */
#ifndef STRUCT_FLOW_VECTORS_H
#define STRUCT_FLOW_VECTORS_H

#include "struct/flow/code.h"

/* Starts zeroed. */
struct workload {
    uint32_t counts[WORK_KINDS];
    bool computes_scalars, computes_vectors;
};

static inline void workload_add(struct workload *load, const struct instruction *instruction)
{
    load->counts[instruction_calls(instruction) ? WORK_SCALAR : instruction->work]++;
    load->computes_scalars |= instruction->computes && instruction->work == WORK_SCALAR;
    load->computes_vectors |= instruction->computes && instruction->work != WORK_SCALAR;
}

/*
 * The width of the registers, or 0 for scalar. A loop with inner loops also has their first and
 * last steps, which may be vector code, and so needs a larger share.
 */
unsigned workload_vector_bits(const struct workload *load, bool has_inner_loops);

#endif

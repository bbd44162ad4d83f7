#include "struct/flow/vectors.h"

enum {
    INTEGERS_PER_OPERATION = 4, /* most of them only make addresses */
    LOOP_CONTROL = 4,           /* instructions that every loop needs */
    OUTER_MARGIN = 4,
};

unsigned workload_vector_bits(const struct workload *load, bool has_inner_loops)
{
    if (load->computes_scalars && !load->computes_vectors)
        return 0; /* it only stores its results in pairs */
    /* Elements are counted as 64 bits wide, the least that the instructions can be doing. */
    uint64_t elements = 0;
    unsigned widest = 0;
    for (unsigned work = WORK_128, bits = 128; work < WORK_KINDS; work++, bits *= 2) {
        elements += (uint64_t)load->counts[work] * bits / 64;
        widest = load->counts[work] ? bits : widest;
    }
    const uint64_t integers = load->counts[WORK_INTEGER];
    const uint64_t scalar =
        load->counts[WORK_SCALAR] +
        (integers > LOOP_CONTROL ? integers - LOOP_CONTROL : 0) / INTEGERS_PER_OPERATION;
    return elements >= (has_inner_loops ? OUTER_MARGIN * (scalar + 1) : scalar) ? widest : 0;
}

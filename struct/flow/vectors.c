#include "struct/flow/vectors.h"

enum {
    INTEGERS_PER_OPERATION = 4, /* most of them only make addresses */
    LOOP_CONTROL = 4,           /* instructions that every loop needs */
    OUTER_MARGIN = 4,
};

unsigned workload_vector_bits(const struct workload *load, bool has_inner_loops)
{
    uint64_t singles = load->counts[WORK_SCALAR], integers = load->counts[WORK_INTEGER];
    const uint64_t loose = load->counts[WORK_ELEMENT];
    /* A copy or a fill touches nothing else; other code may just store its results in pairs. */
    if (!load->computes_vectors && singles + loose)
        return 0;
    /* Numbers that are gathered one by one, each by its index, are only a way to load a vector. */
    if (load->computes_scalars) {
        singles += loose;
    } else {
        singles -= singles < loose ? singles : loose;
        integers -= integers < 2 * loose ? integers : 2 * loose;
    }
    /* Elements are counted as 64 bits wide, the least that the instructions can be doing. */
    uint64_t elements = 0;
    unsigned widest = 0;
    for (unsigned work = WORK_128, bits = 128; work < WORK_KINDS; work++, bits *= 2) {
        elements += (uint64_t)load->counts[work] * bits / 64;
        widest = load->counts[work] ? bits : widest;
    }
    const uint64_t scalar =
        singles + (integers > LOOP_CONTROL ? integers - LOOP_CONTROL : 0) / INTEGERS_PER_OPERATION;
    return elements >= (has_inner_loops ? OUTER_MARGIN * (scalar + 1) : scalar) ? widest : 0;
}

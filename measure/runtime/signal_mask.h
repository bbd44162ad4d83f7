/*
 * The signal mask that the program believes in, where the real one lets our signals through.
 *
 * The kernel and siglongjmp restore masks without telling us. So a belief is tied to the real mask
 * that went with it, and comes back when that does.
 */
#ifndef MEASURE_RUNTIME_SIGNAL_MASK_H
#define MEASURE_RUNTIME_SIGNAL_MASK_H

#include <signal.h>
#include <stdint.h>
#include <string.h>

enum { REMEMBERED_MASKS = 6 };

struct signal_mask {
    struct belief {
        uint64_t real, blocked;
    } recent[REMEMBERED_MASKS]; /* the latest first */
    uint64_t given_up;          /* signals that no longer bring this thread ticks */
};

static inline uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

/* The kernel's mask is the first word of a sigset_t. */
static inline uint64_t bits_of(const sigset_t *set)
{
    uint64_t bits;
    memcpy(&bits, set, sizeof bits);
    return bits;
}

static inline void set_bits(sigset_t *set, uint64_t bits)
{
    memcpy(set, &bits, sizeof bits);
}

/* The owned signals that the program believes blocked while the kernel's mask is `real`. */
uint64_t mask_believed(const struct signal_mask *mask, uint64_t real);
/* The same for the calling thread, now. */
uint64_t mask_believed_now(void);
/* Starts a thread's beliefs, and takes the owned signals out of its `real` mask. */
void mask_attach(struct signal_mask *mask, uint64_t inherited, uint64_t *real);

#endif

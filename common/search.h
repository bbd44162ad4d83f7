/*
 * A binary search for the first position that is not before what is sought:
 *
 *     struct bisection at = bisection_of(0, count);
 *     while (at.low < at.high)
 *         bisection_step(&at, items[at.middle] < key);
 *
 * The answer is then `at.low`, which is `count` if all are before it.
 */
#ifndef COMMON_SEARCH_H
#define COMMON_SEARCH_H

#include <stdbool.h>
#include <stdint.h>

struct bisection {
    uint64_t low, middle, high;
};

static inline struct bisection bisection_of(uint64_t low, uint64_t high)
{
    return (struct bisection){ low, low + (high - low) / 2, high };
}

static inline void bisection_step(struct bisection *at, bool middle_is_before)
{
    *at = middle_is_before ? bisection_of(at->middle + 1, at->high)
                           : bisection_of(at->low, at->middle);
}

#endif

/*
 * Whole numbers from real ones. A cast is undefined beyond its type's range and for NaN, and as a
 * double even the largest amount is beyond it. These stop at the ends, and take NaN for zero.
 */
#ifndef COMMON_NUMBER_H
#define COMMON_NUMBER_H

#include <stdint.h>

/* Rounds down. */
static inline uint64_t to_u64(double real)
{
    return real >= 0x1p64 ? UINT64_MAX : real > 0 ? (uint64_t)real : 0;
}

/* Rounds towards zero. */
static inline int64_t to_i64(double real)
{
    return real >= 0x1p63 ? INT64_MAX : real >= -0x1p63 ? (int64_t)real : real < 0 ? INT64_MIN : 0;
}

/* Rounds down, to at most `most`: for a column, a height or a place in a table. */
static inline unsigned to_at_most(double real, unsigned most)
{
    return real >= most ? most : real > 0 ? (unsigned)real : 0;
}

#endif

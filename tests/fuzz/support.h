/*
 * What the fuzzers share. Each defines fuzz_one, which runs in an empty folder of its own. A run
 * fails if a sanitizer objects, if it exits, or if one input takes over ten seconds of CPU time.
 */
#ifndef TESTS_FUZZ_SUPPORT_H
#define TESTS_FUZZ_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

void fuzz_one(const uint8_t *bytes, size_t size);

/* Fails the run unless `condition` holds. */
#define FUZZ_EXPECT(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *what, const char *file, int line);

/* The input up to its first zero byte. The caller frees it. */
char *fuzz_text(const uint8_t *bytes, size_t size);
/* Writes a file, and the folders above it. */
void fuzz_write(const char *path, const void *bytes, size_t size);

struct fuzz_part {
    const uint8_t *bytes;
    size_t size;
};

/* Cuts an input that `pack` of seeds.py joined. Returns the number of parts, from 1 to `most`. */
size_t fuzz_unpack(const uint8_t *bytes, size_t size, struct fuzz_part *parts, size_t most);

#endif

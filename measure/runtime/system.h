/*
 * System calls for code that runs inside the measured program. They bypass libc, so they are no
 * cancellation points, enter nobody's wrappers, leave errno alone and are async-signal-safe.
 */
#ifndef MEASURE_RUNTIME_SYSTEM_H
#define MEASURE_RUNTIME_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "measure/runtime/arch.h"

/* SYSTEM(name, up to six arguments) gives the kernel's result: -errno on failure. */
#define SYSTEM(name, ...) SYSTEM_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_PADDED(number, a, b, c, d, e, f, ...)                                               \
    arch_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Zeroed pages that cost nothing until they are touched, or NULL. */
void *system_allocate(size_t size);
/* A flag, at first false, that is false again in each copy of the process; or NULL. */
volatile bool *system_allocate_flag(void);
void system_free(void *pages, size_t size);
/* Copies from an address that may not be readable. */
bool system_read(void *to, uintptr_t from, size_t size);
int system_high_descriptors(void); /* the first of ours */
/* Moves a descriptor out of the range that the program uses, and makes it close on exec. */
int system_move_high(int fd);

#endif

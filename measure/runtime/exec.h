/* Around any call that replaces the process image. */
#ifndef MEASURE_RUNTIME_EXEC_H
#define MEASURE_RUNTIME_EXEC_H

#include <stdint.h>

/* `program` may be NULL. Returns what exec_failed needs. */
uint64_t exec_prepare(const char *program, char *const *environment);
/* Returns `result`. */
int exec_failed(int result, uint64_t prepared);

#endif

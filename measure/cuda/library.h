/* CUPTI, which is loaded only into a process that uses CUDA. */
#ifndef MEASURE_CUDA_LIBRARY_H
#define MEASURE_CUDA_LIBRARY_H

#include <cupti.h>

/* clang-format off */
#define CUPTI_FUNCTIONS(X)                                                                         \
    X(Subscribe) X(Unsubscribe) X(EnableDomain) X(GetResultString) X(ActivityEnable)               \
    X(ActivityRegisterCallbacks) X(ActivityRegisterTimestampCallback) X(ActivityFlushAll)          \
    X(ActivityGetNextRecord) X(ActivityGetNumDroppedRecords) X(GetDeviceId) X(GetStreamIdEx)

extern struct cupti {
#define X(name) __typeof__(&cupti##name) name; /* NOLINT(bugprone-macro-parentheses) */
    CUPTI_FUNCTIONS(X)
#undef X
} cupti;
/* clang-format on */

#endif

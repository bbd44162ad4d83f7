/* The program's calls of CUDA's runtime and driver: where each came from, and what it waited. */
#ifndef MEASURE_CUDA_CALLS_H
#define MEASURE_CUDA_CALLS_H

#include "measure/cuda/library.h"
#include "measure/support/paths.h"

/* While the process starts. */
void cuda_calls_declare(void);

enum cuda_call { CUDA_OTHER, CUDA_STARTS_WORK, CUDA_WAITS, CUDA_RESETS };

/* Follows a callback. Returns the kind of the call if it is the thread's outermost of any kind. */
enum cuda_call cuda_calls_follow(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const CUpti_CallbackData *call);

/* That of the call with a correlation id, or NULL if it is not known. False if it came in a pause.
 */
bool cuda_calls_find(uint32_t correlation, const struct path **path);

#endif

/* What the GPUs did, from CUPTI's records. Each of their streams is a thread of the log. */
#ifndef MEASURE_CUDA_ACTIVITY_H
#define MEASURE_CUDA_ACTIVITY_H

#include <stddef.h>
#include <stdint.h>

struct thread;

/* While the process starts. */
void cuda_activity_declare(void);
/* Between these, what follows the latest operation counts as not known. */
void cuda_activity_begin(struct thread *thread);
void cuda_activity_end(void);
/* Records a buffer that CUPTI has filled. For any thread. Its times are on CLOCK_MONOTONIC. */
void cuda_activity_read(uint8_t *buffer, size_t size);

#endif

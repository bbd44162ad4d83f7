/* The launcher's side of the collector for CUDA. */
#ifndef MEASURE_GPU_H
#define MEASURE_GPU_H

#include <stdbool.h>

/* Whether CUPTI was found when this was built. */
bool gpu_has_collector(void);
/* Why no GPU can be measured here, or NULL. */
const char *gpu_obstacle(void);
void gpu_print_state(void);

#endif

#ifndef COMMON_NO_SAMPLES_H
#define COMMON_NO_SAMPLES_H

#include <stdint.h>

#include "common/error.h"

/* Why a run has no samples and what to do, from the CPU time that was `seen` and that was `used`.
 */
void no_samples_explain(struct error *why, uint64_t seen, uint64_t used, bool was_paused);

#endif

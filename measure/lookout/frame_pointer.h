/* The kernel does not tell a blocked thread's frame pointer. This finds it, on x86-64. */
#ifndef MEASURE_LOOKOUT_FRAME_POINTER_H
#define MEASURE_LOOKOUT_FRAME_POINTER_H

#include "measure/lookout/remote.h"

/* Of the function that starts at `function`, whose stack pointer is `sp`. 0 if it cannot be told.
 */
uintptr_t frame_pointer_find(struct remote *remote, uintptr_t function, uintptr_t sp);

#endif

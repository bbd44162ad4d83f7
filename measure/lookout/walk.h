/* Walks the stack of another process's blocked thread, of which only two registers are known. */
#ifndef MEASURE_LOOKOUT_WALK_H
#define MEASURE_LOOKOUT_WALK_H

#include "measure/lookout/remote.h"

enum { DEEPEST_WALK = 256 };

struct walked {
    size_t depth;
    uintptr_t addresses[DEEPEST_WALK]; /* innermost first; each inside its call */
    bool is_whole;
};

void walk_stack(struct remote *remote, uintptr_t pc, uintptr_t sp, struct walked *stack);

#endif

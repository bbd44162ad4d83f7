/* For a static program, which can load no driver. */
#include <stddef.h>

#include "measure/gpu.h"

bool gpu_has_collector(void)
{
    return false;
}

const char *gpu_obstacle(void)
{
    return "works only in a dynamically linked program";
}

void gpu_print_state(void)
{
}

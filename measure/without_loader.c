/* For a static program, which can load no library. */
#include <stddef.h>

#include "measure/gpu.h"
#include "measure/plugin_check.h"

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

bool plugin_check(const char *path, struct tview_event *event, struct error *err)
{
    (void)path, (void)event;
    return error_set(err, "it works only in a dynamically linked program");
}

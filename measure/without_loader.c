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

char *plugin_check(const char *given, struct tview_event *event, struct error *err)
{
    (void)given, (void)event;
    error_format(err, "it works only in a dynamically linked program");
    return NULL;
}

#include "measure/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "measure/shared/cupti_library.h"

enum { USABLE, NO_DRIVER, NO_DEVICE, NO_CUPTI };

bool gpu_has_collector(void)
{
    return *CUPTI_LIBRARY;
}

/* Starting the driver can take seconds, so it is asked only where a GPU seems to be missing. */
static int probe(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*const start)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    if (!start)
        return NO_DRIVER;
    unsetenv(CUDA_INJECTION);
    if (access("/dev/nvidiactl", F_OK) != 0 && start(0) != 0)
        return NO_DEVICE;
    return cupti_library_open() ? USABLE : NO_CUPTI;
}

const char *gpu_obstacle(void)
{
    static const char *const obstacles[] = {
        [NO_DRIVER] = "NVIDIA's driver, libcuda.so.1, is not installed",
        [NO_DEVICE] = "NVIDIA's driver finds no GPU",
        [NO_CUPTI] = CUPTI_LIBRARY " cannot be loaded; put its folder into LD_LIBRARY_PATH",
    };
    if (!gpu_has_collector())
        return "this installation was built without CUDA's toolkit; configure --with-cuda=DIR adds "
               "it";
    int status = 0;
    const pid_t child = fork(); /* so that the launcher stays free of the driver's threads */
    if (!child)
        _exit(probe());
    return child > 0 && waitpid(child, &status, 0) > 0 && WIFEXITED(status) &&
                   WEXITSTATUS(status) <= NO_CUPTI
               ? obstacles[WEXITSTATUS(status)]
               : NULL;
}

void gpu_print_state(void)
{
    const char *obstacle = gpu_obstacle();
    printf("    %s%s\n", obstacle ? "does not work here: " : "works", obstacle ? obstacle : "");
}

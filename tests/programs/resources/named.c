/* Names its parts: in one function, within each other, across functions, and once too often. */
#include <stdlib.h>
#include <tview/measure.h>

#include "../work.h"

static NOINLINE void compute(double seconds)
{
    spin(seconds);
}

static NOINLINE void start_timer(const char *name)
{
    measure_begin(name);
    sink++;
}

static NOINLINE void step(void)
{
    measure_begin("assembly");
    spin(0.02);
    measure_begin("inner; \033[1m");
    compute(0.01);
    void *volatile block = malloc(1000);
    free(block);
    measure_end();
    measure_end();
    compute(0.01);
    sink++;
}

int main(int count, char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 9 + count; i++)
        step();
    start_timer("solve");
    compute(0.2);
    measure_end();
    if (count > 1)
        measure_end();
    return 0;
}

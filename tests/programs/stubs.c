/* Spends its time where the runtime calls libc, which it does through its PLT. */
#include <tview/measure.h>

#include "work.h"

int main(void)
{
    while (cpu_seconds() < 0.25) {
        for (int i = 0; i < 1000; i++) {
            measure_begin("a");
            measure_end();
        }
    }
}

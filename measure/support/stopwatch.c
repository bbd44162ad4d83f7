#include "measure/support/stopwatch.h"

#include <stdio.h>

#include "measure/runtime/log_file.h"

enum {
    TRUSTED_CYCLES = 1 << 17,
    LONGEST_READING_CYCLES = 1000, /* or else the thread was interrupted in it */
    RATE_PERIOD_NS = 5 * 1000 * 1000,
};

static bool uses_cycles;

void stopwatch_use_cycles(void)
{
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    char name[32];
    uses_cycles =
        file && fgets(name, sizeof name, file) && strcmp(name, ARCH_CYCLE_SOURCE "\n") == 0;
    if (file)
        fclose(file);
}

uint64_t stopwatch_set(struct stopwatch *watch)
{
    if (!uses_cycles || !watch->may_estimate)
        return log_now();
    const uint64_t before = arch_cycles(), time = log_now(), after = arch_cycles();
    watch->trust = 0;
    if (after - before > LONGEST_READING_CYCLES)
        return time;
    watch->set = (struct reading){ before + (after - before) / 2, time };
    const struct reading base = watch->base;
    if (!base.cycles || time - base.time >= RATE_PERIOD_NS) {
        watch->rate = base.cycles && watch->set.cycles > base.cycles
                          ? (uint64_t)(((__uint128_t)(time - base.time) << 32) /
                                       (watch->set.cycles - base.cycles))
                          : 0;
        watch->base = watch->set;
    }
    watch->trust = watch->rate ? TRUSTED_CYCLES : 0;
    return time;
}

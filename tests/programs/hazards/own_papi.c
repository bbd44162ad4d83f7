/*
 * Starts PAPI, counts an event with it, samples on its overflow and shuts it down, all as if it
 * were PAPI's only user; `afterwards` must still be sampled.
 */
#include "hazard.h"

#include <papi.h>

static volatile sig_atomic_t overflows;

static void on_overflow(int set, void *address, long long which, void *context)
{
    (void)set, (void)address, (void)which, (void)context;
    overflows++;
}

NOINLINE static void afterwards(void)
{
    spin(0.1);
}

int main(void)
{
    int set = PAPI_NULL, event;
    long long nanoseconds;
    REQUIRE(PAPI_is_initialized() == PAPI_NOT_INITED);
    REQUIRE(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    REQUIRE(PAPI_event_name_to_code("perf::TASK-CLOCK", &event) == PAPI_OK);
    REQUIRE(PAPI_create_eventset(&set) == PAPI_OK && PAPI_add_event(set, event) == PAPI_OK);
    REQUIRE(PAPI_start(set) == PAPI_OK);
    compute(0.05);
    REQUIRE(PAPI_stop(set, &nanoseconds) == PAPI_OK && nanoseconds > 40000000);

    REQUIRE(PAPI_overflow(set, event, 5000000, 0, on_overflow) == PAPI_OK);
    REQUIRE(PAPI_start(set) == PAPI_OK);
    compute(0.05);
    REQUIRE(PAPI_stop(set, &nanoseconds) == PAPI_OK);
    REQUIRE(overflows > 0 && overflows <= nanoseconds / 5000000 + 1);
    REQUIRE(PAPI_overflow(set, event, 0, 0, NULL) == PAPI_OK);
    PAPI_shutdown();
    afterwards();
    puts("done");
    return 0;
}

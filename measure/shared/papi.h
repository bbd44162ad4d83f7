/* PAPI, loaded at run time: by the launcher to try an event, and by the runtime to sample it. */
#ifndef MEASURE_SHARED_PAPI_H
#define MEASURE_SHARED_PAPI_H

#include <papi.h>
#include <stdbool.h>

#define PAPI_FUNCTIONS(X)                                                                          \
    X(library_init)                                                                                \
    X(thread_init) X(unregister_thread) X(strerror) X(event_name_to_code) X(event_code_to_name)    \
        X(get_event_info) X(enum_event) X(get_event_component) X(get_component_info)               \
            X(create_eventset) X(destroy_eventset) X(cleanup_eventset) X(add_event) X(overflow)    \
                X(start) X(stop)

struct papi {
    void *library;
#define X(name) __typeof__(&PAPI_##name) name; /* NOLINT(bugprone-macro-parentheses) */
    PAPI_FUNCTIONS(X)
#undef X
};

/* Loads and initialises the library. Returns NULL, or why it could not. */
const char *papi_load(struct papi *papi);
/* Whether the event counts nanoseconds. */
bool papi_is_clock(const char *name);

#endif

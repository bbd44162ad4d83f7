/*
 * The libc functions that the runtime stands in front of. To add one, name it in WRAPPED, define
 * an EXPORTED function of that name and call NEXT(name). A wrapper must work before the runtime has
 * started, on a thread that it does not know, and in the child of a vfork.
 */
#ifndef MEASURE_RUNTIME_WRAP_H
#define MEASURE_RUNTIME_WRAP_H

#define WRAPPED(X)                                                                                 \
    X(pthread_create)                                                                              \
    X(thrd_create) X(dlclose) X(syscall) X(_exit) X(_Exit) X(execve) X(execvpe) X(fexecve)         \
        X(sigaction) X(signal) X(__sysv_signal) X(sigprocmask) X(pthread_sigmask) X(sigaltstack)

enum wrapped {
#define X(name) WRAPPED_##name,
    WRAPPED(X)
#undef X
        WRAPPED_COUNT
};

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(name) ((__typeof__(&(name)))wrap_next(WRAPPED_##name))

/* Async-signal-safe once wrap_resolve_all has run. */
void *wrap_next(enum wrapped function);
void wrap_resolve_all(void);

#endif

/*
 * The libc functions that the runtime stands in front of, whether it is preloaded or linked with
 * --wrap. To add one, name it in WRAPPED, define an EXPORTED function of that name and call
 * NEXT(name). A wrapper must work before the runtime has started, on a thread that it does not
 * know, and in the child of a vfork.
 */
#ifndef MEASURE_RUNTIME_WRAP_H
#define MEASURE_RUNTIME_WRAP_H

#include "measure/runtime/blocking_calls.h"

/* clang-format off */
#if __GLIBC_PREREQ(2, 34)
#define WRAPPED_2_34(X) X(_Fork) X(execveat)
#else
#define WRAPPED_2_34(X)
#endif

#define WRAPPED(X)                                                                                 \
    X(pthread_create) X(thrd_create) X(syscall) X(_exit) X(_Exit)                                  \
    X(execve) X(execvpe) X(fexecve) X(execv) X(execvp) X(execl) X(execle) X(execlp)                \
    X(sigaction) X(sigprocmask) X(pthread_sigmask) X(sigaltstack) X(signal) X(bsd_signal)          \
    X(ssignal) X(sysv_signal) X(__sysv_signal) X(sigset) X(sigignore) X(sighold) X(sigrelse)       \
    X(sigsuspend) WRAPPED_2_34(X)

/* X takes a name and any further arguments. */
#define ALL_WRAPPED(X) WRAPPED(X) BLOCKING_CALLS(X)

enum wrapped {
#define X(name, ...) WRAPPED_##name,
    WRAPPED(X)
    WRAPPED_CORE_COUNT,
    WRAPPED_LAST_CORE = WRAPPED_CORE_COUNT - 1,
    BLOCKING_CALLS(X)
#undef X
    WRAPPED_COUNT
};
/* clang-format on */

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(name) ((__typeof__(&(name)))wrap_next(WRAPPED_##name))

/* The function that the program would have called. Async-signal-safe after wrap_resolve_all. */
void *wrap_next(enum wrapped function);
void wrap_resolve_all(void);

#endif

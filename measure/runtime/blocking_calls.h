/*
 * The libc functions in which a thread may sleep. Each takes at most seven integers or pointers and
 * returns one, so that a single wrapper in waits.c fits all.
 *
 * X(name, manner): how the wrapper can tell beforehand that a call will not block, and whether a
 * signal can make it fail.
 */
#ifndef MEASURE_RUNTIME_BLOCKING_CALLS_H
#define MEASURE_RUNTIME_BLOCKING_CALLS_H

#include <features.h>
#include <stdbool.h>

/* clang-format off */
#if __GLIBC_PREREQ(2, 31)
#define BLOCKING_CALLS_2_31(X)                                                                     \
    X(sem_clockwait, INTERRUPTIBLE) X(pthread_cond_clockwait, PLAIN)                               \
    X(pthread_mutex_clocklock, PLAIN) X(pthread_clockjoin_np, PLAIN)
#else
#define BLOCKING_CALLS_2_31(X)
#endif

#define BLOCKING_CALLS(X)                                                                          \
    X(sleep, INTERRUPTIBLE) X(usleep, INTERRUPTIBLE) X(nanosleep, INTERRUPTIBLE)                   \
    X(clock_nanosleep, INTERRUPTIBLE) X(thrd_sleep, INTERRUPTIBLE) X(pause, INTERRUPTIBLE)         \
    X(sigwait, PLAIN) X(sigwaitinfo, PLAIN) X(sigtimedwait, PLAIN)                                 \
    X(poll, TIMEOUT_3) X(__poll_chk, TIMEOUT_3) X(ppoll, INTERRUPTIBLE)                            \
    X(__ppoll_chk, INTERRUPTIBLE) X(select, INTERRUPTIBLE) X(pselect, INTERRUPTIBLE)               \
    X(epoll_wait, TIMEOUT_4) X(epoll_pwait, TIMEOUT_4)                                             \
    X(read, INTERRUPTIBLE) X(__read_chk, INTERRUPTIBLE) X(readv, INTERRUPTIBLE)                    \
    X(pread, PLAIN) X(pread64, PLAIN) X(__pread_chk, PLAIN) X(__pread64_chk, PLAIN)                \
    X(write, INTERRUPTIBLE) X(writev, INTERRUPTIBLE) X(pwrite, PLAIN) X(pwrite64, PLAIN)           \
    X(open, PLAIN) X(open64, PLAIN) X(openat, PLAIN) X(openat64, PLAIN)                            \
    X(__open_2, PLAIN) X(__open64_2, PLAIN)                                                        \
    X(fsync, PLAIN) X(fdatasync, PLAIN) X(msync, PLAIN) X(flock, PLAIN) X(lockf, PLAIN)            \
    X(accept, INTERRUPTIBLE) X(accept4, INTERRUPTIBLE) X(connect, INTERRUPTIBLE)                   \
    X(recv, INTERRUPTIBLE) X(__recv_chk, INTERRUPTIBLE) X(recvfrom, INTERRUPTIBLE)                 \
    X(__recvfrom_chk, INTERRUPTIBLE) X(recvmsg, INTERRUPTIBLE)                                     \
    X(send, INTERRUPTIBLE) X(sendto, INTERRUPTIBLE) X(sendmsg, INTERRUPTIBLE)                      \
    X(msgrcv, INTERRUPTIBLE) X(msgsnd, INTERRUPTIBLE) X(semop, INTERRUPTIBLE)                      \
    X(semtimedop, INTERRUPTIBLE)                                                                   \
    X(wait, PLAIN) X(waitpid, PLAIN) X(wait3, PLAIN) X(wait4, PLAIN) X(waitid, PLAIN)              \
    X(system, PLAIN) X(pclose, PLAIN) X(fopen, PLAIN) X(fopen64, PLAIN) X(fflush, PLAIN)           \
    X(fgetc, STREAM_1) X(getc, STREAM_1) X(fgets, STREAM_3) X(getline, STREAM_3)                   \
    X(getdelim, STREAM_4) X(__getdelim, STREAM_4) X(fread, STREAM_4) X(__fgets_chk, STREAM_4)      \
    X(pthread_join, PLAIN) X(pthread_timedjoin_np, PLAIN) X(pthread_barrier_wait, PLAIN)           \
    X(pthread_mutex_lock, MUTEX) X(pthread_mutex_timedlock, PLAIN)                                 \
    X(pthread_rwlock_rdlock, PLAIN) X(pthread_rwlock_wrlock, PLAIN)                       \
    X(pthread_cond_wait, PLAIN) X(pthread_cond_timedwait, PLAIN)                                   \
    X(sem_wait, PLAIN) X(sem_timedwait, INTERRUPTIBLE)                                             \
    X(thrd_join, PLAIN) X(cnd_wait, PLAIN) X(cnd_timedwait, PLAIN)                                 \
    BLOCKING_CALLS_2_31(X)
/* clang-format on */

/* Once it is known whether anything wants them. Absent from a runtime without these wrappers. */
__attribute__((weak, visibility("hidden"))) void blocking_calls_route(bool are_needed);

#endif

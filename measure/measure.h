/*
 * Lets a program say when it is to be measured. There is nothing to link, and in a program that is
 * not being measured the calls do nothing.
 *
 *     #include <tview/measure.h>
 *     read_input();            (run with: measure --paused ./app)
 *     measure_resume();
 *     solve();
 *     measure_pause();
 *
 * Both act on all threads of the calling process, do not nest, and are async-signal-safe.
 */
#ifndef TVIEW_MEASURE_H
#define TVIEW_MEASURE_H

#include <sys/syscall.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The request rides on a system call that ignores its arguments, where the runtime sees it. */
#define MEASURE_REQUEST_ 0x747669657763746cL
#define MEASURE_PAUSE_ 1L
#define MEASURE_RESUME_ 2L
extern long measure_syscall_(long number, ...) __asm__("syscall");

static __inline__ void measure_pause(void)
{
    measure_syscall_(SYS_getpid, MEASURE_REQUEST_, MEASURE_PAUSE_);
}

static __inline__ void measure_resume(void)
{
    measure_syscall_(SYS_getpid, MEASURE_REQUEST_, MEASURE_RESUME_);
}

#ifdef __cplusplus
}
#endif

#endif

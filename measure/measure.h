/*
 * Lets a program say when it is to be measured, and name its parts. There is nothing to link, and
 * in a program that is not being measured the calls do nothing.
 *
 *     #include <tview/measure.h>
 *     read_input();            (run with: measure --paused ./app)
 *     measure_resume();
 *     solve();
 *     measure_pause();
 *
 * Both act on all threads of the calling process, do not nest, and are async-signal-safe.
 *
 *     measure_begin("assembly");
 *     ...
 *     measure_end();
 *
 * puts all that the calling thread does in between below the frame "region assembly". These nest.
 * The first 200 bytes of the name are copied.
 */
#ifndef TVIEW_MEASURE_H
#define TVIEW_MEASURE_H

#include <sys/syscall.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The request rides on a system call that ignores its arguments, where the runtime sees it. These
 * numbers never change, and a runtime ignores those that it does not know.
 */
#define MEASURE_REQUEST_ 0x747669657763746cL
#define MEASURE_PAUSE_ 1L
#define MEASURE_RESUME_ 2L
#define MEASURE_BEGIN_ 3L
#define MEASURE_END_ 4L
extern long measure_syscall_(long number, ...) __asm__("syscall");

static __inline__ void measure_pause(void)
{
    measure_syscall_(SYS_getpid, MEASURE_REQUEST_, MEASURE_PAUSE_);
}

static __inline__ void measure_resume(void)
{
    measure_syscall_(SYS_getpid, MEASURE_REQUEST_, MEASURE_RESUME_);
}

static __inline__ void measure_begin(const char *name)
{
    measure_syscall_(SYS_getpid, MEASURE_REQUEST_, MEASURE_BEGIN_, name ? name : "");
}

static __inline__ void measure_end(void)
{
    measure_syscall_(SYS_getpid, MEASURE_REQUEST_, MEASURE_END_);
}

#ifdef __cplusplus
}
#endif

#endif

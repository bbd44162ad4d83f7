#include "measure/runtime/signal_stack.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "measure/runtime/coroutine.h"
#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/wrap.h"

#define DISARMS_ITSELF (1U << 31) /* SS_AUTODISARM, which glibc does not name */

enum { ROOM_FOR_TICKS = 64 * 1024 };

/*
 * The program's handlers share the stack that ticks arrive on, so the larger of the two is used.
 * One that disarms itself is for handlers that switch contexts, which ours would not survive.
 */
static bool prefers_theirs(const struct thread *thread)
{
    const stack_t *theirs = &thread->alternate_stack;
    const size_t least =
        (unsigned)theirs->ss_flags & DISARMS_ITSELF ? ROOM_FOR_TICKS : thread->signal_stack.ss_size;
    return !(theirs->ss_flags & SS_DISABLE) && theirs->ss_size >= least;
}

static bool grow_spare(stack_t *spare, size_t size)
{
    if (spare->ss_size >= size)
        return true;
    const size_t guard_size = (size_t)getpagesize();
    char *pages = system_allocate(guard_size + size);
    if (!pages)
        return false;
    SYSTEM(mprotect, pages, guard_size, PROT_NONE);
    if (spare->ss_sp)
        system_free((char *)spare->ss_sp - guard_size, guard_size + spare->ss_size);
    *spare = (stack_t){ .ss_sp = pages + guard_size, .ss_size = size };
    return true;
}

void signal_stack_replace(struct thread *thread)
{
    const stack_t *theirs = &thread->alternate_stack;
    const bool has_spare =
        prefers_theirs(thread) && grow_spare(&thread->spare_stack, theirs->ss_size);
    thread->spare_stack.ss_flags = theirs->ss_flags;
    SYSTEM(sigaltstack, has_spare ? &thread->spare_stack : &thread->signal_stack, NULL);
}

void signal_stack_attach(struct thread *thread)
{
    thread->coroutine = (struct coroutine){ 0 };
    SYSTEM(sigaltstack, NULL, &thread->alternate_stack);
    if (signals_owned())
        SYSTEM(sigaltstack,
               prefers_theirs(thread) ? &thread->alternate_stack : &thread->signal_stack, NULL);
}

bool signal_stack_detach(struct thread *thread)
{
    return SYSTEM(sigaltstack, &thread->alternate_stack, NULL) == 0;
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = thread_self;
    if (!thread || process_is_vfork_child())
        return NEXT(sigaltstack)(stack, old);
    struct thread_guard guard = thread_enter(thread);
    stack_t previous = thread->alternate_stack, real = { 0 };
    /* Let the kernel judge the request before putting our stack back. */
    const long result = SYSTEM(sigaltstack, stack, &real);
    if (result == 0 && stack) {
        guard.mask &= ~thread->coroutine.shield;
        signal_stack_attach(thread);
        coroutine_expect(thread, guard.mask);
    }
    thread_leave(thread, &guard);
    if (result != 0) {
        errno = (int)-result;
        return -1;
    }
    if (!(previous.ss_flags & SS_DISABLE))
        previous.ss_flags |= real.ss_flags & SS_ONSTACK;
    if (old)
        *old = previous;
    return 0;
}

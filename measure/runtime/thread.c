#include "measure/runtime/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>
#include <unistd.h>

#include "common/clock.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/signal_stack.h"
#include "measure/runtime/system.h"
#include "measure/runtime/wrap.h"

enum {
    CONTROL_BLOCK_ROOM = 8192,
    ROOMY_SIGNAL_STACK = 2 * 1024 * 1024,
    SMALL_SIGNAL_STACK = 256 * 1024,
    LONGEST_ATTACH_NS = 100 * 1000 * 1000,
};

extern void *__libc_stack_end;

__thread struct thread *thread_self;

static struct thread *_Atomic all_threads;
static _Atomic uint32_t thread_count, live_threads;
static pthread_key_t exit_key;

struct thread_guard thread_enter(struct thread *thread)
{
    struct thread_guard guard = { .saved_errno = errno };
    const uint64_t all = UINT64_MAX;
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &all, &guard.mask, sizeof all);
    guard.was_busy = thread->busy;
    thread->busy = true;
    return guard;
}

void thread_leave(struct thread *thread, const struct thread_guard *guard)
{
    thread->busy = guard->was_busy;
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &guard->mask, NULL, sizeof guard->mask);
    errno = guard->saved_errno;
}

void thread_work(struct thread *thread, void (*work)(void *), void *argument)
{
    if (!thread->busy && process_is_vfork_child())
        return;
    const struct thread_guard guard = thread_enter(thread);
    if (guard.was_busy)
        work(argument);
    else
        arch_call_on_stack(work, argument, thread->work_stack + WORK_STACK_SIZE);
    thread_leave(thread, &guard);
}

void thread_unwind(struct thread *thread, struct unwinder *unwinder,
                   uint64_t registers[ARCH_REGISTERS])
{
    const uint64_t effort = thread->stack.effort; /* of the latest tick, for the ticker */
    unwinder->bounds = thread->unwinder.bounds;
    unwinder->entry_sp = thread->unwinder.entry_sp;
    unwind(unwinder, registers, &thread->stack);
    thread->stack.effort = effort;
}

/* The program's SA_ONSTACK handlers run there too, and may expect a normal stack. More would upset
 * mlockall. */
static size_t signal_stack_size(void)
{
    struct rlimit space = { 0, 0 }, data = { 0, 0 };
    SYSTEM(prlimit64, 0, RLIMIT_AS, NULL, &space);
    SYSTEM(prlimit64, 0, RLIMIT_DATA, NULL, &data);
    return (space.rlim_cur & data.rlim_cur) == RLIM_INFINITY ? ROOMY_SIGNAL_STACK
                                                             : SMALL_SIGNAL_STACK;
}

static struct thread *allocate_thread(void)
{
    const size_t guard_size = (size_t)getpagesize(), stack_size = signal_stack_size();
    char *pages = system_allocate(guard_size + stack_size + sizeof(struct thread));
    if (!pages)
        return NULL;
    SYSTEM(mprotect, pages, guard_size, PROT_NONE);
    struct thread *thread = (struct thread *)(pages + guard_size + stack_size);
    thread->signal_stack = (stack_t){ .ss_sp = pages + guard_size, .ss_size = stack_size };
    thread->in_use = true;
    thread->next = all_threads;
    while (!atomic_compare_exchange_weak(&all_threads, &thread->next, thread)) {
    }
    return thread;
}

static struct thread *acquire_thread(void)
{
    struct thread *thread = all_threads;
    while (thread && (thread->in_use || atomic_exchange(&thread->in_use, true)))
        thread = thread->next;
    if (!thread && !(thread = allocate_thread()))
        return NULL;
    thread->number = thread_count++;
    live_threads++;
    thread->destructor_rounds = 0;
    thread->region_key = 0;
    guest_reset(thread);
    return thread;
}

static void begin_recording(struct thread *thread)
{
    thread->kernel_id = (int)SYSTEM(gettid);
    thread->cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    thread->last_node = 0;
    thread->stack.effort = thread->stack_key = 0;
    stream_begin_thread(&thread->stream, thread->number, (uint32_t)thread->kernel_id);
}

static void end_thread(void *opaque)
{
    struct thread *thread = opaque;
    /* Come last, after the program's own destructors. */
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(exit_key, thread);
        return;
    }
    if (!process_is_measured())
        return;
    if (!--live_threads) { /* the exit handlers will run on this one */
        collectors_settle(thread);
        return;
    }
    collectors_detach(thread);
    struct thread_guard guard = thread_enter(thread);
    guard.mask |= mask_believed(&thread->mask, guard.mask);
    const bool reusable = signal_stack_detach(thread);
    thread_self = NULL;
    thread_leave(thread, &guard);
    thread->in_use = !reusable;
}

/* For a thread that we did not start. */
static void find_stack(struct thread *thread)
{
    pthread_attr_t attributes;
    void *start;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &start, &size) == 0)
        thread->unwinder.bounds = (struct readable){ (uintptr_t)start, (uintptr_t)start + size };
    pthread_attr_destroy(&attributes);
}

struct thread *thread_adopt_first(void)
{
    struct thread *thread = pthread_key_create(&exit_key, end_thread) ? NULL : acquire_thread();
    if (!thread)
        return NULL;
    struct rlimit limit = { 0, 0 };
    SYSTEM(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    const uintptr_t top = (uintptr_t)__libc_stack_end, most = UINT64_C(1) << 36;
    thread->unwinder.entry_sp = top;
    thread->unwinder.bounds =
        (struct readable){ top - (limit.rlim_cur < most ? limit.rlim_cur : most), top };
    if (SYSTEM(gettid) != SYSTEM(getpid))
        find_stack(thread);
    thread_self = thread;
    pthread_setspecific(exit_key, thread);
    begin_recording(thread);
    return thread;
}

void thread_visit_all(void (*visit)(struct thread *thread))
{
    for (struct thread *each = all_threads; each; each = each->next)
        visit(each);
}

void thread_keep_only(struct thread *thread)
{
    collectors_disown();
    thread->next = NULL;
    all_threads = thread;
    thread->number = 0;
    thread_count = live_threads = 1;
    stream_forget(&thread->stream);
    begin_recording(thread);
    thread->cpu_time = 0;
}

static void begin_thread(struct thread *thread)
{
    struct thread_guard guard = thread_enter(thread);
    /* glibc keeps a thread's control block at the top of its stack. */
    const uintptr_t top = (uintptr_t)pthread_self();
    thread->unwinder.entry_sp = 0;
    thread->unwinder.bounds =
        (struct readable){ top - thread->stack_size + CONTROL_BLOCK_ROOM, top };
    thread_self = thread;
    pthread_setspecific(exit_key, thread);
    begin_recording(thread);
    thread->cpu_time = 0;
    mask_attach(&thread->mask, thread->inherited_blocked, &guard.mask);
    signal_stack_attach(thread);
    collectors_attach(thread);
    thread->attachments++;
    SYSTEM(futex, &thread->attachments, FUTEX_WAKE_PRIVATE, INT_MAX);
    ticker_start(thread, 0);
    thread_leave(thread, &guard);
}

struct thread *thread_adopt(void)
{
    struct thread *thread = process_is_measured() ? acquire_thread() : NULL;
    if (!thread)
        return NULL;
    thread->inherited_blocked = 0;
    thread->routine = NULL;
    thread->stack_size = CONTROL_BLOCK_ROOM;
    begin_thread(thread);
    find_stack(thread);
    return thread;
}

struct thread *thread_create_for_gpu(uint32_t device, uint32_t stream)
{
    struct thread *thread = system_allocate(sizeof *thread);
    if (!thread)
        return NULL;
    thread->number = thread_count++;
    stream_begin_thread(&thread->stream, thread->number, 0);
    stream_define(&thread->stream, LOG_GPU_STREAM, (uint64_t[]){ device, stream }, 2, NULL);
    return thread;
}

static void *run_posix_thread(void *opaque)
{
    struct thread *thread = opaque;
    begin_thread(thread);
    return ((void *(*)(void *))thread->routine)(thread->argument);
}

static int run_c11_thread(void *opaque)
{
    struct thread *thread = opaque;
    begin_thread(thread);
    return ((thrd_start_t)thread->routine)(thread->argument);
}

static size_t stack_size(const pthread_attr_t *attributes)
{
    size_t size = 0;
    pthread_attr_t defaults;
    if (attributes) {
        pthread_attr_getstacksize(attributes, &size);
    } else if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &size);
        pthread_attr_destroy(&defaults);
    }
    return size;
}

/* NULL if the new thread will not be measured. */
static struct thread *prepare_thread(void *routine, void *argument,
                                     const pthread_attr_t *attributes)
{
    process_start(); /* another library's constructor may run before ours */
    if (!process_is_measured() || (thread_self && thread_self->busy))
        return NULL;
    struct thread *thread = acquire_thread();
    if (!thread) {
        process_note_once(NOTE_NO_MEMORY, "some threads were not measured for lack of memory");
        return NULL;
    }
    thread->inherited_blocked = mask_believed_now();
    thread->routine = routine;
    thread->argument = argument;
    thread->stack_size = stack_size(attributes);
    return thread;
}

struct creation {
    uint32_t attachments;
    bool opens_counters;
};

/*
 * While it opens its counters, a new thread briefly holds the lowest free descriptor. Its creator,
 * whose code knows nothing of that, must not meet it.
 */
static void await_attachment(struct thread *thread, struct creation creation, bool created)
{
    const uint32_t before = creation.attachments;
    const struct timespec patience = { 0, LONGEST_ATTACH_NS };
    if (!created) {
        live_threads--;
        thread->in_use = false;
    }
    while (created && creation.opens_counters && thread->attachments == before &&
           SYSTEM(futex, &thread->attachments, FUTEX_WAIT_PRIVATE, before, &patience) !=
               -ETIMEDOUT) {
    }
}

EXPORTED int pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    struct thread *thread = prepare_thread(routine, argument, attributes);
    if (!thread)
        return NEXT(pthread_create)(id, attributes, routine, argument);
    const struct creation creation = { thread->attachments, collectors_plan(thread) };
    const int result = NEXT(pthread_create)(id, attributes, run_posix_thread, thread);
    await_attachment(thread, creation, result == 0);
    return result;
}

EXPORTED int thrd_create(thrd_t *id, thrd_start_t routine, void *argument)
{
    struct thread *thread = prepare_thread(routine, argument, NULL);
    if (!thread)
        return NEXT(thrd_create)(id, routine, argument);
    const struct creation creation = { thread->attachments, collectors_plan(thread) };
    const int result = NEXT(thrd_create)(id, run_c11_thread, thread);
    await_attachment(thread, creation, result == thrd_success);
    return result;
}

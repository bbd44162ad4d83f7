#include "measure/runtime/process.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "measure/runtime/control.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/host.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/signal_stack.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/table.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/waits.h"
#include "measure/runtime/wrap.h"
#include "measure/shared/settings.h"

static long own_pid; /* 0 if measuring never began */
static bool has_log, is_launched_program, has_tried_exec;
static _Atomic bool has_finished;
volatile bool *process_owns_memory = &(bool){ true };
static _Atomic unsigned noted_topics;
static __thread volatile unsigned fork_depth; /* a signal handler may fork during a fork */

bool process_is_measured(void)
{
    return has_log && SYSTEM(getpid) == own_pid;
}

bool process_may_record(void)
{
    return has_log && !fork_depth && *process_owns_memory;
}

bool process_is_vfork_child(void)
{
    return own_pid && SYSTEM(getpid) != own_pid;
}

void process_note(const char *text, const char *detail)
{
    struct thread *thread = thread_self;
    if (!thread || !process_is_measured())
        return;
    char line[512];
    char *end = mempcpy(line, text, strnlen(text, 250));
    if (detail)
        end = mempcpy(stpcpy(end, ": "), detail, strnlen(detail, 250));
    *end = '\0';
    const struct thread_guard guard = thread_enter(thread);
    LOG_ADD(note_count, 1);
    stream_define(&thread->stream, LOG_NOTE, NULL, 0, (const char *[]){ line, NULL });
    thread_leave(thread, &guard);
}

void process_note_once(enum note_topic topic, const char *text)
{
    if (!(atomic_fetch_or(&noted_topics, 1U << topic) & 1U << topic))
        process_note(text, NULL);
}

void process_note_uncounted(void)
{
    process_note_once(NOTE_CALLS_MEMORY, "some calls were not counted for lack of memory");
}

static void note_unfinished_fork(void)
{
    process_note_once(NOTE_LEFT_FORK,
                      "a signal handler interrupted fork and did not return to it, so "
                      "later calls and stacks are missing");
}

void process_end(enum log_ending ending)
{
    if (!process_is_measured())
        return;
    if (fork_depth)
        note_unfinished_fork();
    struct thread *thread = thread_self;
    /* After an exec has failed, more attempts may follow, each of which would use up a period. */
    if (thread && !thread->busy && (ending == LOG_EXITED || !has_tried_exec))
        collectors_settle(thread);
    if (thread && !thread->busy && ending != LOG_EXITED)
        collectors_before_exec(thread);
    else if (thread && !thread->busy && !atomic_exchange(&has_finished, true))
        collectors_finish(thread);
    has_tried_exec = true;
    control_is_paused(); /* the header learns of a signal that no tick has noticed */
    log_header->exec_cpu_clock =
        thread ? ticker_charged(thread) : clock_ns(CLOCK_THREAD_CPUTIME_ID);
    /* An exec may fail, so it is the next image that removes an empty log. */
    log_end(ending, is_launched_program || ending != LOG_EXITED);
}

/* Registered before main, so it runs after the program's exit handlers and all destructors. */
static void at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    process_end(LOG_EXITED);
}

static void at_quick_end(void)
{
    process_end(LOG_EXITED);
}

EXPORTED void _exit(int status)
{
    process_end(LOG_EXITED);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
    process_end(LOG_EXITED);
    NEXT(_Exit)(status);
    __builtin_unreachable();
}

/* A tick during a slow fork would restart it, again and again. */
static __thread volatile uint64_t blocked_for_fork;

static void before_fork(void)
{
    const uint64_t ticks = signals_owned();
    uint64_t mask = 0;
    if (!fork_depth)
        guest_notice_jump();
    SYSTEM(rt_sigprocmask, SIG_BLOCK, &ticks, &mask, sizeof ticks);
    /* If ticks were not blocked, a handler has jumped out of the earlier fork. */
    if (!fork_depth)
        frame_rules_pause();
    else if (ticks & ~mask)
        note_unfinished_fork();
    fork_depth = ticks & ~mask ? 1 : fork_depth + 1;
    if (fork_depth == 1)
        blocked_for_fork = ticks & ~mask;
}

/* Other handlers of the fork may have changed the rest of the mask. */
static void unblock(uint64_t ticks)
{
    SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &ticks, NULL, sizeof ticks);
}

static void after_fork_in_parent(void)
{
    const uint64_t ticks = blocked_for_fork;
    if (fork_depth && !--fork_depth)
        frame_rules_resume(false);
    if (!fork_depth)
        unblock(ticks);
}

static void after_fork_in_child(void)
{
    const uint64_t ticks = blocked_for_fork;
    fork_depth = 0;
    frame_rules_resume(true);
    struct thread *thread = thread_self;
    own_pid = SYSTEM(getpid);
    *process_owns_memory = true;
    is_launched_program = has_tried_exec = false;
    has_finished = false;
    noted_topics = 0;
    /* A signal handler that has forked may return to a collector, which needs its state as it is.
     */
    const bool is_at_rest = thread && !thread->busy && !(thread->guest && thread->guest->inside),
               had_log = has_log;
    has_log = had_log && is_at_rest && log_create();
    if (has_log) {
        const struct thread_guard guard = thread_enter(thread);
        control_forked();
        thread_keep_only(thread);
        metrics_define(thread);
        host_define_tracks(thread);
        tables_define(thread);
        collectors_attach(thread);
        if (thread->mask.given_up)
            collectors_silence(thread);
        ticker_start(thread, 0);
        thread_leave(thread, &guard);
    } else if (had_log) {
        log_abandon();
        if (is_at_rest)
            collectors_disown();
    }
    unblock(ticks);
}

long process_fork(long (*make_child)(const long *arguments), const long *arguments)
{
    if (!process_is_measured())
        return make_child(arguments);
    before_fork();
    const long child = make_child(arguments);
    const int saved_errno = errno;
    (child ? after_fork_in_parent : after_fork_in_child)();
    errno = saved_errno;
    return child;
}

#if __GLIBC_PREREQ(2, 34)
static long fork_without_handlers(const long *unused)
{
    (void)unused;
    return NEXT(_Fork)();
}

EXPORTED pid_t _Fork(void)
{
    /* In a static program fork itself comes through here, with our handlers already at work. */
    return (pid_t)(fork_depth ? fork_without_handlers(NULL)
                              : process_fork(fork_without_handlers, NULL));
}
#endif

static void start_collecting(struct thread *thread, const char *folder, const char *events)
{
    struct thread_guard guard = thread_enter(thread);
    modules_start();
    const char *failure = frame_rules_start();
    if (failure)
        process_note("there are no call stacks, since libunwind could not be loaded", failure);
    control_start(folder);
    collectors_configure(events);
    metrics_define(thread);
    host_define_tracks(thread);
    tables_define(thread);
    thread->cpu_time = log_image_cpu_clock();
    collectors_attach(thread);
    mask_attach(&thread->mask, 0, &guard.mask); /* by now every collector has its signal */
    signal_stack_attach(thread);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    on_exit(at_exit, NULL);
    at_quick_exit(at_quick_end);
    ticker_start(thread, thread->cpu_time);
    thread_leave(thread, &guard);
}

static void watch_for_copies(void)
{
    volatile bool *flag = system_allocate_flag();
    if (!flag)
        return;
    *flag = true;
    process_owns_memory = flag;
}

static void start(const char *folder, const char *events, bool traced)
{
    const char *launcher = getenv(SETTING_LAUNCHER);
    if (!log_configure(folder, traced) || !log_create())
        return;
    own_pid = log_header->pid;
    watch_for_copies();
    is_launched_program = launcher && strtol(launcher, NULL, 10) == log_header->parent_pid;
    struct thread *thread = thread_adopt_first();
    has_log = thread != NULL;
    if (thread)
        start_collecting(thread, folder, events);
    else
        log_header->stop_cause = ENOMEM;
}

bool process_start_late(const char *folder, const char *events)
{
    if (!own_pid)
        start(folder, events, false);
    return has_log;
}

__attribute__((constructor(101))) void process_start(void)
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&started))
        return;
    const int saved_errno = errno;
    wrap_resolve_all();
    const bool wanted = linkage_prepare();
    const char *folder = getenv(SETTING_FOLDER), *events = getenv(SETTING_EVENTS);
    if (wanted && folder && events)
        start(folder, events, setting_is_on(SETTING_TRACE));
    if (blocking_calls_route)
        blocking_calls_route(waits_are_needed());
    errno = saved_errno;
}

/* The life of MPI in a process, and the path that each call takes. */
#include "measure/mpi/collector.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "measure/mpi/absent.h"
#include "measure/mpi/alone.h"
#include "measure/mpi/record.h"
#include "measure/mpi/reports.h"
#include "measure/mpi/sites.h"
#include "measure/mpi/traffic.h"
#include "measure/runtime/control.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/system.h"
#include "measure/shared/hush.h"

enum { PCONTROL_OFF, PCONTROL_ON, PCONTROL_RESET, PCONTROL_VERBOSE, PCONTROL_CONCISE };

static struct mpip_flags flags;
static unsigned depth;
static enum detail detail;
static bool is_wanted, has_begun;
static _Atomic bool is_on; /* from MPI_Init to MPI_Finalize */

/* What follow_pauses last found, and when. */
static _Atomic bool is_paused;
static _Atomic uint64_t seen_changes;
static uint64_t seen_at, seen_paused_time;

/* It is never held while MPI may block. */
static atomic_flag lock = ATOMIC_FLAG_INIT;

static bool try_lock(void)
{
    return !atomic_flag_test_and_set_explicit(&lock, memory_order_acquire);
}

static void take_lock(void)
{
    while (!try_lock())
        SYSTEM(sched_yield);
}

static void drop_lock(void)
{
    atomic_flag_clear_explicit(&lock, memory_order_release);
}

__attribute__((noinline)) static bool begin_thread(struct call *call)
{
    struct thread *thread = call->thread = thread_self ? thread_self : thread_adopt();
    if (!thread || thread->busy)
        return false;
    if (!thread->mpi)
        thread->mpi = system_allocate(sizeof *thread->mpi);
    struct mpi_thread *own = call->own = thread->mpi;
    if (!own)
        process_note_uncounted();
    if (own && own->number_plus_one != thread->number + 1) {
        own->current = NULL;
        traffic_begin_thread();
        record_begin_thread(thread, own);
    }
    return own && own->unfinished;
}

/* Sets the call's `thread` and `own`. False if the thread cannot be measured. */
static inline bool find_thread(struct call *call)
{
    struct thread *thread = call->thread = thread_self;
    const struct mpi_thread *own = call->own = thread ? thread->mpi : NULL;
    return own && own->number_plus_one == thread->number + 1 ? !thread->busy && own->unfinished
                                                             : begin_thread(call);
}

struct nesting {
    const struct call *call;
    const struct arch_entry *entry;
    bool is_so;
};

static void look_for_outer_call(void *opaque)
{
    struct nesting *nesting = opaque;
    struct mpi_thread *own = nesting->call->own;
    own->unwinder.bounds = nesting->call->thread->unwinder.bounds;
    nesting->is_so = unwind_finds_own(&own->unwinder, nesting->entry, own->current);
}

/* An error handler may have jumped out of the outer call, or thrown an exception. */
static bool is_nested(const struct call *call, const struct arch_entry *entry)
{
    const struct call *outer = call->own->current;
    const struct readable *stack = &call->thread->unwinder.bounds;
    if (!outer || (uintptr_t)outer - stack->start >= stack->end - stack->start)
        return outer != NULL;
    struct nesting nesting = { call, entry,
                               .is_so = outer->self == outer &&
                                        (call < outer || (uintptr_t)call >= stack->end) };
    if (nesting.is_so)
        thread_work(call->thread, look_for_outer_call, &nesting);
    if (!nesting.is_so)
        record_exit(call->own);
    return nesting.is_so;
}

/*
 * Under the lock. Of several changes only the latest has a known time, so what was measured between
 * them becomes one stretch of the right length.
 */
static void update_spans(struct thread *thread)
{
    const uint64_t changes = control_changes();
    const bool pauses = control_is_paused();
    const uint64_t latest = control_changed_at(), time = latest > seen_at ? latest : seen_at;
    const uint64_t paused_time = control_paused_time(time),
                   paused = paused_time > seen_paused_time ? paused_time - seen_paused_time : 0,
                   measured = time - seen_at > paused ? time - seen_at - paused : 0;
    if (is_paused && measured)
        record_span(thread, true, time - measured);
    record_span(thread, false, is_paused ? time : seen_at + measured);
    record_span(thread, !pauses, time);
    seen_at = time;
    seen_paused_time = paused_time;
    is_paused = pauses;
    seen_changes = changes;
}

static inline void follow_pauses(struct thread *thread)
{
    if (seen_changes == control_changes())
        return;
    take_lock();
    update_spans(thread);
    drop_lock();
}

/* What cannot be written now is left to the next call. */
static void on_pause(struct thread *thread)
{
    const struct mpi_thread *own = thread->mpi;
    if (!is_on || !own || own->number_plus_one != thread->number + 1 || own->current || !try_lock())
        return;
    if (is_on)
        update_spans(thread);
    drop_lock();
}

/* A rank is known by its spans, so it has one even if it stays paused. */
static void begin_spans(struct thread *thread)
{
    seen_changes = control_changes();
    is_paused = control_is_paused();
    seen_at = log_now();
    seen_paused_time = control_paused_time(seen_at);
    record_span(thread, true, seen_at);
    record_span(thread, !is_paused, seen_at);
    control_watch(on_pause);
}

static void begin(struct call *call, const struct arch_entry *entry)
{
    int rank = 0, size = 0;
    const bool is_known = library_describe((const void *)entry->return_address);
    if (is_known) {
        mpi.Comm_rank(mpi.abi.world, &rank);
        mpi.Comm_size(mpi.abi.world, &size);
    }
    if (!is_wanted)
        HUSHED(alone_begin(is_known, rank, size));
    if (!is_wanted || !process_is_measured() || !find_thread(call))
        return;
    if (!is_known) {
        process_note("MPI calls were not counted, since the library is of no known kind",
                     "configure --with-mpicc=ITS-COMPILER-WRAPPER adds it");
        return;
    }
    log_header->rank = rank;
    log_header->rank_count = (uint32_t)size;
    log_has_calls(LOG_MPI);
    if (*flags.fault)
        process_note("a word in " MPIP_VARIABLE " was not understood", flags.fault);
    if (flags.starts_paused)
        control_set_paused(true);
    if (!log_is_traced)
        stopwatch_use_cycles();
    communicators_start();
    begin_spans(call->thread);
    is_on = true;
}

/* One may call the other, or its PMPI_ name. */
static int initialise(struct call *call, const struct arch_entry *entry)
{
    const bool is_first = !has_begun;
    has_begun = true;
    absent_unbind();
    const int result = mpi_pass_on(call);
    if (is_first && result == 0)
        UNCOUNTED(begin(call, entry));
    return result;
}

/* What it calls, such as the destructors of attributes, lies outside the application's time. */
static int finalise(struct call *call)
{
    is_on = false;
    take_lock();
    record_span(call->thread, false, log_now());
    record_flush(call->thread, call->own);
    drop_lock();
    if (alone_is_so()) {
        log_end(LOG_EXITED, true);
        log_sync();
    }
    const int result = mpi_pass_on(call);
    HUSHED(reports_finish(&flags, alone_is_so() && !flags.has_no_report && !log_header->rank));
    return result;
}

static int control(struct call *call)
{
    const int level = (int)call->arguments[0];
    if (level == PCONTROL_RESET) {
        take_lock();
        record_span(call->thread, false, log_now());
        record_reset();
        record_span(call->thread, !is_paused, log_now());
        drop_lock();
        if (detail != DETAIL_TOTALS)
            process_note_once(NOTE_MPI_RESET, "MPI_Pcontrol reset MPI's totals, but the call tree, "
                                              "waits and time ranges still have the earlier calls");
    } else if (level == PCONTROL_VERBOSE || level == PCONTROL_CONCISE) {
        take_lock();
        HUSHED(reports_contribute(call->thread, level == PCONTROL_CONCISE));
        drop_lock();
        HUSHED(reports_write_if_complete(&flags));
    } else {
        control_set_paused(level == PCONTROL_OFF);
        follow_pauses(call->thread);
    }
    return mpi_pass_on(call);
}

static void before_free(const struct call *call)
{
    take_lock();
    traffic_before_free(call);
    drop_lock();
}

static void enter(struct call *call)
{
    const bool names_peer = call->site && detail == DETAIL_MESSAGES;
    call->own->watch.may_estimate = !log_is_traced;
    call->begin = stopwatch_read(&call->own->watch);
    if (names_peer) {
        take_lock();
        const struct message awaited = traffic_awaited(call);
        record_entry(call, &awaited);
        drop_lock();
    } else if (call->site) {
        record_entry(call, NULL);
    }
}

static int measure(struct call *call, const struct arch_entry *entry)
{
    call->site = is_paused ? NULL : sites_find(call, entry, depth);
    call->handle_count = call->message_count = 0;
    traffic_before(call);
    if (call->type->kind == CALL_FREE)
        before_free(call);
    enter(call);
    const int result = mpi_pass_on(call);
    call->end = stopwatch_read(&call->own->watch);
    take_lock();
    traffic_after(call, result);
    record_call(call);
    traffic_finish(call);
    drop_lock();
    return result;
}

int mpi_measure(struct call *call, const struct arch_entry *entry)
{
    const enum call_kind kind = call->type->kind;
    if (kind == CALL_INIT)
        return initialise(call, entry);
    if (!atomic_load_explicit(&is_on, memory_order_acquire) || !find_thread(call) ||
        is_nested(call, entry))
        return mpi_pass_on(call);
    call->own->current = call->self = call;
    follow_pauses(call->thread);
    if (kind == CALL_FREE_TYPE)
        before_free(call);
    const int result = kind == CALL_FINALIZE    ? finalise(call)
                       : kind == CALL_PCONTROL  ? control(call)
                       : kind == CALL_FREE_TYPE ? mpi_pass_on(call)
                                                : measure(call, entry);
    call->own->current = call->self = NULL;
    return result;
}

static const char *start(const struct tview_host *host, const struct tview_event *event)
{
    (void)host;
    const char *setting = strchr(event->argument, '=');
    depth = setting ? (unsigned)strtoul(setting + 1, NULL, 10) : 0;
    mpip_flags_parse(&flags, getenv(MPIP_VARIABLE));
    detail = strcmp(event->collector, "mpit") == 0  ? DETAIL_MESSAGES
             : strcmp(event->collector, "mpi") == 0 ? DETAIL_CALLS
                                                    : DETAIL_TOTALS;
    record_declare(detail, depth, flags.large);
    is_wanted = true;
    log_header->wants_calls |= 1 << LOG_MPI;
    return NULL;
}

static void settle(void)
{
    struct thread *thread = thread_self;
    if (is_on && thread->mpi && !thread->mpi->current)
        record_flush(thread, thread->mpi);
}

static void disown(struct thread *thread)
{
    is_on = false;
    thread->mpi = NULL;
}

static void forked(void)
{
    thread_visit_all(disown);
}

const struct tview_collector mpi_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "mpip",
    .start = start,
    .settle = settle,
    .forked = forked,
};

/*
 * The life of the collector for CUDA in a process. The driver starts it, so a process that never
 * uses CUDA never meets CUPTI. It is never stopped, since cuptiFinalize races with other threads.
 */
#include <stdatomic.h>
#include <stdlib.h>

#include "common/clock.h"
#include "measure/cuda/activity.h"
#include "measure/cuda/calls.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/wrap.h"
#include "measure/shared/cupti_library.h"

enum { BUFFER_SIZE = 1024 * 1024, FLUSH_PERIOD_NS = 500 * 1000 * 1000 };

struct cupti cupti;

static bool is_wanted;
static _Atomic bool is_on;
static _Atomic uint64_t next_flushes[2];

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_SIZE);
    *size = *buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size;
    if (is_on)
        cuda_activity_read(buffer, used);
    free(buffer);
}

static uint64_t CUPTIAPI read_clock(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* Not when a thread leaves by _exit or a signal: any thread may then hold CUPTI's locks. */
static void flush_at_exit(void)
{
    if (!is_on || !process_is_measured())
        return;
    if (cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS) {
        log_header->gpu_launches_unflushed = 0;
        cuda_activity_end();
    }
    cuda_activity_read(NULL, 0);
}

/*
 * So that a job that is killed keeps all but its latest operations. CUPTI holds back a buffer with
 * one that has not ended, so a flush after a launch must not take the turn of one after a wait.
 */
static void flush_now_and_then(_Atomic uint64_t *next)
{
    const uint64_t now = log_now();
    uint64_t due = *next;
    if (now >= due && atomic_compare_exchange_strong(next, &due, now + FLUSH_PERIOD_NS))
        cupti.ActivityFlushAll(0);
}

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *data)
{
    (void)unused;
    const CUpti_CallbackData *call = data;
    if (!is_on || (domain != CUPTI_CB_DOMAIN_RUNTIME_API && domain != CUPTI_CB_DOMAIN_DRIVER_API))
        return;
    const enum cuda_call kind = cuda_calls_follow(domain, id, call);
    const bool is_entry = call->callbackSite == CUPTI_API_ENTER;
    if (kind == CUDA_STARTS_WORK && is_entry)
        LOG_ADD(gpu_launches_unflushed, 1);
    else if (kind == CUDA_RESETS && is_entry)
        cupti.ActivityFlushAll(0);
    else if (kind != CUDA_OTHER && !is_entry)
        flush_now_and_then(&next_flushes[kind == CUDA_WAITS]);
}

static const char *load(void)
{
    void *library = cupti_library_open();
    if (!library)
        return dlerror();
#define X(name)                                                                                    \
    if (!(cupti.name = (__typeof__(cupti.name))dlsym(library, "cupti" #name)))                     \
        return dlerror();
    CUPTI_FUNCTIONS(X)
#undef X
    return NULL;
}

/* Kernels that are traced as concurrent ones run as they would without us. */
static CUptiResult enable(CUpti_SubscriberHandle subscriber)
{
    static const CUpti_ActivityKind kinds[] = { CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                CUPTI_ACTIVITY_KIND_MEMCPY,
                                                CUPTI_ACTIVITY_KIND_MEMCPY2,
                                                CUPTI_ACTIVITY_KIND_MEMSET };
    CUptiResult result = cupti.ActivityRegisterTimestampCallback(read_clock);
    result = result ? result : cupti.ActivityRegisterCallbacks(give_buffer, take_buffer);
    result = result ? result : cupti.EnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
    result = result ? result : cupti.EnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    for (size_t i = 0; !result && i < sizeof kinds / sizeof *kinds; i++)
        result = cupti.ActivityEnable(kinds[i]);
    return result;
}

/* Returns NULL, or why it failed. */
static const char *start(void)
{
    const char *cause = load();
    if (cause)
        return cause;
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = cupti.Subscribe(&subscriber, on_call, NULL);
    if (!result && (result = enable(subscriber)))
        cupti.Unsubscribe(subscriber);
    if (result && (cupti.GetResultString(result, &cause) || !cause))
        cause = "CUPTI fails";
    return cause;
}

/* The driver calls this as it starts. */
EXPORTED int InitializeInjection(void);
int InitializeInjection(void)
{
    static atomic_flag has_started = ATOMIC_FLAG_INIT;
    if (!is_wanted || !process_is_measured() || atomic_flag_test_and_set(&has_started))
        return 1;
    if (!thread_self)
        thread_adopt();
    log_has_calls(LOG_CUDA);
    const char *cause;
    UNCOUNTED(cause = start());
    if (cause) {
        process_note(
            "no GPU was measured; CUPTI needs a driver as new as itself, and no other profiler",
            cause);
        return 1;
    }
    next_flushes[0] = next_flushes[1] = log_now() + FLUSH_PERIOD_NS;
    if (thread_self)
        cuda_activity_begin(thread_self);
    is_on = true;
    atexit(flush_at_exit); /* now, so that it comes before the runtime's own */
    return 1;
}

static const char *start_collector(const struct tview_host *host, const struct tview_event *event)
{
    (void)host, (void)event;
    cuda_activity_declare();
    cuda_calls_declare();
    log_header->wants_calls |= 1 << LOG_CUDA;
    is_wanted = true;
    return NULL;
}

/* A child cannot use its parent's CUDA. */
static void disown(struct thread *thread)
{
    is_on = false;
    thread->cuda = NULL;
}

static void forked(void)
{
    thread_visit_all(disown);
}

const struct tview_collector cuda_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "cuda",
    .start = start_collector,
    .forked = forked,
};

/*
 * The stand-in for CUPTI. It keeps to what cupti_activity.h promises, and aborts on a call that
 * breaks a rule there. Full buffers come back on a thread of its own. With DROP=N it loses every
 * Nth record, and with TAKEN another profiler has subscribed.
 */
#include <assert.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stand_in.h"

struct filling {
    uint8_t *bytes;
    size_t size, used;
    uint64_t complete_at;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc callback;
static void *callback_data;
static bool domains[CUPTI_CB_DOMAIN_SIZE], kinds[CUPTI_ACTIVITY_KIND_COUNT], has_kinds;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc read_clock;
static struct filling current;
static size_t records;
static size_t dropped;
static pid_t owner;

static void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const CUpti_CallbackData *data)
{
    if (callback && domains[domain])
        callback(callback_data, domain, id, data);
}

static size_t size_of(const CUpti_Activity *record)
{
    return record->kind == CUPTI_ACTIVITY_KIND_MEMCPY    ? sizeof(CUpti_ActivityMemcpy6)
           : record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2 ? sizeof(CUpti_ActivityMemcpyPtoP4)
           : record->kind == CUPTI_ACTIVITY_KIND_MEMSET  ? sizeof(CUpti_ActivityMemset4)
                                                         : sizeof(CUpti_ActivityKernel10);
}

/* An operation that has not ended has no times yet. */
static void *deliver(void *unused)
{
    const uint64_t now = driver_now();
    for (size_t at = 0; at < current.used; at += size_of((void *)(current.bytes + at))) {
        CUpti_ActivityKernel10 *kernel = (void *)(current.bytes + at);
        if (kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->end > now)
            kernel->start = kernel->end = 0;
    }
    complete(NULL, 0, current.bytes, current.size, current.used);
    current = (struct filling){ 0 };
    return unused;
}

static void on_record(union record *record, size_t size, uint64_t end)
{
    if (!kinds[record->any.kind])
        return;
    const uint64_t before = driver_now(), shown = read_clock();
    assert(before <= shown && shown <= driver_now()); /* or else times would need converting */
    pthread_mutex_lock(&lock);
    if (current.bytes && current.used + size > current.size) {
        pthread_t worker;
        while (driver_now() < current.complete_at)
            usleep(100);
        pthread_create(&worker, NULL, deliver, NULL);
        pthread_join(worker, NULL);
    }
    size_t most = 0;
    if (!current.bytes)
        request(&current.bytes, &current.size, &most);
    assert(!most && (uintptr_t)current.bytes % 8 == 0);
    const char *drop = getenv("DROP");
    if (drop && ++records % strtoul(drop, NULL, 10) == 0) {
        __atomic_fetch_add(&dropped, 1, __ATOMIC_RELAXED);
    } else {
        memcpy(current.bytes + current.used, record, size);
        current.used += size;
        current.complete_at = end > current.complete_at ? end : current.complete_at;
    }
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function,
                           void *userdata)
{
    if (callback || getenv("TAKEN"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *subscriber = (void *)&callback;
    callback = function;
    callback_data = userdata;
    owner = getpid();
    driver_hooks = (struct driver_hooks){ on_call, on_record };
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    assert(subscriber == (void *)&callback);
    callback = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain)
{
    assert(subscriber == (void *)&callback);
    domains[domain] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    assert(result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
    *str = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    assert(!has_kinds);
    read_clock = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    assert(kind != CUPTI_ACTIVITY_KIND_KERNEL); /* which would run kernels one after another */
    has_kinds = kinds[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    assert(owner == getpid());
    pthread_mutex_lock(&lock);
    if (current.bytes &&
        (flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED || current.complete_at <= driver_now()))
        deliver(NULL);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + size_of(*record) : buffer;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *count)
{
    assert(!context && !streamId);
    *count = __atomic_exchange_n(&dropped, 0, __ATOMIC_RELAXED);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId)
{
    *deviceId = context->device;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThreadStream,
                               uint32_t *streamId)
{
    assert(context && !perThreadStream);
    *streamId = stream->number;
    return CUPTI_SUCCESS;
}

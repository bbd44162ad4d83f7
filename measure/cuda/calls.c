#include "measure/cuda/calls.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/gpu_format.h"
#include "measure/runtime/control.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/sample.h"
#include "measure/runtime/system.h"
#include "measure/runtime/table.h"
#include "measure/shared/fields.h"

enum { MOST_CALLBACKS = 2048, REMEMBERED_CALLS = 1 << 18 };

struct cuda_thread {
    uint32_t number_plus_one;
    unsigned depth; /* a call of the runtime makes calls of the driver */
    const struct path *path;
    bool is_paused;
    uint64_t begin;
    struct map nodes; /* by path */
    bool named[2 * MOST_CALLBACKS];
    struct paths paths;
};

struct path_node {
    struct link link;
    uint32_t node;
};

/* A graph's launch has any number of records, so none can say that a call may be forgotten. */
static struct {
    pthread_mutex_t lock;
    struct map by_id;
    struct launch {
        struct link link;
        const struct path *path;
        bool is_paused;
    } * ring;
    uint64_t count;
} launches = { .lock = PTHREAD_MUTEX_INITIALIZER };

#define CALL_FIELDS NODE("site"), TIME("begin_s"), TIME("end_s"), SECONDS("time_s"), NAMED("call")

static const struct tview_table calls = { GPU_CALLS_TABLE, "each call that gives a GPU work",
                                          .fields = { CALL_FIELDS } };
static struct tview_table waits = { GPU_WAITS_TABLE, "each call that synchronises with a GPU",
                                    .fields = { CALL_FIELDS, INDEX("device"), INDEX("stream") } };
static uint32_t calls_table, waits_table;

void cuda_calls_declare(void)
{
    waits.fields[GPU_TIME].metric =
        1 + metric_declare(&(struct tview_metric){
                "GPU wait", "s", "the time of calls that synchronise with a GPU", 9, 0 });
    calls_table = table_declare(&calls);
    waits_table = table_declare(&waits);
}

static enum cuda_call classify(const char *name)
{
    if (strstr(name, "Synchronize"))
        return CUDA_WAITS;
    if (strstr(name, "DeviceReset"))
        return CUDA_RESETS;
    return (strstr(name, "Launch") || strstr(name, "Memcpy") || strstr(name, "Memset")) &&
                   !strstr(name, "Node") && !strstr(name, "HostFunc")
               ? CUDA_STARTS_WORK
               : CUDA_OTHER;
}

static enum cuda_call kind_of(uint32_t number, const char *name)
{
    static _Atomic uint8_t kinds_plus_one[2 * MOST_CALLBACKS];
    if (!kinds_plus_one[number])
        kinds_plus_one[number] = (uint8_t)(classify(name) + 1);
    return kinds_plus_one[number] - 1;
}

static struct cuda_thread *find_thread(struct thread *thread)
{
    if (!thread || thread->busy ||
        (!thread->cuda && !(thread->cuda = system_allocate(sizeof *thread->cuda))))
        return NULL;
    if (thread->cuda->number_plus_one != thread->number + 1)
        thread->cuda->depth = 0;
    thread->cuda->number_plus_one = thread->number + 1;
    return thread->cuda;
}

static bool is_nvidias(uint64_t frame)
{
    const char *name = frame_module_name(frame);
    static const char *const starts[] = { "libcuda.so", "libcudart.", "libcudart-", "libcupti" };
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* It ends in the function that the program has called, unless that is linked into the program. */
static void make_path(struct thread *thread, struct path *head, const void *unused)
{
    (void)head, (void)unused;
    struct stack *stack = &thread->stack;
    size_t count = 0;
    while (count < stack->depth && is_nvidias(stack->frames[count]))
        count++;
    if (count && !strstr(frame_module_name(stack->frames[count - 1]), "cupti") &&
        count < stack->depth)
        count--;
    stack_pop(stack, count);
    sample_shape_only(thread);
}

static void remember(uint32_t correlation, const struct cuda_thread *own)
{
    pthread_mutex_lock(&launches.lock);
    if (!launches.ring)
        launches.ring = system_allocate(REMEMBERED_CALLS * sizeof *launches.ring);
    if (launches.ring && !map_find(&launches.by_id, correlation)) {
        struct launch *launch = &launches.ring[launches.count % REMEMBERED_CALLS];
        if (launches.count >= REMEMBERED_CALLS &&
            map_find(&launches.by_id, launch->link.key) == launch)
            map_remove(&launches.by_id, &launch->link);
        *launch = (struct launch){ { correlation, NULL }, own->path, own->is_paused };
        launches.count += map_insert(&launches.by_id, &launch->link);
    }
    pthread_mutex_unlock(&launches.lock);
}

bool cuda_calls_find(uint32_t correlation, const struct path **path)
{
    pthread_mutex_lock(&launches.lock);
    const struct launch *launch = map_find(&launches.by_id, correlation);
    const bool counts = launch ? !launch->is_paused : !control_is_paused();
    *path = launch ? launch->path : NULL;
    pthread_mutex_unlock(&launches.lock);
    return counts;
}

struct naming {
    struct thread *thread;
    struct path_node *site;
    uint32_t number;
    const char *name;
};

static void name_call(void *opaque)
{
    const struct naming *naming = opaque;
    struct cuda_thread *own = naming->thread->cuda;
    naming->site->node = path_node(naming->thread, own->path, 0);
    if (!own->named[naming->number])
        table_define_name(naming->thread, FIRST_CUDA_NAME + naming->number, naming->name);
    own->named[naming->number] = true;
}

/* Only a call that has succeeded is sure to have valid handles. A stream is the first argument. */
static void find_awaited(const CUpti_CallbackData *call, uint64_t *cells)
{
    uint32_t number;
    if (!call->context || !call->functionReturnValue || *(const int *)call->functionReturnValue)
        return;
    if (cupti.GetDeviceId(call->context, &number) == CUPTI_SUCCESS)
        cells[WAIT_DEVICE] = number + UINT64_C(1);
    if (strstr(call->functionName, "StreamSynchronize") && call->functionParams &&
        cupti.GetStreamIdEx(call->context, *(const CUstream *)call->functionParams,
                            strstr(call->functionName, "_ptsz") != NULL, &number) == CUPTI_SUCCESS)
        cells[WAIT_STREAM] = number + UINT64_C(1);
}

static void record(struct thread *thread, bool is_wait, uint32_t number,
                   const CUpti_CallbackData *call)
{
    struct cuda_thread *own = thread->cuda;
    const uint64_t end = log_now();
    struct path_node *site = map_get(&own->nodes, (uintptr_t)own->path, sizeof *site);
    if (site && (!site->node || !own->named[number]))
        thread_work(thread, name_call,
                    &(struct naming){ thread, site, number, call->functionName });
    if (!site || site->node == STREAM_NO_NODE)
        return;
    uint64_t cells[WAIT_FIELDS] = { site->node, own->begin, end, end - own->begin,
                                    FIRST_CUDA_NAME + number };
    if (is_wait)
        find_awaited(call, cells);
    table_add_event(thread, is_wait ? waits_table : calls_table, cells,
                    is_wait ? WAIT_FIELDS : GPU_SHARED_FIELDS);
}

enum cuda_call cuda_calls_follow(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const CUpti_CallbackData *call)
{
    const uint32_t number = 2 * id + (domain == CUPTI_CB_DOMAIN_DRIVER_API);
    const enum cuda_call kind = id < MOST_CALLBACKS && call->functionName
                                    ? kind_of(number, call->functionName)
                                    : CUDA_OTHER;
    struct thread *thread = kind == CUDA_OTHER ? NULL : thread_self ? thread_self : thread_adopt();
    struct cuda_thread *own = find_thread(thread);
    if (!own)
        return CUDA_OTHER;
    if (call->callbackSite == CUPTI_API_EXIT) {
        /* The call that started CUDA was entered before there was anyone to tell. */
        if (!own->depth || --own->depth)
            return CUDA_OTHER;
        if (own->path && kind != CUDA_RESETS)
            record(thread, kind == CUDA_WAITS, number, call);
        return kind;
    }
    const bool is_outermost = !own->depth++;
    if (is_outermost) {
        own->is_paused = control_is_paused();
        own->path = own->is_paused ? NULL : paths_find(&own->paths, thread, 0, make_path, NULL);
    }
    if (kind == CUDA_STARTS_WORK)
        remember(call->correlationId, own);
    if (is_outermost)
        own->begin = log_now();
    return is_outermost ? kind : CUDA_OTHER;
}

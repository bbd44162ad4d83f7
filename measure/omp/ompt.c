/*
 * The tool for runtimes that have OMPT. OpenMP's specification fixes the numbers and the prototypes
 * here, so building needs no such runtime.
 */
#include <stdlib.h>

#include "measure/omp/collector.h"
#include "measure/omp/offload.h"
#include "measure/omp/ompt.h"
#include "measure/omp/stacks.h"
#include "measure/omp/teams.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/process.h"
#include "measure/runtime/wrap.h"
#include "measure/shared/settings.h"

typedef union {
    uint64_t value;
    void *pointer;
} tool_data;

enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_WAIT = 16,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27,
    ON_NEST_LOCK = 28,
    ON_TARGET = 33,
    ON_DATA_OPERATION = 34,
};
enum { SET_SOMETIMES = 3 };
enum { PARALLEL_IS_LEAGUE = 0x40000000 };
enum { SCOPE_BEGIN = 1, SCOPE_END = 2 }; /* bits */
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6, SYNC_REDUCTION = 7, SYNC_END_OF_PARALLEL = 9 };
enum { MUTEX_TEST = 2, MUTEX_TEST_NEST = 4, MUTEX_CRITICAL = 5, MUTEX_ORDERED = 7 };
enum {
    TASK_COMPLETE = 1,
    TASK_CANCEL = 3,
    TASK_DETACH = 4,
    TASK_EARLY_FULFILL = 5,
    TASK_LATE_FULFILL = 6,
    TASKWAIT_COMPLETE = 8
};
enum { TASK_IS_TARGET = 8, TASK_IS_TASKWAIT = 16 };
enum { TARGET = 1, TARGET_NOWAIT = 9 };
enum { DATA_TO_DEVICE = 2, DATA_FROM_DEVICE = 3, DATA_IS_ASYNC = 16 };

/*
 * A task's data: what it was doing, only while it is switched out, and a team that it opened or a
 * path that made it.
 *
 * LLVM's runtime has one such word for each thread. It lends that to a wait for dependences, and
 * aborts unless it is 0. So the data of that wait must stay 0, and that of a worker's implicit task
 * must be 0 when the last barrier begins, where it is copied to that word.
 */
enum { ACTIVITY_BITS = 7, HAS_OPENED = 8, LOW_BITS = 15 };

static _Atomic bool is_active;
static __thread bool makes_target_task;

static void keep_activity(tool_data *task, enum activity activity)
{
    if (task)
        task->value = (task->value & ~(uint64_t)ACTIVITY_BITS) | activity;
}

static void *pointer_of(const tool_data *task)
{
    return (void *)(task->value & ~(uint64_t)LOW_BITS);
}

/* Without a body or an address of the program's, the runtime opens it for itself. */
static void on_parallel_begin(tool_data *task, const void *frame, tool_data *parallel,
                              unsigned size, int flags, const void *address)
{
    (void)task, (void)frame, (void)size;
    struct omp_thread *own = omp_thread_enter();
    if (!own || !parallel)
        return;
    const void *body = own->next_body;
    const enum region_type type = flags & PARALLEL_IS_LEAGUE ? REGION_TEAMS : REGION_PARALLEL;
    own->next_body = NULL;
    own->return_address = address;
    parallel->pointer = body || address ? team_open(own, type, body) : NULL;
    if (parallel->pointer && type == REGION_TEAMS) /* a lone team's task does not name its league */
        team_join(own, parallel->pointer, 0, 1);
}

static void on_parallel_end(tool_data *parallel, tool_data *task, int flags, const void *address)
{
    (void)task, (void)flags, (void)address;
    struct omp_thread *own = omp_thread_self();
    if (own && parallel)
        team_close(own, parallel->pointer);
}

/* The opener's ends before the runtime lends the workers to another team. */
static void on_implicit_task(int scope, tool_data *parallel, tool_data *task, unsigned size,
                             unsigned number, int flags)
{
    (void)flags;
    struct team *team = scope == SCOPE_BEGIN && parallel ? parallel->pointer : NULL;
    struct omp_thread *own = team ? omp_thread_enter() : omp_thread_self();
    if (scope == SCOPE_BEGIN && task)
        task->value = own && team && own->visit == &team->visit ? (uintptr_t)team | HAS_OPENED : 0;
    if (own && team)
        team_join(own, team, number, size);
    else if (own && scope == SCOPE_END && task && task->value & HAS_OPENED)
        team_close(own, pointer_of(task));
}

/* The end of a region's last barrier comes without the region, and to a worker at any time. */
static void on_sync_wait(int kind, int scope, tool_data *parallel, tool_data *task,
                         const void *address)
{
    struct omp_thread *own = omp_thread_self();
    const enum activity wait =
        kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP ? AT_TASK_WAIT : AT_BARRIER;
    if (scope == SCOPE_BEGIN) /* the return from an untied task is not always reported */
        keep_activity(task, WORKING);
    if (!own || kind == SYNC_REDUCTION || !parallel || (wait == AT_BARRIER && !parallel->pointer))
        return;
    if (scope == SCOPE_BEGIN)
        team_wait(own, wait, kind == SYNC_END_OF_PARALLEL ? NULL : address);
    else if (kind != SYNC_END_OF_PARALLEL)
        team_end_wait(own, wait, WORKING);
}

/* A wait for dependences comes as a task that is made, and that ends without having begun. */
static void follow_dependences(int scope, const void *address)
{
    struct omp_thread *own = omp_thread_self();
    if (own && scope == SCOPE_BEGIN)
        team_wait(own, AT_TASK_WAIT, address);
    else if (own)
        team_end_wait(own, AT_TASK_WAIT, WORKING);
}

static void on_task_create(tool_data *creator, const void *frame, tool_data *task, int flags,
                           int has_dependences, const void *address)
{
    (void)creator, (void)frame, (void)has_dependences;
    if (flags & TASK_IS_TASKWAIT) {
        follow_dependences(SCOPE_BEGIN, address);
        return;
    }
    struct omp_thread *own =
        makes_target_task || flags & TASK_IS_TARGET ? omp_thread_enter() : NULL;
    makes_target_task = false;
    if (task)
        task->pointer = own ? (void *)stacks_find_caller(own) : NULL;
}

static void on_task_schedule(tool_data *prior, int status, tool_data *next)
{
    if (status == TASKWAIT_COMPLETE)
        follow_dependences(SCOPE_END, NULL);
    if (!next || status == TASK_EARLY_FULFILL || status == TASK_LATE_FULFILL ||
        status == TASKWAIT_COMPLETE)
        return;
    const struct path *origin = next->value & HAS_OPENED ? NULL : pointer_of(next);
    struct omp_thread *own = origin ? omp_thread_enter() : omp_thread_self();
    if (!own)
        return;
    if (status == TASK_COMPLETE || status == TASK_DETACH)
        team_count_task(own);
    if (origin ? stacks_is_runtimes(own->thread)
               : prior && own->visit && own->visit->region == pointer_of(prior))
        team_borrow(own, origin);
    const enum activity kept = next->value & ACTIVITY_BITS;
    const bool has_ended =
        status == TASK_COMPLETE || status == TASK_CANCEL || status == TASK_DETACH;
    if (has_ended && kept == WORKING) /* it works already, or a wait goes on: `prior` never ran */
        return;
    keep_activity(next, WORKING);
    keep_activity(prior, team_switch(own, kept));
}

static void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t lock,
                             const void *address)
{
    (void)hint, (void)implementation, (void)lock, (void)address;
    struct omp_thread *own = omp_thread_self();
    if (own && kind != MUTEX_TEST && kind != MUTEX_TEST_NEST)
        team_ask_lock(own, kind == MUTEX_CRITICAL  ? AT_CRITICAL
                           : kind == MUTEX_ORDERED ? AT_ORDERED
                                                   : AT_LOCK);
}

static void on_mutex_acquired(int kind, uint64_t lock, const void *address)
{
    (void)kind, (void)lock, (void)address;
    struct omp_thread *own = omp_thread_self();
    if (own)
        team_get_lock(own);
}

/* The thread had it already. */
static void on_nest_lock(int scope, uint64_t lock, const void *address)
{
    (void)scope, (void)lock, (void)address;
    struct omp_thread *own = omp_thread_self();
    if (own) {
        own->awaited = WORKING;
        team_get_lock(own);
    }
}

/* Either end may come alone, or both at once. */
static void follow_device(int scope, enum region_type type, uint64_t bytes)
{
    struct omp_thread *own = omp_thread_enter();
    struct team *team = own && scope & SCOPE_BEGIN ? team_open(own, type, NULL) : NULL;
    if (team) {
        team->bytes = bytes;
        team_join(own, team, 0, 1);
    }
    if (own && scope & SCOPE_END && own->visit && own->visit->is_opener &&
        own->visit->region->kind == type)
        team_close(own, own->visit->team);
}

static void on_target(int kind, int scope, int device, tool_data *task, tool_data *target_task,
                      tool_data *target, const void *address)
{
    (void)device, (void)task, (void)target_task, (void)target, (void)address;
    if (kind == TARGET || kind == TARGET_NOWAIT)
        follow_device(scope, REGION_TARGET, 0);
}

static void on_data_operation(int scope, tool_data *target_task, tool_data *target, void *id,
                              int type, void *from, int from_device, void *to, int to_device,
                              size_t bytes, const void *address)
{
    (void)target_task, (void)target, (void)id, (void)from, (void)from_device, (void)to,
        (void)to_device, (void)address;
    type &= ~DATA_IS_ASYNC;
    if (type == DATA_TO_DEVICE || type == DATA_FROM_DEVICE)
        follow_device(scope, type == DATA_TO_DEVICE ? REGION_TO_DEVICE : REGION_FROM_DEVICE, bytes);
}

typedef void (*any_function)(void);

static int initialise(any_function (*look_up)(const char *), int device, tool_data *data)
{
    (void)device, (void)data;
    static const struct {
        int event;
        any_function function;
        const char *loss; /* without it */
    } callbacks[] = {
        { ON_PARALLEL_BEGIN, (any_function)on_parallel_begin, "regions" },
        { ON_PARALLEL_END, (any_function)on_parallel_end, NULL },
        { ON_IMPLICIT_TASK, (any_function)on_implicit_task, "their threads" },
        { ON_SYNC_WAIT, (any_function)on_sync_wait, "barriers, which so count as work" },
        { ON_TASK_CREATE, (any_function)on_task_create, NULL },
        { ON_TASK_SCHEDULE, (any_function)on_task_schedule, "tasks" },
        { ON_MUTEX_ACQUIRE, (any_function)on_mutex_acquire, "waits for locks" },
        { ON_MUTEX_ACQUIRED, (any_function)on_mutex_acquired, NULL },
        { ON_NEST_LOCK, (any_function)on_nest_lock, NULL },
        { ON_TARGET, (any_function)on_target, NULL },
        { ON_DATA_OPERATION, (any_function)on_data_operation, NULL },
    };
    int (*const set)(int, any_function) = (int (*)(int, any_function))look_up("ompt_set_callback");
    for (size_t i = 0; set && i < sizeof callbacks / sizeof *callbacks; i++)
        if (set(callbacks[i].event, callbacks[i].function) < SET_SOMETIMES && callbacks[i].loss)
            process_note("the OpenMP runtime does not report these", callbacks[i].loss);
    UNCOUNTED(offload_check());
    is_active = set != NULL;
    return set != NULL;
}

static void finalise(tool_data *data)
{
    (void)data;
    is_active = false;
}

EXPORTED void *ompt_start_tool(unsigned version, const char *runtime);
void *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static struct {
        __typeof__(&initialise) initialise;
        __typeof__(&finalise) finalise;
        tool_data data;
    } tool = { initialise, finalise, { 0 } };
    const char *others = getenv("OMP_TOOL_LIBRARIES");
    if (!omp_is_wanted())
        return NULL;
    if (others && *others && !strstr(others, RUNTIME_LIBRARY_WITH_OPENMP))
        process_note("OpenMP takes only one tool, so this one was not started", others);
    return &tool;
}

void ompt_expect_region(const void *body)
{
    static _Atomic bool is_first = true; /* which may be what starts the runtime */
    struct omp_thread *own = omp_thread_enter();
    if (own)
        own->next_body = body;
    if (own && !is_active && !is_first)
        process_note_once(NOTE_OMP_NO_TOOL,
                          "OpenMP regions were not seen: OMP_TOOL is off, the program has a tool "
                          "of its own or has shut down its runtime, or that lacks OMPT");
    if (is_first)
        is_first = false;
}

void ompt_expect_target_task(void)
{
    makes_target_task = true;
}

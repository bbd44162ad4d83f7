/*
 * Stands in for an OpenMP runtime, whose futexes ThreadSanitizer cannot see. It has one team,
 * without nesting, and orders its threads no more than OpenMP promises. With WITH_OMPT it tells a
 * tool what LLVM's does: there, a worker hears of a region's end while the opener is closing it.
 */
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { TEAM = 3 };

/* The specification's numbers. */
enum {
    PARALLEL_BEGIN = 3,
    PARALLEL_END = 4,
    TASK_CREATE = 5,
    TASK_SCHEDULE = 6,
    IMPLICIT_TASK = 7,
    SYNC_WAIT = 16,
    MUTEX_ACQUIRE = 26,
    MUTEX_ACQUIRED = 27,
    EVENTS = 64
};
enum { BEGIN = 1, END = 2, SET_ALWAYS = 5, CRITICAL = 5 };
enum { EXPLICIT_BARRIER = 3, TASKWAIT = 5, LAST_BARRIER = 9, TASK_COMPLETE = 1, TASK_SWITCH = 7 };

void GOMP_parallel(void (*function)(void *), void *argument, unsigned size, unsigned flags);
void GOMP_barrier(void);
void GOMP_critical_start(void);
void GOMP_critical_end(void);
void GOMP_task(void (*function)(void *), void *argument);
void GOMP_taskwait(void);
int omp_get_thread_num(void);
int omp_get_num_threads(void);

static pthread_barrier_t barrier;
static pthread_mutex_t critical = PTHREAD_MUTEX_INITIALIZER;
static void (*body)(void *);
static void *data;
static __thread int number;

/* All their arguments are integers. */
static void (*callbacks[EVENTS])(long first, ...);
static uint64_t region_data;
static __thread uint64_t task_data;

#define TELL(event, first, ...)                                                                    \
    (callbacks[event] ? callbacks[event]((long)(first), __VA_ARGS__) : (void)0)
#define CALLER __builtin_return_address(0)

#ifdef WITH_OMPT
struct tool {
    int (*initialise)(void *(*look_up)(const char *name), int device, uint64_t *data);
    void (*finalise)(uint64_t *data);
    uint64_t data;
};

struct tool *ompt_start_tool(unsigned version, const char *runtime) __attribute__((weak));

/* By this, a runtime is known to have OMPT. */
const char __kmpc_fork_call = 0;

static int set_callback(int event, void (*callback)(long, ...))
{
    callbacks[event] = callback;
    return SET_ALWAYS;
}

static void *look_up(const char *name)
{
    return strcmp(name, "ompt_set_callback") == 0 ? (void *)set_callback : NULL;
}
#endif

static void take_part(void)
{
    pthread_barrier_wait(&barrier);
    TELL(IMPLICIT_TASK, BEGIN, &region_data, &task_data, TEAM, number, 0);
    body(data);
    TELL(SYNC_WAIT, LAST_BARRIER, BEGIN, &region_data, &task_data, NULL);
    pthread_barrier_wait(&barrier);
    TELL(SYNC_WAIT, LAST_BARRIER, END, NULL, &task_data, NULL);
    TELL(IMPLICIT_TASK, END, NULL, &task_data, 0, number, 0);
}

static void *serve(void *given)
{
    number = (int)(intptr_t)given;
    for (;;) {
        take_part();
        for (int i = 0; i < 500000; i++) /* so that ticks meet it while the region is closed */
            __asm__ volatile("");
    }
    return NULL;
}

static void start(void)
{
#ifdef WITH_OMPT
    struct tool *tool = ompt_start_tool(0, "stand-in");
    tool->initialise(look_up, 0, &tool->data);
#endif
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, TEAM);
    for (intptr_t i = 1; i < TEAM; i++)
        pthread_create(&thread, NULL, serve, (void *)i);
}

void GOMP_parallel(void (*function)(void *), void *argument, unsigned size, unsigned flags)
{
    (void)size, (void)flags;
    if (!body)
        start();
    body = function;
    data = argument;
    TELL(PARALLEL_BEGIN, &task_data, NULL, &region_data, TEAM, 0, CALLER);
    take_part();
    TELL(PARALLEL_END, &region_data, &task_data, 0, CALLER);
}

void GOMP_barrier(void)
{
    TELL(SYNC_WAIT, EXPLICIT_BARRIER, BEGIN, &region_data, &task_data, CALLER);
    pthread_barrier_wait(&barrier);
    TELL(SYNC_WAIT, EXPLICIT_BARRIER, END, &region_data, &task_data, CALLER);
}

void GOMP_critical_start(void)
{
    TELL(MUTEX_ACQUIRE, CRITICAL, 0, 0, &critical, CALLER);
    pthread_mutex_lock(&critical);
    TELL(MUTEX_ACQUIRED, CRITICAL, &critical, CALLER);
}

void GOMP_critical_end(void)
{
    pthread_mutex_unlock(&critical);
}

/* It runs at once. */
void GOMP_task(void (*function)(void *), void *argument)
{
    uint64_t own_data = 0;
    TELL(TASK_CREATE, &task_data, NULL, &own_data, 0, 0, CALLER);
    TELL(TASK_SCHEDULE, &task_data, TASK_SWITCH, &own_data);
    function(argument);
    TELL(TASK_SCHEDULE, &own_data, TASK_COMPLETE, &task_data);
}

void GOMP_taskwait(void)
{
    TELL(SYNC_WAIT, TASKWAIT, BEGIN, &region_data, &task_data, CALLER);
    TELL(SYNC_WAIT, TASKWAIT, END, &region_data, &task_data, CALLER);
}

int omp_get_thread_num(void)
{
    return number;
}

int omp_get_num_threads(void)
{
    return TEAM;
}

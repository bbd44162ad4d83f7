/*
 * The functions that compilers call in an OpenMP runtime. libgomp tells a tool nothing, so its
 * regions, waits and tasks are followed from here. Where the runtime has OMPT, they are passed on.
 * All arguments are integers, and passing on more than there are does no harm.
 */
#include <stdatomic.h>

#include "measure/omp/collector.h"
#include "measure/omp/library.h"
#include "measure/omp/ompt.h"
#include "measure/omp/teams.h"
#include "measure/runtime/process.h"
#include "measure/runtime/wrap.h"

#define TASK_SLOTS 4096
#define QUOTE(number) #number
#define TEXT(number) QUOTE(number)

#define MORE_PARAMETERS long c, long d, long e, long f, long g, long h, long i, long j, long k
#define MORE_ARGUMENTS c, d, e, f, g, h, i, j, k

typedef void body_function(void *);
typedef long taking_body(body_function *body, void *data, MORE_PARAMETERS);

static const struct omp_library *library_for(enum omp_function function, const void *address)
{
    const struct omp_thread *own = omp_thread_self();
    const struct team *team = own && own->visit ? own->visit->team : NULL;
    return omp_library_for(function, address,
                           !team           ? NULL
                           : team->library ? team->library
                                           : omp_library_latest());
}

static unsigned ask(const struct omp_library *library, enum omp_function question)
{
    return (unsigned)((int (*)(void))library->functions[question])();
}

static void join(struct team *team)
{
    struct omp_thread *own = omp_thread_enter();
    if (own)
        team_join(own, team, ask(team->library, NEXT_omp_get_thread_num),
                  ask(team->library, NEXT_omp_get_num_threads));
}

static void reach_end(void)
{
    struct omp_thread *own = omp_thread_self();
    if (own)
        team_wait(own, AT_BARRIER, NULL);
}

/* libgomp reads the first word of a body's data if the region has task reductions. */
struct parcel {
    void *reductions;
    struct team *team;
};

static void run_team(void *opaque)
{
    struct team *team = opaque;
    join(team);
    team->body(team->data);
    reach_end();
}

static void run_parcel(void *parcel)
{
    run_team(((struct parcel *)parcel)->team);
}

static struct team *open_team(const struct omp_library *library, enum region_type type,
                              body_function *body, void *data)
{
    struct omp_thread *own = library->has_ompt ? NULL : omp_thread_enter();
    struct team *team = own ? team_open(own, type, (const void *)body) : NULL;
    if (team) {
        team->body = body;
        team->data = data;
        team->library = library;
    }
    return team;
}

/* After a fork the thread has another account. */
static void close_team(struct team *team)
{
    struct omp_thread *own = omp_thread_self();
    if (own)
        team_close(own, team);
}

static long run_region(enum omp_function function, body_function *body, void *data, MORE_PARAMETERS)
{
    const struct omp_library *library = library_for(function, (const void *)body);
    taking_body *const next = (taking_body *)library->functions[function];
    struct team *team = open_team(library, REGION_PARALLEL, body, data);
    if (library->has_ompt)
        ompt_expect_region((const void *)body);
    if (!team)
        return next(body, data, MORE_ARGUMENTS);
    const long result =
        function == NEXT_GOMP_parallel_reductions
            ? next(run_parcel, &(struct parcel){ *(void **)data, team }, MORE_ARGUMENTS)
            : next(run_team, team, MORE_ARGUMENTS);
    close_team(team);
    return result;
}

/* Of the regions that a thread has started in that way, a bit for each that is followed. */
static __thread uint64_t followed_starts;

static long start_region(enum omp_function function, body_function *body, void *data,
                         MORE_PARAMETERS)
{
    const struct omp_library *library = library_for(function, (const void *)body);
    struct team *team = open_team(library, REGION_PARALLEL, body, data);
    followed_starts = followed_starts << 1 | (team != NULL);
    ((taking_body *)library->functions[function])(team ? run_team : body, team ? team : data,
                                                  MORE_ARGUMENTS);
    if (team)
        join(team);
    return 0;
}

EXPORTED void GOMP_parallel_end(void);
void GOMP_parallel_end(void)
{
    const struct omp_library *library =
        library_for(NEXT_GOMP_parallel_end, __builtin_return_address(0));
    const struct omp_thread *own = followed_starts & 1 ? omp_thread_self() : NULL;
    followed_starts >>= 1;
    if (own)
        reach_end();
    ((void (*)(void))library->functions[NEXT_GOMP_parallel_end])();
    if (own && own->visit)
        close_team(own->visit->team);
}

static long wait_in(enum omp_function function, enum activity kind, const void *caller,
                    long argument)
{
    const struct omp_library *library = library_for(function, caller);
    long (*const next)(long) = (long (*)(long))library->functions[function];
    struct omp_thread *own = library->has_ompt ? NULL : omp_thread_self();
    const bool is_lock = kind != AT_BARRIER && kind != AT_TASK_WAIT;
    enum activity before = WORKING;
    if (!own)
        return next(argument);
    if (is_lock)
        team_ask_lock(own, kind);
    else
        before = team_wait(own, kind, caller);
    const long result = next(argument);
    if (!(own = omp_thread_self()))
        return result;
    if (is_lock)
        team_get_lock(own);
    else
        team_end_wait(own, kind, before);
    return result;
}

/*
 * libgomp lays out a task's data, so there is no room in it for the task's function. Each function
 * therefore gets a slot of its own, which the runtime calls instead.
 */
static body_function *_Atomic task_functions[TASK_SLOTS];
static _Atomic bool is_target[TASK_SLOTS];
extern const char task_slots[] __attribute__((visibility("hidden")));
__asm__(ARCH_SLOTS("task_slots", TEXT(TASK_SLOTS), "run_task"));

static struct team *open_target(const struct omp_library *library, body_function *body)
{
    struct team *team = open_team(library, REGION_TARGET, body, NULL);
    if (team)
        team_join(omp_thread_self(), team, 0, 1);
    return team;
}

void run_task(void *data, unsigned slot);
__attribute__((used)) void run_task(void *data, unsigned slot)
{
    struct omp_thread *own = omp_thread_self();
    const enum activity before = own ? team_switch(own, WORKING) : WORKING;
    body_function *const body = task_functions[slot];
    struct team *team =
        is_target[slot] ? open_target(library_for(NEXT_GOMP_target_ext, (const void *)body), body)
                        : NULL;
    body(data);
    if (team)
        close_team(team);
    if (!own || !(own = omp_thread_self()))
        return;
    team_count_task(own);
    team_switch(own, before);
}

static body_function *slot_for(body_function *function, bool is_of_target)
{
    enum { MOST_TRIES = 64 };
    const uint64_t first = key_mix((uintptr_t)function, 0);
    for (uint64_t i = 0; i < MOST_TRIES; i++) {
        const size_t slot = (first + i) % TASK_SLOTS;
        body_function *held = task_functions[slot];
        if (held == function ||
            (!held && (atomic_compare_exchange_strong(&task_functions[slot], &held, function) ||
                       held == function))) {
            if (is_of_target)
                is_target[slot] = true;
            return (body_function *)(uintptr_t)(task_slots + slot * ARCH_SLOT_SIZE);
        }
    }
    process_note_once(NOTE_OMP_TASKS,
                      "the program has too many task constructs, so some tasks count as waiting");
    return function;
}

/* A taskloop waits for its tasks, and a task that may not be deferred for its dependences. */
static inline __attribute__((always_inline)) long
make_tasks(enum omp_function function, body_function *body, void *data, MORE_PARAMETERS)
{
    enum { DEPENDS = 8 };
    const struct omp_library *library = library_for(function, (const void *)body);
    struct omp_thread *own = library->has_ompt ? NULL : omp_thread_self();
    const bool may_defer = (uint8_t)f,
               waits = own && (function != NEXT_GOMP_task || (!may_defer && g & DEPENDS));
    const enum activity before =
        waits ? team_wait(own, AT_TASK_WAIT, __builtin_return_address(0)) : WORKING;
    ((taking_body *)library->functions[function])(own ? slot_for(body, false) : body, data,
                                                  MORE_ARGUMENTS);
    if (waits && (own = omp_thread_self()))
        team_end_wait(own, AT_TASK_WAIT, before);
    return 0;
}

#define DEFINE(name, how)                                                                          \
    EXPORTED taking_body name;                                                                     \
    long name(body_function *body, void *data, MORE_PARAMETERS)                                    \
    {                                                                                              \
        return how(NEXT_##name, body, data, MORE_ARGUMENTS);                                       \
    }
#define REGION(name) DEFINE(name, run_region)
#define START(name) DEFINE(name, start_region)
#define TASKS(name) DEFINE(name, make_tasks)
#define WAIT(name, kind)                                                                           \
    EXPORTED long name(long argument);                                                             \
    long name(long argument)                                                                       \
    {                                                                                              \
        return wait_in(NEXT_##name, kind, __builtin_return_address(0), argument);                  \
    }
GOMP_REGIONS(REGION)
GOMP_STARTS(START)
GOMP_TASKS(TASKS)
GOMP_WAITS(WAIT)

EXPORTED void GOMP_target_ext(long device, body_function *body, MORE_PARAMETERS);
void GOMP_target_ext(long device, body_function *body, MORE_PARAMETERS)
{
    enum { NOWAIT = 1 };
    const struct omp_library *library = library_for(NEXT_GOMP_target_ext, (const void *)body);
    const bool is_followed = !library->has_ompt && omp_thread_enter(),
               has_devices = is_followed && ask(library, NEXT_omp_get_num_devices),
               is_task = is_followed && !has_devices && g & NOWAIT;
    struct team *team = is_task ? NULL : open_target(library, body);
    /* A device finds its code by the body's address. */
    ((__typeof__(&GOMP_target_ext))library->functions[NEXT_GOMP_target_ext])(
        device, is_task ? slot_for(body, true) : body, MORE_ARGUMENTS);
    close_team(team);
    if (has_devices)
        process_note_once(
            NOTE_OMP_TRANSFERS,
            "libgomp tells nothing of transfers, nor when a target region with nowait ends");
}

/* These are variadic, and so are jumped to. */
#define FORK(name)                                                                                 \
    void *choose##name(const void *place, int count, const void *body);                            \
    __attribute__((used)) void *choose##name(const void *place, int count, const void *body)       \
    {                                                                                              \
        (void)place, (void)count;                                                                  \
        ompt_expect_region(body);                                                                  \
        return library_for(NEXT_##name, body)->functions[NEXT_##name];                             \
    }                                                                                              \
    __asm__(ARCH_CHOOSING_STUB(#name, "choose" #name));
KMP_FORKS(FORK)

void *choose_target_task(const void *place, int thread, int flags, size_t size, size_t shared,
                         const void *body);
__attribute__((used)) void *choose_target_task(const void *place, int thread, int flags,
                                               size_t size, size_t shared, const void *body)
{
    (void)place, (void)thread, (void)flags, (void)size, (void)shared;
    ompt_expect_target_task();
    return library_for(NEXT___kmpc_omp_target_task_alloc, body)
        ->functions[NEXT___kmpc_omp_target_task_alloc];
}
__asm__(ARCH_CHOOSING_STUB("__kmpc_omp_target_task_alloc", "choose_target_task"));

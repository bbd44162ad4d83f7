#include "measure/omp/stacks.h"

#include "measure/runtime/linkage.h"

enum owner { UNKNOWN, PROGRAM, SYSTEM, RUNTIME };
enum { MARKER_ROOM = 4 };

static const uint32_t markers[ACTIVITIES] = {
    [WORKING] = LOG_OMP_RUNTIME,        [AT_BARRIER] = LOG_OMP_BARRIER,
    [AT_TASK_WAIT] = LOG_OMP_TASK_WAIT, [AT_LOCK] = LOG_OMP_LOCK,
    [AT_CRITICAL] = LOG_OMP_CRITICAL,   [AT_ORDERED] = LOG_OMP_ORDERED,
    [STARTING] = LOG_OMP_RUNTIME,       [IDLE] = LOG_OMP_IDLE,
};

static const struct path *_Atomic first_region;

static bool begins_with_any(const char *name, const char *const *starts)
{
    while (*starts && strncmp(name, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

static enum owner owner_of(uint64_t frame)
{
    static const char *const runtimes[] = { "libgomp",      "libomp.", "libomp-",
                                            "libomptarget", "libiomp", NULL };
    static const char *const systems[] = { "libc.so",    "libc-2.", "libpthread",
                                           "ld-linux",   "ld-2.",   "[vdso",
                                           "linux-vdso", "vdso",    NULL };
    static _Atomic uint8_t owners[MODULE_LIMIT];
    _Atomic uint8_t *owner = &owners[frame_module(frame)];
    if (!*owner) {
        const char *name = frame_module_name(frame);
        *owner = begins_with_any(name, runtimes)  ? RUNTIME
                 : begins_with_any(name, systems) ? SYSTEM
                                                  : PROGRAM;
    }
    return *owner;
}

static bool is_partial(const uint64_t *frames, size_t depth)
{
    return depth && frame_module(frames[depth - 1]) == LOG_MARKER_MODULE;
}

/* The frames up to the first that is the program's. */
static size_t count_foreign(const struct stack *stack)
{
    size_t count = 0;
    while (count < stack->depth && owner_of(stack->frames[count]) != PROGRAM)
        count++;
    return count;
}

/* Of those, the runtime's and what it has called. */
static size_t count_runtimes(const struct stack *stack)
{
    size_t count = count_foreign(stack);
    while (count && owner_of(stack->frames[count - 1]) != RUNTIME)
        count--;
    return count;
}

bool stacks_is_runtimes(const struct thread *thread)
{
    const struct module *module = thread->routine ? module_at((uintptr_t)thread->routine) : NULL;
    return module && owner_of(frame_make(module->number, 0)) == RUNTIME;
}

/* The frames of `main`, or of the thread's routine, and those before: 0 if the path lacks them. */
static size_t count_outermost(const struct path *path)
{
    if (is_partial(path->frames, path->depth))
        return 0;
    for (size_t count = 2; count <= path->depth; count++)
        if (owner_of(path->frames[path->depth - count]) == PROGRAM)
            return frame_module(path->frames[path->depth - count]) >= LOG_FIRST_MODULE ? count : 0;
    return 0;
}

static void place_outside(struct stack *stack, const struct path *region)
{
    stack->depth = region ? count_outermost(region) : 0;
    if (!stack->depth)
        return;
    memcpy(stack->frames, region->frames + region->depth - stack->depth,
           stack->depth * sizeof *stack->frames);
    stack_push(stack, marker_frame(LOG_ANYWHERE));
}

/* How many of the stack's frames lie within the region. SIZE_MAX if it does not seem to be in it.
 */
static size_t count_inner(const struct stack *stack, const struct visit *visit)
{
    const struct path *region = visit->region;
    size_t count = stack->depth;
    if (!visit->is_opener) {
        while (count && owner_of(stack->frames[count - 1]) == SYSTEM)
            count--;
        return count;
    }
    /* A region that the compiler runs by itself is in the function that opened it. */
    for (size_t i = 0; i < 2; i++) {
        count = stack->depth + i - region->outer_depth;
        if (count < stack->depth && stack->frames[count] == region->outer_frames[i])
            return count;
    }
    return is_partial(stack->frames, stack->depth) ? stack->depth : SIZE_MAX;
}

/* Leaves out the runtime's frames, and those of the library through which it calls a host's
 * kernels. */
static void drop_runtime(struct stack *stack)
{
    size_t kept = 0;
    for (size_t i = 0; i < stack->depth; i++) {
        const bool is_runtime = owner_of(stack->frames[i]) == RUNTIME;
        while (is_runtime && kept &&
               strncmp(frame_module_name(stack->frames[kept - 1]), "libffi.", strlen("libffi.")) ==
                   0)
            kept--;
        if (!is_runtime)
            stack->frames[kept++] = stack->frames[i];
    }
    stack->depth = kept;
}

static void put_below(struct stack *stack, const struct path *region)
{
    if (region->depth + MARKER_ROOM >= STACK_CAPACITY)
        return;
    if (stack->depth + region->depth + MARKER_ROOM > STACK_CAPACITY) {
        stack->depth = STACK_CAPACITY - MARKER_ROOM - region->depth;
        stack->frames[stack->depth - 1] = marker_frame(LOG_CUT_STACK);
    }
    memcpy(stack->frames + stack->depth, region->frames, region->depth * sizeof *stack->frames);
    stack->depth += region->depth;
}

/* If the thread is in the runtime, the marker for what it does there takes the place of that. */
static void fold(struct stack *stack, enum activity activity)
{
    const size_t foreign = count_foreign(stack);
    size_t called = 0; /* the system's frames that the runtime has called */
    while (called < foreign && owner_of(stack->frames[called]) != RUNTIME)
        called++;
    if (activity != WORKING && (called < foreign || !stack->depth)) {
        stack_pop(stack, foreign);
        stack_push(stack, marker_frame(markers[activity]));
    } else if (called < foreign && (!called || foreign < stack->depth)) {
        /* Otherwise the region's body has jumped into the C library. */
        stack->frames[called] = marker_frame(LOG_OMP_RUNTIME);
    }
}

static unsigned activity_of(const struct thread *thread)
{
    const struct omp_thread *own = omp_thread_of(thread);
    if (!own)
        return WORKING;
    if (own->visit && visit_is_over(own->visit))
        return IDLE;
    return own->awaited != WORKING ? own->awaited : own->visit ? own->visit->activity : WORKING;
}

static void shape(struct thread *thread)
{
    struct stack *stack = &thread->stack;
    const struct omp_thread *own = omp_thread_of(thread);
    const struct visit *visit = own ? own->visit : NULL;
    if (visit ? visit_is_over(visit)
              : count_foreign(stack) == stack->depth && stacks_is_runtimes(thread)) {
        place_outside(stack, visit ? visit->region : first_region);
        stack_push(stack, marker_frame(LOG_OMP_IDLE));
        return;
    }
    const size_t inner = visit ? count_inner(stack, visit) : SIZE_MAX;
    if (inner != SIZE_MAX)
        stack->depth = inner;
    fold(stack, activity_of(thread));
    drop_runtime(stack);
    if (inner != SIZE_MAX)
        put_below(stack, visit->region);
}

static bool place_unsampled(struct thread *thread)
{
    if (!stacks_is_runtimes(thread))
        return false;
    place_outside(&thread->stack, first_region);
    return true;
}

const struct stack_shaper omp_stack_shaper = { shape, place_unsampled, activity_of };

static void make_caller(struct thread *thread, struct path *head, const void *unused)
{
    (void)unused;
    struct stack *stack = &thread->stack;
    const struct visit *visit = thread->omp->visit;
    const size_t outer = stack->depth - count_runtimes(stack);
    head->outer_depth = (uint32_t)outer;
    memcpy(head->outer_frames, stack->frames + stack->depth - outer,
           (outer < 2 ? outer : 2) * sizeof *stack->frames);
    const size_t inner = visit ? count_inner(stack, visit) : SIZE_MAX;
    if (inner != SIZE_MAX)
        stack->depth = inner;
    stack_pop(stack, count_runtimes(stack));
    drop_runtime(stack);
    if (inner != SIZE_MAX)
        put_below(stack, visit->region);
}

struct opening {
    enum region_type type;
    const void *body, *return_address;
    uint32_t line;
};

static uint64_t frame_at(const void *address)
{
    const struct module *module = address ? module_at((uintptr_t)address) : NULL;
    return module ? frame_make(module->number, (uintptr_t)address - module->bias) : 0;
}

static void make_region(struct thread *thread, struct path *head, const void *opaque)
{
    const struct opening *opening = opaque;
    struct stack *stack = &thread->stack;
    const struct visit *visit = thread->omp->visit;
    make_caller(thread, head, NULL);
    uint64_t place = frame_at(opening->body) ? frame_at(opening->body)
                     : stack->depth          ? *stack->frames
                                             : 0;
    head->kind = place && (owner_of(place) == PROGRAM ||
                           (owner_of(place) == SYSTEM && !stacks_is_runtimes(thread)))
                     ? opening->type
                     : REGION_TYPES;
    /* A region's body that ends by opening another leaves no frame to tell the two apart. */
    if (visit && place == *visit->region->frames && !opening->body &&
        frame_at(opening->return_address))
        place = frame_at(opening->return_address);
    if (stack->depth + 2 > STACK_CAPACITY)
        stack_pop(stack, 2);
    stack_push(stack,
               marker_frame(LOG_PARALLEL + opening->type + (uint64_t)opening->line * LOG_LINE));
    stack_push(stack, place);
}

const struct path *stacks_find_region(struct omp_thread *own, enum region_type type,
                                      const void *body)
{
    const struct opening opening = { type, body, own->return_address,
                                     region_has_team(type) ? 0 : own->device_line };
    const struct path *region =
        paths_find(&own->paths, own->thread, key_mix(body ? frame_at(body) : opening.line, type),
                   make_region, &opening);
    own->return_address = NULL;
    if (!region || region->kind == REGION_TYPES)
        return NULL;
    if (!first_region)
        first_region = region;
    return region;
}

const struct path *stacks_find_caller(struct omp_thread *own)
{
    return paths_find(&own->paths, own->thread, 0, make_caller, NULL);
}

uint64_t stacks_program_frame(const void *return_address)
{
    const uint64_t frame =
        linkage_is_own_code((uintptr_t)return_address) ? 0 : frame_at(return_address);
    return frame && owner_of(frame) == PROGRAM ? frame - 1 : 0;
}

uint32_t stacks_activity_node(struct thread *thread, const struct path *path, uint64_t caller,
                              enum activity activity)
{
    const size_t outermost = activity == IDLE ? count_outermost(path) : path->depth;
    uint32_t node = path_node(thread, path, path->depth - outermost);
    if (caller)
        node = stream_child(&thread->stream, node, caller);
    if (activity == IDLE && outermost)
        node = stream_child(&thread->stream, node, marker_frame(LOG_ANYWHERE));
    return stream_child(&thread->stream, node, marker_frame(markers[activity]));
}

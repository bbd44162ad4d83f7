#include "measure/support/paths.h"

#include "measure/runtime/process.h"
#include "measure/runtime/regions.h"

enum { MOST_PATHS = 8192, KEPT_FRAMES = 3 };

struct search {
    struct paths *paths;
    struct thread *thread;
    const struct arch_entry *entry;
    uint64_t salt;
    path_maker *make;
    const void *argument;
    uint64_t registers[ARCH_REGISTERS];
    const struct path *found;
};

static inline bool find_key(struct paths *paths, const struct thread *thread,
                            const struct arch_entry *entry, uint64_t salt, uint64_t *key)
{
    struct trail *trail = &paths->trails[key_mix(salt, (uintptr_t)entry) % PATH_TRAILS];
    paths->unwinder.bounds = thread->unwinder.bounds; /* the trail may be an earlier thread's */
    if (!unwind_digest_again(&paths->unwinder, entry, trail, key))
        return false;
    *key = key_mix(*key, salt);
    return true;
}

/* Returns the key of what is left. */
static uint64_t cut_short(struct stack *stack)
{
    uint64_t key = 0;
    process_note_once(NOTE_MANY_PATHS, "a thread had over 8192 call paths to regions, waits or "
                                       "launches; further ones lack their outer frames");
    if (stack->depth > KEPT_FRAMES) {
        stack->depth = KEPT_FRAMES;
        stack->frames[stack->depth++] = marker_frame(LOG_CUT_STACK);
    }
    for (size_t i = 0; i < stack->depth; i++)
        key = key_mix(key, stack->frames[i]);
    return key;
}

static void walk(void *opaque)
{
    struct search *search = opaque;
    struct paths *paths = search->paths;
    struct thread *thread = search->thread;
    struct stack *stack = &thread->stack;
    uint64_t key = search->salt;
    thread_unwind(thread, &paths->unwinder, search->registers);
    /* A stack that needs more than offsets is walked in this way every time. */
    if (!find_key(paths, thread, search->entry, search->salt, &key))
        for (size_t i = 0; i < stack->depth; i++)
            key = key_mix(key, stack->frames[i]);
    if ((search->found = map_find(&paths->known, key)))
        return;
    struct path head = { 0 };
    regions_insert(thread);
    search->make(thread, &head, search->argument);
    if (paths->known.count >= MOST_PATHS) { /* recursion can make any number */
        head = (struct path){ .kind = head.kind };
        key = cut_short(stack);
        if ((search->found = map_find(&paths->known, key)))
            return;
    }
    const size_t size = stack->depth * sizeof *stack->frames;
    struct path *path = map_add(&paths->known, key, sizeof *path + size);
    if (!(search->found = path))
        return;
    head.link = path->link;
    head.depth = stack->depth;
    *path = head;
    memcpy(path->frames, stack->frames, size);
}

__attribute__((noinline)) const struct path *paths_find(struct paths *paths, struct thread *thread,
                                                        uint64_t salt, path_maker *make,
                                                        const void *argument)
{
    const struct arch_entry *entry = ARCH_OWN_ENTRY();
    uint64_t key;
    salt = key_mix(salt, thread_shape_key(thread));
    const struct path *known =
        find_key(paths, thread, entry, salt, &key) ? map_find(&paths->known, key) : NULL;
    if (known)
        return known;
    struct search search = { paths, thread, entry, salt, make, .argument = argument };
    arch_capture(search.registers);
    thread_work(thread, walk, &search);
    return search.found;
}

uint32_t path_node(struct thread *thread, const struct path *path, size_t left_out)
{
    uint32_t node = 0;
    for (size_t i = path->depth; i-- > left_out;)
        node = stream_child(&thread->stream, node, path->frames[i]);
    return node;
}

const char *frame_module_name(uint64_t frame)
{
    const char *path =
        frame_module(frame) >= LOG_FIRST_MODULE ? module_numbered(frame_module(frame))->path : "";
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

void stack_pop(struct stack *stack, size_t count)
{
    stack->depth -= count;
    memmove(stack->frames, stack->frames + count, stack->depth * sizeof *stack->frames);
}

void stack_push(struct stack *stack, uint64_t frame)
{
    if (stack->depth < STACK_CAPACITY)
        memmove(stack->frames + 1, stack->frames, stack->depth++ * sizeof frame);
    *stack->frames = frame;
}

#include "measure/runtime/guest.h"

#include "measure/runtime/linkage.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/system.h"

struct guest *guest_self(void)
{
    struct thread *thread = thread_self;
    if (thread && !thread->guest && !(thread->guest = system_allocate(sizeof *thread->guest)))
        process_note_uncounted();
    return thread ? thread->guest : NULL;
}

struct question {
    const struct arch_entry *entry;
    bool is_inside;
};

/* A library that a collector links to looks like the program on a stack. */
static bool has_hidden_code_entered(const struct thread *thread)
{
    if (!thread || !thread->guest || !thread->guest->inside)
        return false;
    const struct module *module = module_at(thread->guest->entered_from);
    return linkage_is_own_code(thread->guest->entered_from) || (module && module->is_collector);
}

static void look_for_collector(void *opaque)
{
    struct question *question = opaque;
    struct thread *thread = thread_self;
    question->is_inside = !has_hidden_code_entered(thread) ||
                          unwind_finds_own(&thread->unwinder, question->entry,
                                           (const uintptr_t *)thread->guest->inside + 2);
}

/* One that has jumped out of a signal handler never left, and the frame that entered is gone. */
__attribute__((noinline)) static bool is_still_inside(uintptr_t sp)
{
    struct thread *thread = thread_self;
    const bool is_above = sp >= thread->unwinder.bounds.end;
    struct question question = { ARCH_OWN_ENTRY(), is_above || sp < thread->guest->inside };
    if (question.is_inside && !is_above)
        thread_work(thread, look_for_collector, &question);
    return question.is_inside;
}

bool guest_enter(const void *caller)
{
    const struct thread *thread = thread_self;
    const uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    struct guest *guest =
        !thread || thread->busy || linkage_is_own_code((uintptr_t)caller) || !process_may_record()
            ? NULL
        : thread->guest ? thread->guest
                        : guest_self();
    if (!guest || (guest->inside && is_still_inside(sp)))
        return false;
    guest->inside = sp;
    guest->caller = caller;
    guest->entered_from = (uintptr_t)__builtin_return_address(0);
    return true;
}

void guest_notice_jump(void)
{
    const struct thread *thread = thread_self;
    if (thread && !thread->busy && process_is_measured() && has_hidden_code_entered(thread) &&
        !is_still_inside((uintptr_t)__builtin_frame_address(0)))
        guest_leave();
}

void guest_notice_stack(const struct thread *thread)
{
    if (thread->stack.is_all_programs && has_hidden_code_entered(thread))
        thread->guest->inside = 0;
}

void guest_leave(void)
{
    if (thread_self && thread_self->guest)
        thread_self->guest->inside = 0;
}

void guest_reset(struct thread *thread)
{
    if (!thread->guest)
        return;
    slots_free(&thread->guest->rows);
    thread->guest->inside = thread->guest->region_count = 0;
}

void guest_forget(struct thread *thread)
{
    if (!thread->guest || thread != thread_self)
        return;
    slots_free(&thread->guest->rows);
    slots_free(&thread->guest->by_stack);
    for (size_t i = 0; i < DEEPEST_REGION; i++)
        thread->guest->regions[i].begin = 0;
}

struct search {
    struct thread *thread;
    const struct arch_entry *entry;
    uint64_t salt;
    stack_reader *read;
    uint64_t registers[ARCH_REGISTERS];
    uint64_t found;
};

static inline bool find_key(const struct thread *thread, const struct arch_entry *entry,
                            uint64_t salt, uint64_t *key)
{
    struct guest *guest = thread->guest;
    struct trail *trail =
        &guest->trails[key_mix((uintptr_t)guest->caller, (uintptr_t)entry) % TRAILS];
    *key = 0;
    guest->unwinder.bounds = thread->unwinder.bounds; /* the trail may be an earlier thread's */
    const bool is_plain = unwind_digest_again(&guest->unwinder, entry, trail, key);
    *key = key_mix(*key ^ thread_shape_key(thread), salt);
    return is_plain;
}

static void walk(void *opaque)
{
    struct search *search = opaque;
    struct thread *thread = search->thread;
    struct guest *guest = thread->guest;
    uint64_t key;
    thread_unwind(thread, &guest->unwinder, search->registers);
    /* A stack that needs more than offsets is walked in this way every time. */
    if (!find_key(thread, search->entry, search->salt, &key))
        for (size_t i = 0; i < thread->stack.depth; i++)
            key = key_mix(key, thread->stack.frames[i]);
    if (!(search->found = slots_find(&guest->by_stack, key)))
        search->found = slots_put(&guest->by_stack, key, search->read(thread, search->salt));
}

__attribute__((noinline)) uint64_t guest_by_stack(uint64_t salt, stack_reader *read)
{
    const struct arch_entry *entry = ARCH_OWN_ENTRY();
    struct thread *thread = thread_self;
    uint64_t key;
    const uint64_t known =
        find_key(thread, entry, salt, &key) ? slots_find(&thread->guest->by_stack, key) : 0;
    if (known || log_is_stopped())
        return known;
    struct search search = { thread, entry, salt, .read = read };
    arch_capture(search.registers);
    thread_work(thread, walk, &search);
    return search.found;
}

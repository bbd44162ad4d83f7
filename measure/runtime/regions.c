#include "measure/runtime/regions.h"

#include <stdatomic.h>

#include "common/region_format.h"
#include "measure/runtime/control.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/host.h"
#include "measure/runtime/lasting.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/sample.h"
#include "measure/shared/fields.h"

/* A stack, outermost frame first. */
struct opening {
    size_t depth;
    uint64_t frames[];
};

#define SALT_BEGIN (UINT64_C(1) << 32)
#define SALT_END (UINT64_C(2) << 32)

static unsigned table;

void regions_declare(void)
{
    static const struct tview_table declared = {
        NAMED_REGIONS_TABLE, "the regions that the program or a collector has named",
        .fields = { NODE("region"), COUNT("calls"), SECONDS("time_s"), SECONDS("min_s"),
                    SECONDS("max_s") }
    };
    table = host_functions.declare_table(&declared);
}

static size_t count_common(const struct stack *stack, const struct opening *opening)
{
    size_t count = 0;
    while (count + 1 < stack->depth && count + 1 < opening->depth &&
           stack->frames[stack->depth - 1 - count] == opening->frames[count])
        count++;
    return count;
}

/* Innermost first, so that the frames outside stay where they are. */
void regions_insert(struct thread *thread)
{
    const struct guest *guest = thread->guest;
    struct stack *stack = &thread->stack;
    const size_t count = !guest                                 ? 0
                         : guest->region_count < DEEPEST_REGION ? guest->region_count
                                                                : DEEPEST_REGION;
    uint16_t outer[DEEPEST_REGION];
    if (!stack->depth || stack->depth + 3 * count > STACK_CAPACITY)
        return;
    for (size_t i = 0, most = 0; i < count; i++) {
        const size_t common =
            guest->regions[i].opening ? count_common(stack, guest->regions[i].opening) : 0;
        outer[i] = (uint16_t)(most = common > most ? common : most);
    }
    for (size_t i = count; i-- > 0;) {
        const struct open_region *region = &guest->regions[i];
        const bool has_site = outer[i] && region->opening && outer[i] < region->opening->depth;
        const size_t kept = outer[i] ? outer[i] : 1, added = has_site ? 3 : 1;
        uint64_t *at = stack->frames + stack->depth - kept;
        memmove(at + added, at, kept * sizeof *at);
        if (has_site) {
            *at++ = marker_frame(LOG_RESUME);
            at[1] = region->opening->frames[outer[i]];
        }
        *at = marker_frame(LOG_NAMED + region->name);
        stack->depth += added;
    }
}

static uint64_t read_opening(struct thread *thread, uint64_t salt)
{
    (void)salt;
    const struct stack *stack = &thread->stack;
    struct opening *opening =
        lasting_allocate(sizeof *opening + stack->depth * sizeof *stack->frames);
    for (size_t i = 0; opening && i < stack->depth; i++)
        opening->frames[opening->depth++] = stack->frames[stack->depth - 1 - i];
    return (uintptr_t)opening;
}

void regions_begin(uint64_t name)
{
    struct thread *thread = thread_self;
    struct guest *guest = thread->guest;
    if (guest->region_count >= DEEPEST_REGION) {
        process_note_once(NOTE_REGIONS, "named regions within 64 others were left out");
        guest->region_count++;
        return;
    }
    struct open_region *region = &guest->regions[guest->region_count];
    *region =
        (struct open_region){ (const struct opening *)guest_by_stack(SALT_BEGIN, read_opening),
                              name, .outer_key = thread->region_key };
    atomic_signal_fence(memory_order_seq_cst);
    guest->region_count++;
    thread->region_key = key_mix(key_mix(thread->region_key, name), (uintptr_t)region->opening);
    region->begin = control_is_paused() ? 0 : host_functions.measured_time();
}

/* The innermost region's frame, as seen from its end. */
static uint64_t read_place(struct thread *thread, uint64_t salt)
{
    struct stack *stack = &thread->stack;
    const uint64_t frame = marker_frame(LOG_NAMED + (salt - SALT_END));
    uint32_t node = 0;
    size_t own = 0;
    sample_shape(thread);
    while (own < stack->depth && stack->frames[own] != frame)
        own++;
    for (size_t i = stack->depth; i > own + 1; i--)
        node = stream_child(&thread->stream, node, stack->frames[i - 1]);
    node = stream_child(&thread->stream, node, frame);
    /* The frame after it decides where in its function it lies. */
    if (own >= 2 && own < stack->depth && stack->frames[own - 1] == marker_frame(LOG_RESUME) &&
        frame_module(stack->frames[own - 2]) != LOG_MARKER_MODULE) {
        const uint32_t resumed = stream_child(&thread->stream, node, stack->frames[own - 1]);
        node = stream_child(&thread->stream,
                            stream_child(&thread->stream, resumed, stack->frames[own - 2]),
                            marker_frame(LOG_IN_REGION));
    }
    return node == STREAM_NO_NODE ? 0 : node;
}

static void count_run(const struct open_region *region)
{
    const uint64_t time = host_functions.measured_time() - region->begin,
                   place = guest_by_stack(SALT_END + region->name, read_place);
    uint64_t *cells = place ? host_functions.tally(table, &place, 1) : NULL;
    if (!cells)
        return;
    if (!cells[NAMED_CALLS]++ || time < cells[NAMED_LEAST])
        cells[NAMED_LEAST] = time;
    if (time > cells[NAMED_MOST])
        cells[NAMED_MOST] = time;
    cells[NAMED_TIME] += time;
}

void regions_end(void)
{
    struct thread *thread = thread_self;
    struct guest *guest = thread->guest;
    if (!guest->region_count) {
        process_note_once(NOTE_REGIONS, "a thread ended a named region that it had not begun");
        return;
    }
    if (guest->region_count <= DEEPEST_REGION) {
        const struct open_region *region = &guest->regions[guest->region_count - 1];
        if (region->begin)
            count_run(region);
        thread->region_key = region->outer_key;
    }
    guest->region_count--;
}

void regions_request(const char *text)
{
    enum { LONGEST = 200 };
    static const char lead[] = "region ";
    char name[sizeof lead + LONGEST];
    if (!guest_enter(NULL))
        return;
    if (text) {
        *(char *)mempcpy(stpcpy(name, lead), text, strnlen(text, LONGEST)) = '\0';
        regions_begin(names_add(name));
    } else {
        regions_end();
    }
    guest_leave();
}

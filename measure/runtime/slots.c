#include "measure/runtime/slots.h"

#include "measure/runtime/process.h"
#include "measure/runtime/system.h"

enum { FEWEST_SLOTS = 256 };

static bool grow(struct slots *slots)
{
    const size_t capacity = slots->list ? 2 * (slots->mask + 1) : FEWEST_SLOTS;
    const struct slots larger = { system_allocate(capacity * sizeof *slots->list), capacity - 1,
                                  slots->count };
    if (!larger.list) {
        process_note_uncounted();
        return false;
    }
    for (size_t i = 0; slots->list && i <= slots->mask; i++)
        if (slots->list[i].value)
            *slots_probe(&larger, slots->list[i].key) = slots->list[i];
    slots_free(slots);
    *slots = larger;
    return true;
}

uint64_t slots_put(struct slots *slots, uint64_t key, uint64_t value)
{
    if (!value || (2 * slots->count >= slots->mask && !grow(slots)))
        return 0;
    struct slot *slot = slots_probe(slots, key);
    slots->count += !slot->value;
    *slot = (struct slot){ key, value };
    return value;
}

void slots_free(struct slots *slots)
{
    system_free(slots->list, (slots->mask + 1) * sizeof *slots->list);
    *slots = (struct slots){ 0 };
}

#include "db/sources/events.h"

uint32_t events_table(struct merge *merge, const char *name, const char *description)
{
    const struct table table = {
        .name = merge_string(merge, name),
        .description = merge_string(merge, description),
        .field_count = 4,
        .fields = { { .name = merge_string(merge, "call"), .type = FIELD_CONTEXT },
                    { .name = merge_string(merge, "begin_s"), .type = FIELD_TIME },
                    { .name = merge_string(merge, "end_s"), .type = FIELD_TIME },
                    { merge_string(merge, "time_s"), FIELD_AMOUNT, merge_string(merge, "s"), 9 } },
    };
    return merge_table(merge, &table);
}

void events_add(struct merge *merge, uint32_t table, uint32_t context, uint64_t begin, uint64_t end)
{
    merge_row(merge, table, (uint64_t[]){ context, begin, end, end - begin });
}

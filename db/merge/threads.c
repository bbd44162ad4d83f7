/* Takes a merge's threads, and puts them aside until the numbers of their contexts are known. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/varint.h"
#include "db/merge/merge_private.h"

enum { FEWEST_SLOT_BITS = 6 };

void merge_begin_thread(struct merge *merge, const struct thread *thread)
{
    merge->threads = memory_grow(merge->threads, &merge->thread_capacity, merge->share.threads + 1,
                                 sizeof *merge->threads);
    merge->threads[merge->share.threads++] =
        (struct spilled_thread){ .thread = *thread,
                                 .trace_start = spill_position(&merge->spill),
                                 .first_track = merge->track_count };
    merge->trace_time = 0;
}

static inline uint32_t *find_slot(struct merge *merge, uint32_t context_plus_one, uint32_t metric)
{
    const uint64_t mixed =
        ((uint64_t)metric << 32 | context_plus_one) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = mixed >> (64 - merge->slot_bits);; at++) {
        uint32_t *slot = &merge->value_slots[at & ((UINT64_C(1) << merge->slot_bits) - 1)];
        if (!*slot || (merge->values[*slot - 1].context_plus_one == context_plus_one &&
                       merge->values[*slot - 1].metric == metric))
            return slot;
    }
}

static void make_slots(struct merge *merge, size_t count)
{
    merge->slot_bits = FEWEST_SLOT_BITS;
    while (UINT64_C(1) << merge->slot_bits <= 4 * count)
        merge->slot_bits++;
    free(merge->value_slots);
    merge->value_slots = memory_new(UINT64_C(1) << merge->slot_bits, sizeof *merge->value_slots);
    merge->values = memory_grow(merge->values, &merge->value_capacity,
                                UINT64_C(1) << merge->slot_bits >> 1, sizeof *merge->values);
    for (uint32_t i = 0; i < merge->value_count; i++)
        *find_slot(merge, merge->values[i].context_plus_one, merge->values[i].metric) = i + 1;
}

static inline struct thread_value *value_at(struct merge *merge, uint32_t context, uint32_t metric)
{
    if (merge->value_count >= UINT64_C(1) << merge->slot_bits >> 1)
        make_slots(merge, merge->value_count);
    uint32_t *slot = find_slot(merge, context + 1, metric);
    if (!*slot) {
        merge->values[merge->value_count++] = (struct thread_value){ context + 1, metric, 0, 0 };
        *slot = (uint32_t)merge->value_count;
    }
    return &merge->values[*slot - 1];
}

static void add_amount(struct merge *merge, struct thread_value *value, uint64_t amount)
{
    merge->has_overflowed |= __builtin_add_overflow(value->amount, amount, &value->amount);
}

void merge_value(struct merge *merge, const struct value *value)
{
    add_amount(merge, value_at(merge, value->context, value->metric), value->amount);
}

void merge_trace(struct merge *merge, const struct trace_record *record)
{
    struct buffer *pending = &merge->spill.pending;
    const bool is_idle = record->context == TRACE_IDLE;
    struct thread_value *value = value_at(merge, record->context, is_idle ? 0 : record->metric);
    uint8_t *out =
        varint_put(buffer_room(pending, 4 * VARINT_MAX), record->time - merge->trace_time);
    out = varint_put(out, value->context_plus_one);
    if (!is_idle) {
        out = varint_put(varint_put(out, record->metric), record->weight);
        add_amount(merge, value, record->weight);
    }
    value->records++;
    pending->size = (size_t)(out - pending->bytes);
    merge->trace_time = record->time;
    if (record->time > merge->end_time)
        merge->end_time = record->time;
    spill_position(&merge->spill);
}

void merge_row(struct merge *merge, uint32_t table, const uint64_t *cells)
{
    if (table >= merge->row_capacity)
        merge->row_counts = memory_grow(merge->row_counts, &merge->row_capacity, table + 1ULL,
                                        sizeof *merge->row_counts);
    merge->row_counts[table]++;
    buffer_varint(&merge->rows, table);
    for (size_t i = 0; i < ((const struct table *)merge->tables.keys)[table].field_count; i++)
        buffer_varint(&merge->rows, cells[i]);
}

void merge_count_records(struct merge *merge, uint32_t context_plus_one, uint64_t count)
{
    if (context_plus_one >= merge->record_capacity)
        merge->record_counts = memory_grow(merge->record_counts, &merge->record_capacity,
                                           context_plus_one + 1ULL, sizeof count);
    merge->record_counts[context_plus_one] += count;
}

void merge_end_thread(struct merge *merge)
{
    struct spilled_thread *thread = &merge->threads[merge->share.threads - 1];
    struct buffer *pending = &merge->spill.pending;
    thread->rows_start = spill_position(&merge->spill);
    buffer_add(pending, merge->rows.bytes, merge->rows.size);
    merge->rows.size = 0;
    thread->values_start = spill_position(&merge->spill);
    merge_count_records(merge, merge->contexts.count, 0);
    /* A loop of its own, so that its cache misses overlap. */
    for (size_t i = 0; i < merge->value_count; i++)
        merge->record_counts[merge->values[i].context_plus_one] += merge->values[i].records;
    uint8_t *out = buffer_room(pending, merge->value_count * 2 * VARINT_MAX);
    for (size_t i = 0; i < merge->value_count; i++) {
        const struct thread_value *value = &merge->values[i];
        merge->share.records += value->records;
        thread->value_count += value->amount > 0;
        if (value->amount)
            out =
                varint_put(varint_put(varint_put(out, value->context_plus_one - 1), value->metric),
                           value->amount);
    }
    pending->size = (size_t)(out - pending->bytes);
    thread->end = spill_position(&merge->spill);
    merge->share.values += thread->value_count;
    const size_t count = merge->value_count; /* the next thread is likely to be alike */
    merge->value_count = 0;
    make_slots(merge, count);
}

void merge_track(struct merge *merge, const struct track *track, const struct point *points,
                 size_t count)
{
    const uint64_t start = spill_position(&merge->spill);
    for (size_t i = 0; i < count; i++) {
        buffer_varint(&merge->spill.pending, points[i].time);
        buffer_varint(&merge->spill.pending, points[i].value);
        if (points[i].time > merge->end_time)
            merge->end_time = points[i].time;
    }
    merge->tracks = memory_grow(merge->tracks, &merge->track_capacity, merge->track_count + 1,
                                sizeof *merge->tracks);
    merge->tracks[merge->track_count++] =
        (struct spilled_track){ *track, start, spill_position(&merge->spill) };
    merge->threads[merge->share.threads - 1].track_count++;
    merge->share.points += count;
}

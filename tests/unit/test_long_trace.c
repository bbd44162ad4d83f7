/* A trace of many blocks, with idle stretches and records that share an instant, by brute force. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/timeline.h"
#include "db/store/trace_block.h"
#include "tests/unit/support.h"

enum { THREADS = 24, RECORDS = 50000, FUNCTIONS = 6, METRICS = 3 };

static struct record {
    uint32_t start, time, weight; /* it stands for the time from `start` */
    uint8_t function, metric;     /* FUNCTIONS is idle */
} records[THREADS][RECORDS];

static struct scratch scratch;
static struct profile *whole;

static void add_thread(int32_t rank, const uint32_t *contexts, uint64_t *seed)
{
    struct record record = { .time = 100 * (uint32_t)rank, .function = FUNCTIONS };
    merge_begin_thread(scratch.merge, &(struct thread){ .rank = rank });
    for (size_t i = 0; i < RECORDS; i++) {
        if (i && (i == 1 || random_below(seed, 3))) {
            record.start = record.time;
            record.time += 1 + random_below(seed, 40);
            record.function = (uint8_t)(random_below(seed, 4) ? i * FUNCTIONS / RECORDS
                                                              : random_below(seed, FUNCTIONS + 1));
        }
        record.metric = (uint8_t)random_below(seed, METRICS);
        record.weight = random_below(seed, 1000);
        records[rank][i] = record;
        merge_trace(scratch.merge, &(struct trace_record){ record.time, contexts[record.function],
                                                           record.metric, record.weight });
    }
    merge_end_thread(scratch.merge);
}

static int create(void **state)
{
    (void)state;
    uint32_t contexts[FUNCTIONS + 1] = { [FUNCTIONS] = TRACE_IDLE };
    uint64_t seed = 3;
    scratch = scratch_create();
    merge_metric(scratch.merge, &(struct metric){ "second", "units", "", .decimals = 0 });
    merge_metric(scratch.merge, &(struct metric){ "third", "units", "", .decimals = 0 });
    for (int i = 0; i < FUNCTIONS; i++)
        contexts[i] = scratch_call(&scratch, 0, (char[]){ (char)('a' + i), 0 }, "a.c");
    for (int32_t rank = 0; rank < THREADS; rank++)
        add_thread(rank, contexts, &seed);
    whole = scratch_open(&scratch);
    return 0;
}

static int destroy(void **state)
{
    (void)state;
    profile_close(whole);
    scratch_destroy(&scratch);
    return 0;
}

static uint64_t weight_before(const struct record *record, uint64_t time)
{
    return time <= record->start ? 0
           : time >= record->time
               ? record->weight
               : record->weight * (time - record->start) / (record->time - record->start);
}

static void check_range(uint64_t from, uint64_t to)
{
    uint64_t expected[FUNCTIONS + 1][METRICS] = { 0 }, by_thread[THREADS] = { 0 },
                                  found[THREADS] = { 0 };
    for (size_t thread = 0; thread < THREADS; thread++) {
        for (const struct record *r = records[thread]; r < records[thread] + RECORDS; r++) {
            const uint64_t cost = weight_before(r, to) - weight_before(r, from);
            expected[r->function][r->metric] += cost;
            by_thread[thread] += r->function < FUNCTIONS && r->metric == 1 ? cost : 0;
        }
    }
    struct error err;
    struct profile *profile = profile_copy(whole);
    assert_true(profile_select(
        profile, &(struct selection){ .from = from, .to = to, .has_time = true }, &err));
    for (uint32_t function = 0; function < FUNCTIONS; function++)
        for (uint32_t metric = 0; metric < METRICS; metric++)
            assert_int_equal(profile_inclusive(profile, metric, function + 1),
                             expected[function][metric]);
    profile_add_by_thread(profile, 1, 1, FUNCTIONS + 1, found);
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        assert_int_equal(found[thread], by_thread[thread]);
        assert_int_equal(profile_thread_total(profile, thread, 1), by_thread[thread]);
    }
    profile_close(profile);
}

static void time_ranges_match_also_at_the_edges_of_blocks(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (uint32_t i = 0; i < 4; i++) {
        check_range(records[i][CHUNK_ROWS - i % 2].time + i / 2,
                    records[i][2 * CHUNK_ROWS - i / 2].time + i % 2);
        check_range(random_below(&seed, 200000), 400000 + random_below(&seed, 400000));
    }
    check_range(records[0][CHUNK_ROWS].time, records[0][CHUNK_ROWS].time + 1);
    check_range(0, UINT64_MAX);
}

static void a_preview_resembles_the_picture_that_it_is_refined_to(void **state)
{
    (void)state;
    struct timeline *timeline = timeline_create(whole, (struct lane_choice){ .all_threads = true });
    const struct window windows[] = { { 0, 690000, 0, THREADS, 0 },
                                      { 300000, 310000, 1, THREADS - 1, 0 } };
    for (const struct window *window = windows; window < windows + LENGTH(windows); window++) {
        struct picture exact = { 0 }, picture = { 0 };
        enum { ROWS = 3, COLUMNS = 20 };
        timeline_paint(timeline, window, ROWS, COLUMNS, &exact);
        timeline_sketch(timeline, PICTURE_LANES, window, ROWS, COLUMNS, &picture);
        assert_non_null(picture.unfinished);
        size_t alike = 0, steps = 0;
        for (size_t i = 0; i < ROWS * COLUMNS; i++)
            alike += picture.cells[i].function == exact.cells[i].function;
        assert_in_range(alike, ROWS * COLUMNS * 9 / 10, ROWS * COLUMNS);
        while (!timeline_refine(timeline, &picture, ONE_STEP))
            steps++;
        assert_in_range(steps, ROWS - 1, 100);
        for (size_t i = 0; i < ROWS * COLUMNS; i++)
            assert_int_equal(picture.cells[i].function, exact.cells[i].function);
        assert_int_equal(picture.total, exact.total);
        assert_int_equal(picture.shares->time, exact.shares->time);
        picture_free(&exact);
        picture_free(&picture);
    }
    timeline_destroy(timeline);
}

static void blocks_give_back_any_numbers(void **state)
{
    (void)state;
    struct trace_block *block = memory_new(2, sizeof *block), *original = block + 1;
    struct chunk_coder coder = { 0 };
    uint64_t seed = 5;
    for (unsigned round = 0; round < 256; round++) {
        const size_t count = block->count = 1 + random_below(&seed, round % 64 ? 50 : CHUNK_ROWS);
        for (size_t i = 0; i < count; i++) {
            block->weights[i] = random_next(&seed) >> round % 64;
            block->metrics[i] = random_below(&seed, 1 + round);
            block->symbols[i] = random_next(&seed) >> (32 + round % 32);
            block->times[i] =
                (i ? block->times[i - 1] : 7) +
                (round % 2 ? block->weights[i] : 1000 * (uint64_t)random_below(&seed, 3));
        }
        *original = *block;
        struct buffer bytes = { 0 };
        trace_block_encode(&bytes, block, &coder);
        block->times[0] = original->times[0];
        assert_true(trace_block_decode(block, bytes.bytes, bytes.size, true, &coder));
        assert_int_equal(memcmp(block, original, sizeof *block), 0);
        bytes.bytes[random_below(&seed, (uint32_t)bytes.size)] ^= 1 << round % 8;
        assert_false(trace_block_decode(block, bytes.bytes, 2, true, &coder));
        trace_block_decode(block, bytes.bytes, bytes.size, true, &coder); /* for the sanitizers */
        buffer_free(&bytes);
    }
    chunk_coder_free(&coder);
    free(block);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_ranges_match_also_at_the_edges_of_blocks),
        cmocka_unit_test(a_preview_resembles_the_picture_that_it_is_refined_to),
        cmocka_unit_test(blocks_give_back_any_numbers)
    };
    return cmocka_run_group_tests(tests, create, destroy);
}

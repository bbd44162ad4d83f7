/* The timeline against a count of every nanosecond. */
#include <stdlib.h>

#include "db/query/timeline.h"
#include "tests/unit/random_run.h"

enum { IDLE = 5, CHOICES };

static int function_at(const struct sample *sample, uint32_t depth)
{
    int function = 0;
    uint32_t frames = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (kind_is_frame(sample->steps[i].kind) && frames++ <= depth)
            function = (int)sample->steps[i].function;
    return function;
}

static uint64_t count_cell(const struct random_run *run, const struct window *cell,
                           uint64_t times[CHOICES])
{
    uint64_t all = 0;
    for (size_t lane = cell->first_lane; lane < cell->first_lane + cell->lane_count; lane++) {
        const struct sample *sample = &run->samples[lane * (RUN_SAMPLES / RUN_RANKS)];
        const struct sample *end = sample + RUN_SAMPLES / RUN_RANKS;
        for (uint64_t time = cell->from; time < cell->to && time < end[-1].time; time++, all++) {
            while (sample->time <= time)
                sample++;
            times[time < sample->from ? IDLE : function_at(sample, cell->depth)]++;
        }
    }
    return all;
}

static int choice_of(struct timeline *timeline, uint32_t function)
{
    return function == TIMELINE_IDLE ? IDLE : timeline_function_name(timeline, function)[1] - '0';
}

static void check_cell(const struct random_run *run, struct timeline *timeline,
                       const struct window *cell, struct picture_cell shown)
{
    uint64_t times[CHOICES] = { 0 }, most = 0;
    const uint64_t all = count_cell(run, cell, times);
    for (int function = 0; function < IDLE; function++)
        most = times[function] > most ? times[function] : most;
    assert_int_equal(shown.function == TIMELINE_NOTHING, all == 0);
    assert_int_equal(shown.is_minor, times[IDLE] > most);
    assert_int_equal(shown.function == TIMELINE_IDLE, times[IDLE] > most && most * 10 < all);
    if (!all || shown.function == TIMELINE_IDLE)
        return;
    assert_int_equal(times[choice_of(timeline, shown.function)], most);
    size_t depth;
    struct stack_frame *stack = timeline_stack(timeline, cell, shown.function, &depth);
    assert_int_equal(stack[cell->depth < depth ? cell->depth : depth - 1].function, shown.function);
    free(stack);
}

static void cells_and_shares_match_a_full_count(void **state)
{
    (void)state;
    static struct random_run run;
    struct picture picture = { 0 };
    for (uint64_t round = 1, seed = 9; round <= 10; round++) {
        random_run_create(&run, round);
        struct profile *profile = scratch_open(&run.scratch);
        struct timeline *timeline =
            timeline_create(profile, (struct lane_choice){ .all_threads = true });
        assert_int_equal(timeline_lanes(timeline)->count, RUN_RANKS);
        for (int i = 0; i < 30; i++) {
            struct window window = { .from = random_below(&seed, 600),
                                     .first_lane = random_below(&seed, 2),
                                     .depth = random_below(&seed, 5) };
            window.to = window.from + 1 + random_below(&seed, 600);
            window.lane_count = RUN_RANKS - window.first_lane;
            const size_t rows = 1 + random_below(&seed, (uint32_t)window.lane_count);
            const size_t columns = 1 + random_below(&seed, 60);
            timeline_paint(timeline, &window, rows, columns, &picture);
            for (size_t c = 0; c < rows * columns; c++) {
                const struct window cell =
                    window_cell(&window, c / columns, rows, c % columns, columns);
                check_cell(&run, timeline, &cell, picture.cells[c]);
            }
            uint64_t times[CHOICES] = { 0 };
            assert_int_equal(picture.total, count_cell(&run, &window, times));
            for (const struct share *s = picture.shares; s < picture.shares + picture.share_count;
                 s++)
                assert_int_equal(s->time, times[choice_of(timeline, s->function)]);
        }
        timeline_destroy(timeline);
        profile_close(profile);
        scratch_destroy(&run.scratch);
    }
    picture_free(&picture);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(cells_and_shares_match_a_full_count) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

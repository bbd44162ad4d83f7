/* The binary search against a linear one. */
#include "common/search.h"
#include "tests/unit/support.h"

static void it_finds_the_first_that_is_not_before(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t count = 0; count < 40; count++) {
        uint32_t items[40];
        for (size_t i = 0; i < count; i++)
            items[i] = (i ? items[i - 1] : 1) + random_below(&seed, 3);
        for (uint32_t key = 0; key < 90; key++) {
            size_t first = 0;
            while (first < count && items[first] < key)
                first++;
            struct bisection at = bisection_of(0, count);
            while (at.low < at.high)
                bisection_step(&at, items[at.middle] < key);
            assert_int_equal(at.low, first);
        }
    }
}

static void it_does_not_overflow(void **state)
{
    (void)state;
    struct bisection at = bisection_of(UINT64_MAX / 2, UINT64_MAX);
    while (at.low < at.high)
        bisection_step(&at, at.middle < UINT64_MAX - 3);
    assert_int_equal(at.low, UINT64_MAX - 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(it_finds_the_first_that_is_not_before),
                                        cmocka_unit_test(it_does_not_overflow) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Whole numbers from real ones, at and beyond the ends of their types. */
#include <math.h>

#include "common/number.h"
#include "tests/unit/support.h"

static void unsigned_ones_stop_at_the_ends(void **state)
{
    (void)state;
    assert_int_equal(to_u64((double)UINT64_MAX), UINT64_MAX);
    assert_int_equal(to_u64(INFINITY), UINT64_MAX);
    assert_int_equal(to_u64(0x1p63), UINT64_C(1) << 63);
    assert_int_equal(to_u64(2.5), 2);
    assert_int_equal(to_u64(-1), 0);
    assert_int_equal(to_u64(NAN), 0);
    assert_int_equal(to_at_most(7.9, 8), 7);
    assert_int_equal(to_at_most(1e30, 8), 8);
    assert_int_equal(to_at_most(-1, 8), 0);
    assert_int_equal(to_at_most(NAN, 8), 0);
}

static void signed_ones_stop_at_the_ends(void **state)
{
    (void)state;
    assert_int_equal(to_i64((double)INT64_MAX), INT64_MAX);
    assert_int_equal(to_i64(-INFINITY), INT64_MIN);
    assert_int_equal(to_i64(-2.5), -2);
    assert_int_equal(to_i64(NAN), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(unsigned_ones_stop_at_the_ends),
                                        cmocka_unit_test(signed_ones_stop_at_the_ends) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

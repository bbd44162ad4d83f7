/* Formulas against the same arithmetic in C. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "tests/unit/support.h"

static struct metric metrics[] = { { .name = "cpu time", .decimals = 3 },
                                   { .name = "PAPI_TOT_INS" } };
static const struct overview overview = { .metrics = metrics, .metric_count = LENGTH(metrics) };

/* The row has 4 s, 1 s of them its own, and 30 instructions, none its own; the run 8 s and 120. */
static double value_of(const char *formula, enum cost cost)
{
    static const uint64_t row[] = { 4000, 1000, 30, 0 }, root[] = { 8000, 0, 120, 0 };
    struct derived derived;
    struct error err;
    size_t position;
    if (!derived_parse(&derived, formula, &overview, &position, &err))
        fail_msg("%s: %s", formula, err.text);
    const double value = derived_value(&derived, metrics, row, root, cost);
    derived_free(&derived);
    return value;
}

static void formulas_give_what_c_gives(void **state)
{
    (void)state;
    const struct {
        const char *formula;
        double inclusive, exclusive;
    } cases[] = {
        { "share = 100 * $1 / @1", 50, 12.5 },
        { "${CPU time} + $PAPI_TOT_INS", 34, 1 },
        { "$1.e / $1.i", 0.25, 0.25 },
        { "10 - 4 - 3 + 12 / 3 / 2 * 5", 13, 13 },
        { "-2^2 + 2^3^2 + 2^-1", -4 + 512 + 0.5, -4 + 512 + 0.5 },
        { "-(1 + $1) * 1.5e1", -75, -30 },
        { "x=($1 == 4) + 2*($1 != 4) + 4*($1 < 4) + 8*($1 <= 4) + 16*($1 > 1) + 32*($1 >= 4)",
          1 + 8 + 16 + 32, 2 + 4 + 8 },
        { "min($1, 3, 2) + 10 * max(2, $1) + 100 * sum(1, 2, $1)", 742, 421 },
        { "avg(2, 4, 9) + stdev(2, 4, 4, 4, 5, 5, 7, 9)", 7, 7 },
        { "abs(-$1) + ceil(0.1) + floor(-0.1) + round(2.6) + sign(-3) + sqrt($1)", 8, 4 },
        { "ln(e) + lg(8) + log(100) + log(81, 3) + exp(0)", 11, 11 },
        { "pow($1, 3) + mod(7, 4) + fact(5) + combin(6, 2)", 202, 139 },
        { "if($2, $1 / $2, -1) + if(0, 5)", 4.0 / 30, -1 },
        { "max(1, $1 / $2)", 1, NAN },
        { "sqrt(2 - $1)", NAN, 1 },
        { "10^(100 * $1)", NAN, 1e100 },
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        for (enum cost cost = INCLUSIVE; cost <= EXCLUSIVE; cost++) {
            const double expected = cost == INCLUSIVE ? cases[i].inclusive : cases[i].exclusive,
                         value = value_of(cases[i].formula, cost);
            if (isnan(expected) ? !isnan(value) : !(fabs(value / expected - 1) < 1e-12))
                fail_msg("%s is %g, not %g", cases[i].formula, value, expected);
        }
    }
}

static void a_fault_is_found_where_it_stands(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        /* before the fault, from it on, and the message */
        { "x=$1 + ", "", "a number" },
        { "x=1 + ", "$3", "there are $1 cpu time, $2 PAPI_TOT_INS" },
        { "x=", "${cpu", "never closed" },
        { "x=2 * ", "(1 + (2)", "never closed" },
        { "x=1", ")", "closes nothing" },
        { "x=$1 ", "$2", "an operator" },
        { "x=1 + ", "pow(2)", "pow takes 2 arguments, not 1" },
        { "x=", "cycles / 2", "no function 'cycles'" },
        { "x=(1", ", 2)", "comma" },
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct buffer text = { 0 };
        struct derived derived;
        struct error err;
        size_t position;
        buffer_printf(&text, "%s%s", cases[i][0], cases[i][1]);
        assert_false(derived_parse(&derived, buffer_text(&text), &overview, &position, &err));
        assert_int_equal(position, strlen(cases[i][0]));
        assert_non_null(strstr(err.text, cases[i][2]));
        buffer_free(&text);
    }
}

static void positions_become_names(void **state)
{
    (void)state;
    char *text = derived_with_names("x=$1.e/@2+${a$1}+$3+$1x", &overview);
    assert_string_equal(text, "x=${cpu time}.e/@{PAPI_TOT_INS}+${a$1}+$3+$1x");
    free(text);
}

static void any_text_is_a_formula_or_has_a_fault_within_it(void **state)
{
    (void)state;
    static const char *const pieces[] = { "$1", "@2", "(",   ")",    ",", "-", "^", "/",  "=",
                                          "2",  "e",  "if(", "max(", " ", "$", "{", ".e", "\xff" };
    uint64_t seed = 1;
    unsigned accepted = 0;
    for (int round = 0; round < 50000; round++) {
        struct buffer text = { 0 };
        for (uint32_t n = random_below(&seed, round % 1000 ? 8 : 900); n > 0; n--)
            buffer_printf(&text, "%s", pieces[random_below(&seed, LENGTH(pieces))]);
        struct derived derived;
        struct error err;
        size_t position;
        if (derived_parse(&derived, buffer_text(&text), &overview, &position, &err)) {
            assert_false(isinf(value_of(buffer_text(&text), INCLUSIVE)));
            derived_free(&derived);
            accepted++;
        }
        assert_in_range(position, 0, text.size);
        buffer_free(&text);
    }
    assert_in_range(accepted, 1000, 10000);
}

static void a_metric_is_never_taken_for_its_namesake(void **state)
{
    (void)state;
    struct metric alike[] = {
        { .name = "time" }, { .name = "TIME" }, { .name = "1" }, { .name = "time" }
    };
    const struct overview run = { .metrics = alike, .metric_count = LENGTH(alike) };
    const uint64_t row[] = { 1, 0, 20, 0, 300, 0, 4000, 0 };
    char *named = derived_with_names("$1 + $2 + $3 + $4", &run);
    assert_string_equal(named, "${time} + ${TIME} + $3 + $4");
    struct derived derived;
    assert_true(derived_parse(&derived, named, &run, &(size_t){ 0 }, &(struct error){ 0 }));
    assert_int_equal(derived_value(&derived, alike, row, row, INCLUSIVE), 4321);
    derived_free(&derived);
    free(named);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_give_what_c_gives),
        cmocka_unit_test(a_fault_is_found_where_it_stands),
        cmocka_unit_test(positions_become_names),
        cmocka_unit_test(a_metric_is_never_taken_for_its_namesake),
        cmocka_unit_test(any_text_is_a_formula_or_has_a_fault_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

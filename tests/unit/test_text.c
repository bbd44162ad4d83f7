#include <locale.h>

#include "common/text.h"
#include "db/query/format.h"
#include "db/query/ratios.h"
#include "tests/unit/support.h"

static void expect(void (*convert)(struct buffer *, const char *), const char *in, const char *out)
{
    struct buffer text = { 0 };
    convert(&text, in);
    assert_string_equal(buffer_text(&text), out);
    buffer_free(&text);
}

static void names_stay_text(void **state)
{
    (void)state;
    expect(text_clean, "a\x1b[2J\n\xff\xc2\x9b é", "a\\x1b[2J\\x0a\\xff\\xc2\\x9b é");
    expect(text_clean, "\xc0\xaf\xed\xa0\x80\xe2", "\\xc0\\xaf\\xed\\xa0\\x80\\xe2");
    expect(text_clean, "\xd8\x9c\xe2\x80\x8e\xe2\x80\x8f",
           "\\xd8\\x9c\\xe2\\x80\\x8e\\xe2\\x80\\x8f");
    expect(text_csv, "operator<<", "operator<<");
    expect(text_csv, "f(int, \"x\")", "\"f(int, \"\"x\"\")\"");
    expect(text_csv, "=cmd()", "\"'=cmd()\"");
    expect(text_json, "a\"b\\\t", "\"a\\\"b\\\\\\\\x09\"");
    expect(text_shell, "plain/path-1.c", "plain/path-1.c");
    expect(text_shell, "it's $HOME", "'it'\\''s $HOME'");
    expect(text_shell, "", "''");
}

static void fitted_text_never_exceeds_its_width(void **state)
{
    (void)state;
    static const char *const pieces[] = { "a", "é", "日", "\x1b", "e\xcc\x81", "\xff" };
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_int_equal(text_width("a日\x1b"), 1 + 2 + 4);
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        struct buffer text = { 0 }, fitted = { 0 };
        for (uint32_t n = random_below(&seed, 12); n > 0; n--)
            buffer_printf(&text, "%s", pieces[random_below(&seed, 6)]);
        const size_t width = random_below(&seed, 20), whole = text_width(buffer_text(&text));
        const size_t used = text_fit(&fitted, buffer_text(&text), width, random_below(&seed, 3));
        assert_int_equal(used, text_width(buffer_text(&fitted)));
        assert_in_range(used, whole <= width ? whole : width > 3 ? width - 3 : 0, width);
        buffer_free(&text);
        buffer_free(&fitted);
    }
}

static void numbers_read_well(void **state)
{
    (void)state;
    const struct metric time = { .unit = "s", .decimals = 9 }, count = { .unit = "events" };
    char text[FORMAT_SIZE];
    assert_string_equal(format_exact(text, &time, 1500000000), "1.5");
    assert_string_equal(format_exact(text, &time, 7), "0.000000007");
    assert_string_equal(format_exact(text, &time, 0), "0");
    assert_string_equal(format_exact(text, &time, 20000000000), "20");
    assert_string_equal(format_exact(text, &time, UINT64_MAX), "18446744073.709551615");
    assert_string_equal(format_exact(text, &count, 1000), "1000");
    assert_string_equal(format_amount(text, &time, 999600000), "1.00 s");
    assert_string_equal(format_amount(text, &time, 12340000), "12.3 ms");
    assert_string_equal(format_amount(text, &time, UINT64_C(360000000000000)), "100 h");
    assert_string_equal(format_amount(text, &count, 999600), "1.00M");
    assert_string_equal(format_percent(text, 1, 100000), "<0.1%");
    assert_string_equal(format_percent(text, 99999, 100000), "99.9%");
    assert_string_equal(format_percent(text, 5, 5), "100.0%");
    assert_string_equal(text_count(text, 1234567), "1,234,567");
    for (uint64_t amount = 1; amount < UINT64_MAX / 3; amount *= 3) {
        assert_in_range(text_width(format_amount(text, &time, amount)), 1, AMOUNT_WIDTH);
        assert_in_range(text_width(format_amount(text, &count, amount)), 1, AMOUNT_WIDTH);
    }
}

static void expect_name(const char *name, size_t width, const char *expected)
{
    struct buffer out = { 0 };
    format_name(&out, name, width);
    assert_string_equal(buffer_text(&out), expected);
    buffer_free(&out);
}

static void long_names_keep_their_telling_part(void **state)
{
    (void)state;
    static const char name[] = "std::map<std::pair<int, int>, long>::find<T>(char const*, int)";
    expect_name(name, 80, name);
    expect_name(name, 40, "std::map<..>::find<T>(char const*, int)");
    expect_name(name, 30, "std::map<..>::find<T>(..)");
    expect_name(name, 15, "..::find<T>(..)");
    static const char shift[] = "(anonymous namespace)::operator<<(std::vector<long long>)";
    expect_name(shift, 50, "operator<<(std::vector<long long>)");
    expect_name(shift, 30, "operator<<(..)");
    static const char instance[] =
        "num::Stencil<double, 300>::apply<main::{lambda(long)#1}>(int, int)";
    expect_name(instance, 40, "num::Stencil<double, 300>::apply<..>(..)");
    expect_name(instance, 36, "Stencil<double, 300>::apply<..>(..)");
    expect_name(instance, 30, "Stencil<..>::apply<..>(..)");
    expect_name("std::vector<int, std::allocator<int> >::vector(long, std::allocator<int> const&)",
                70, "std::vector<int>::vector(long, std::allocator<int> const&)");
    expect_name("f(std::vector<int, std::allocator<int> > const&)", 40,
                "f(std::vector<int> const&)");
    expect_name("ns::Pair::compute(int, int) [liblammps.so.0]", 30, "ns::Pair::compute(int, int)");
    expect_name("<too brief to sample>", 12, "<too brief..");
}

static void ratios_appear_with_their_events(void **state)
{
    (void)state;
    struct metric metrics[] = { { .name = "cpu time" },
                                { .name = "PAPI_TOT_CYC" },
                                { .name = "perf::instructions" },
                                { .name = "PAPI_L2_TCM" } };
    struct ratio ratios[MAX_RATIOS];
    assert_int_equal(
        ratios_find(&(struct overview){ .metrics = metrics, .metric_count = 4 }, ratios), 1);
    assert_string_equal(ratios[0].name, "instructions per cycle");
    assert_int_equal(ratios[0].numerator, 2);
    assert_int_equal(ratios[0].denominator, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(names_stay_text),
                                        cmocka_unit_test(fitted_text_never_exceeds_its_width),
                                        cmocka_unit_test(numbers_read_well),
                                        cmocka_unit_test(long_names_keep_their_telling_part),
                                        cmocka_unit_test(ratios_appear_with_their_events) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

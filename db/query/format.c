/* Numbers as text. */
#include "db/query/format.h"

#include <inttypes.h>
#include <langinfo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/text.h"

const char *format_exact(char text[FORMAT_SIZE], const struct metric *metric, uint64_t amount)
{
    const int decimals = (int)(metric->decimals % (MAX_DECIMALS + 1));
    int end = snprintf(text, FORMAT_SIZE, "%0*" PRIu64, decimals + 1, amount);
    const int point = end - decimals;
    while (end > point && text[end - 1] == '0')
        end--;
    if (end > point) {
        memmove(text + point + 1, text + point, (size_t)(end++ - point));
        text[point] = '.';
    }
    text[end] = '\0';
    return text;
}

static const char *three_digits(char text[FORMAT_SIZE], double value, const char *suffix)
{
    const int decimals = fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
    snprintf(text, FORMAT_SIZE, "%.*f%s", decimals, value, suffix);
    return text;
}

static const char *format_seconds(char text[FORMAT_SIZE], double seconds)
{
    static const char *const units[] = { " s", " ms", " us", " ns" };
    if (seconds >= 99999.5) {
        const bool hours = seconds < 99999.5 * 3600;
        return three_digits(text, seconds / 3600 / (hours ? 1 : 1000), hours ? " h" : " kh");
    }
    size_t unit = 0;
    for (; seconds < 0.9995 && unit + 1 < LENGTH(units); unit++)
        seconds *= 1000;
    return three_digits(text, seconds, units[unit]);
}

static const char *format_quantity(char text[FORMAT_SIZE], double value, const char *unit)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
    if (value > 0 && (strcmp(unit, "s") == 0 || strcmp(unit, "us") == 0))
        return format_seconds(text, *unit == 's' ? value : value / 1e6);
    const bool is_whole = value == floor(value) && fabs(value) < 10000;
    if (is_whole || fabs(value) < 1 || fabs(value) >= 999.5e18) {
        snprintf(text, FORMAT_SIZE,
                 is_whole                                 ? "%.0f"
                 : fabs(value) < 0.001 || fabs(value) > 1 ? "%.1e"
                                                          : "%#.3g",
                 value);
        return text;
    }
    size_t prefix = 0;
    for (; fabs(value) >= 999.5; prefix++)
        value /= 1000;
    return three_digits(text, value, prefixes[prefix]);
}

const char *format_amount(char text[FORMAT_SIZE], const struct metric *metric, uint64_t amount)
{
    return format_quantity(text, (double)amount / pow(10, metric->decimals), metric->unit);
}

const char *format_with_unit(char text[FORMAT_SIZE], uint64_t amount, const char *unit)
{
    char brief[FORMAT_SIZE];
    const size_t digits = strspn(format_quantity(brief, (double)amount, ""), "0123456789.");
    snprintf(text, FORMAT_SIZE, "%.*s %.1s%s", (int)digits, brief, brief + digits, unit);
    return text;
}

const char *format_duration(char text[FORMAT_SIZE], uint64_t nanoseconds)
{
    return format_amount(text, &(struct metric){ .unit = "s", .decimals = 9 }, nanoseconds);
}

const char *format_percent(char text[FORMAT_SIZE], uint64_t part, uint64_t whole)
{
    const double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    if (part && percent < 0.05)
        snprintf(text, FORMAT_SIZE, "<0.1%%");
    else
        snprintf(text, FORMAT_SIZE, "%.1f%%", part < whole && percent > 99.9 ? 99.9 : percent);
    return text;
}

const char *format_cell(char text[FORMAT_SIZE], const struct cell *cell)
{
    if (cell->type == CELL_AMOUNT && strcmp(cell->unit, "B/s") == 0)
        return format_with_unit(text, cell->number, cell->unit);
    if (cell->type == CELL_AMOUNT)
        return format_amount(
            text, &(struct metric){ .unit = cell->unit, .decimals = cell->decimals }, cell->number);
    if (cell->type == CELL_NUMBER)
        return format_exact(text, &(struct metric){ 0 }, cell->number);
    if (cell->type == CELL_SHARE)
        return format_percent(text, to_u64(ceil(cell->real * 1e12)), (uint64_t)1e12);
    *text = '\0';
    return cell->type == CELL_REAL ? format_quantity(text, cell->real, cell->unit ? cell->unit : "")
                                   : text;
}

void format_time_range(struct buffer *out, uint64_t from, uint64_t to)
{
    const struct metric seconds = { .decimals = 9 };
    char start[FORMAT_SIZE], end[FORMAT_SIZE];
    buffer_printf(out, "%s:%s", format_exact(start, &seconds, from),
                  format_exact(end, &seconds, to));
}

void format_power(struct buffer *out, uint64_t size)
{
    static const char *const prefixes[] = { "", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei" };
    const unsigned step = size ? (unsigned)(63 - __builtin_clzll(size)) / 10 : 0;
    buffer_printf(out, "%" PRIu64 "%s", size >> 10 * step, prefixes[step]);
}

const char *format_bar(unsigned height)
{
    static const char *const bars[][9] = { { " ", "_", ".", ":", "-", "=", "+", "*", "#" },
                                           { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };
    return bars[strcmp(nl_langinfo(CODESET), "UTF-8") == 0][height];
}

#include "db/query/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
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
    const int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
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

const char *format_amount(char text[FORMAT_SIZE], const struct metric *metric, uint64_t amount)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
    double value = (double)amount / pow(10, metric->decimals);
    if (amount && strcmp(metric->unit, "s") == 0)
        return format_seconds(text, value);
    if (amount && strcmp(metric->unit, "us") == 0)
        return format_seconds(text, value / 1e6);
    if (!amount || (!metric->decimals && amount < 10000))
        return format_exact(text, metric, amount);
    if (value < 1) {
        snprintf(text, FORMAT_SIZE, value < 0.001 ? "%.1e" : "%.3g", value);
        return text;
    }
    size_t prefix = 0;
    for (; value >= 999.5 && prefix + 1 < LENGTH(prefixes); prefix++)
        value /= 1000;
    return three_digits(text, value, prefixes[prefix]);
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
    if (cell->type == CELL_AMOUNT)
        return format_amount(
            text, &(struct metric){ .unit = cell->unit, .decimals = cell->decimals }, cell->number);
    if (cell->type == CELL_NUMBER)
        return format_exact(text, &(struct metric){ 0 }, cell->number);
    *text = '\0';
    if (cell->type == CELL_REAL)
        snprintf(text, FORMAT_SIZE, cell->real < 0.001 || cell->real > 999 ? "%.2g" : "%.3g",
                 cell->real);
    return text;
}

/* Replaces what stands in outermost brackets by two dots. Leaves `name` alone if they do not pair.
 */
static void collapse(struct buffer *name, char open, char close)
{
    const char *text = buffer_text(name);
    struct buffer shorter = { 0 };
    int nesting = 0;
    for (const char *c = text, *start = text; *c && nesting >= 0; c++) {
        const size_t symbols = strncmp(c, "operator", 8) == 0 ? 8 + strspn(c + 8, "<>=-") : 0;
        const bool begins_word = c == text || c[-1] == ' ' || c[-1] == ':';
        if (symbols || (!nesting && (*c != open || begins_word))) {
            const size_t size = symbols      ? symbols
                                : *c == open ? strcspn(c, (char[]){ close, 0 }) + 1
                                             : 1;
            const size_t kept = strnlen(c, size);
            buffer_add(&shorter, c, nesting ? 0 : kept);
            c += kept - 1;
        } else if (*c == open && !nesting++) {
            start = c;
        } else if (*c == close && !--nesting) {
            buffer_printf(&shorter, "%c%.*s%c", open, c - start > 3 ? 2 : (int)(c - start - 1),
                          c - start > 3 ? ".." : start + 1, close);
        }
    }
    if (!nesting) {
        name->size = 0;
        buffer_add(name, shorter.bytes, shorter.size);
    }
    buffer_free(&shorter);
}

size_t format_name(struct buffer *out, const char *name, size_t width)
{
    struct buffer shorter = { 0 };
    buffer_printf(&shorter, "%s", name);
    const char *module = strrchr(name, '['); /* HPCToolkit ends a name with " [MODULE]" */
    if (text_width(name) > width && module && module > name && module[-1] == ' ' &&
        path_has_suffix(name, "]"))
        shorter.size = (size_t)(module - 1 - name);
    if (text_width(buffer_text(&shorter)) > width)
        collapse(&shorter, '<', '>');
    if (text_width(buffer_text(&shorter)) > width)
        collapse(&shorter, '(', ')');
    /* Of a qualified name the end tells most. */
    const bool is_qualified = strstr(name, "::") && strncmp(name, "loop at ", 8) != 0;
    const size_t used = text_fit(out, buffer_text(&shorter), width,
                                 is_qualified         ? CUT_START
                                 : strstr(name, "::") ? CUT_MIDDLE
                                                      : CUT_END);
    buffer_free(&shorter);
    return used;
}

/* As "libm.so.6+0x1f00" and HPCToolkit's "exp [libm.so.6]" do. */
static bool names_module(const char *name, const char *module)
{
    const size_t length = strlen(module);
    const char *bracket = strrchr(name, '[');
    return strncmp(name, module, length) == 0 ||
           (bracket && strncmp(bracket + 1, module, length) == 0);
}

static void describe_place(const struct view *view, const struct row *row,
                           const struct label *label, struct buffer *place)
{
    if (row->kind == KIND_INLINE)
        buffer_printf(place, " (inlined)");
    if (label->call_line)
        buffer_printf(place, " %s %s:%" PRIu32, view->type->shows_callers ? "at" : "from",
                      path_base(label->call_file), label->call_line);
    else if (!kind_is_frame(row->kind))
        return;
    else if (label->line && (view->type->shape == SHAPE_LIST || row->parent->kind == KIND_ROOT))
        buffer_printf(place, " %s:%" PRIu32, path_base(label->file), label->line);
    else if (row->parent->kind != KIND_FILE && *label->module &&
             !names_module(label->name, label->module))
        buffer_printf(place, *label->module == '[' ? " %s" : " [%s]", label->module);
}

void format_row(struct view *view, const struct row *row, size_t width, struct buffer *name,
                struct buffer *place)
{
    const struct label label = view_label(view, row);
    struct buffer raw = { 0 };
    describe_place(view, row, &label, &raw);
    /* A call site tells two rows of one function apart, so a long name gives way to it. */
    const size_t wanted = text_width(buffer_text(&raw));
    const size_t reserved = label.call_line && wanted <= width / 3 ? wanted : 0;
    const size_t left = width - format_name(name, label.name, width - reserved);
    if (wanted <= left || (left >= 24 && label.line))
        text_fit(place, buffer_text(&raw), left, CUT_MIDDLE);
    buffer_free(&raw);
}

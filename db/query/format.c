#include "db/query/format.h"

#include <inttypes.h>
#include <langinfo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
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
        return format_percent(text, (uint64_t)ceil(cell->real * 1e12), (uint64_t)1e12);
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

/* Of the name of an operator with an angle bracket in it, if that is what the text starts with. */
static size_t operator_length(const char *text)
{
    static const char *const symbols[] = { "<=>", "<<", ">>", "->", "<", ">" };
    const size_t word = strlen("operator");
    for (size_t i = 0; strncmp(text, "operator", word) == 0 && i < LENGTH(symbols); i++)
        if (strncmp(text + word, symbols[i], strlen(symbols[i])) == 0)
            return word + strlen(symbols[i]);
    return 0;
}

/* Two dots replace what is longer than `most` in outermost brackets, if all of those pair. */
static void collapse(struct buffer *name, char open, char close, long most)
{
    const char *text = buffer_text(name);
    struct buffer shorter = { 0 };
    int nesting = 0;
    for (const char *c = text, *start = text; *c && nesting >= 0; c++) {
        const size_t symbols = operator_length(c);
        const bool begins_word =
            c == text || c[-1] == ':' || (c[-1] == ' ' && (c == text + 1 || c[-2] != '<'));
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
            buffer_printf(&shorter, "%c%.*s%c", open,
                          c - start > most + 1 ? 2 : (int)(c - start - 1),
                          c - start > most + 1 ? ".." : start + 1, close);
        }
    }
    if (!nesting) {
        name->size = 0;
        buffer_add(name, shorter.bytes, shorter.size);
    }
    buffer_free(&shorter);
}

static void replace_all(struct buffer *name, const char *old, const char *shorter)
{
    const size_t length = strlen(old), kept = strlen(shorter);
    for (char *at = buffer_text(name); (at = strstr(at, old)); at += kept) {
        memmove(at + kept, at + length, strlen(at + length) + 1);
        memcpy(at, shorter, kept); /* NOLINT(bugprone-not-null-terminated-result): in mid-text */
        name->size -= length - kept;
    }
}

/* Leaves out what a C++ programmer would not have written. */
static void simplify(struct buffer *name)
{
    static const char *const changes[][2] = {
        { "__cxx11::", "" },
        { "std::__1::", "std::" },
        { "(anonymous namespace)::", "" },
        { "[abi:cxx11]", "" },
        { "std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string" },
    };
    for (size_t i = 0; i < LENGTH(changes); i++)
        replace_all(name, changes[i][0], changes[i][1]);
    for (char *at; (at = strstr(buffer_text(name), ", std::allocator<"));) {
        char *end = strchr(at, '<') + 1;
        for (int nesting = 1; *end && nesting; end++)
            nesting += (*end == '<') - (*end == '>');
        end += *end == ' ';
        memmove(at, end, strlen(end) + 1);
        name->size -= (size_t)(end - at);
    }
}

/* Takes away the outermost namespace, with any return type, while a class and a name are left. */
static bool drop_qualifier(struct buffer *name)
{
    char *start = buffer_text(name), *first = strstr(start, "::");
    const char *second = first ? strstr(first + 2, "::") : NULL;
    if (!second || strcspn(start, "(") < (size_t)(second - start) ||
        (strcspn(start, "<") < (size_t)(first - start) && first[-1] != '>'))
        return false;
    name->size -= (size_t)(first + 2 - start);
    memmove(start, first + 2, strlen(first + 2) + 1);
    return true;
}

/* Gives up the arguments if that is enough, and the class too if the name alone is hard to fit. */
static void keep_own_name(struct buffer *name, size_t width)
{
    char *text = buffer_text(name);
    const char *colon = strrchr(text, ':'), *open = strrchr(text, '(');
    const char *own = colon && colon > text && colon[-1] == ':' ? colon + 1 : text;
    const bool has_arguments =
        open && open > own && open[-1] != ' ' && !path_has_suffix(text, "operator()");
    const bool is_cramped = text_width(own) + strlen("..::") > width;
    if (has_arguments && (is_cramped || text_width(text) - text_width(open) <= width))
        name->size = (size_t)(open - text);
    if (is_cramped && text_width(buffer_text(name)) > width) {
        name->size -= (size_t)(own - text);
        memmove(text, own, name->size);
    }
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
        simplify(&shorter);
    /* Short template arguments go last, since they tell instantiations apart. */
    static const long lengths[] = { 40, 16, 2 };
    for (size_t i = 0; i < 2 * LENGTH(lengths) && text_width(buffer_text(&shorter)) > width; i++) {
        const bool is_last = i + 1 == 2 * LENGTH(lengths);
        while (is_last && text_width(buffer_text(&shorter)) > width && drop_qualifier(&shorter)) {
        }
        if (text_width(buffer_text(&shorter)) > width)
            collapse(&shorter, "(<"[i % 2], ")>"[i % 2], lengths[i / 2]);
    }
    while (text_width(buffer_text(&shorter)) > width && drop_qualifier(&shorter)) {
    }
    if (text_width(buffer_text(&shorter)) > width)
        keep_own_name(&shorter, width);
    if (text_width(buffer_text(&shorter)) > width)
        replace_all(&shorter, "<..>::", "::");
    /* Of a qualified name the end tells most. */
    const size_t used = text_fit(out, buffer_text(&shorter), width,
                                 strstr(buffer_text(&shorter), "::") ? CUT_START : CUT_END);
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

/* As that of an OpenMP region does. */
static bool names_call_site(const struct label *label)
{
    return strstr(label->name, " at ") && label->call_line == label->line &&
           label->call_file_number == label->file_number;
}

static void describe_place(const struct view *view, const struct row *row,
                           const struct label *label, struct buffer *place)
{
    if (row->is_waiting) {
        buffer_printf(place, " (waiting)");
        return;
    }
    if (row->kind == KIND_INLINE)
        buffer_printf(place, " (inlined)");
    if (row->kind == KIND_LOOP && (!label->line || label->widths)) {
        buffer_printf(place, " (");
        if (!label->line)
            buffer_printf(place, "depth %" PRIu32 "%s", label->loop_depth,
                          label->widths ? ", " : "");
        widths_name(label->widths, place);
        buffer_printf(place, ")");
    }
    if (label->call_line && !view->type->shows_callers && names_call_site(label))
        return;
    if (label->call_line)
        buffer_printf(place, " %s %s:%" PRIu32, view->type->shows_callers ? "at" : "from",
                      path_base(label->call_file), label->call_line);
    else if (row->kind == KIND_FILE && row->level <= 1 && *label->module)
        buffer_printf(place, " [%s]", label->module);
    else if (!kind_is_frame(row->kind))
        return;
    else if (label->line && (view->type->shape == SHAPE_LIST || row->level <= 1))
        buffer_printf(place, " %s:%" PRIu32, path_base(label->file), label->line);
    else if ((row->parent->kind != KIND_FILE || row->level <= 1) && *label->module &&
             !names_module(label->name, label->module))
        buffer_printf(place, *label->module == '[' ? " %s" : " [%s]", label->module);
}

/* Of "PLACE in FUNCTION" the place stays whole, since it is what tells the rows apart. */
static size_t format_placed(struct buffer *out, const char *name, size_t width)
{
    enum { LEAST_FUNCTION = 16 };
    const char *in = strstr(name, " in ");
    if (!in || text_width(name) <= width)
        return format_name(out, name, width);
    if (strncmp(name, "loop at ", 8) == 0 && (size_t)(in - name) + 4 + LEAST_FUNCTION > width)
        name += 8;
    char *place = memory_printf("%.*s", (int)(in - name), name);
    size_t used = text_fit(out, place, width, CUT_START);
    free(place);
    if (used + 8 > width)
        return used;
    buffer_printf(out, " in ");
    return used + 4 + format_name(out, in + 4, width - used - 4);
}

void format_row(struct view *view, const struct row *row, size_t width, struct buffer *name,
                struct buffer *place)
{
    const struct label label = view_label(view, row);
    struct buffer raw = { 0 };
    describe_place(view, row, &label, &raw);
    /* A call site tells two rows of one function apart, so a long name gives way to it. */
    const size_t wanted = text_width(buffer_text(&raw));
    const size_t reserved = (label.call_line || row->is_waiting || row->kind == KIND_LOOP) &&
                                    wanted <= width / (label.call_line && !row->is_waiting ? 3 : 2)
                                ? wanted
                                : 0;
    const size_t left = width - (row->kind == KIND_LOOP || row->kind == KIND_LINE
                                     ? format_placed
                                     : format_name)(name, label.name, width - reserved);
    if (wanted <= left || (left >= 24 && label.line))
        text_fit(place, buffer_text(&raw), left, CUT_MIDDLE);
    buffer_free(&raw);
}

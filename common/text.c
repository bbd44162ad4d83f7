#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <langinfo.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "common/memory.h"

enum { ESCAPE_WIDTH = 4, DOTS_WIDTH = 2 };

/* One character, or one byte that has to be escaped. */
struct glyph {
    size_t size, width;
    bool escaped;
};

/* The size of the UTF-8 character at `text`, whatever the locale; 0 if it is malformed. */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    const uint8_t *bytes = (const uint8_t *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code >= 0xf8)
        return 0;
    const size_t size = *code < 0xe0 ? 2 : *code < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    const bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < least[size] || *code > 0x10ffff || surrogate ? 0 : size;
}

static bool is_control(uint32_t code)
{
    const bool reorders = code == 0x61c || (code | 1) == 0x200f ||
                          (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders || (code | 1) == 0xffff;
}

static struct glyph next_glyph(const char *text, bool for_terminal)
{
    uint32_t code;
    const size_t size = decode(text, &code);
    int width = size && !is_control(code) ? 1 : -1;
    if (for_terminal && width > 0 && size > 1)
        width = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? wcwidth((wchar_t)code) : -1;
    return width < 0 ? (struct glyph){ 1, ESCAPE_WIDTH, true }
                     : (struct glyph){ size, (size_t)width, false };
}

static void put_glyph(struct buffer *out, const char *text, struct glyph glyph)
{
    if (glyph.escaped)
        buffer_printf(out, "\\x%02x", (uint8_t)*text);
    else
        buffer_add(out, text, glyph.size);
}

static size_t put_all(struct buffer *out, const char *text, bool for_terminal)
{
    size_t width = 0;
    while (*text) {
        const struct glyph glyph = next_glyph(text, for_terminal);
        if (out)
            put_glyph(out, text, glyph);
        text += glyph.size;
        width += glyph.width;
    }
    return width;
}

void text_clean(struct buffer *out, const char *text)
{
    put_all(out, text, false);
}

size_t text_printable(struct buffer *out, const char *text)
{
    return put_all(out, text, true);
}

size_t text_width(const char *text)
{
    return put_all(NULL, text, true);
}

size_t text_fit(struct buffer *out, const char *text, size_t width, enum text_cut cut)
{
    size_t left = text_width(text);
    if (left <= width)
        return text_printable(out, text);
    const size_t dots = width < DOTS_WIDTH ? width : DOTS_WIDTH;
    const size_t room = width - dots;
    const size_t head = cut == CUT_END ? room : cut == CUT_START ? 0 : room / 2;
    size_t used = 0;
    struct glyph glyph = next_glyph(text, true);
    for (; used + glyph.width <= head; glyph = next_glyph(text, true)) {
        put_glyph(out, text, glyph);
        text += glyph.size;
        used += glyph.width;
        left -= glyph.width;
    }
    buffer_add(out, "..", dots);
    if (cut == CUT_END)
        return used + dots;
    for (; *text && left > room - used; text += glyph.size) {
        glyph = next_glyph(text, true);
        left -= glyph.width;
    }
    return used + dots + text_printable(out, text);
}

void text_clip(struct buffer *out, const char *text, size_t count)
{
    const bool fits = put_all(NULL, text, false) <= count;
    const size_t dots = fits ? 0 : count < DOTS_WIDTH ? count : DOTS_WIDTH;
    for (size_t room = count - dots; *text;) {
        const struct glyph glyph = next_glyph(text, false);
        if (glyph.width > room)
            break;
        put_glyph(out, text, glyph);
        text += glyph.size;
        room -= glyph.width;
    }
    buffer_add(out, "..", dots);
}

/* Cleans `text` and writes it between two `quote`s, with `escape` before each of `special`. */
static void put_quoted(struct buffer *out, const char *prefix, const char *text,
                       const char *special, const char *escape)
{
    struct buffer clean = { 0 };
    text_clean(&clean, text);
    buffer_add(out, prefix, strlen(prefix));
    for (size_t i = 0; i < clean.size; i++) {
        if (strchr(special, clean.bytes[i]))
            buffer_add(out, escape, strlen(escape));
        buffer_add(out, &clean.bytes[i], 1);
    }
    buffer_add(out, prefix, 1);
    buffer_free(&clean);
}

void text_csv(struct buffer *out, const char *text)
{
    const char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        put_quoted(out, "\"'", text, "\"", "\"");
    else if (strpbrk(text, ",;\""))
        put_quoted(out, "\"", text, "\"", "\"");
    else
        text_clean(out, text);
}

void text_json(struct buffer *out, const char *text)
{
    put_quoted(out, "\"", text, "\"\\", "\\");
}

static bool is_plain_xml(char c)
{
    return c >= ' ' && c <= '~' && c != '<' && c != '>' && c != '&' && c != '"' && c != '\'';
}

void text_xml(struct buffer *out, const char *text)
{
    for (;;) {
        const char *start = text;
        while (is_plain_xml(*text))
            text++;
        buffer_add(out, start, (size_t)(text - start));
        if (!*text)
            return;
        const struct glyph glyph = next_glyph(text, false);
        if (strchr("<>&\"'", *text))
            buffer_printf(out, "&#%d;", *text);
        else
            put_glyph(out, text, glyph);
        text += glyph.size;
    }
}

void text_shell(struct buffer *out, const char *text)
{
    bool plain = *text != '\0';
    for (const char *c = text; *c; c++)
        plain = plain && ((isascii(*c) && isalnum(*c)) || strchr("_-+=@%:,./", *c));
    if (plain)
        text_clean(out, text);
    else
        put_quoted(out, "'", text, "'", "'\\'");
}

const char *text_count(char digits[TEXT_COUNT_SIZE], uint64_t count)
{
    char plain[21];
    const int length = snprintf(plain, sizeof plain, "%" PRIu64, count);
    char *out = digits;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = plain[i];
    }
    *out = '\0';
    return digits;
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

size_t text_distance(const char *a, const char *b)
{
    const size_t length = strlen(b);
    size_t *row = memory_new(length + 1, sizeof *row);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replace = diagonal + (tolower((uint8_t)*a) != tolower((uint8_t)b[j - 1]));
            const size_t skip = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < skip ? replace : skip;
        }
    }
    const size_t distance = row[length];
    free(row);
    return distance;
}

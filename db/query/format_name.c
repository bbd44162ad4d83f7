/* Shortens a function's name, giving up first what tells least. */
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/pattern.h"
#include "common/text.h"
#include "db/query/format.h"

/* Shortening takes time with the square of the length, so a longer name is just cut. */
enum { LONGEST_NAME = 32768 };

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
    for (char *at = buffer_text(name); (at = strstr(at, ", std::allocator<"));) {
        char *end = strchr(at, '<') + 1;
        for (int nesting = 1; *end && nesting; end++)
            nesting += (*end == '<') - (*end == '>');
        end += *end == ' ';
        if (*end != '>') { /* it is no template's last argument */
            at = end;
            continue;
        }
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
    if (strlen(name) > LONGEST_NAME)
        return text_fit(out, name, width, CUT_END);
    struct buffer shorter = { 0 };
    buffer_add(&shorter, name, text_width(name) > width ? name_bare_length(name) : strlen(name));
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

#include "common/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "common/hash.h"
#include "common/memory.h"

enum { DEEPEST = 64 };

static bool is_letter(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

size_t spelling_before_parameters(const char *name)
{
    const char *close = strrchr(name, ')');
    if (!close || (close[1] && close[1] != ' ') || strpbrk(close, ">}") || strstr(close, "::"))
        return strlen(name);
    const char *open = close;
    for (size_t depth = 1; depth && open > name;) {
        open--;
        depth += *open == ')' ? 1 : *open == '(' ? SIZE_MAX : 0;
    }
    const char *word = open;
    while (word > name && is_letter(word[-1]))
        word--;
    return open == name || is_word(word, (size_t)(open - word), "operator") ? strlen(name)
                                                                            : (size_t)(open - name);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Past the bracket that closes the one at `open`, or `end`. */
static const char *skip_brackets(const char *open, const char *end)
{
    long depth = 0;
    do
        depth += (strchr("([{", *open) != NULL) - (strchr(")]}", *open) != NULL);
    while (++open < end && depth);
    return open;
}

/* A word, an operator's name, or else one character. */
static const char *skip_token(const char *at)
{
    const char *next = at + 1;
    while (is_letter(*at) && is_letter(*next))
        next++;
    if (is_word(at, (size_t)(next - at), "operator"))
        next += *next == '(' || *next == '[' ? strnlen(next, 2) : strspn(next, "<=>-");
    return next;
}

/* Past what only one spelling has: "(anonymous namespace)", "f(int) const" before "::", a tag. */
static const char *skip_optional(const char *at, const char *end, const char **plain_until)
{
    if (starts_with(at, "{anonymous}") || starts_with(at, "[abi:"))
        return skip_brackets(at, end);
    if (*at != '(' || at < *plain_until)
        return at;
    const char *after = *plain_until = skip_brackets(at, end);
    after += starts_with(after, " const::") ? strlen(" const") : 0;
    return starts_with(after, "::") ? after : at;
}

/* A template's argument, or the name itself. Only the words that specify a type have no order. */
struct argument {
    uint64_t seed;  /* changes at each punctuation mark */
    uint64_t names; /* and lists of arguments, since then */
    bool has_size;  /* `int` adds nothing to `long` or `short` */
};

static bool is_specifier(const char *at, size_t length)
{
    static const char *const words[] = { "const", "volatile", "signed", "unsigned", "char",
                                         "short", "int",      "long",   "double",   "__int128" };
    for (size_t i = 0; i < LENGTH(words); i++)
        if (is_word(at, length, words[i]))
            return true;
    return false;
}

static uint64_t next_name(struct argument *argument)
{
    argument->names++;
    return hash_bytes(&argument->names, sizeof argument->names, argument->seed);
}

static uint64_t hash_token(const char *at, size_t length, struct argument *argument)
{
    argument->has_size |= is_word(at, length, "long") || is_word(at, length, "short");
    if (strchr(" :", *at) || (argument->has_size && is_word(at, length, "int")))
        return 0;
    if (!is_letter(*at)) {
        *argument = (struct argument){ .seed = hash_bytes(at, length, argument->seed) };
        return argument->seed;
    }
    while (isdigit((unsigned char)*at) && strchr("ul", at[length - 1])) /* 3ul */
        length--;
    return hash_bytes(at, length, is_specifier(at, length) ? argument->seed : next_name(argument));
}

/* As "{lambda@3:5}" or "{OpenMP region@9}", but not the value in "Size{width}". */
static bool is_label(const char *at, const char *name)
{
    return *at == '{' && isalpha((unsigned char)at[1]) && (at == name || strchr(":<( ", at[-1]));
}

uint64_t spelling_hash(const char *name)
{
    const char *const end = name + spelling_before_parameters(name), *plain_until = name;
    struct argument open[DEEPEST] = { 0 };
    size_t depth = 0;
    uint64_t sum = 0;
    for (const char *at = name, *next; at < end; at = next) {
        if ((next = skip_optional(at, end, &plain_until)) > at)
            continue;
        struct argument *own = &open[depth % DEEPEST];
        next = skip_token(at);
        if (is_label(at, name)) { /* only its first word counts */
            sum += hash_token(next, (size_t)(skip_token(next) - next), own);
            next = skip_brackets(at, end);
        } else if (starts_with(at, "<lambda(")) {
            sum += hash_token(next, strlen("lambda"), own);
            next = skip_brackets(next + strlen("lambda"), end) + strlen(">");
        } else if (*at == '<') {
            const uint64_t seed = next_name(own);
            open[++depth % DEEPEST] = (struct argument){ .seed = seed };
        } else if (*at == '>') {
            depth -= depth > 0;
        } else {
            sum += hash_token(at, (size_t)(next - at), own);
        }
    }
    return sum;
}

uint64_t spelling_lambda_numbers(const char *name)
{
    const char *const end = name + spelling_before_parameters(name);
    size_t depth = 0;
    uint64_t hash = 0;
    for (const char *at = name; at < end; at = skip_token(at)) {
        if (*at == '<')
            depth++;
        else if (*at == '>')
            depth -= depth > 0;
        else if (depth && starts_with(at, ")#"))
            hash = hash_bytes(at, strcspn(at, "}"), hash);
    }
    return hash;
}

#include "common/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "common/hash.h"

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

/* As in "long int", "{anonymous}", and "f() const::{lambda()#1}". */
static bool is_optional(const char *word, size_t length)
{
    return is_word(word, length, "int") || is_word(word, length, "anonymous") ||
           (is_word(word, length, "const") && word[length] == ':');
}

/*
 * A sum over the words, since their order within an argument varies. Of "{lambda@3:5}" and its like
 * only the first counts, and none in round or square brackets.
 */
uint64_t spelling_hash(const char *name)
{
    const char *end = name + spelling_before_parameters(name);
    uint64_t sum = 0, argument = 0;
    long depth = 0;
    for (const char *at = name, *next; at < end; at = next) {
        for (next = at + 1; is_letter(*at) && is_letter(*next);)
            next++;
        if (is_word(at, (size_t)(next - at), "operator"))
            next += *next == '(' || *next == '[' ? strnlen(next, 2) : strspn(next, "<=>-");
        const size_t length = isdigit((unsigned char)*at) ? strspn(at, "0123456789") /* 3ul */
                                                          : (size_t)(next - at);
        const bool counts = !depth || (depth == 1 && at[-1] == '{');
        if (strchr("([{", *at))
            depth++;
        else if (strchr(")]}", *at))
            depth--;
        else if (counts && *at == ',')
            argument++;
        else if (counts && !strchr(" :<>", *at) && !is_optional(at, length))
            sum += hash_bytes(at, length, argument);
    }
    return sum;
}

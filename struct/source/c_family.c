/*
 * The loop statements of C and C++. The branches of an `#if` are read one after the other, unless
 * the first leaves a bracket open or closes one: the others are then taken to do the same.
 */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "struct/source/scan.h"

enum { DEEPEST_NESTING = 1024, DEEPEST_CONDITION = 64, LONGEST_DELIMITER = 16 };

/* A word, a number, a literal, a whole preprocessor line or one other character. */
struct token {
    const char *text;
    size_t length; /* 0 at the end */
    uint32_t line;
};

/* What has been opened and not yet closed. */
enum pending {
    PENDING_FILE,
    PENDING_BRACE,
    PENDING_BRACKET,
    PENDING_IF,
    PENDING_HEAD, /* of a `for` or `while` */
    PENDING_BODY,
    PENDING_DO,
    PENDING_TAIL, /* of a `do` */
};

struct parser {
    struct scan *scan;
    struct token token;
    uint8_t stack[DEEPEST_NESTING];
    size_t top;
    struct condition {
        size_t top;
        uint32_t open;
    } conditions[DEEPEST_CONDITION]; /* how things stood at each open `#if` */
    size_t condition_count;
    size_t skipping; /* the count of conditions at which skipping began, or 0 */
};

static const char *after_line(const char *at)
{
    for (; *at && *at != '\n'; at++)
        if (*at == '\\' && at[1 + (at[1] == '\r')] == '\n')
            at += 1 + (at[1] == '\r');
    return at;
}

static const char *after_text(const char *at, const char *text)
{
    const char *found = strstr(at, text);
    return found ? found + strlen(text) : at + strlen(at);
}

/* `at` itself if no comment starts there. */
static const char *after_comment(const char *at)
{
    if (at[0] != '/')
        return at;
    return at[1] == '*' ? after_text(at + 2, "*/") : at[1] == '/' ? after_line(at) : at;
}

static const char *after_literal(const char *at)
{
    const char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++)
        if (*at == '\\' && at[1])
            at += 1 + (at[1] == '\r' && at[2]);
    return at + (*at == quote);
}

static const char *after_raw_string(const char *quote)
{
    size_t length = 0;
    while (length <= LONGEST_DELIMITER && !strchr("(\n", quote[1 + length]))
        length++;
    if (length > LONGEST_DELIMITER)
        return after_literal(quote);
    char *closing = memory_printf(")%.*s\"", (int)length, quote + 1);
    const char *end = after_text(quote + 1, closing);
    free(closing);
    return end;
}

static const char *after_directive(const char *at)
{
    while (*at && *at != '\n') {
        if (after_comment(at) != at)
            at = after_comment(at);
        else if (*at == '"' || *at == '\'')
            at = after_literal(at);
        else
            at += *at == '\\' && at[1] ? 2 + (at[1] == '\r' && at[2]) : 1;
    }
    return at;
}

static const char *after_token(const char *start)
{
    if (*start == '"' || *start == '\'')
        return after_literal(start);
    if (*start == '#')
        return after_directive(start);
    const char *at = start;
    while (is_word_character(*at) || (*at == '\'' && isdigit((unsigned char)*start)))
        at++;
    if (at == start)
        return at + (*at != '\0');
    const bool raw =
        *at == '"' && at[-1] == 'R' && strspn(start, "uUL8") + 1 == (size_t)(at - start);
    return raw ? after_raw_string(at) : at;
}

static struct token next_token(struct token before)
{
    const char *at = before.text + before.length;
    while (isspace((unsigned char)*at) || after_comment(at) != at)
        at = *at == '/' ? after_comment(at) : at + 1;
    struct token token = { at, (size_t)(after_token(at) - at), before.line };
    for (const char *c = before.text; c < at; c++)
        token.line += *c == '\n';
    return token;
}

static bool is(struct token token, const char *text)
{
    return *token.text == *text && token.length == strlen(text) &&
           memcmp(token.text, text, token.length) == 0;
}

static struct token next_code(struct token token)
{
    do
        token = next_token(token);
    while (*token.text == '#');
    return token;
}

/* Is all that stands in brackets after `keyword` one of two words? */
static bool condition_is(struct token keyword, const char *number, const char *word)
{
    const struct token value = next_code(next_code(keyword));
    return (is(value, number) || is(value, word)) && is(next_code(value), ")");
}

static bool read_condition(struct parser *p, struct token name)
{
    if (is(name, "if") || is(name, "ifdef") || is(name, "ifndef")) {
        if (p->condition_count == DEEPEST_CONDITION)
            return false;
        p->conditions[p->condition_count++] = (struct condition){ p->top, p->scan->open };
    } else if (p->condition_count && is(name, "endif")) {
        if (p->skipping == p->condition_count--)
            p->skipping = 0;
    } else if (p->condition_count && !p->skipping && (is(name, "else") || is(name, "elif"))) {
        /* Of two heads for one loop, there is no telling which was compiled. */
        const struct condition *before = &p->conditions[p->condition_count - 1];
        if (before->top != p->top && before->open == p->scan->open)
            p->skipping = p->condition_count;
    }
    return true;
}

/* False for a directive that renumbers the lines. */
static bool read_directive(struct parser *p)
{
    struct scan *scan = p->scan;
    const struct token whole = p->token;
    const struct token name = next_token((struct token){ whole.text, 1, whole.line });
    if (name.line != whole.line)
        return true;
    if (is(name, "line") || isdigit((unsigned char)*name.text) || !read_condition(p, name))
        return false;
    const struct token family = next_token(name);
    const char *rest = family.text + family.length, *end = whole.text + whole.length;
    if (is(name, "pragma") && is(family, "omp") && rest <= end) {
        scan->directive.size = 0;
        buffer_add(&scan->directive, rest, (size_t)(end - rest));
        scan->directive_line = whole.line;
    }
    return true;
}

static bool push(struct parser *p, enum pending pending)
{
    if (p->top + 1 == DEEPEST_NESTING)
        return false;
    p->stack[++p->top] = pending;
    return true;
}

static struct statement *open_statement(const struct parser *p)
{
    return &p->scan->found.items[p->scan->open];
}

/* A statement has ended, and with it all those whose body it is. */
static void end_statement(struct parser *p)
{
    for (;; p->top--) {
        switch (p->stack[p->top]) {
        case PENDING_BODY:
            scan_close(p->scan, p->token.line);
            break;
        case PENDING_IF:
            if (is(next_code(p->token), "else")) {
                p->top--;
                return;
            }
            break;
        case PENDING_DO:
            p->stack[p->top] = PENDING_TAIL;
            return;
        default:
            return;
        }
    }
}

static bool close_brace(struct parser *p)
{
    end_statement(p); /* a macro needs no semicolon */
    if (p->stack[p->top] != PENDING_BRACE)
        return false;
    p->top--;
    const struct token next = next_code(p->token);
    if (!is(next, "catch") && !is(next, ";"))
        end_statement(p);
    return true;
}

static bool close_bracket(struct parser *p)
{
    while (p->stack[p->top] == PENDING_IF || p->stack[p->top] == PENDING_BODY)
        end_statement(p); /* statements as the argument of a macro */
    if (p->stack[p->top] != PENDING_BRACKET)
        return false;
    p->top--;
    if (p->stack[p->top] == PENDING_HEAD) {
        open_statement(p)->head_end = p->token.line;
        p->stack[p->top] = PENDING_BODY;
    } else if (p->stack[p->top] == PENDING_TAIL) {
        const bool repeats = open_statement(p)->tail != 0;
        scan_close(p->scan, repeats ? p->token.line : 0);
        p->top--;
    }
    return true;
}

static bool read_while(struct parser *p)
{
    if (p->stack[p->top] == PENDING_TAIL) {
        if (!condition_is(p->token, "0", "false"))
            open_statement(p)->tail = p->token.line;
        return true;
    }
    scan_open(p->scan, p->token.line)->untested = condition_is(p->token, "1", "true");
    return push(p, PENDING_HEAD);
}

static void read_semicolon(struct parser *p)
{
    if (p->stack[p->top] != PENDING_BRACKET)
        end_statement(p);
    else if (p->stack[p->top - 1] == PENDING_HEAD && is(next_code(p->token), ";"))
        open_statement(p)->untested = true;
}

static bool read_code(struct parser *p)
{
    const struct token token = p->token;
    if (is(token, "{"))
        return push(p, PENDING_BRACE);
    if (is(token, "}"))
        return close_brace(p);
    if (is(token, "("))
        return push(p, PENDING_BRACKET);
    if (is(token, ")"))
        return close_bracket(p);
    if (is(token, "if"))
        return push(p, PENDING_IF);
    if (is(token, "while"))
        return read_while(p);
    if (is(token, "for") && is(next_code(token), "(")) {
        scan_open(p->scan, token.line);
        return push(p, PENDING_HEAD);
    }
    if (is(token, "do")) {
        scan_open(p->scan, token.line)->untested = true;
        return push(p, PENDING_DO);
    }
    if (is(token, ";"))
        read_semicolon(p);
    return true;
}

bool scan_c_family(struct scan *scan, const char *text)
{
    struct parser p = { .scan = scan, .token = { text, 0, 1 } };
    while ((p.token = next_token(p.token)).length) {
        const bool directive = *p.token.text == '#';
        if (!(directive ? read_directive(&p) : p.skipping || read_code(&p)))
            return false;
        if (!directive)
            scan->directive_line = 0;
    }
    return p.top == 0;
}

/*
 * The `do` statements of Fortran. Lines are joined into statements, in lower case and without
 * blanks, comments and strings. That leaves the free and the fixed form alike.
 */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/memory.h"
#include "struct/source/scan.h"

enum { CONTINUATION_COLUMN = 5, DEEPEST_DO = 256 };

struct parser {
    struct scan *scan;
    bool fixed;
    struct buffer text; /* of the statement so far */
    uint32_t first_line, last_line;
    char quote;                       /* of the string that it ends in, or 0 */
    bool continues;                   /* its last line ends in `&` */
    unsigned long labels[DEEPEST_DO]; /* that end the open loops; 0 for `end do` */
    size_t depth;
    bool broken;
};

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static const char *after_name(const char *at)
{
    while (is_word_character(*at))
        at++;
    return at;
}

static unsigned long take_label(const char **at)
{
    unsigned long label = 0;
    for (; isdigit((unsigned char)**at); ++*at)
        label = 10 * label + (unsigned)(**at - '0');
    return label;
}

static bool has_outside_brackets(const char *text, char wanted)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        if (!depth && *text == wanted)
            return true;
    }
    return false;
}

/* Tells what follows `do` from the rest of an assignment such as `done = 1`. */
static bool is_loop_control(const char *text)
{
    if (starts_with(text, "while(") || starts_with(text, "concurrent("))
        return !has_outside_brackets(text, '=');
    return !*text || (*after_name(text) == '=' && has_outside_brackets(text, ','));
}

static void read_do(struct parser *p, const char *control)
{
    const unsigned long label = take_label(&control);
    control += *control == ',';
    if (!is_loop_control(control))
        return;
    if (p->depth == DEEPEST_DO) {
        p->broken = true;
        return;
    }
    p->labels[p->depth++] = label;
    struct statement *statement = scan_open(p->scan, p->first_line);
    statement->head_end = p->last_line;
    statement->untested = !*control || strcmp(control, "while(.true.)") == 0;
}

static void close_loop(struct parser *p, bool is_tail)
{
    p->depth--;
    scan_close(p->scan, p->last_line)->tail = is_tail ? p->first_line : 0;
}

static void end_statement(struct parser *p)
{
    if (!p->text.size)
        return;
    const char *text = buffer_text(&p->text);
    const unsigned long label = take_label(&text);
    const char *name_end = after_name(text);
    if (name_end[0] == ':' && name_end[1] != ':')
        text = name_end + 1;
    const bool end_do = starts_with(text, "enddo") && !*after_name(text);
    if (starts_with(text, "do"))
        read_do(p, text + 2);
    else if (end_do && p->depth)
        close_loop(p, true);
    else if (end_do)
        p->broken = true;
    /* A `continue` that ends several loops is the tail of none. */
    const bool shared = p->depth > 1 && p->labels[p->depth - 2] == label;
    while (label && p->depth && p->labels[p->depth - 1] == label)
        close_loop(p, !shared && strcmp(text, "continue") == 0);
    p->text.size = 0;
    p->quote = 0;
    p->scan->directive_line = 0;
}

static void add_code(struct parser *p, const char *at, const char *end, uint32_t line)
{
    for (; at < end && (p->quote || *at != '!'); at++) {
        if (isspace((unsigned char)*at))
            continue;
        p->continues = *at == '&';
        if (!p->text.size)
            p->first_line = line;
        p->last_line = line;
        const char lower = (char)tolower((unsigned char)*at);
        if (p->quote && *at == p->quote)
            p->quote = 0;
        else if (!p->quote && (*at == '"' || *at == '\''))
            p->quote = *at;
        else if (!p->quote && *at == ';')
            end_statement(p);
        else if (!p->quote && *at != '&')
            buffer_add(&p->text, &lower, 1);
    }
}

/* `at` is just after `!$omp`. */
static void add_directive(struct parser *p, const char *at, const char *end, uint32_t line)
{
    struct scan *scan = p->scan;
    end_statement(p);
    const bool continued = p->fixed ? !isspace((unsigned char)*at) && *at != '0' : p->continues;
    if (!continued || !scan->directive_line) {
        scan->directive.size = 0;
        scan->directive_line = line;
    }
    for (; at < end && *at != '!'; at++) {
        const char lower = (char)tolower((unsigned char)*at);
        buffer_add(&scan->directive, &lower, 1);
        if (!isspace((unsigned char)*at))
            p->continues = *at == '&';
    }
}

/* In the fixed form: the mark that makes this line continue the one before, or NULL. */
static const char *continuation_mark(const char *start)
{
    if (start[0] == '\t')
        return start[1] >= '1' && start[1] <= '9' ? start + 1 : NULL;
    const char *mark = start + strspn(start, " ");
    const bool marked = mark == start + CONTINUATION_COLUMN && isgraph((unsigned char)*mark);
    return marked && *mark != '0' ? mark : NULL;
}

static void read_line(struct parser *p, const char *start, const char *end, uint32_t line)
{
    const char *first = start + strspn(start, " \t\r");
    const char *mark = p->fixed ? continuation_mark(start) : NULL;
    if (first == end || *start == '#')
        return;
    if (mark) {
        add_code(p, mark + 1, end, line);
    } else if (*first == '!' || (p->fixed && strchr("cC*", *start))) {
        if (starts_with(first + 1, "$omp"))
            add_directive(p, first + 1 + strlen("$omp"), end, line);
    } else {
        if (p->fixed || !p->continues)
            end_statement(p);
        add_code(p, first, end, line);
    }
}

static bool scan_fortran(struct scan *scan, const char *text, bool fixed)
{
    struct parser p = { .scan = scan, .fixed = fixed };
    for (uint32_t line = 1; *text; line++) {
        const char *end = text + strcspn(text, "\n");
        read_line(&p, text, end, line);
        text = end + (*end != '\0');
    }
    end_statement(&p);
    buffer_free(&p.text);
    return !p.broken;
}

bool scan_free_fortran(struct scan *scan, const char *text)
{
    return scan_fortran(scan, text, false);
}

bool scan_fixed_fortran(struct scan *scan, const char *text)
{
    return scan_fortran(scan, text, true);
}

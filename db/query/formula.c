/* Parses formulas, with a stack for the operators that wait for their operands. */
#include "db/query/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "db/query/operation.h"

struct parser {
    const struct overview *overview;
    const char *at; /* on failure, at the fault */
    struct error *err;
    struct operation *done;
    size_t done_count;
    struct waiting {
        const struct function *function; /* NULL for a plain bracket */
        bool is_bracket;
        size_t count;
        const char *at;
    } * waiting;
    size_t waiting_count;
    bool wants_operand;
};

static void emit(struct parser *parser, struct operation operation)
{
    parser->done[parser->done_count++] = operation;
    parser->wants_operand = false;
}

/* A position comes before a name, and an exact name before one in another case. Or else the count.
 */
static uint32_t metric_named(const struct overview *overview, const char *name, size_t length)
{
    const unsigned long position =
        strspn(name, "0123456789") >= length ? strtoul(name, NULL, 10) : 0;
    if (length && position && position <= overview->metric_count)
        return (uint32_t)position - 1;
    for (int is_exact = 1; is_exact >= 0; is_exact--)
        for (uint32_t i = 0; i < overview->metric_count; i++) {
            const char *own = metric_own_name(&overview->metrics[i]);
            if ((is_exact ? strncmp : strncasecmp)(own, name, length) == 0 && !own[length])
                return i;
        }
    return (uint32_t)overview->metric_count;
}

static bool find_metric(struct parser *parser, const char *name, size_t length, uint32_t *metric)
{
    const struct overview *overview = parser->overview;
    if (!overview || (*metric = metric_named(overview, name, length)) < overview->metric_count)
        return true;
    error_format(parser->err, "there is no such metric; there are");
    for (size_t i = 0; i < overview->metric_count; i++)
        error_append(parser->err, "%s $%zu %s", i ? "," : "", i + 1,
                     metric_own_name(&overview->metrics[i]));
    return false;
}

/* $1, ${cpu time} or $PAPI_TOT_CYC, perhaps with .i or .e; likewise with @ for the total. */
static bool parse_metric(struct parser *parser)
{
    const bool has_braces = parser->at[1] == '{';
    const char *name = parser->at + 1 + has_braces, *end = name;
    while (*end && (has_braces ? *end != '}' : isalnum((uint8_t)*end) || *end == '_'))
        end++;
    if (has_braces && !*end)
        return error_set(parser->err, "this { is never closed");
    struct operation operation = { .type = *parser->at == '$' ? PUSH_ROW : PUSH_ROOT };
    if (!find_metric(parser, name, (size_t)(end - name), &operation.metric))
        return false;
    end += has_braces;
    if (*end == '.' && (end[1] == 'i' || end[1] == 'e')) {
        operation.cost = end[1] == 'i' ? ALWAYS_INCLUSIVE : ALWAYS_EXCLUSIVE;
        end += 2;
    }
    parser->at = end;
    emit(parser, operation);
    return true;
}

static void defer(struct parser *parser, const struct function *function, bool is_bracket)
{
    parser->waiting[parser->waiting_count++] =
        (struct waiting){ function, is_bracket, is_bracket ? 1 : function->least, parser->at };
    parser->wants_operand = true;
}

static bool parse_call(struct parser *parser)
{
    size_t length = 0;
    while (isalnum((uint8_t)parser->at[length]) || parser->at[length] == '_')
        length++;
    const struct function *function = formula_functions;
    while (function->name &&
           (strncasecmp(function->name, parser->at, length) != 0 || function->name[length]))
        function++;
    if (!function->name)
        return error_set(parser->err, "there is no function '%.*s'; a metric is $1 or ${name}",
                         (int)length, parser->at);
    const char *after = parser->at + length + strspn(parser->at + length, " ");
    if (!function->most) {
        emit(parser, (struct operation){ .type = APPLY, .function = function });
        parser->at = after + (strncmp(after, "()", 2) == 0 ? 2 : 0);
        return true;
    }
    if (*after != '(')
        return error_set(parser->err, "%s needs its arguments in brackets", function->name);
    defer(parser, function, true);
    parser->at = after + 1;
    return true;
}

static bool parse_operand(struct parser *parser)
{
    const char first = *parser->at;
    if (first == '$' || first == '@')
        return parse_metric(parser);
    if (isalpha((uint8_t)first))
        return parse_call(parser);
    if (first == '(' || first == '-')
        defer(parser, first == '-' ? &formula_negation : NULL, first == '(');
    if (first == '(' || first == '-' || first == '+') {
        parser->at++;
        return true;
    }
    char *end;
    const double number = strtod(parser->at, &end);
    if (end == parser->at || !isfinite(number))
        return error_set(parser->err,
                         "a number, a metric such as $1, or a function must come here");
    parser->at = end;
    emit(parser, (struct operation){ .type = PUSH_NUMBER, .number = number });
    return true;
}

/* Applies the waiting operators that bind at least this tightly. Returns what waits then, or NULL.
 */
static struct waiting *reduce(struct parser *parser, unsigned precedence)
{
    for (; parser->waiting_count; parser->waiting_count--) {
        struct waiting *top = &parser->waiting[parser->waiting_count - 1];
        if (top->is_bracket || top->function->precedence < precedence)
            return top;
        emit(parser,
             (struct operation){ .type = APPLY, .function = top->function, .count = top->count });
    }
    return NULL;
}

static bool close_bracket(struct parser *parser)
{
    const struct waiting *open = reduce(parser, 0);
    if (!open)
        return error_set(parser->err, "this ) closes nothing");
    const struct function *function = open->function;
    if (function && (open->count < function->least || open->count > function->most)) {
        parser->at = open->at;
        return error_set(parser->err, "%s takes %u%s argument%s, not %zu", function->name,
                         function->least, function->most > function->least ? " or one more" : "",
                         function->most > 1 ? "s" : "", open->count);
    }
    if (function)
        emit(parser,
             (struct operation){ .type = APPLY, .function = function, .count = open->count });
    parser->waiting_count--;
    parser->at++;
    return true;
}

static bool parse_operator(struct parser *parser)
{
    if (*parser->at == ')')
        return close_bracket(parser);
    if (*parser->at == ',') {
        struct waiting *open = reduce(parser, 0);
        if (!open || !open->function)
            return error_set(parser->err, "a comma belongs between a function's arguments");
        open->count++;
        parser->at++;
        return parser->wants_operand = true;
    }
    for (const struct function *each = formula_functions; each->precedence; each++) {
        if (strncmp(parser->at, each->name, strlen(each->name)) == 0) {
            reduce(parser, each->precedence + (*each->name == '^')); /* a^b^c is a^(b^c) */
            defer(parser, each, false);
            parser->at += strlen(each->name);
            return true;
        }
    }
    return error_set(parser->err, "an operator such as + or / must come here");
}

static bool parse(struct parser *parser)
{
    while (*(parser->at += strspn(parser->at, " ")) || parser->wants_operand)
        if (!(parser->wants_operand ? parse_operand : parse_operator)(parser))
            return false;
    const struct waiting *open = reduce(parser, 0);
    if (open)
        parser->at = strchr(open->at, '(');
    return !open || error_set(parser->err, "this ( is never closed");
}

/* Where the formula starts: after the first `=` that is no part of a comparison; 0 without one. */
static size_t find_formula(const char *definition)
{
    const size_t length = strcspn(definition, "=$@");
    const char *sign = definition + length;
    return *sign == '=' && sign[1] != '=' && length && !strchr("<>!", sign[-1]) ? length + 1 : 0;
}

bool derived_parse(struct derived *derived, const char *definition, const struct overview *overview,
                   size_t *position, struct error *err)
{
    const size_t length = strlen(definition), start = find_formula(definition);
    *position = length;
    if (length >= LONGEST_FORMULA)
        return error_set(err, "a formula has at most %d characters", LONGEST_FORMULA - 1);
    struct parser parser = { overview,
                             definition + start,
                             err,
                             .done = memory_new(length + 1, sizeof *parser.done),
                             .waiting = memory_new(length + 1, sizeof *parser.waiting),
                             .wants_operand = true };
    const bool ok = parse(&parser);
    free(parser.waiting);
    *position = (size_t)(parser.at - definition);
    if (!ok) {
        free(parser.done);
        return false;
    }
    const char *name = definition + strspn(definition, " "),
               *end = definition + (start ? start - 1 : length);
    while (end > name && end[-1] == ' ')
        end--;
    char *own =
        end > name ? memory_printf("%.*s", (int)(end - name), name) : memory_string(definition);
    *derived = (struct derived){ own, memory_string(own), memory_string(definition + start),
                                 parser.done, parser.done_count };
    return true;
}

bool derived_check(const char *definition, struct error *err)
{
    struct derived derived;
    const bool ok = derived_parse(&derived, definition, NULL, &(size_t){ 0 }, err);
    if (ok)
        derived_free(&derived);
    return ok;
}

char *derived_with_names(const char *definition, const struct overview *overview)
{
    struct buffer out = { 0 };
    for (const char *at = definition; *at;) {
        char *end = NULL;
        const bool is_metric = *at == '$' || *at == '@';
        const unsigned long number =
            is_metric && isdigit((uint8_t)at[1]) ? strtoul(at + 1, &end, 10) : 0;
        const char *name = number && number <= overview->metric_count
                               ? metric_own_name(&overview->metrics[number - 1])
                               : NULL;
        if (name && !isalpha((uint8_t)*end) && *end != '_' && !strchr(name, '}') &&
            metric_named(overview, name, strlen(name)) == number - 1) {
            buffer_printf(&out, "%c{%s}", *at, name);
            at = end;
        } else {
            const size_t length = is_metric && at[1] == '{' ? strcspn(at, "}") : 1;
            buffer_add(&out, at, length);
            at += length;
        }
    }
    char *text = memory_string(out.size < LONGEST_FORMULA ? buffer_text(&out) : definition);
    buffer_free(&out);
    return text;
}

struct derived derived_ratio(const char *name, const char *short_name, uint32_t numerator,
                             uint32_t denominator)
{
    const struct function *division = formula_functions;
    while (*division->name != '/')
        division++;
    struct operation *operations = memory_new(3, sizeof *operations);
    operations[0] = (struct operation){ .type = PUSH_ROW, .metric = numerator };
    operations[1] = (struct operation){ .type = PUSH_ROW, .metric = denominator };
    operations[2] = (struct operation){ .type = APPLY, .function = division, .count = 2 };
    return (struct derived){ memory_string(name), memory_string(short_name),
                             memory_printf("$%u / $%u", numerator + 1, denominator + 1), operations,
                             3 };
}

void derived_free(struct derived *derived)
{
    free(derived->name);
    free(derived->short_name);
    free(derived->text);
    free(derived->operations);
}

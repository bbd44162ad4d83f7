/* A request's options as words. run.c carries it out. */
#include "db/report/request.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/query/compare/comparison.h"
#include "db/query/subject.h"

enum {
    CODE = 1,
    FLAT = 2,
    OF_FUNCTION = 4,
    TABLE = 8,
    TIMELINE = 16,
    FLAME = 32,
    PAIR = 64,
    TREE = 128,
    BUT_SUMMARY = 256,
    ANY_VIEW = 512
};

static const struct {
    const char *name;
    unsigned views;
    enum { TEXT, FLAG, NUMBER, PERCENT, RANGE, BLOCK } type;
    const char *choices;
} options[REQUEST_OPTIONS] = {
    [ASK_FORMAT] = { "format", ANY_VIEW, TEXT, "text, csv or json" },
    [ASK_METRIC] = { "metric", BUT_SUMMARY, TEXT, NULL },
    [ASK_SORT] = { "sort", ANY_VIEW, TEXT, NULL },
    [ASK_COST] = { "cost", CODE, TEXT, "inclusive or exclusive" },
    [ASK_REVERSE] = { "reverse", ANY_VIEW, FLAG, NULL },
    [ASK_STATS] = { "stats", CODE, FLAG, NULL },
    [ASK_ZOOM] = { "zoom", CODE | FLAME, TEXT, NULL },
    [ASK_FLATTEN] = { "flatten", FLAT, NUMBER, NULL },
    [ASK_PLOT] = { "plot", CODE, TEXT, "ordered, sorted or histogram" },
    [ASK_FUNCTION] = { "function", OF_FUNCTION, TEXT, NULL },
    [ASK_TABLE] = { "table", TABLE, TEXT, NULL },
    [ASK_PAIR] = { "pair", PAIR, BLOCK, NULL },
    [ASK_DEPTH] = { "depth", TREE | FLAME | TIMELINE, NUMBER, NULL },
    [ASK_ROWS] = { "rows", TIMELINE, TEXT, NULL },
    [ASK_ROW_RANGE] = { "row-range", TIMELINE, RANGE, NULL },
    [ASK_ALL_THREADS] = { "all-threads", TIMELINE, FLAG, NULL },
    [ASK_MARK] = { "mark", TIMELINE, TEXT, NULL },
    [ASK_MIN_PERCENT] = { "min-percent", CODE | FLAME, PERCENT, NULL },
};

const char *request_option_name(enum request_option option)
{
    return options[option].name;
}

bool request_option_is_flag(enum request_option option)
{
    return options[option].type == FLAG;
}

static bool is_among(const char *choices, const char *value)
{
    for (size_t length; *choices; choices += length + strspn(choices + length, ", ")) {
        length = strcspn(choices, ", ");
        if (strncmp(choices, value, length) == 0 && !value[length] && strcmp(value, "or") != 0)
            return true;
    }
    return false;
}

static bool parse_ranks(const char *text, uint32_t *first, uint32_t *last)
{
    struct number_set set = { 0 };
    const bool ok = number_set_parse(&set, text, &(struct error){ 0 }) && set.count == 1 &&
                    set.ranges->last <= INT32_MAX;
    *first = ok ? (uint32_t)set.ranges->first : 0;
    *last = ok ? (uint32_t)set.ranges->last : 0;
    free(set.ranges);
    return ok;
}

bool request_parse_pair(const char *text, struct pair_block *block)
{
    char *copy = memory_string(text), *rest = copy;
    const bool ok = parse_ranks(strsep(&rest, ":"), &block->first_source, &block->last_source) &&
                    rest && parse_ranks(rest, &block->first_destination, &block->last_destination);
    free(copy);
    return ok;
}

bool request_take(struct request *request, enum request_option option, const char *value,
                  struct error *err)
{
    struct number_set range = { 0 };
    uint64_t number;
    char *end;
    const char *expected = options[option].choices;
    value = value ? value : "";
    const double percent = strtod(value, &end);
    if (options[option].type == NUMBER && !cli_number(value, 0, INT32_MAX, &number))
        expected = "a whole number";
    else if (options[option].type == PERCENT &&
             !(*value && !*end && percent >= 0 && percent <= 100))
        expected = "a number from 0 to 100";
    else if (options[option].type == RANGE &&
             !(number_set_parse(&range, value, err) && range.count == 1))
        expected = "one range, as in 4-7";
    else if (options[option].type == BLOCK && !request_parse_pair(value, &(struct pair_block){ 0 }))
        expected = "a source and a destination, as in 3:5 or 0-7:8-15";
    else if (expected && is_among(expected, value))
        expected = NULL;
    free(range.ranges);
    request->values[option] = string_table_keep(&request->texts, value);
    return !expected || error_set(err, "it is %s, not '%s'", expected, value);
}

void request_set(struct request *request, enum request_option option, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *value = memory_vprintf(format, arguments);
    va_end(arguments);
    request->values[option] = string_table_keep(&request->texts, value);
    free(value);
}

/* The position of each row among its siblings, from the root down. */
static void ask_for_zoom(struct request *request, struct view *view, const struct row *top)
{
    struct row *const before = view->top;
    const unsigned flatten = view->flatten;
    size_t *positions = memory_new(top->depth, sizeof *positions);
    view_zoom(view, view->root, 0);
    for (const struct row *row = top; row->parent; row = row->parent) {
        size_t count, *position = &positions[row->depth - 1];
        struct row *const *siblings = view_children(view, row->parent, &count);
        while (*position < count && siblings[*position] != row)
            ++*position;
    }
    view_zoom(view, before, flatten);
    struct buffer path = { 0 };
    for (uint32_t depth = 0; depth < top->depth; depth++)
        buffer_printf(&path, "%s%zu", depth ? "." : "", positions[depth] + 1);
    if (path.size)
        request_set(request, ASK_ZOOM, "%s", buffer_text(&path));
    buffer_free(&path);
    free(positions);
}

void request_view(struct request *request, struct view *view, const struct row *top)
{
    const struct view_type *type = request->type = view->type;
    const struct sort sort = view->sort;
    const char *cost = cost_name(sort.cost);
    const bool compares = comparison_of(view->profile);
    if (sort.metric || compares)
        request_set(request, ASK_METRIC, "%s",
                    profile_overview(view->profile)->metrics[sort.metric].name);
    if (sort.key == SORT_DERIVED || sort.key == SORT_COLUMN)
        request_set(request, ASK_SORT, "%s",
                    sort.key == SORT_COLUMN ? view->columns[sort.index]
                                            : view->derived[sort.index].name);
    else if (sort.key != (compares ? SORT_CHANGE : type->first_key) ||
             (sort.key == SORT_COST && sort.cost != type->first_sort))
        request_set(request, ASK_SORT, "%s",
                    sort.key == SORT_COST ? cost : sort_key_name(sort.key));
    if (sort.key != SORT_COST && sort.cost != type->first_sort)
        request_set(request, ASK_COST, "%s", cost);
    if (sort.ascending)
        request_set(request, ASK_REVERSE, "%s", "");
    if (view->flatten && top == view->top)
        request_set(request, ASK_FLATTEN, "%u", view->flatten);
    if (type->needs_function)
        request_function(request, view->profile, view->options.function, sort.metric);
    if (type == view_type_named("table"))
        request_set(request, ASK_TABLE, "%s", view_table_name(view->profile, view->options.table));
    const struct pair_block *pairs = &view->options.pairs;
    if (type == view_type_named("mpi-pair"))
        request_set(request, ASK_PAIR, "%" PRIu32 "-%" PRIu32 ":%" PRIu32 "-%" PRIu32,
                    pairs->first_source, pairs->last_source, pairs->first_destination,
                    pairs->last_destination);
    ask_for_zoom(request, view, top);
}

static void ask_for_scope(struct request *request, enum request_option option,
                          struct profile *profile, uint32_t function, uint32_t metric)
{
    const char *name = subject_name(profile, function);
    struct buffer clean = { 0 };
    text_clean(&clean, name);
    if (subject_function_named(profile, buffer_text(&clean), metric) == function)
        request_set(request, option, "%s", name);
    else
        request_set(request, option, "#%u", (unsigned)function);
    buffer_free(&clean);
}

void request_function(struct request *request, struct profile *profile, uint32_t function,
                      uint32_t metric)
{
    ask_for_scope(request, ASK_FUNCTION, profile, function, metric);
}

void request_mark(struct request *request, struct profile *profile, const struct subject *mark)
{
    if (mark->is_only_there)
        request_set(request, ASK_MARK, "@%u", (unsigned)mark->context);
    else
        ask_for_scope(request, ASK_MARK, profile, mark->scope, 0);
}

void request_free(struct request *request)
{
    string_table_free(&request->texts);
}

bool request_check(const struct request *request, struct error *err)
{
    const struct view_type *type = request->type;
    const unsigned view = ANY_VIEW | (type->shape != SHAPE_TABLE ? CODE : 0) |
                          (type->shape == SHAPE_TREE ? TREE : 0) |
                          (type->needs_function ? OF_FUNCTION : 0) |
                          (type != view_type_named("summary") ? BUT_SUMMARY : 0) |
                          (type == view_type_named("flame") ? FLAME : 0) |
                          (type == view_type_named("flat") ? FLAT : 0) |
                          (type == view_type_named("table") ? TABLE : 0) |
                          (type == view_type_named("mpi-pair") ? PAIR : 0) |
                          (type == view_type_named("timeline") ? TIMELINE : 0);
    for (int i = 0; i < REQUEST_OPTIONS; i++)
        if (request->values[i] && !(options[i].views & view))
            return error_set(err, "--%s does not apply to %s", options[i].name, type->name);
    static const enum request_option of_tables[] = { ASK_METRIC, ASK_SORT, ASK_REVERSE };
    const char *format = request->values[ASK_FORMAT];
    if (type == view_type_named("mpip") && (!format || strcmp(format, "text") == 0))
        for (size_t i = 0; i < LENGTH(of_tables); i++)
            if (request->values[of_tables[i]])
                return error_set(err, "--%s does not apply to mpip as text; use mpi-site-ranks",
                                 options[of_tables[i]].name);
    if (view & PAIR && !request->values[ASK_PAIR])
        return error_set(err, "%s is about some ranks; name them as in --pair 3:5", type->name);
    return !type->needs_function || request->values[ASK_FUNCTION] ||
           error_set(err, "%s is about one function; name it with --function", type->name);
}

void request_words(const struct request *request, struct buffer *out)
{
    buffer_printf(out, " %s", request->type->name);
    for (int i = 0; i < REQUEST_OPTIONS; i++) {
        if (!request->values[i])
            continue;
        buffer_printf(out, " --%s%s", options[i].name, options[i].type == FLAG ? "" : "=");
        if (options[i].type != FLAG)
            text_shell(out, request->values[i]);
    }
}

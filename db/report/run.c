/* Carries out a request. */
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/pattern.h"
#include "db/query/spread.h"
#include "db/query/subject.h"
#include "db/report/report.h"
#include "db/report/request.h"

/* As "GKER" does for "GKER (sec)", or "cycles" for "cycles:u". */
enum match { NO_MATCH, STARTS_IT, IN_OTHER_CASE, EXACT };

static enum match match_of(const char *name, const char *full)
{
    const size_t length = strlen(name);
    if (strncasecmp(name, full, length) != 0)
        return NO_MATCH;
    if (full[length])
        return full[length] == ' ' || full[length] == ':' ? STARTS_IT : NO_MATCH;
    return strcmp(name, full) == 0 ? EXACT : IN_OTHER_CASE;
}

/* In a comparison, a name without a run's letter stands for the last run's. */
static enum match match_metric(struct profile *profile, const char *name, uint32_t metric)
{
    const struct comparison *comparison = comparison_of(profile);
    const struct metric *own = &profile_overview(profile)->metrics[metric];
    const enum match match = match_of(name, own->name);
    if (match > STARTS_IT)
        return match;
    if (!comparison)
        return match_of(name, metric_own_name(own));
    return (metric + 1) % comparison->run_count
               ? NO_MATCH
               : match_of(name, comparison->kinds[metric / comparison->run_count]);
}

static bool list_metrics(struct profile *profile, const char *name, enum match least,
                         struct error *err)
{
    const struct overview *overview = profile_overview(profile);
    const struct comparison *comparison = comparison_of(profile);
    const uint32_t step = comparison ? comparison->run_count : 1;
    const char *separator = "";
    for (uint32_t i = step - 1; i < overview->metric_count; i += step) {
        if (match_metric(profile, name, i) < least)
            continue;
        error_append(err, "%s '%s'", separator,
                     comparison ? comparison->kinds[i / step] : overview->metrics[i].name);
        separator = ",";
    }
    return false;
}

bool request_find_metric(struct profile *profile, const char *name, uint32_t *metric,
                         struct error *err)
{
    const struct overview *overview = profile_overview(profile);
    const struct comparison *comparison = comparison_of(profile);
    *metric = comparison ? comparison->run_count - 1 : 0;
    if (!name)
        return true;
    enum match best = NO_MATCH;
    size_t shown = 0; /* of those that match as well */
    for (uint32_t i = 0; i < overview->metric_count + overview->hidden_metrics; i++) {
        const enum match match = match_metric(profile, name, i);
        if (match > best) {
            best = match;
            *metric = i;
            shown = 0;
        }
        shown += match == best && i < overview->metric_count;
    }
    const struct metric *found = &overview->metrics[*metric];
    if (best == NO_MATCH || (best == STARTS_IT && shown > 1)) {
        error_format(err,
                     best ? "several metrics start with '%s'; name one of"
                          : "there is no metric '%s'; what is selected has",
                     name);
        return list_metrics(profile, name, best, err);
    }
    if (!shown)
        return error_set(err, "'%s' is zero everywhere; --all-metrics shows it", found->name);
    /* The viewer, which can be sorted by such a column, names it with its mark. */
    return !found->unavailable || strcmp(name, found->name) == 0 ||
           error_set(err, "'%s' was measured as a total, and is unavailable for a time range",
                     found->unavailable);
}

static bool find_column(const struct view *view, const char *name, struct sort *sort,
                        struct error *err)
{
    error_format(err, "there is no column '%s' to sort by; there are", name);
    sort->key = SORT_COLUMN;
    for (sort->index = 0; sort->index < view->column_count; sort->index++) {
        if (strcasecmp(name, view->columns[sort->index]) == 0)
            return true;
        error_append(err, "%s %s", sort->index ? "," : "", view->columns[sort->index]);
    }
    return false;
}

static bool can_sort_by(const struct view *view, enum sort_key key)
{
    const struct comparison *comparison = comparison_of(view->profile);
    if (key == SORT_NAME || key == SORT_BODY)
        return key == SORT_NAME || view->type == view_type_named("loops");
    if (comparison)
        return sort_key_compares(key) && (key <= SORT_RATIO || comparison->has_scaling);
    return key < SORT_NAME;
}

static bool find_key(const struct view *view, const char *name, struct sort *sort,
                     struct error *err)
{
    if (strcmp(name, "inclusive") == 0 || strcmp(name, "exclusive") == 0) {
        sort->key = SORT_COST;
        sort->cost = *name == 'i' ? INCLUSIVE : EXCLUSIVE;
        return true;
    }
    error_format(err, "there is no '%s' to sort by; there are inclusive, exclusive", name);
    sort->key = SORT_DERIVED;
    for (sort->index = 0; sort->index < view->derived_count; sort->index++) {
        if (strcasecmp(name, view->derived[sort->index].name) == 0 ||
            strcasecmp(name, view->derived[sort->index].short_name) == 0)
            return true;
        error_append(err, ", %s", view->derived[sort->index].name);
    }
    for (sort->key = SORT_MIN; sort->key < SORT_COLUMN; sort->key++) {
        if (!can_sort_by(view, sort->key))
            continue;
        if (strcmp(name, sort_key_name(sort->key)) == 0)
            return true;
        error_append(err, ", %s", sort_key_name(sort->key));
    }
    return false;
}

static bool sort_view(const struct request *request, struct view *view, uint32_t metric,
                      struct error *err)
{
    const char *name = request->values[ASK_SORT], *cost = request->values[ASK_COST];
    struct sort sort = view->sort;
    sort.metric = metric;
    sort.ascending = request->values[ASK_REVERSE];
    if (cost && sort.key == SORT_BODY)
        sort.key = SORT_COST;
    if (cost)
        sort.cost = *cost == 'i' ? INCLUSIVE : EXCLUSIVE;
    if (name &&
        !(view->type->shape == SHAPE_TABLE ? find_column : find_key)(view, name, &sort, err))
        return false;
    if (sort.key == SORT_NAME || sort_key_compares(sort.key))
        sort.index = !cost && view->type == view_type_named("loops") ? OF_BODY : 0;
    /* The root has no cost of its own to plot. */
    if (request->values[ASK_PLOT] && !request->values[ASK_ZOOM] && !cost)
        sort.cost = INCLUSIVE;
    view_sort(view, sort);
    return true;
}

static struct row *follow_positions(struct view *view, const char *path)
{
    struct row *row = view->root;
    for (char *end; row && *path; path = end + (*end == '.')) {
        size_t count;
        struct row *const *children = view_children(view, row, &count);
        const unsigned long position = strtoul(path, &end, 10);
        row = position && position <= count ? children[position - 1] : NULL;
    }
    return row;
}

/* The costliest of those that are most like the name. */
static struct row *find_row(struct view *view, const char *name)
{
    struct pattern pattern;
    pattern_init(&pattern, name);
    struct row *best = NULL;
    enum likeness most = LIKE_A_PART;
    const size_t cost = value_index(view->sort.metric, INCLUSIVE);
    struct walk walk = walk_start(view, view->root);
    for (struct row *row; (row = walk_next(&walk));) {
        const enum likeness likeness = pattern_likeness(&pattern, view_label(view, row).name);
        if (likeness > most ||
            (likeness == most && (!best || row->values[cost] > best->values[cost]))) {
            best = row;
            most = likeness;
        }
        if (!view->type->shows_callers || !row->parent)
            walk_descend(&walk, row);
    }
    walk_end(&walk);
    pattern_free(&pattern);
    return best;
}

static bool zoom_view(const struct request *request, struct view *view, struct error *err)
{
    const char *name = request->values[ASK_ZOOM], *levels = request->values[ASK_FLATTEN];
    struct row *top = !name || view->type->shape == SHAPE_TABLE ? view->root
                      : !name[strspn(name, "0123456789.")]      ? follow_positions(view, name)
                                                                : find_row(view, name);
    if (!top)
        return error_set(err, "--zoom: %s has no row '%s'%s", view->type->name, name,
                         pattern_excuse(name));
    return view_zoom(view, top, levels ? (unsigned)strtoul(levels, NULL, 10) : 0) ||
           error_set(err, "--flatten: there are fewer than %s levels to take away", levels);
}

static bool find_table(struct profile *profile, const char *name, uint32_t *table,
                       struct error *err)
{
    if (!view_table_name(profile, 0))
        return error_set(err, "the database has no tables of events");
    if (name)
        error_format(err, "there is no table '%s'; there are", name);
    else
        error_format(err, "name a table with --table; there are");
    const char *each;
    for (*table = 0; (each = view_table_name(profile, *table)); ++*table) {
        if (name ? strcmp(name, each) == 0 : !view_table_name(profile, 1))
            return true;
        error_append(err, "%s %s", *table ? "," : "", each);
    }
    return false;
}

/* A function by name, `#` and any scope, or `@` and a context. */
static bool find_mark(struct profile *profile, const struct request *request,
                      enum request_option option, struct subject *mark, struct error *err)
{
    const char *name = request->values[option];
    uint64_t number;
    if (*name == '@' && cli_number(name + 1, 1, profile_overview(profile)->contexts - 1, &number)) {
        *mark = subject_of_context(profile, (uint32_t)number);
        mark->is_only_there = true;
    } else if (*name == '#' && cli_number(name + 1, 1, UINT32_MAX, &number)) {
        mark->scope = subject_is_scope(profile, (uint32_t)number) ? (uint32_t)number : 0;
    } else if (!name[strspn(name, "0123456789.")]) {
        return error_set(err, "--%s: this view takes the name of a function, and no position",
                         request_option_name(option));
    } else {
        mark->scope = subject_function_named(profile, name, 0);
    }
    return mark->scope || error_set(err, "--%s: no function with any cost matches '%s'%s",
                                    request_option_name(option), name, pattern_excuse(name));
}

static bool find_options(const struct request *request, struct profile *profile, uint32_t metric,
                         struct view_options *options, struct error *err)
{
    const char *const *values = request->values, *sort = values[ASK_SORT] ? values[ASK_SORT] : "";
    options->with_stats = values[ASK_STATS];
    for (enum sort_key key = SORT_MIN; key <= SORT_LOST; key++)
        options->with_stats |= strcmp(sort, sort_key_name(key)) == 0;
    options->lanes = (struct lane_choice){ values[ASK_ALL_THREADS], values[ASK_ROWS] };
    options->depth_plus_one =
        values[ASK_DEPTH] ? (uint32_t)strtoul(values[ASK_DEPTH], NULL, 10) + 1 : 0;
    if (values[ASK_PAIR])
        request_parse_pair(values[ASK_PAIR], &options->pairs);
    if (values[ASK_ROW_RANGE])
        number_set_parse(&options->lane_numbers, values[ASK_ROW_RANGE], err);
    const enum request_option mark =
        request->type == view_type_named("flame") ? ASK_ZOOM : ASK_MARK;
    if (values[mark] && !find_mark(profile, request, mark, &options->mark, err))
        return false;
    if (values[ASK_FUNCTION] &&
        !(options->function = subject_function_named(profile, values[ASK_FUNCTION], metric)))
        return error_set(err, "--function: no function with any cost matches '%s'%s",
                         values[ASK_FUNCTION], pattern_excuse(values[ASK_FUNCTION]));
    return request->type != view_type_named("table") ||
           find_table(profile, values[ASK_TABLE], &options->table, err);
}

static bool print(const struct request *request, struct view *view, const struct lens *lens,
                  unsigned width, struct buffer *out, struct error *err)
{
    const char *format = request->values[ASK_FORMAT], *least = request->values[ASK_MIN_PERCENT];
    struct buffer words = { 0 };
    size_t count;
    view_children(view, view->top, &count);
    if (*view->failure.text)
        return error_set(err, "%s", view->failure.text);
    if (format && strcmp(format, "text") != 0) {
        (*format == 'c' ? report_csv : report_json)(out, view);
        return !view->is_cut ||
               error_set(err, "%s\nuse top-down or butterfly, --depth, or the text format",
                         view->warning);
    }
    if (view->type == view_type_named("mpip"))
        return report_mpip(out, view->profile, err);
    lens_describe(lens, &words);
    report_text(out, view,
                &(struct text_layout){ width, least ? strtod(least, NULL) : 1, buffer_text(&words),
                                       request->values[ASK_METRIC] });
    buffer_free(&words);
    return true;
}

static bool ignores_formulas(const struct view *view)
{
    const struct lens *lens = view->options.lens;
    for (size_t i = 0; view->type->shape == SHAPE_TABLE && i < lens->count; i++)
        if (lens->settings[i].kind == SET_FORMULA && !lens->settings[i].is_off &&
            !lens->settings[i].is_optional)
            return true;
    return false;
}

static void warn(const struct request *request, const struct view *view, struct error *err)
{
    const char *asked = request->values[ASK_FUNCTION],
               *found = subject_name(view->profile, view->options.function);
    error_format(err, "%s", view->warning ? view->warning : "");
    if (asked && *asked != '#' && strcmp(asked, found) != 0)
        error_append(err, "%sthe function is %.400s", *err->text ? "; " : "", found);
    if (ignores_formulas(view))
        error_append(err, "%sformulas do not apply to this view", *err->text ? "; " : "");
}

bool request_run(const struct request *request, struct profile *profile, const struct lens *lens,
                 unsigned width, struct buffer *out, struct error *err)
{
    const char *plot = request->values[ASK_PLOT];
    struct view_options options = { .lens = lens };
    struct view *view = NULL, *table = NULL;
    uint32_t metric;
    bool ok = request_find_metric(profile, request->values[ASK_METRIC], &metric, err) &&
              find_options(request, profile, metric, &options, err);
    if (ok) {
        view = view_create_with(request->type, profile, &options);
        ok = sort_view(request, view, metric, err) && zoom_view(request, view, err);
    }
    if (ok && plot)
        table = spread_table(view, view->top,
                             *plot == 'o'   ? PLOT_IN_ORDER
                             : *plot == 's' ? PLOT_SORTED
                                            : PLOT_HISTOGRAM);
    ok = ok && print(request, table ? table : view, lens, width, out, err);
    if (ok)
        warn(request, view, err);
    view_destroy(table);
    view_destroy(view);
    free(options.lane_numbers.ranges);
    return ok;
}

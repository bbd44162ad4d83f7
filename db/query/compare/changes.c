/* What has changed in a row, and whether that means anything. */
#include <math.h>
#include <stdio.h>

#include "db/query/compare/comparison.h"
#include "db/query/format.h"
#include "db/query/period.h"

/* The count of a row's samples is taken to be Poisson's. */
static struct change judge(const struct view *view, const struct row *row, uint32_t metric,
                           uint64_t before, uint64_t after)
{
    const struct comparison *comparison = comparison_of(view->profile);
    const uint32_t baseline = comparison_baseline(comparison, metric);
    struct change change = { before, after, after > before ? after - before : before - after,
                             .noise =
                                 DEVIATIONS * sqrt((double)before * comparison->periods[baseline] +
                                                   (double)after * comparison->periods[metric]) };
    change.noise =
        fmax(change.noise, fmax(comparison->clumps[baseline], comparison->clumps[metric]));
    change.verdict = !change.size                                     ? VERDICT_SAME
                     : (double)change.size <= change.noise            ? VERDICT_NOISE
                     : !row->values[value_index(baseline, INCLUSIVE)] ? VERDICT_NEW
                     : !row->values[value_index(metric, INCLUSIVE)]   ? VERDICT_GONE
                     : after > before                                 ? VERDICT_MORE
                                                                      : VERDICT_LESS;
    return change;
}

struct change change_of(const struct view *view, const struct row *row, uint32_t metric,
                        enum cost cost)
{
    const uint32_t baseline = comparison_baseline(comparison_of(view->profile), metric);
    return judge(view, row, metric, row->values[value_index(baseline, cost)],
                 row->values[value_index(metric, cost)]);
}

struct change change_in(struct view *view, const struct row *row, struct sort column)
{
    const uint32_t baseline = comparison_baseline(comparison_of(view->profile), column.metric);
    return judge(view, row, column.metric,
                 view_value(view, row, comparison_cost(column, baseline)).number,
                 view_value(view, row, comparison_cost(column, column.metric)).number);
}

const char *change_verdict_name(enum verdict verdict)
{
    static const char *const names[] = { "same", "noise", "more", "less", "new", "gone" };
    return names[verdict];
}

/* The share of the later run's total that perfect scaling would not have spent here. */
static double scaling_loss(const struct view *view, struct change change, struct sort column)
{
    const struct comparison *comparison = comparison_of(view->profile);
    const double growth = (double)comparison->runs[column.metric % comparison->run_count].ranks /
                          comparison->runs->ranks;
    return ((double)change.after - (double)change.before * (column.key == SORT_WEAK ? growth : 1)) /
           (double)profile_total(view->profile, column.metric);
}

struct cell change_value(struct view *view, const struct row *row, struct sort column)
{
    const struct metric *metric = &profile_overview(view->profile)->metrics[column.metric];
    const struct change change = change_in(view, row, column);
    const double value = column.key == SORT_CHANGE
                             ? (change.after < change.before ? -1 : 1) * (double)change.size /
                                   pow(10, metric->decimals)
                         : column.key == SORT_RATIO ? (double)change.after / (double)change.before
                                                    : scaling_loss(view, change, column);
    return (struct cell){ .type = isfinite(value) ? CELL_REAL : CELL_EMPTY, .real = value };
}

const char *change_format(char *text, struct view *view, const struct row *row, struct sort column)
{
    const struct change change = change_in(view, row, column);
    const struct cell cell = change_value(view, row, column);
    const char *mark = change.verdict == VERDICT_NOISE ? "~" : "";
    char amount[FORMAT_SIZE];
    *text = '\0';
    if (!change.before && !change.after)
        return text;
    if (column.key == SORT_CHANGE)
        snprintf(text, FORMAT_SIZE, "%s%s%.16s", mark,
                 !change.size    ? ""
                 : cell.real < 0 ? "-"
                                 : "+",
                 format_amount(amount, &profile_overview(view->profile)->metrics[column.metric],
                               change.size));
    else if (column.key == SORT_RATIO && change.verdict >= VERDICT_NEW)
        snprintf(text, FORMAT_SIZE, "%s", change_verdict_name(change.verdict));
    else if (column.key == SORT_RATIO && cell.type == CELL_REAL)
        snprintf(text, FORMAT_SIZE, cell.real >= 9999.5 ? "%s>9999x" : "%s%.*fx", mark,
                 cell.real < 9.995 ? 2 : cell.real < 99.95, cell.real);
    else if (cell.type == CELL_REAL)
        snprintf(text, FORMAT_SIZE, cell.real <= -999.5 ? "<-9999%%" : "%.*f%%", cell.real > -9.995,
                 100 * cell.real);
    return text;
}

const char *change_title(char *text, const struct comparison *comparison, struct sort column)
{
    static const char *const forms[] = { "%c-A", "%c/A", "%c strong", "%c weak" };
    snprintf(text, FORMAT_SIZE,
             sort_key_compares(column.key) ? forms[column.key - SORT_CHANGE] : "%c",
             comparison_letter(comparison, column.metric));
    return text;
}

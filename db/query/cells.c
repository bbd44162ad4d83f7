/* The columns of views of code. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "db/query/compare/comparison.h"
#include "db/query/rows.h"
#include "db/query/spread.h"

struct code_column {
    enum role {
        DEPTH,
        KIND,
        NAME,
        FILE_NAME,
        LINE,
        MODULE,
        VALUE,
        CALL_FILE,
        CALL_LINE,
        LOOP_DEPTH,
        VECTOR_BITS,
        GROUP,
        STATISTIC,
        MIN_AT,
        MAX_AT,
        DEVIATION,
        NONZERO,
        VERDICT,
    } role;
    struct sort value;
};

static void add(struct view *view, const char *name, const char *suffix, struct code_column column)
{
    view->code_columns = memory_resize(view->code_columns, view->column_count + 1, sizeof column);
    view->code_columns[view->column_count] = column;
    view_add_column(view, name, suffix);
}

static void add_both_costs(struct view *view, const char *name, struct sort value)
{
    add(view, name, " (I)", (struct code_column){ VALUE, value });
    value.cost = EXCLUSIVE;
    add(view, name, " (E)", (struct code_column){ VALUE, value });
}

static void add_changes(struct view *view, const struct comparison *comparison, uint32_t metric)
{
    const char *name = profile_overview(view->profile)->metrics[metric].name;
    for (enum sort_key key = SORT_CHANGE; key <= (comparison->has_scaling ? SORT_WEAK : SORT_RATIO);
         key++) {
        char *title = memory_printf("%s %s", name, sort_key_name(key));
        add_both_costs(view, title, (struct sort){ metric, .key = key });
        free(title);
    }
    add(view, name, " verdict (I)", (struct code_column){ VERDICT, { metric, .cost = INCLUSIVE } });
    add(view, name, " verdict (E)", (struct code_column){ VERDICT, { metric, .cost = EXCLUSIVE } });
}

static void add_bodies(struct view *view, const struct comparison *comparison)
{
    const struct metric *metrics = profile_overview(view->profile)->metrics;
    const struct sort body = { .cost = EXCLUSIVE, .key = SORT_BODY };
    for (uint32_t i = 0; i < view->metric_count; i++)
        add(view, metrics[i].name, " (body)",
            (struct code_column){ VALUE, comparison_cost(body, i) });
    for (uint32_t i = 0; i < view->metric_count; i++) {
        if (i % comparison->run_count == 0)
            continue;
        for (enum sort_key key = SORT_CHANGE;
             key <= (comparison->has_scaling ? SORT_WEAK : SORT_RATIO); key++) {
            char *title = memory_printf("%s %s", metrics[i].name, sort_key_name(key));
            add(view, title, " (body)",
                (struct code_column){ VALUE, comparison_change(body, i, key) });
            free(title);
        }
        add(view, metrics[i].name, " verdict (body)",
            (struct code_column){ VERDICT, comparison_cost(body, i) });
    }
}

void code_add_columns(struct view *view)
{
    static const char *const first[] = { "depth", "kind", "name", "file", "line", "module" };
    static const struct {
        const char *name;
        enum role role;
        enum sort_key key;
    } statistics[] = { { "min", STATISTIC, SORT_MIN },   { "min_at", MIN_AT, 0 },
                       { "mean", STATISTIC, SORT_MEAN }, { "max", STATISTIC, SORT_MAX },
                       { "max_at", MAX_AT, 0 },          { "stddev", DEVIATION, 0 },
                       { "nonzero", NONZERO, 0 },        { "imbalance", STATISTIC, SORT_IMBALANCE },
                       { "lost", STATISTIC, SORT_LOST } };
    for (size_t i = 0; i < LENGTH(first); i++)
        add(view, first[i], "", (struct code_column){ .role = DEPTH + i });
    for (uint32_t i = 0; i < view->metric_count; i++)
        add_both_costs(view, metric_own_name(&profile_overview(view->profile)->metrics[i]),
                       (struct sort){ .metric = i });
    const struct comparison *comparison = comparison_of(view->profile);
    for (uint32_t i = 0; comparison && i < view->metric_count; i++)
        if (i % comparison->run_count)
            add_changes(view, comparison, i);
    for (uint32_t i = 0; i < view->derived_count; i++)
        add_both_costs(view, view->derived[i].name,
                       (struct sort){ .key = SORT_DERIVED, .index = i });
    if (view->type->shape == SHAPE_TREE) {
        add(view, "call_file", "", (struct code_column){ .role = CALL_FILE });
        add(view, "call_line", "", (struct code_column){ .role = CALL_LINE });
    }
    if (view->type == &loops_view) {
        add(view, "loop_depth", "", (struct code_column){ .role = LOOP_DEPTH });
        if (!comparison)
            add(view, "body", "", (struct code_column){ VALUE, { .key = SORT_BODY } });
        add(view, "vector_bits", "", (struct code_column){ .role = VECTOR_BITS });
        if (comparison)
            add_bodies(view, comparison);
    }
    if (view->type->groups[0])
        add(view, "role", "", (struct code_column){ .role = GROUP });
    for (size_t i = 0; view->options.with_stats && i < LENGTH(statistics); i++)
        add(view, statistics[i].name, "",
            (struct code_column){ statistics[i].role, { .key = statistics[i].key } });
}

struct cell member_cell(struct view *view, uint32_t member)
{
    const struct population *all = profile_population(view->profile);
    if (all->unit == UNIT_RANK && member < all->count)
        return number_cell((uint32_t)database_thread(view->db, all->threads[member]).rank);
    view->text.size = 0;
    members_name(view->profile, member, &view->text);
    return (struct cell){ .type = view->text.size ? CELL_TEXT : CELL_EMPTY,
                          .text = buffer_text(&view->text) };
}

struct cell view_value(struct view *view, const struct row *row, struct sort column)
{
    if (column.key == SORT_COST)
        return amount_cell(view, column.metric,
                           row->values[value_index(column.metric, column.cost)]);
    if (sort_key_compares(column.key))
        return change_value(view, row, column);
    if (column.key == SORT_BODY) {
        const uint32_t metric = comparison_of(view->profile) ? column.metric : view->sort.metric;
        return amount_cell(view, metric, row->detail ? ((const uint64_t *)row->detail)[metric] : 0);
    }
    if (column.key == SORT_DERIVED) {
        const double value =
            derived_value(&view->derived[column.index], profile_overview(view->profile)->metrics,
                          row->values, view->root->values, column.cost);
        return (struct cell){ .type = isnan(value) ? CELL_EMPTY : CELL_REAL, .real = value };
    }
    const struct spread *spread = spread_of(view, row);
    const double lost = fmax(0, (double)spread->max - spread->mean);
    if (column.key == SORT_IMBALANCE)
        return (struct cell){ .type = spread->max ? CELL_SHARE : CELL_EMPTY,
                              .real = spread->max ? lost / (double)spread->max : 0 };
    if (column.key == SORT_MIN || column.key == SORT_MAX)
        return amount_cell(view, view->sort.metric,
                           column.key == SORT_MIN ? spread->min : spread->max);
    return mean_cell(view, view->sort.metric, column.key == SORT_MEAN ? spread->mean : lost);
}

static uint32_t widest_vector(uint32_t widths)
{
    while (widths & (widths - 1))
        widths &= widths - 1;
    return widths == WIDTH_SCALAR ? 0 : widths;
}

static struct cell label_cell(struct view *view, const struct row *row, enum role role)
{
    const struct label label = view_label(view, row);
    switch (role) {
    case NAME:
        return text_cell(label.name);
    case FILE_NAME:
        return text_cell(label.file);
    case MODULE:
        return text_cell(label.module);
    case CALL_FILE:
        return text_cell(label.call_file);
    case VECTOR_BITS:
        return label.widths ? number_cell(widest_vector(label.widths))
                            : (struct cell){ .type = CELL_EMPTY };
    default:
        return line_cell(role == LINE        ? label.line
                         : role == CALL_LINE ? label.call_line
                                             : label.loop_depth);
    }
}

static struct cell extreme_cell(struct view *view, const struct spread *spread, enum role role)
{
    return spread->max ? member_cell(view, role == MIN_AT ? spread->min_at : spread->max_at)
                       : (struct cell){ .type = CELL_EMPTY };
}

struct cell code_cell(struct view *view, const struct row *row, size_t number)
{
    const struct code_column *column = &view->code_columns[number];
    switch (column->role) {
    case DEPTH:
        return number_cell(row->level - (view->type->shape == SHAPE_LIST && row->level));
    case KIND:
        return text_cell(kind_name(row->kind));
    case GROUP:
        return text_cell(view->type->groups[row->group]);
    case VALUE:
    case STATISTIC:
        return view_value(view, row, column->value);
    case MIN_AT:
    case MAX_AT:
        return extreme_cell(view, spread_of(view, row), column->role);
    case DEVIATION:
        return mean_cell(view, view->sort.metric, spread_of(view, row)->deviation);
    case VERDICT:
        return text_cell(change_verdict_name(change_in(view, row, column->value).verdict));
    case NONZERO:
        return number_cell(spread_of(view, row)->nonzero);
    default:
        return label_cell(view, row, column->role);
    }
}

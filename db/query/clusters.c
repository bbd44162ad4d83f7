/*
 * Clusters: ranks or threads that spend their time alike. Two are alike if moving a tenth of the
 * larger one's cost between functions would make them equal. Each member, in order, joins the
 * nearest cluster whose mean is like it, or else starts one.
 */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/code.h"
#include "db/query/rows.h"
#include "db/query/spread.h"

#define ALIKE 0.1

/* The costliest functions are a feature each, and all other cost is one more. */
enum { FUNCTIONS = 64, FEATURES = FUNCTIONS + 1, MOST_CLUSTERS = 32 };

struct cluster {
    double sums[FEATURES];
    uint32_t size;
};

struct clustering {
    uint32_t count;
    double (*features)[FEATURES]; /* by member */
    uint32_t *cluster_of;
    uint32_t functions[FEATURES];
    struct cluster all, clusters[MOST_CLUSTERS];
    uint32_t cluster_count;
    bool has_misfits;
};

static void find_features(struct view *view, struct clustering *c)
{
    struct view *functions = view_create(&functions_view, view->profile);
    view_sort(functions, (struct sort){ .metric = view->sort.metric, .cost = EXCLUSIVE });
    size_t count;
    struct row *const *rows = view_children(functions, functions->root, &count);
    const struct population *all = profile_population(view->profile);
    for (uint32_t thread = 0; thread < profile_overview(view->profile)->threads; thread++)
        if (all->member_of[thread] < c->count)
            c->features[all->member_of[thread]][FUNCTIONS] +=
                (double)profile_thread_total(view->profile, thread, view->sort.metric);
    for (size_t i = 0; i < count && i < FUNCTIONS && progress_show("comparing", i, FUNCTIONS);
         i++) {
        uint64_t *values = spread_values(functions, rows[i]);
        for (uint32_t member = 0; member < c->count; member++) {
            c->features[member][i] = (double)values[member];
            c->features[member][FUNCTIONS] -= (double)values[member];
        }
        c->functions[i] = rows[i]->scope;
        free(values);
    }
    view_destroy(functions);
}

static double distance(const double *features, const struct cluster *cluster)
{
    double more = 0, less = 0, own = 0, mean = 0;
    for (int i = 0; i < FEATURES; i++) {
        const double other = cluster->sums[i] / cluster->size;
        *(features[i] > other ? &more : &less) += fabs(features[i] - other);
        own += features[i];
        mean += other;
    }
    return own + mean > 0 ? fmax(more, less) / fmax(own, mean) : 0;
}

static void join(struct cluster *cluster, const double *features)
{
    for (int i = 0; i < FEATURES; i++)
        cluster->sums[i] += features[i];
    cluster->size++;
}

static void assign(struct clustering *c, uint32_t member)
{
    uint32_t best = c->cluster_count;
    double nearest = best < MOST_CLUSTERS ? ALIKE : INFINITY;
    for (uint32_t i = 0; i < c->cluster_count; i++) {
        const double away = distance(c->features[member], &c->clusters[i]);
        best = away < nearest ? i : best;
        nearest = fmin(away, nearest);
    }
    c->has_misfits |= nearest > ALIKE;
    c->cluster_count += best == c->cluster_count;
    c->cluster_of[member] = best;
    join(&c->clusters[best], c->features[member]);
    join(&c->all, c->features[member]);
}

static const char *list_members(struct view *view, const struct clustering *c, uint32_t cluster)
{
    uint32_t *members = memory_new(c->count, sizeof *members), count = 0;
    for (uint32_t member = 0; member < c->count; member++)
        if (c->cluster_of[member] == cluster)
            members[count++] = member;
    view->text.size = 0;
    members_list(view->profile, members, count, &view->text);
    free(members);
    return view_keep(view, buffer_text(&view->text));
}

static void add_row(struct view *view, const struct clustering *c, uint32_t number)
{
    const struct cluster *cluster = &c->clusters[number];
    const uint32_t metric = view->sort.metric, others = c->all.size - cluster->size;
    double total = 0, excess = -INFINITY, elsewhere = 0;
    int telling = 0;
    for (int i = 0; i < FEATURES; i++) {
        const double mean = cluster->sums[i] / cluster->size;
        const double other = others ? (c->all.sums[i] - cluster->sums[i]) / others : 0;
        total += mean;
        if (c->functions[i] && mean - other > excess) {
            excess = mean - other;
            elsewhere = other;
            telling = i;
        }
    }
    struct row *row = table_add(view);
    struct cell *cells = row->detail;
    row->scope = c->functions[telling];
    cells[0] = number_cell(number + 1);
    cells[1] = number_cell(cluster->size);
    cells[CLUSTER_MEMBERS] = text_cell(list_members(view, c, number));
    cells[3] = mean_cell(view, metric, total);
    if (excess <= 0)
        return;
    cells[4] = text_cell(scope_name(view->db, row->scope));
    cells[5] = mean_cell(view, metric, cluster->sums[telling] / cluster->size);
    if (others)
        cells[6] = mean_cell(view, metric, elsewhere);
}

static void load(struct view *view, struct row *root)
{
    (void)root;
    struct clustering *c = memory_new(1, sizeof *c);
    c->count = profile_population(view->profile)->count;
    c->features = memory_new(c->count, sizeof *c->features);
    c->cluster_of = memory_new(c->count, sizeof *c->cluster_of);
    find_features(view, c);
    for (uint32_t member = 0; member < c->count; member++)
        assign(c, member);
    for (uint32_t i = 0; i < c->cluster_count; i++)
        add_row(view, c, i);
    if (c->has_misfits)
        view->warning = "there are more than 32 kinds, so some members are unlike their cluster";
    free(c->features);
    free(c->cluster_of);
    free(c);
}

const struct view_type clusters_view = {
    .name = "clusters",
    .summary = "groups of ranks or threads that behave alike",
    .shape = SHAPE_TABLE,
    .columns = "cluster size members mean function function_mean others_mean",
    .load = load,
};

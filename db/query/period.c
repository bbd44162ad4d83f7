#include "db/query/period.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/store/database.h"

enum { VALUES_SEEN = 4096 };

#define CLUMP_S 0.02   /* of system time, which the sampler shares out only now and then */
#define LONGEST_S 0.01 /* that profilers use */

/* Most places that a thread was seen at, it was seen at once. */
static double lower_quartile(struct database *db, uint32_t metric)
{
    const struct range rows = database_metric_values(db, metric);
    const uint64_t count =
        rows.end - rows.start < VALUES_SEEN ? rows.end - rows.start : VALUES_SEEN;
    uint64_t *amounts = memory_new(count + 1, sizeof *amounts);
    for (uint64_t i = 0; i < count; i++)
        amounts[i] = database_keyed_value(db, metric, rows.start + i, &(uint32_t){ 0 }).amount;
    memory_sort(amounts, count, sizeof *amounts, compare_keys);
    const uint64_t quartile = amounts[count / 4];
    free(amounts);
    return (double)quartile;
}

double period_of(struct profile *profile, uint32_t number)
{
    const struct overview *overview = profile_overview(profile);
    const struct metric *metric = &overview->metrics[number];
    if (profile_is_of_states(profile))
        return overview->trace_records ? (double)overview->duration * (double)overview->threads /
                                             (double)overview->trace_records
                                       : 0;
    if (metric->counts_samples)
        return metric->samples ? (double)metric->sampled / (double)metric->samples : 0;
    if (overview->samples)
        return (double)metric->total * (double)overview->metric_count / (double)overview->samples;
    /* Both are too large, if anything, and a trace has at most one record for each sample. */
    const double quartile = lower_quartile(profile_database(profile_original(profile)), number),
                 mean = overview->trace_records
                            ? (double)metric->total / (double)overview->trace_records
                            : quartile;
    const double most = strcmp(metric->unit, "s") == 0         ? LONGEST_S
                        : strcmp(metric->unit, "samples") == 0 ? 1
                                                               : INFINITY;
    return fmin(fmin(mean, quartile), most * pow(10, metric->decimals));
}

double period_clump(struct profile *profile, uint32_t number)
{
    const struct metric *metric = &profile_overview(profile)->metrics[number];
    const bool is_sampled_time =
        metric->counts_samples && metric->samples && strcmp(metric->unit, "s") == 0;
    return is_sampled_time ? CLUMP_S * pow(10, metric->decimals) : 0;
}

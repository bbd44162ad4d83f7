/* The options with which `db report` and `db export` choose a part of a profile. */
#ifndef DB_COMMANDS_NARROWING_H
#define DB_COMMANDS_NARROWING_H

#include "common/buffer.h"
#include "db/query/profile.h"

enum {
    NARROWING_OPTIONS_START = 256,
    OPTION_RANK = NARROWING_OPTIONS_START,
    OPTION_THREAD,
    OPTION_TIME,
    OPTION_METRIC,
    OPTION_ALL_METRICS,
    OPTION_MIN_PERCENT,
    NARROWING_OPTIONS_END,
};

/* clang-format off */
#define NARROWING_OPTIONS                                                                          \
    { "rank", required_argument, NULL, OPTION_RANK },                                              \
    { "thread", required_argument, NULL, OPTION_THREAD },                                          \
    { "time", required_argument, NULL, OPTION_TIME },                                              \
    { "metric", required_argument, NULL, OPTION_METRIC },                                          \
    { "all-metrics", no_argument, NULL, OPTION_ALL_METRICS },                                      \
    { "min-percent", required_argument, NULL, OPTION_MIN_PERCENT }
/* clang-format on */

/* Of those that mean the same to both. */
#define NARROWING_HELP                                                                             \
    "      --rank=LIST      only these ranks, as in 0,4-7\n"                                       \
    "      --thread=LIST    only these threads of each process\n"                                  \
    "      --time=FROM:TO   only these seconds of a traced run\n"                                  \
    "      --all-metrics    also the imported metrics that are zero everywhere\n"

struct narrowing {
    struct selection selection;
    struct buffer words; /* the selection, as it was typed */
    const char *metric;
    bool all_metrics;
    double least_percent;
};

bool narrowing_take(struct narrowing *narrowing, int option, const char *value, struct error *err);
/* Selects, and finds the metric that was asked for. False after a message. */
bool narrowing_apply(const struct narrowing *narrowing, struct profile *profile, uint32_t *metric);
void narrowing_free(struct narrowing *narrowing);

#endif

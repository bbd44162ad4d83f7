#include "db/commands/narrowing.h"

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"

bool narrowing_take(struct narrowing *narrowing, int option, const char *value, struct error *err)
{
    static const char *const words[] = { "rank", "thread", "time" };
    if (option <= OPTION_TIME)
        buffer_printf(&narrowing->words, "%s%s %s", narrowing->words.size ? ", " : "",
                      words[option - OPTION_RANK], value);
    char *end;
    switch (option) {
    case OPTION_RANK:
        return number_set_parse(&narrowing->selection.ranks, value, err);
    case OPTION_THREAD:
        return number_set_parse(&narrowing->selection.threads, value, err);
    case OPTION_TIME:
        return selection_parse_time(&narrowing->selection, value, err);
    case OPTION_METRIC:
        narrowing->metric = value;
        return true;
    case OPTION_ALL_METRICS:
        return narrowing->all_metrics = true;
    default:
        narrowing->least_percent = strtod(value, &end);
        return (*value && !*end && narrowing->least_percent >= 0 &&
                narrowing->least_percent <= 100) ||
               error_set(err, "it is a number from 0 to 100, not '%s'", value);
    }
}

/* A whole name wins over the start of one, as "GKER" for "GKER (sec)" or "cycles" for "cycles:u".
 */
static bool find_metric(const struct overview *overview, const char *name, uint32_t *metric)
{
    const size_t length = strlen(name);
    for (int whole = 1; whole >= 0; whole--) {
        for (*metric = 0; *metric < overview->metric_count + overview->hidden_metrics; ++*metric) {
            const char *other = overview->metrics[*metric].name;
            if (strncasecmp(name, other, length) == 0 &&
                (whole ? !other[length]
                       : strncmp(other + length, " (", 2) == 0 || other[length] == ':'))
                return true;
        }
    }
    return false;
}

static bool choose_metric(const struct narrowing *narrowing, const struct overview *overview,
                          uint32_t *metric, struct error *err)
{
    *metric = 0;
    if (!narrowing->metric)
        return true;
    if (find_metric(overview, narrowing->metric, metric))
        return *metric < overview->metric_count ||
               error_set(err, "'%s' is zero everywhere; --all-metrics shows it",
                         overview->metrics[*metric].name);
    error_format(err, "there is no metric '%s'; %s has", narrowing->metric,
                 narrowing->selection.has_time && overview->trace_kind == TRACE_OF_STATES
                     ? "a time range of this trace only"
                     : "the run");
    for (size_t i = 0; i < overview->metric_count; i++)
        error_append(err, "%s '%s'", i ? "," : "", overview->metrics[i].name);
    return false;
}

bool narrowing_apply(const struct narrowing *narrowing, struct profile *profile, uint32_t *metric)
{
    struct error err;
    if (narrowing->all_metrics)
        profile_show_all_metrics(profile);
    if (profile_select(profile, &narrowing->selection, &err) &&
        choose_metric(narrowing, profile_overview(profile), metric, &err))
        return true;
    cli_message("%s", (profile_damage(profile) ? profile_damage(profile) : &err)->text);
    return false;
}

void narrowing_free(struct narrowing *narrowing)
{
    selection_free(&narrowing->selection);
    buffer_free(&narrowing->words);
}

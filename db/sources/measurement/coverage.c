#include "db/sources/measurement/coverage.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/sources/measurement/census.h"
#include "db/sources/measurement/definitions.h"

enum { HAS = 'x', LACKS = '-' };

/* Numbered in the order of the sorted logs, which does not depend on the team. */
struct coverage {
    struct string_table launches; /* the paths of their records */
    struct string_table metrics;
    struct key_table pairs; /* a metric or CPU_TIME, and a launch that has it */
};

#define CPU_TIME UINT32_MAX

void coverage_add(struct buffer *found, const struct log *log,
                  const struct definitions *definitions)
{
    char *launch = log_path_beside(log, LAUNCH_FILE);
    buffer_string(found, launch);
    free(launch);
    for (uint64_t i = 0; i < LOG_MAX_METRICS; i++) {
        const struct log_metric *defined = definitions_metric(definitions, i);
        if (defined && *defined->metric.name) {
            buffer_string(found, defined->metric.name);
            buffer_varint(found, defined->flags);
        }
    }
    buffer_string(found, "");
}

static void take_logs(struct coverage *coverage, const struct buffer *found)
{
    for (struct cursor in = team_read(found); cursor_left(&in);) {
        const char *path = cursor_string(&in);
        for (const char *name; *(name = cursor_string(&in));) {
            const uint32_t launch = string_table_add(&coverage->launches, path),
                           metric = string_table_add(&coverage->metrics, name);
            key_table_add(&coverage->pairs, (uint32_t[]){ metric, launch });
            if (cursor_varint(&in) & LOG_METRIC_IS_CPU_TIME)
                key_table_add(&coverage->pairs, (uint32_t[]){ CPU_TIME, launch });
        }
    }
}

/* HAS or LACKS for each launch. The caller frees it. */
static char *launches_with(const struct coverage *coverage, uint32_t metric)
{
    char *set = memory_new(coverage->launches.count + 1, 1);
    for (uint32_t i = 0; i < coverage->launches.count; i++)
        set[i] = key_table_find(&coverage->pairs, (uint32_t[]){ metric, i }) == INTERN_MISSING
                     ? LACKS
                     : HAS;
    return set;
}

static uint64_t unasked_time(const struct coverage *coverage, const struct census *census)
{
    char *set = launches_with(coverage, CPU_TIME);
    const bool is_mixed = strchr(set, HAS) && strchr(set, LACKS);
    uint64_t sum = 0;
    for (size_t i = 0; is_mixed && i < coverage->launches.count; i++) {
        const char *path = coverage->launches.texts[i];
        struct log_launch launch;
        if (set[i] == LACKS && string_table_find(&census->launches, path) != INTERN_MISSING &&
            log_read_launch(&launch, path, &(struct error){ 0 }) == LOG_READ)
            sum += launch.user_time + launch.system_time;
    }
    free(set);
    return sum;
}

static void note_set(struct merge *merge, const char *set, const char *names)
{
    size_t count = 0;
    for (const char *at = set; *at; at++)
        count += *at == HAS;
    merge_note(merge,
               "only %zu of the %zu runs or ranks that are added up measured %.1800s; "
               "ratios with metrics of other runs are left out",
               count, strlen(set), names);
}

/* Notes the metrics that only some have, and appends each one's name and the number of its set. */
static void find_sets(const struct coverage *coverage, struct merge *merge, struct buffer *out)
{
    struct string_table sets = { 0 };
    struct buffer *names = memory_new(coverage->metrics.count, sizeof *names);
    for (uint32_t i = 0; i < coverage->metrics.count; i++) {
        char *set = launches_with(coverage, i);
        if (strchr(set, LACKS)) {
            const uint32_t number = string_table_add(&sets, set);
            buffer_printf(&names[number], "%s'%s'", names[number].size ? ", " : "",
                          coverage->metrics.texts[i]);
            buffer_string(out, coverage->metrics.texts[i]);
            buffer_varint(out, number + 1);
        }
        free(set);
    }
    for (uint32_t i = 0; i < sets.count; i++) {
        note_set(merge, sets.texts[i], buffer_text(&names[i]));
        buffer_free(&names[i]);
    }
    free(names);
    string_table_free(&sets);
}

uint64_t coverage_settle(struct buffer *found, const struct census *census, struct merge *merge,
                         struct team *team)
{
    struct buffer result = { 0 };
    team_gather(team, found);
    if (!team->member) {
        struct coverage coverage = { .pairs.key_size = 2 * sizeof(uint32_t) };
        take_logs(&coverage, found);
        buffer_varint(&result, unasked_time(&coverage, census));
        find_sets(&coverage, merge, &result);
        string_table_free(&coverage.launches);
        string_table_free(&coverage.metrics);
        key_table_free(&coverage.pairs);
    }
    team_broadcast(team, &result);
    struct cursor in = team_read(&result);
    const uint64_t time = cursor_varint(&in);
    while (cursor_left(&in)) {
        const char *name = cursor_string(&in);
        merge_set_run_set(merge, name, (uint32_t)cursor_varint(&in));
    }
    buffer_free(&result);
    return time;
}

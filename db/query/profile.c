#include "db/query/profile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "db/query/gpu/operations.h"
#include "db/query/line_costs.h"
#include "db/query/mpi/job.h"
#include "db/query/profile_private.h"
#include "db/query/ratios.h"
#include "db/query/view.h"
#include "db/sources/convert.h"
#include "db/sources/remote.h"

struct profile *profile_open(const char *path, struct error *err)
{
    struct database *db = NULL;
    char *cache_entry = NULL;
    if (database_is_at(path))
        db = database_open(path, err);
    else if (file_exists(path) || strcmp(path, "-") == 0)
        db = convert_and_open(path, &cache_entry, err);
    else if (remote_is_named(path))
        db = remote_open(path, err);
    else
        error_format(err, "%s: %s\n%s '%s build' to make a database, or name one", path,
                     strerror(errno),
                     file_exists("measurements") ? "run" : "measure a run, then use", cli_db);
    struct profile *profile = profile_of_database(db);
    if (profile)
        profile->cache_entry = cache_entry;
    return profile;
}

struct profile *profile_of_database(struct database *db)
{
    if (!db)
        return NULL;
    struct profile *profile = memory_new(1, sizeof *profile);
    *profile = (struct profile){
        .holds = 1, .db = db, .owns_db = true, .overview = *database_overview(db), .to = UINT64_MAX
    };
    profile->overview.metric_count -= profile->overview.hidden_metrics;
    return profile;
}

struct profile *profile_copy(struct profile *original)
{
    struct profile *profile = memory_new(1, sizeof *profile);
    *profile = (struct profile){ .original = profile_hold(original),
                                 .holds = 1,
                                 .db = original->db,
                                 .is_filtered = original->is_filtered,
                                 .overview = original->overview,
                                 .to = UINT64_MAX };
    return profile;
}

struct profile *profile_original(struct profile *profile)
{
    while (profile->original)
        profile = profile->original;
    return profile;
}

bool profile_is_filtered(const struct profile *profile)
{
    return profile->is_filtered;
}

bool profile_is_of_states(const struct profile *profile)
{
    return profile->has_time && profile->overview.trace_kind == TRACE_OF_STATES;
}

struct profile *profile_hold(struct profile *profile)
{
    profile->holds++;
    return profile;
}

void profile_destroy(struct profile *profile)
{
    if (profile->cache_entry && profile_damage(profile))
        file_remove_tree(profile->cache_entry); /* the next try converts anew */
    if (profile->owns_db)
        database_close(profile->db);
    for (size_t i = 0; i < profile->derived_count; i++)
        derived_free(&profile->derived[i]);
    arena_free(&profile->arena);
    free(profile->derived);
    free(profile->cache_entry);
    free(profile->selected);
    free(profile->sums);
    free(profile->slots);
    free(profile->thread_totals);
    for (size_t i = 0; i < INDEX_PARTS; i++)
        buffer_free(&profile->index[i]);
    line_costs_free(profile->lines);
    mpi_job_free(profile->mpi);
    gpu_run_free(profile->gpu);
    free(profile);
}

void profile_close(struct profile *profile)
{
    while (profile && !--profile->holds) {
        struct profile *original = profile->original;
        if (profile->unfiltered)
            profile_destroy(profile->unfiltered);
        profile_destroy(profile);
        profile = original;
    }
}

void profile_show_all_metrics(struct profile *profile)
{
    profile->overview.metric_count += profile->overview.hidden_metrics;
    profile->overview.hidden_metrics = 0;
}

const struct error *profile_damage(const struct profile *profile)
{
    return database_damage(profile->db);
}

void profile_check(struct profile *profile)
{
    database_check(profile_original(profile)->db);
}

void profile_filter(struct profile *profile, const struct filter *filters, size_t count, bool *hits)
{
    if (!count)
        return;
    profile->db = filter_database(profile->db, filters, count, hits);
    profile->owns_db = profile->is_filtered = true;
    profile->overview.contexts = database_overview(profile->db)->contexts;
}

static void add_derived(struct profile *profile, const struct derived *derived)
{
    profile->derived = memory_resize(profile->derived, profile->derived_count + 1, sizeof *derived);
    profile->derived[profile->derived_count++] = *derived;
}

const struct derived *profile_derived(struct profile *profile, size_t *count)
{
    struct ratio ratios[MAX_RATIOS];
    for (size_t i = 0, found = profile->has_ratios ? 0 : ratios_find(&profile->overview, ratios);
         i < found; i++) {
        const struct derived ratio = derived_ratio(ratios[i].name, ratios[i].short_name,
                                                   ratios[i].numerator, ratios[i].denominator);
        add_derived(profile, &ratio);
    }
    profile->has_ratios = true;
    *count = profile->derived_count;
    return profile->derived;
}

bool profile_add_formula(struct profile *profile, const char *definition, size_t *position,
                         struct error *err)
{
    size_t count;
    const struct derived *others = profile_derived(profile, &count);
    struct derived derived;
    *position = 0;
    if (profile_is_of_states(profile))
        return error_set(err, "the metrics are unavailable for a time range of this trace");
    if (!derived_parse(&derived, definition, &profile->overview, position, err))
        return false;
    bool is_taken =
        strcasecmp(derived.name, "inclusive") == 0 || strcasecmp(derived.name, "exclusive") == 0;
    for (enum sort_key key = SORT_MIN;
         key <= (profile_original(profile)->comparison ? SORT_WEAK : SORT_BODY); key++)
        is_taken |= strcasecmp(sort_key_name(key), derived.name) == 0;
    for (size_t i = 0; i < count; i++)
        is_taken |= strcasecmp(others[i].name, derived.name) == 0;
    for (size_t i = 0; i < profile->overview.metric_count; i++)
        is_taken |= strcasecmp(metric_own_name(&profile->overview.metrics[i]), derived.name) == 0;
    if (!is_taken) {
        add_derived(profile, &derived);
        return true;
    }
    *position = 0;
    error_format(err, "there is a column '%s' already", derived.name);
    derived_free(&derived);
    return false;
}

const struct overview *profile_overview(const struct profile *profile)
{
    return &profile->overview;
}

size_t profile_bytes(const struct profile *profile)
{
    return database_bytes(profile->db);
}

struct database *profile_database(const struct profile *profile)
{
    return profile->db;
}

bool profile_has_thread(const struct profile *profile, uint32_t thread)
{
    return !profile->selected || profile->selected[thread];
}

bool profile_has_time(const struct profile *profile)
{
    return profile->has_time;
}

void profile_time_range(const struct profile *profile, uint64_t *from, uint64_t *to)
{
    *from = profile->from;
    *to = profile->to < profile->overview.duration ? profile->to : profile->overview.duration;
}

uint64_t profile_sum(struct profile *profile, uint32_t metric, uint32_t start, uint32_t end)
{
    if (profile->sums)
        return profile_sums(profile, end)[metric] - profile_sums(profile, start)[metric];
    return database_sum_before(profile->db, metric, end) -
           database_sum_before(profile->db, metric, start);
}

void profile_read_sums(struct profile *profile, uint32_t metric, uint32_t first, size_t count,
                       uint64_t *sums)
{
    for (size_t i = 0; profile->sums && i < count; i++)
        sums[i] = profile_sums(profile, first + i)[metric];
    if (!profile->sums)
        database_read_sums(profile->db, metric, first, count, sums);
}

uint64_t profile_total(struct profile *profile, uint32_t metric)
{
    return profile->sums ? profile_sums(profile, profile->overview.contexts)[metric]
                         : profile->overview.metrics[metric].total;
}

uint64_t profile_thread_total(struct profile *profile, uint32_t thread, uint32_t metric)
{
    if (profile->thread_totals)
        return profile->thread_totals[thread * profile->overview.metric_count + metric];
    return database_thread_total(profile->db, thread, metric);
}

uint64_t profile_inclusive(struct profile *profile, uint32_t metric, uint32_t context)
{
    return profile_sum(profile, metric, context, database_context_end(profile->db, context));
}

uint64_t profile_exclusive(struct profile *profile, uint32_t metric, uint32_t context)
{
    struct database *db = profile->db;
    const bool keeps_loops = database_context_kind(db, context) != KIND_LOOP;
    const uint32_t end = database_context_end(db, context);
    uint64_t cost = profile_sum(profile, metric, context, end);
    /* Calls lie side by side, and only the ends of such a run need their sums. */
    for (uint32_t at = context + 1, start = at; cost && start < end;) {
        const uint32_t kind = at < end ? database_context_kind(db, at) : KIND_ROOT;
        if (kind_is_frame(kind) || (kind == KIND_LOOP && !keeps_loops)) {
            at = database_context_end(db, at);
            continue;
        }
        cost -= start < at ? profile_sum(profile, metric, start, at) : 0;
        start = at = kind == KIND_LOOP || kind == KIND_ROOT ? at + 1 : database_context_end(db, at);
    }
    return cost;
}

uint32_t profile_main_context(struct profile *profile)
{
    struct database *db = profile->db;
    for (uint32_t at = 1; at < profile->overview.contexts; at = database_context_end(db, at)) {
        const uint32_t name = database_scope(db, database_context(db, at).scope).name;
        if (strcmp(database_string(db, name), MAIN_THREAD_FRAME) == 0)
            return profile_inclusive(profile, 0, at) ? at : 0;
    }
    return 0;
}

#include "db/query/summary/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/number.h"
#include "common/progress.h"
#include "db/query/collected.h"
#include "db/query/period.h"
#include "db/query/pile.h"

enum { HELPER_RATIO = 20, WAITING_RATIO = 10 };

struct pass {
    struct survey *survey;
    struct place *places;
    uint32_t metric;
    void (*add)(struct pass *pass, uint32_t thread, uint32_t context, uint64_t amount);
    uint64_t *own;     /* by context: its work, or else its wait for a lock */
    uint8_t *surveyed; /* by scope: its place among the functions, plus one */
    struct pile calls;
    uint64_t *costs; /* by scope: its work */
};

/* A function below one caller, in the busiest process. */
struct call {
    struct surveyed_function *function;
    uint32_t caller;
    uint64_t first, others; /* of its threads */
};

static void add_if_wanted(void *opaque, uint32_t thread, struct value value)
{
    struct pass *pass = opaque;
    if (value.metric == pass->metric)
        pass->add(pass, pass->survey->workers.first[thread], value.context, value.amount);
}

static void visit(struct pass *pass, uint32_t metric,
                  void (*add)(struct pass *, uint32_t, uint32_t, uint64_t))
{
    struct profile *profile = pass->survey->profile;
    const bool has_time = profile_has_time(profile);
    const struct range all = has_time ? (struct range){ 0, profile_overview(profile)->threads }
                                      : database_metric_values(pass->survey->db, metric);
    pass->metric = metric;
    pass->add = add;
    for (uint64_t at = all.start;
         at < all.end && (has_time ? progress_show : progress_step)("summing up", at - all.start,
                                                                    all.end - all.start);
         at++) {
        uint32_t thread = (uint32_t)at;
        const struct value value =
            has_time ? (struct value){ 0 }
                     : database_keyed_value(pass->survey->db, metric, at, &thread);
        if (!profile_has_thread(profile, thread))
            continue;
        if (has_time)
            profile_visit_values(profile, thread, add_if_wanted, pass);
        else
            add(pass, pass->survey->workers.first[thread], value.context, value.amount);
    }
}

static bool is_work(struct place place)
{
    return place.activity == COMPUTING ||
           (place.has_owner && (place.activity == IN_IO || place.activity == IN_SYSTEM));
}

static void add_work(struct pass *pass, struct place place, uint64_t amount)
{
    pass->costs[place.function] += is_work(place) ? amount : 0;
    pass->survey->busy_measuring += place.activity == MEASURING ? amount : 0;
}

static void add_time(struct pass *pass, uint32_t thread, uint32_t context, uint64_t amount)
{
    const struct place place = pass->places[context];
    struct survey *survey = pass->survey;
    const bool has_both = survey->metric != survey->busy;
    survey->threads[thread]
        .of[place.is_in_lock && has_both && !place.activity ? BLOCKED : place.activity] += amount;
    survey->threads[thread].total += amount;
    survey->threads[thread].in_locks += place.is_in_lock ? amount : 0;
    if (place.is_in_lock ? has_both || place.is_contended : !has_both && is_work(place))
        pass->own[context] += amount;
    if (!has_both)
        add_work(pass, place, amount);
}

/* Until it is settled, `preempted` holds the CPU time of computing. */
static void add_busy(struct pass *pass, uint32_t thread, uint32_t context, uint64_t amount)
{
    const struct place place = pass->places[context];
    add_work(pass, place, amount);
    if (place.is_in_lock && !place.is_contended)
        pass->own[context] -= amount < pass->own[context] ? amount : pass->own[context];
    if (place.is_in_lock || !is_work(place))
        return;
    pass->own[context] += amount;
    pass->survey->threads[thread].preempted += place.activity == COMPUTING ? amount : 0;
}

static void add_function(struct pass *pass, uint32_t thread, uint32_t context, uint64_t amount)
{
    const struct place place = pass->places[context];
    struct survey *survey = pass->survey;
    if (!is_work(place) || !pass->surveyed[place.function])
        return;
    struct surveyed_function *function = &survey->functions[pass->surveyed[place.function] - 1];
    function->in_callees += place.is_in_callee ? amount : 0;
    function->by_rank[survey->threads[thread].rank] += amount;
    if (thread < survey->process.start || thread >= survey->process.end)
        return;
    struct call *call = pile_get(&pass->calls, (uint32_t[4]){ place.function, place.caller });
    function->by_thread[thread - survey->process.start] += amount;
    function->is_in_region &= place.is_in_region;
    call->function = function;
    call->caller = place.caller;
    /* libgomp enters a region by another path on the first thread. */
    *(thread == survey->process.start && !place.is_in_region ? &call->first : &call->others) +=
        amount;
}

static void find_lonely_calls(struct pass *pass)
{
    for (size_t i = 0; i < pile_count(&pass->calls); i++) {
        const struct call *call = (const struct call *)pass->calls.items + i;
        uint64_t *most = &call->function->lonely_most;
        if (call->others || !call->caller)
            continue;
        call->function->lonely_cost += call->first;
        call->function->lonely_caller =
            call->first > *most ? call->caller : call->function->lonely_caller;
        *most = call->first > *most ? call->first : *most;
    }
    pile_free(&pass->calls);
}

static uint32_t metric_named(const struct overview *overview, const char *name, uint32_t otherwise)
{
    for (uint32_t i = 0; i < overview->metric_count; i++)
        if (strcmp(overview->metrics[i].name, name) == 0 && overview->metrics[i].total)
            return i;
    return otherwise;
}

static void choose_metrics(struct survey *survey)
{
    const struct overview *overview = profile_overview(survey->profile);
    const uint32_t cpu = metric_named(overview, "cpu time", 0);
    survey->metric = metric_named(overview, "wall time", cpu);
    survey->busy = metric_named(overview, "cpu time", survey->metric);
    const struct metric *metric = &overview->metrics[survey->metric];
    const double unit = strcmp(metric->unit, "s") == 0    ? 1
                        : strcmp(metric->unit, "us") == 0 ? 1e6
                                                          : 0;
    uint64_t from, to;
    profile_time_range(survey->profile, &from, &to);
    survey->second = unit * pow(10, metric->decimals);
    survey->elapsed = to > from ? to_u64((double)(to - from) / 1e9 * survey->second) : 0;
    survey->period = period_of(survey->profile, survey->busy);
    survey->has_samples = profile_total(survey->profile, survey->metric) &&
                          (!metric->counts_samples || metric->samples || survey->metric != cpu ||
                           strcmp(metric->name, "wall time") == 0);
}

static void add_timed_mpi(struct pass *pass, uint32_t thread, uint32_t context, uint64_t amount)
{
    pass->survey->threads[thread].timed_mpi +=
        pass->places[context].activity == IN_MPI ? amount : 0;
}

/* Samples of CPU time miss a rank that sleeps or yields in MPI. */
static void add_unsampled_mpi(struct pass *pass)
{
    struct survey *survey = pass->survey;
    const struct overview *overview = profile_overview(survey->profile);
    const uint32_t timed = metric_named(overview, "MPI time", survey->metric);
    if (timed == survey->metric || strcmp(overview->metrics[survey->metric].name, "cpu time") != 0)
        return;
    visit(pass, timed, add_timed_mpi);
    const double scale = survey->second / pow(10, overview->metrics[timed].decimals);
    for (struct surveyed_thread *thread = survey->threads;
         thread < survey->threads + overview->threads; thread++) {
        const uint64_t missed =
            to_u64(fmax(0, fmin((double)thread->timed_mpi * scale - (double)thread->of[IN_MPI],
                                (double)survey->elapsed - (double)thread->total)));
        thread->of[IN_MPI] += missed;
        thread->total += missed;
        survey->unsampled_mpi += missed;
    }
}

static void settle_threads(struct survey *survey)
{
    const uint64_t count = profile_overview(survey->profile)->threads;
    uint64_t busiest = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct surveyed_thread *thread = &survey->threads[i];
        if (survey->metric != survey->busy) {
            thread->preempted = thread->of[COMPUTING] > thread->preempted
                                    ? thread->of[COMPUTING] - thread->preempted
                                    : 0;
            thread->of[COMPUTING] -= thread->preempted;
            thread->of[BLOCKED] += thread->preempted;
        }
        if (database_thread(survey->db, i).is_gpu_stream)
            *thread =
                (struct surveyed_thread){ .of[IN_GPU] = thread->total, .total = thread->total };
        busiest = thread->total > busiest ? thread->total : busiest;
    }
    struct range process = { 0, 0 };
    uint64_t most_useful = 0; /* in that */
    for (uint32_t i = 0; i < count; i++) {
        struct surveyed_thread *thread = &survey->threads[i];
        if (i >= process.end) {
            process = collected_process(survey->db, i);
            most_useful = 0;
            for (uint64_t k = process.start; k < process.end; k++)
                most_useful = survey_useful(&survey->threads[k]) > most_useful
                                  ? survey_useful(&survey->threads[k])
                                  : most_useful;
        }
        const uint64_t awake = thread->total - thread->of[BLOCKED];
        const bool only_waits = awake < thread->total / WAITING_RATIO && !thread->of[IN_OPENMP] &&
                                thread->in_locks < thread->total / 2 &&
                                awake < most_useful / (i == process.start ? HELPER_RATIO : 1);
        thread->counts =
            (thread->total > busiest / HELPER_RATIO && !only_waits) || thread->of[IN_OPENMP];
        for (size_t a = 0; !only_waits && a < ACTIVITIES; a++)
            survey->activities[a] += thread->of[a];
        survey->total += only_waits ? 0 : thread->total;
        survey->unmeasured +=
            !only_waits && collected_is_unmeasured(survey->db, i) ? thread->total : 0;
        thread->counts &=
            *database_string(survey->db, database_thread(survey->db, i).program) != '<' &&
            !database_thread(survey->db, i).is_gpu_stream;
        if (thread->counts && thread->total > survey->elapsed)
            survey->elapsed = thread->total;
    }
}

static void find_ranks(struct survey *survey)
{
    const uint64_t count = profile_overview(survey->profile)->threads;
    struct surveyed_rank *ranks = survey->ranks = memory_new(count + 1, sizeof *ranks);
    uint64_t most = 0;
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        const int32_t rank = database_thread(survey->db, i).rank;
        survey->threads[i].rank = UINT32_MAX;
        if (rank == NO_RANK || !profile_has_thread(survey->profile, i))
            continue;
        if (!found || ranks[found - 1].number != rank)
            ranks[found++] = (struct surveyed_rank){ rank, .first = i };
        struct surveyed_rank *own = &ranks[survey->threads[i].rank = found - 1];
        own->first = survey->threads[i].counts && !own->threads++ ? i : own->first;
        own->useful +=
            survey->threads[i].counts || i == own->first ? survey_useful(&survey->threads[i]) : 0;
    }
    survey->rank_count = found > 1 ? found : 0;
    for (uint32_t i = 0; i < count; i++) {
        if (survey->threads[i].rank < survey->rank_count)
            continue;
        survey->threads[i].rank = survey->rank_count;
        survey->threads[i].counts &= !survey->rank_count; /* it is a launcher's */
    }
    for (struct range process = { 0, 0 }; process.end < count;) {
        uint64_t sum = 0;
        process = collected_process(survey->db, (uint32_t)process.end);
        for (uint64_t i = process.start; i < process.end; i++)
            sum += survey->threads[i].counts ? survey_useful(&survey->threads[i]) : 0;
        survey->process = sum > most ? process : survey->process;
        most = sum > most ? sum : most;
    }
}

static bool has_whole_ranks(const struct survey *survey)
{
    for (uint32_t i = 1; i < profile_overview(survey->profile)->threads; i++)
        if (profile_has_thread(survey->profile, i) != profile_has_thread(survey->profile, i - 1) &&
            database_thread(survey->db, i).rank == database_thread(survey->db, i - 1).rank)
            return false;
    return true;
}

/* With CPU time alone, all that is sure is for how long at least no thread of a rank can have run.
 */
static void add_unexplained(struct survey *survey)
{
    const struct overview *overview = profile_overview(survey->profile);
    const struct metric *metric = &overview->metrics[survey->metric];
    if (strcmp(metric->name, "cpu time") != 0 || !metric->counts_samples || overview->has_gaps ||
        overview->lost_samples || !has_whole_ranks(survey))
        return;
    uint64_t *used = memory_new(survey->rank_count + 1, sizeof *used);
    for (uint32_t i = 0; i < overview->threads; i++)
        used[survey->threads[i].rank] += survey->threads[i].total;
    for (uint32_t i = 0; i < survey->rank_count + !survey->rank_count; i++)
        survey->unexplained += survey->elapsed > used[i] ? survey->elapsed - used[i] : 0;
    survey->activities[BLOCKED] += survey->unexplained;
    survey->total += survey->unexplained;
    free(used);
}

/* The scope with the largest cost, which it sets to 0; or 0 if there is none. */
static uint32_t take_largest(uint64_t *costs, uint32_t count, uint64_t *cost)
{
    uint32_t best = 0;
    costs[0] = 0;
    for (uint32_t i = 1; i < count; i++)
        best = costs[i] > costs[best] ? i : best;
    *cost = costs[best];
    costs[best] = 0;
    return best;
}

static void find_functions(struct pass *pass)
{
    struct survey *survey = pass->survey;
    const uint32_t scopes = database_scope_count(survey->db);
    uint64_t largest_wait = 0, cost;
    for (uint32_t at = 1; at < database_overview(survey->db)->contexts; at++) {
        const bool is_wait = pass->places[at].is_in_lock;
        survey->lock_wait += is_wait ? pass->own[at] : 0;
        if (is_wait && pass->own[at] > largest_wait) {
            largest_wait = pass->own[at];
            survey->lock_context = at;
            survey->is_lock_of_openmp = pass->places[at].activity == IN_OPENMP;
        }
    }
    for (uint32_t scope; survey->function_count < SURVEYED_FUNCTIONS &&
                         (scope = take_largest(pass->costs, scopes, &cost));) {
        survey->functions[survey->function_count++] =
            (struct surveyed_function){ cost, .scope = scope, .is_in_region = true,
                                        .by_rank = memory_new(survey->rank_count + 1, sizeof cost),
                                        memory_new(survey->process.end - survey->process.start + 1,
                                                   sizeof cost) };
        pass->surveyed[scope] = (uint8_t)survey->function_count;
    }
}

static void find_loops(struct pass *pass)
{
    struct survey *survey = pass->survey;
    const uint32_t scopes = database_scope_count(survey->db);
    const uint64_t count = database_overview(survey->db)->contexts;
    uint64_t *costs = memory_new(scopes, sizeof *costs), cost;
    for (uint32_t at = 1; at < count; at++)
        if (pass->own[at] && !pass->places[at].is_in_lock && pass->places[at].activity == COMPUTING)
            costs[database_context(survey->db, pass->places[at].loop).scope] += pass->own[at];
    memset(pass->surveyed, 0, scopes);
    for (uint32_t scope;
         survey->loop_count < SURVEYED_LOOPS && (scope = take_largest(costs, scopes, &cost));) {
        survey->loops[survey->loop_count++].cost = cost;
        pass->surveyed[scope] = (uint8_t)survey->loop_count;
    }
    uint64_t largest[SURVEYED_LOOPS] = { 0 };
    for (uint32_t at = 1; at < count; at++) {
        const size_t index = pass->places[at].loop == at
                                 ? pass->surveyed[database_context(survey->db, at).scope]
                                 : 0;
        const uint64_t inclusive = index ? profile_inclusive(survey->profile, survey->busy, at) : 0;
        if (!inclusive)
            continue;
        survey->loops[index - 1].inclusive += inclusive;
        survey->loops[index - 1].context =
            inclusive > largest[index - 1] ? at : survey->loops[index - 1].context;
        largest[index - 1] = inclusive > largest[index - 1] ? inclusive : largest[index - 1];
    }
    free(costs);
}

static void find_line(struct pass *pass)
{
    struct survey *survey = pass->survey;
    struct pile lines = { .size = sizeof survey->line };
    for (uint32_t at = 1; at < database_overview(survey->db)->contexts; at++) {
        const struct place *place = &pass->places[at];
        if (!pass->own[at] || place->is_in_lock || !place->own_line)
            continue;
        const struct context context = database_context(survey->db, place->own_line);
        const struct scope scope = database_scope(survey->db, context.scope);
        const uint32_t file = context.kind == KIND_LINE ? scope.file : context.call_file,
                       number = context.kind == KIND_LINE ? scope.line : context.call_line;
        struct surveyed_line *line = pile_get(&lines, (uint32_t[4]){ file, number });
        if (pass->own[at] > line->largest)
            *line = (struct surveyed_line){ line->cost, line->in_library, pass->own[at],
                                            file,       number,           place->own_line };
        line->cost += pass->own[at];
        line->in_library += place->is_own_code ? 0 : pass->own[at];
        if (number && line->in_library && line->in_library >= survey->library_line.in_library)
            survey->library_line = *line;
        if (number && line->cost > survey->line.cost)
            survey->line = *line;
    }
    pile_free(&lines);
}

static uint32_t count_selected_ranks(const struct survey *survey)
{
    uint32_t count = 0;
    int32_t last = NO_RANK;
    for (uint32_t i = 0; i < profile_overview(survey->profile)->threads; i++) {
        const int32_t rank = database_thread(survey->db, i).rank;
        if (rank != NO_RANK && rank != last && profile_has_thread(survey->profile, i)) {
            last = rank;
            count++;
        }
    }
    return count ? count : 1;
}

void survey_take(struct survey *survey, struct profile *profile)
{
    const struct overview *overview = profile_overview(profile);
    *survey = (struct survey){ profile, profile_database(profile),
                               .threads = memory_new(overview->threads, sizeof *survey->threads) };
    survey->selected_ranks = count_selected_ranks(survey);
    choose_metrics(survey);
    survey->workers =
        workers_find(profile, survey->busy, survey->has_samples ? survey->elapsed : 0);
    survey->busy_total = profile_total(profile, survey->busy);
    if (!survey->has_samples)
        return;
    struct pass pass = { survey,
                         activity_of_all(survey->db),
                         .own = memory_new(overview->contexts, sizeof *pass.own),
                         .surveyed = memory_new(database_scope_count(survey->db), 1),
                         .costs = memory_new(database_scope_count(survey->db), sizeof *pass.costs),
                         .calls.size = sizeof(struct call) };
    visit(&pass, survey->metric, add_time);
    if (survey->busy != survey->metric)
        visit(&pass, survey->busy, add_busy);
    add_unsampled_mpi(&pass);
    settle_threads(survey);
    find_ranks(survey);
    add_unexplained(survey);
    find_functions(&pass);
    if (overview->threads > 1)
        visit(&pass, survey->busy, add_function);
    find_lonely_calls(&pass);
    find_loops(&pass);
    find_line(&pass);
    free(pass.places);
    free(pass.own);
    free(pass.costs);
    free(pass.surveyed);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->function_count; i++) {
        free(survey->functions[i].by_rank);
        free(survey->functions[i].by_thread);
    }
    free(survey->threads);
    free(survey->ranks);
    free(survey->workers.first);
}

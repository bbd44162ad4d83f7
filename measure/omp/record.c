#include "measure/omp/record.h"

#include "measure/omp/stacks.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/table.h"
#include "measure/shared/fields.h"

enum {
    NAME_TYPES = FIRST_OPENMP_NAME,
    NAME_ACTIVITIES = NAME_TYPES + REGION_TYPES,
    MOST_SITES = 16384, /* of a thread; recursion can make any number */
};

#define INSTANCE                                                                                   \
    NODE("region"), NAMED("type"), TIME("begin_s"), TIME("end_s"), SECONDS("time_s"),              \
        BYTES("bytes"), SECONDS("imbalance_s"), COUNT("threads")

enum { SPANS, TOTALS, WORK, PAUSES, UNFINISHED, OPEN, INSTANCES, EVENTS, TABLES };

static struct tview_table tables[TABLES] = {
    [SPANS] = { OMP_SPANS_TABLE, "the time of a process that has OpenMP regions",
                .fields = { TIME("begin_s"), TIME("end_s"), SECONDS("time_s") } },
    [TOTALS] = { OMP_TOTALS_TABLE, "OpenMP regions by call path",
                 .fields = { NODE("region"), NAMED("type"), COUNT("calls"), BYTES("bytes"),
                             SECONDS("time_s"), SECONDS("min_s"), SECONDS("max_s"),
                             SECONDS("imbalance_s"), COUNT("threads") } },
    [WORK] = { OMP_WORK_TABLE, "each thread's work in those",
               .fields = { NODE("region"), COUNT("member"), COUNT("calls"), SECONDS("work_s"),
                           SECONDS("nested_s"), COUNT("tasks") } },
    [PAUSES] = { OMP_PAUSES_TABLE, "its waits in them, and its idle time before",
                 .fields = { NODE("site"), NODE("region"), COUNT("member"), NAMED("kind"),
                             COUNT("count"), SECONDS("wait_s"), SECONDS("idle_s") } },
    [UNFINISHED] = { OMP_UNFINISHED_TABLE, "OpenMP regions that had not ended",
                     .fields = { INSTANCE } },
    [OPEN] = { OMP_OPEN_TABLE, "what their threads were doing then",
               .fields = { NODE("site"), NODE("region"), COUNT("member"), NAMED("kind"),
                           SECONDS("work_s"), SECONDS("wait_s"), TIME("begin_s") } },
    [INSTANCES] = { OMP_INSTANCES_TABLE, "each run of an OpenMP region", .fields = { INSTANCE } },
    [EVENTS] = { OMP_EVENTS_TABLE,
                 "each wait and idle time of an OpenMP thread",
                 { NODE("site"), TIME("begin_s"), TIME("end_s"), NODE("before") },
                 .is_drawn = true },
};

static uint32_t numbers[TABLES];

void omp_record_declare(void)
{
    static const struct {
        const char *name, *description;
        unsigned table, field;
    } metrics[] = {
        { "OpenMP work", "the time that threads work in regions", WORK, WORK_TIME },
        { "OpenMP wait", "the time that they wait there", PAUSES, PAUSE_WAIT },
        { "OpenMP idle", "the time that workers spend between regions", PAUSES, PAUSE_IDLE },
    };
    for (size_t i = 0; i < sizeof metrics / sizeof *metrics; i++)
        tables[metrics[i].table].fields[metrics[i].field].metric =
            1 +
            metric_declare(&(struct tview_metric){ metrics[i].name, "s", metrics[i].description, 9,
                                                   log_is_traced ? LOG_METRIC_IS_UNTRACED : 0 });
    tables[OPEN].fields[OPEN_WORK].metric = tables[WORK].fields[WORK_TIME].metric;
    tables[OPEN].fields[OPEN_WAIT].metric = tables[PAUSES].fields[PAUSE_WAIT].metric;
    for (size_t i = 0; i < TABLES; i++)
        numbers[i] = table_declare(&tables[i]);
}

static void define_names(void *thread)
{
    for (uint32_t i = 0; i < REGION_TYPES; i++)
        table_define_name(thread, NAME_TYPES + i, omp_type_names[i]);
    for (uint32_t i = 0; i < ACTIVITIES; i++)
        table_define_name(thread, NAME_ACTIVITIES + i, omp_activity_names[i]);
}

void omp_record_begin_thread(struct omp_thread *own, bool is_first)
{
    struct thread *thread = own->thread;
    map_free(&own->shares);
    map_free(&own->sites);
    if (!own->rest)
        thread_work(thread, define_names, thread);
    memset(own->untraced_rest, 0, sizeof own->untraced_rest);
    uint64_t *open = table_add_tally(thread, numbers[OPEN], (uint64_t[OPEN_FIELDS]){ 0 });
    own->open = open ? open : own->lost_open;
    uint64_t *rest =
        log_is_traced ? table_add_tally(thread, numbers[EVENTS], own->untraced_rest) : NULL;
    own->rest = rest ? rest : own->untraced_rest;
    if (is_first)
        table_add_tally(thread, numbers[SPANS], (uint64_t[]){ 1, LOG_UNTIL_END, LOG_UNTIL_END });
}

struct placing {
    struct thread *thread;
    const struct path *path;
    enum activity activity;
    uint64_t caller; /* a frame between the path and the activity, or 0 */
    uint32_t node, outer_node;
};

static void place(void *opaque)
{
    struct placing *p = opaque;
    if (p->activity != WORKING) {
        p->node = stacks_activity_node(p->thread, p->path, p->caller, p->activity);
        return;
    }
    p->outer_node = path_node(p->thread, p->path, 2);
    p->node = path_node(p->thread, p->path, 0);
}

struct share *omp_record_share(struct omp_thread *own, const struct path *region, unsigned number)
{
    const uint64_t key = (uintptr_t)region * LARGEST_TEAM + number;
    struct share *share = map_find(&own->shares, key);
    if (share || !(share = map_add(&own->shares, key, sizeof *share)))
        return share && share->work ? share : NULL;
    struct placing placing = { own->thread, region, .activity = WORKING };
    thread_work(own->thread, place, &placing);
    *share = (struct share){ share->link, region, number, placing.node,
                             .outer_node = placing.outer_node };
    if (share->node != STREAM_NO_NODE)
        share->work = table_add_tally(own->thread, numbers[WORK],
                                      (uint64_t[WORK_FIELDS]){ share->node, number });
    return share->work ? share : NULL;
}

static uint64_t *add_pause(struct omp_thread *own, const struct share *share,
                           struct placing *placing)
{
    thread_work(own->thread, place, placing);
    return placing->node == STREAM_NO_NODE
               ? NULL
               : table_add_tally(own->thread, numbers[PAUSES],
                                 (uint64_t[PAUSE_FIELDS]){ placing->node, share->node,
                                                           share->number,
                                                           NAME_ACTIVITIES + placing->activity });
}

uint64_t *omp_record_add_pause(struct omp_thread *own, const struct share *share,
                               const struct path *site, enum activity kind)
{
    return add_pause(own, share, &(struct placing){ own->thread, site, .activity = kind });
}

struct site {
    struct link link;
    uint64_t *cells;
};

uint64_t *omp_record_pause_here(struct omp_thread *own, struct share *share, enum activity kind)
{
    const struct path *path = own->sites.count < MOST_SITES ? stacks_find_caller(own) : NULL;
    struct site *site =
        path ? map_get(&own->sites, key_mix((uintptr_t)path + kind, (uintptr_t)share), sizeof *site)
             : NULL;
    if (site && !site->cells)
        site->cells = omp_record_add_pause(own, share, path, kind);
    return site ? site->cells : omp_record_pause(own, share, kind);
}

uint64_t *omp_record_pause_at(struct omp_thread *own, struct share *share, enum activity kind,
                              const void *return_address)
{
    const uint64_t frame = stacks_program_frame(return_address);
    struct site *site =
        frame ? map_get(&own->sites, key_mix(frame * ACTIVITIES + kind, (uintptr_t)share),
                        sizeof *site)
              : NULL;
    if (site && !site->cells)
        site->cells = add_pause(
            own, share, &(struct placing){ own->thread, share->region, kind, .caller = frame });
    return site ? site->cells : omp_record_pause(own, share, kind);
}

void omp_record_stretch_begins(struct omp_thread *own, const struct share *share,
                               enum activity activity, uint64_t site, uint64_t begin)
{
    uint64_t *cells = own->open;
    cells[OPEN_SITE] = site;
    cells[OPEN_PATH] = share->node;
    cells[OPEN_MEMBER] = share->number;
    cells[OPEN_KIND] = NAME_ACTIVITIES + activity;
    cells[OPEN_WORK] = activity == WORKING ? LOG_UNTIL_END : 0;
    cells[OPEN_WAIT] = activity == WORKING ? 0 : LOG_UNTIL_END;
    __atomic_store_n(&cells[OPEN_BEGIN], begin, __ATOMIC_RELEASE);
}

void omp_record_opening(struct omp_thread *own, struct team *team, const struct share *share)
{
    if (team->unfinished_thread_plus_one != own->number_plus_one) {
        team->unfinished_thread_plus_one = own->number_plus_one;
        team->unfinished =
            table_add_tally(own->thread, numbers[UNFINISHED],
                            (uint64_t[INSTANCE_FIELDS]){
                                [INSTANCE_END] = LOG_UNTIL_END, [INSTANCE_TIME] = LOG_UNTIL_END });
    }
    if (!team->unfinished)
        return;
    team->unfinished[INSTANCE_PATH] = share->node;
    team->unfinished[INSTANCE_TYPE] = NAME_TYPES + team->region->kind;
    __atomic_store_n(&team->unfinished[INSTANCE_BEGIN], team->begin, __ATOMIC_RELEASE);
}

void omp_record_instance(struct omp_thread *own, struct team *team, struct share *share,
                         uint64_t end, uint64_t imbalance)
{
    const uint64_t time = end - team->begin, type = NAME_TYPES + team->region->kind;
    if (team->unfinished)
        team->unfinished[INSTANCE_BEGIN] = 0;
    if (!share->totals &&
        !(share->totals = table_add_tally(own->thread, numbers[TOTALS],
                                          (uint64_t[REGION_FIELDS]){ share->node, type })))
        return;
    uint64_t *cells = share->totals;
    if (!cells[REGION_CALLS] || time < cells[REGION_LEAST])
        cells[REGION_LEAST] = time;
    if (time > cells[REGION_MOST])
        cells[REGION_MOST] = time;
    if (team->size > cells[REGION_THREADS])
        cells[REGION_THREADS] = team->size;
    cells[REGION_BYTES] += team->bytes;
    cells[REGION_TIME] += time;
    cells[REGION_IMBALANCE] += imbalance;
    cells[REGION_CALLS]++;
    LOG_ADD(calls[LOG_OPENMP], 1);
    log_extend_to(end);
    if (log_is_traced)
        table_add_event(own->thread, numbers[INSTANCES],
                        (uint64_t[]){ share->node, type, team->begin, end, time, team->bytes,
                                      imbalance, team->size },
                        INSTANCE_FIELDS);
}

void omp_record_stretch(struct omp_thread *own, uint64_t node, uint64_t begin, uint64_t end,
                        uint64_t before)
{
    if (log_is_traced)
        table_add_event(own->thread, numbers[EVENTS], (uint64_t[]){ node, begin, end, before },
                        STRETCH_FIELDS);
}

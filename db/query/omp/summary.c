#include "db/query/omp/summary.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/cli.h"
#include "common/hash.h"
#include "common/intern.h"
#include "common/memory.h"
#include "db/query/code.h"
#include "db/query/pile.h"

#define ID_RANGE UINT64_C(100000000000)

struct gathered_region {
    uint64_t largest; /* time that one row has added */
    struct omp_region region;
    uint32_t number;
};

struct gathered_wait {
    uint64_t largest;
    struct omp_wait wait;
};

struct gathering {
    struct profile *profile;
    struct database *db;
    struct arena *arena;
    struct pile regions, members, waits;
    struct collected_rows rows;
};

/* Briefly, and an address with the function that opens it. */
static const char *name_place(struct gathering *g, uint32_t context, const char *at,
                              enum region_type type)
{
    const char *offset = strstr(at, "+0x");
    const uint32_t opener = collected_function(g->db, database_context(g->db, context).parent);
    char *text =
        memory_printf("%s%s%s%s", type == REGION_TEAMS ? "teams " : "", offset ? offset + 1 : at,
                      offset ? " in " : "",
                      offset ? scope_name(g->db, database_context(g->db, opener).scope) : "");
    const char *kept = arena_string(g->arena, text, strlen(text));
    free(text);
    return kept;
}

/* A region's frame is named for its type and its place. Copies in several modules are one. */
static struct gathered_region *region_at(struct gathering *g, uint64_t context)
{
    const struct scope scope =
        database_scope(g->db, database_context(g->db, (uint32_t)context).scope);
    const uint32_t known = g->regions.keys.count;
    struct gathered_region *found = pile_get(&g->regions, (uint32_t[4]){ scope.name, scope.file });
    if (g->regions.keys.count == known)
        return found;
    const char *name = database_string(g->db, scope.name), *at = strstr(name, " at ");
    struct omp_region *region = &found->region;
    while (region->type + 1 < REGION_TYPES &&
           strncmp(name, omp_frame_names[region->type], strlen(omp_frame_names[region->type])) != 0)
        region->type++;
    at = at ? at + strlen(" at ") : name;
    region->place = name_place(g, (uint32_t)context, at, region->type);
    region->file = scope.line ? database_string(g->db, scope.file) : at;
    region->line = scope.line;
    region->id = (ID_RANGE / 10 + hash_text(region->file, scope.line) % (ID_RANGE / 10 * 9)) * 10 +
                 region->type;
    region->context = (uint32_t)context;
    found->number = known;
    return found;
}

static void add_runs(struct gathering *g, const struct omp_region *runs)
{
    struct gathered_region *found = region_at(g, runs->context);
    struct omp_region *region = &found->region;
    if (runs->calls && (!region->calls || runs->least < region->least))
        region->least = runs->least;
    if (runs->calls && runs->most > region->most)
        region->most = runs->most;
    if (runs->time > found->largest) {
        found->largest = runs->time;
        region->context = runs->context;
    }
    region->threads = runs->threads > region->threads ? runs->threads : region->threads;
    region->calls += runs->calls;
    region->bytes += runs->bytes;
    region->time += runs->time;
    region->whole_time += runs->calls ? runs->whole_time : 0;
    region->imbalance += runs->imbalance;
}

static void add_totals(struct gathering *g)
{
    const uint64_t *cells = g->rows.cells;
    collected_start(&g->rows, OMP_TOTALS_TABLE, "ctaaaaaaa");
    while (collected_next(&g->rows))
        add_runs(g, &(struct omp_region){ .context = (uint32_t)cells[REGION_PATH],
                                          .calls = cells[REGION_CALLS],
                                          .bytes = cells[REGION_BYTES],
                                          .time = cells[REGION_TIME],
                                          .whole_time = cells[REGION_TIME],
                                          .least = cells[REGION_LEAST],
                                          .most = cells[REGION_MOST],
                                          .imbalance = cells[REGION_IMBALANCE],
                                          .threads = cells[REGION_THREADS] });
}

/* For what had not ended. Its row's own time is only that of the latest stretch of measuring. */
static uint64_t time_between(uint64_t begin, uint64_t end)
{
    return end > begin ? end - begin : 0;
}

/* A run counts in the time range in which it ends. Returns how many had any time in it. */
static size_t add_instances(struct gathering *g, const char *table, bool have_ended)
{
    const uint64_t *cells = g->rows.cells;
    size_t count = 0;
    collected_start(&g->rows, table, "ctwwaaaa");
    while (collected_next(&g->rows)) {
        const uint64_t begin = cells[INSTANCE_BEGIN], end = cells[INSTANCE_END],
                       whole = have_ended ? cells[INSTANCE_TIME] : time_between(begin, end),
                       time = collected_time_within(g->profile, begin, end, whole);
        const bool ends = collected_ends_within(g->profile, end);
        if (!time && !ends)
            continue;
        count++;
        add_runs(g, &(struct omp_region){ .context = (uint32_t)cells[INSTANCE_PATH],
                                          .calls = ends && have_ended,
                                          .bytes = ends ? cells[INSTANCE_BYTES] : 0,
                                          .time = time,
                                          .whole_time = whole,
                                          .least = whole,
                                          .most = whole,
                                          .imbalance = collected_time_within(
                                              g->profile, begin, end, cells[INSTANCE_IMBALANCE]),
                                          .threads = cells[INSTANCE_THREADS] });
    }
    return count;
}

static struct omp_member *member_at(struct gathering *g, uint64_t context, uint64_t number)
{
    const uint32_t region = region_at(g, context)->number;
    const int32_t rank = database_thread(g->db, g->rows.thread).rank;
    struct omp_member *member =
        pile_get(&g->members, (uint32_t[4]){ region, (uint32_t)rank, (uint32_t)number });
    *member = (struct omp_member){ region, (uint32_t)number, rank, member->times };
    return member;
}

static void add_work(struct gathering *g)
{
    collected_start(&g->rows, OMP_WORK_TABLE, "caaaaa");
    while (collected_next(&g->rows)) {
        if (!g->rows.cells[WORK_CALLS])
            continue;
        struct omp_times *times =
            &member_at(g, g->rows.cells[WORK_PATH], g->rows.cells[WORK_MEMBER])->times;
        times->of[WORKING] += g->rows.cells[WORK_TIME] + g->rows.cells[WORK_NESTED];
        times->calls += g->rows.cells[WORK_CALLS];
        times->tasks += g->rows.cells[WORK_TASKS];
    }
}

/* The first cells are those of a pause. One whose frame was called from no line is at its region's.
 */
static void add_wait(struct gathering *g, enum activity kind, uint64_t count, uint64_t time)
{
    const struct context site = database_context(g->db, (uint32_t)g->rows.cells[PAUSE_SITE]);
    const struct gathered_region *in = region_at(g, g->rows.cells[PAUSE_PATH]);
    struct gathered_wait *found =
        pile_get(&g->waits, (uint32_t[]){ in->number, kind, site.call_file, site.call_line });
    const uint32_t context =
        time >= found->largest ? (uint32_t)g->rows.cells[PAUSE_SITE] : found->wait.context;
    found->largest = time > found->largest ? time : found->largest;
    found->wait = (struct omp_wait){
        in->number,
        kind,
        site.call_line ? database_string(g->db, site.call_file) : in->region.file,
        site.call_line ? site.call_line : in->region.line,
        context,
        found->wait.count + count,
        found->wait.time + time,
    };
}

static void add_stretches(struct gathering *g, uint64_t count, uint64_t time)
{
    const char *name = database_string(g->db, (uint32_t)g->rows.cells[PAUSE_KIND]);
    enum activity kind = WORKING;
    while (kind < IDLE && strcmp(name, omp_activity_names[kind]) != 0)
        kind++;
    if (!count && !time)
        return;
    member_at(g, g->rows.cells[PAUSE_PATH], g->rows.cells[PAUSE_MEMBER])->times.of[kind] += time;
    if (kind != IDLE && kind != WORKING)
        add_wait(g, kind, count, time);
}

static void add_pauses(struct gathering *g)
{
    collected_start(&g->rows, OMP_PAUSES_TABLE, "ccataaa");
    while (collected_next(&g->rows))
        add_stretches(g, g->rows.cells[PAUSE_COUNT],
                      g->rows.cells[PAUSE_WAIT] + g->rows.cells[PAUSE_IDLE]);
    collected_start(&g->rows, OMP_OPEN_TABLE, "ccataa");
    while (collected_next(&g->rows))
        add_stretches(g, 0, g->rows.cells[OPEN_WORK] + g->rows.cells[OPEN_WAIT]);
}

static void add_spans(struct gathering *g, struct omp_summary *summary)
{
    for (uint64_t row = 0; row < g->rows.table.row_count; row++) {
        if (!collected_is_selected(
                g->profile,
                collected_process(g->db, database_cell_thread(g->db, &g->rows.table, row))))
            continue;
        summary->processes++;
        const uint64_t begin = database_cell(g->db, &g->rows.table, row, OMP_SPAN_BEGIN),
                       end = database_cell(g->db, &g->rows.table, row, OMP_SPAN_END);
        summary->execution_time +=
            collected_time_within(g->profile, begin, end, time_between(begin, end));
    }
}

static int compare_regions(const void *left, const void *right)
{
    const struct omp_region *a = &((const struct gathered_region *)left)->region,
                            *b = &((const struct gathered_region *)right)->region;
    return a->time != b->time     ? COMPARE(b->time, a->time)
           : a->calls != b->calls ? COMPARE(b->calls, a->calls)
                                  : COMPARE(a->id, b->id);
}

static int compare_members(const void *left, const void *right)
{
    const struct omp_member *a = left, *b = right;
    return a->region != b->region ? COMPARE(a->region, b->region)
           : a->rank != b->rank   ? COMPARE(a->rank, b->rank)
                                  : COMPARE(a->number, b->number);
}

static int compare_waits(const void *left, const void *right)
{
    const struct omp_wait *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->context, b->context);
}

static void hand_out_members(struct omp_summary *summary, struct omp_member *members, size_t count)
{
    memory_sort(members, count, sizeof *members, compare_members);
    for (const struct omp_member *member = members; member < members + count; member++) {
        struct omp_region *region = &summary->regions[member->region];
        if (!region->member_count++)
            region->members = member;
        for (size_t i = 0; i < ACTIVITIES; i++)
            region->times.of[i] += member->times.of[i];
        region->times.calls += member->times.calls;
        region->times.tasks += member->times.tasks;
    }
}

static void put_in_order(struct gathering *g, struct omp_summary *summary, struct arena *arena)
{
    struct gathered_region *regions = (struct gathered_region *)g->regions.items;
    const size_t count = summary->region_count = g->regions.keys.count,
                 member_count = g->members.keys.count;
    uint32_t *positions = memory_new(count, sizeof *positions);
    memory_sort(regions, count, sizeof *regions, compare_regions);
    summary->regions = arena_new(arena, count * sizeof *summary->regions);
    for (uint32_t i = 0; i < count; i++) {
        summary->regions[positions[regions[i].number] = i] = regions[i].region;
        summary->region_time += regions[i].region.type == REGION_TEAMS ? 0 : regions[i].region.time;
    }
    struct omp_member *members = arena_new(arena, member_count * sizeof *members);
    for (size_t i = 0; i < member_count; i++) {
        members[i] = ((const struct omp_member *)g->members.items)[i];
        members[i].region = positions[members[i].region];
    }
    hand_out_members(summary, members, member_count);
    summary->wait_count = g->waits.keys.count;
    summary->waits = arena_new(arena, summary->wait_count * sizeof *summary->waits);
    for (size_t i = 0; i < summary->wait_count; i++) {
        summary->waits[i] = ((const struct gathered_wait *)g->waits.items)[i].wait;
        summary->waits[i].region = positions[summary->waits[i].region];
    }
    memory_sort(summary->waits, summary->wait_count, sizeof *summary->waits, compare_waits);
    free(positions);
}

bool omp_has_data(struct profile *profile)
{
    return collected_has_rows(profile, OMP_TOTALS_TABLE) ||
           collected_has_rows(profile, OMP_UNFINISHED_TABLE);
}

bool omp_summarise(struct omp_summary *summary, struct profile *profile, struct arena *arena,
                   struct error *err)
{
    struct gathering g = { profile,
                           profile_database(profile_original(profile)),
                           arena,
                           .rows.profile = profile,
                           .regions.size = sizeof(struct gathered_region),
                           .members.size = sizeof(struct omp_member),
                           .waits.size = sizeof(struct gathered_wait) };
    *summary = (struct omp_summary){ 0 };
    if (!omp_has_data(profile))
        return error_set(
            err,
            "the run has no OpenMP regions\nthey need %s -e omptp; if it had that, see its notes",
            cli_measure);
    collected_start(&g.rows, OMP_SPANS_TABLE, "wwa");
    add_spans(&g, summary);
    summary->unfinished = add_instances(&g, OMP_UNFINISHED_TABLE, false);
    if (profile_has_time(profile)) {
        add_instances(&g, OMP_INSTANCES_TABLE, true);
    } else {
        add_totals(&g);
        add_work(&g);
        add_pauses(&g);
    }
    if (!g.rows.fault)
        put_in_order(&g, summary, arena);
    pile_free(&g.regions);
    pile_free(&g.members);
    pile_free(&g.waits);
    return !g.rows.fault || error_set(err, "the OpenMP data cannot be used: %s", g.rows.fault);
}

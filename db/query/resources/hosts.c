/* The views of sysmon: hosts and what else ran on them, processes, and the CPUs of threads. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/monitor_format.h"
#include "db/query/pile.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"

struct host {
    uint32_t name, thread;
    uint64_t values[USE_VALUES]; /* as in a row of its table */
    uint64_t cpu_time, largest;
    struct buffer changes; /* of resident memory: points whose values are differences */
};

/* The processes of one name and user on a host. */
struct other {
    uint32_t host, name, user;
    uint64_t cpu_time, resident;
};

bool hosts_have_data(struct profile *profile)
{
    return collected_has_rows(profile, AFFINITY_TABLE);
}

static bool begin(struct view *view)
{
    return collected_check(view, hosts_have_data(view->profile), "host readings", "sysmon", false);
}

static struct host *host_of(struct view *view, struct pile *hosts, uint32_t thread)
{
    const uint32_t name = database_thread(view->db, thread).host,
                   known = (uint32_t)pile_count(hosts);
    struct host *host = pile_get(hosts, (uint32_t[4]){ name });
    if (pile_count(hosts) > known)
        *host = (struct host){ name, .thread = thread };
    return host;
}

static void add_changes(struct database *db, uint32_t thread, struct buffer *changes)
{
    const struct range tracks = database_tracks(db, thread);
    for (uint64_t track = tracks.start; track < tracks.end; track++) {
        if (strcmp(database_string(db, database_track(db, track).name), RESIDENT_TRACK) != 0)
            continue;
        const struct range points = database_points(db, track);
        struct point before = { 0, 0 };
        for (uint64_t row = points.start; row <= points.end; row++) {
            const struct point point =
                row < points.end ? database_point(db, row) : (struct point){ before.time + 1, 0 };
            buffer_add(changes, &(struct point){ point.time, point.value - before.value },
                       sizeof point);
            before = point;
        }
    }
}

/* The most that its processes held at one time. Uses up the changes. */
static uint64_t peak_resident(struct host *host)
{
    struct point *changes = (struct point *)host->changes.bytes;
    const size_t count = host->changes.size / sizeof *changes;
    uint64_t sum = 0, most = host->largest;
    memory_sort(changes, count, sizeof *changes, compare_keys);
    for (size_t i = 0; i < count; i++) {
        sum += changes[i].value;
        if (sum > most && (i + 1 == count || changes[i + 1].time > changes[i].time))
            most = sum;
    }
    buffer_free(&host->changes);
    return most;
}

static void gather_hosts(struct view *view, struct collected_rows *rows, struct pile *hosts)
{
    const uint64_t *cells = rows->cells;
    for (collected_start(rows, HOSTS_TABLE, "aaaa"); collected_next(rows);) {
        uint64_t *values = host_of(view, hosts, rows->thread)->values;
        if (!values[HOST_CPUS] || cells[HOST_AVAILABLE] < values[HOST_AVAILABLE])
            values[HOST_AVAILABLE] = cells[HOST_AVAILABLE];
        for (size_t i = HOST_LOAD; i <= HOST_CPUS; i++)
            values[i] = cells[i] > values[i] ? cells[i] : values[i];
    }
    for (collected_start(rows, PROCESSES_TABLE, "aaaaaaa"); collected_next(rows);) {
        struct host *host = host_of(view, hosts, rows->thread);
        host->cpu_time += cells[USE_CPU];
        add_changes(view->db, rows->thread, &host->changes);
        if (cells[USE_PEAK] > host->largest) {
            host->largest = cells[USE_PEAK];
            host->thread = rows->thread;
        }
    }
}

/* One launcher on a host has them, whichever ranks are selected. */
static void gather_others(struct view *view, struct pile *others, struct pile *names)
{
    struct collected_rows rows = { .profile = profile_original(view->profile) };
    const uint64_t *cells = rows.cells;
    struct pile places = { .size = 1 };
    for (collected_start(&rows, OTHERS_TABLE, "ttiaaa"); collected_next(&rows);) {
        const uint32_t host = database_thread(view->db, rows.thread).host,
                       name = (uint32_t)cells[OTHERS_NAME];
        const size_t known = pile_count(&places);
        struct other *other =
            pile_get(others, (uint32_t[4]){ host, name, (uint32_t)cells[OTHERS_USER] });
        pile_get(&places, (uint32_t[4]){ host, name });
        *(uint32_t *)pile_get(names, (uint32_t[4]){ name }) += pile_count(&places) > known;
        *other = (struct other){ host, name, (uint32_t)cells[OTHERS_USER],
                                 other->cpu_time + cells[OTHERS_CPU],
                                 other->resident + cells[OTHERS_PEAK] };
    }
    pile_free(&places);
    collected_report(view, &rows);
}

static size_t count_hosts(struct view *view)
{
    struct collected_rows rows = { .profile = profile_original(view->profile) };
    struct pile hosts = { .size = sizeof(struct host) };
    for (collected_start(&rows, HOSTS_TABLE, ""); collected_next(&rows);)
        host_of(view, &hosts, rows.thread);
    const size_t count = pile_count(&hosts);
    pile_free(&hosts);
    return count;
}

static void add_job(struct view *view, struct host *host, size_t on_hosts)
{
    struct cell *cell = table_add_about(view, host->thread);
    const int32_t rank = database_thread(view->db, host->thread).rank;
    *cell++ = text_cell(database_string(view->db, host->name));
    *cell++ = text_cell("<this job>");
    *cell++ = time_cell(host->cpu_time);
    *cell++ = bytes_cell(peak_resident(host));
    *cell = number_cell(on_hosts);
    cell += 2;
    if (host->values[HOST_CPUS]) {
        cell[0] = bytes_cell(host->values[HOST_AVAILABLE]);
        cell[1] = (struct cell){ CELL_AMOUNT, 2, .number = host->values[HOST_LOAD], .unit = "" };
        cell[2] = number_cell(host->values[HOST_CPUS]);
        cell[3] = bytes_cell(host->values[HOST_MEMORY]);
    }
    cell[4] = bytes_cell(host->largest);
    cell[5] = index_cell(rank == NO_RANK ? 0 : (uint64_t)rank + 1);
}

static void add_other(struct view *view, const struct host *host, const struct other *other,
                      size_t on_hosts)
{
    struct cell *cell = table_add_about(view, host->thread);
    *cell++ = text_cell(database_string(view->db, host->name));
    *cell++ = text_cell(database_string(view->db, other->name));
    *cell++ = time_cell(other->cpu_time);
    *cell++ = bytes_cell(other->resident);
    *cell++ = number_cell(on_hosts);
    *cell = text_cell(database_string(view->db, other->user));
}

static int by_name(const void *left, const void *right)
{
    return COMPARE(((const struct host *)left)->name, ((const struct host *)right)->name);
}

static int compare_others(const void *left, const void *right)
{
    const struct other *a = left, *b = right;
    return a->host != b->host           ? COMPARE(a->host, b->host)
           : a->cpu_time != b->cpu_time ? COMPARE(b->cpu_time, a->cpu_time)
           : a->name != b->name         ? COMPARE(a->name, b->name)
                                        : COMPARE(a->user, b->user);
}

static void load_hosts(struct view *view, struct row *root)
{
    (void)root;
    struct collected_rows rows = { .profile = view->profile };
    struct pile hosts = { .size = sizeof(struct host) }, others = { .size = sizeof(struct other) },
                names = { .size = sizeof(uint32_t) };
    size_t host_count, other_count, uneven = 0;
    if (!begin(view))
        return;
    gather_hosts(view, &rows, &hosts);
    gather_others(view, &others, &names);
    collected_report(view, &rows);
    const size_t all = count_hosts(view);
    const struct other *other = pile_take(&others, &view->arena, compare_others, &other_count),
                       *end = other + other_count;
    for (struct host *host = pile_take(&hosts, &view->arena, by_name, &host_count); host_count--;
         host++) {
        add_job(view, host, all);
        for (; other < end && other->host <= host->name; other++)
            if (other->host == host->name)
                add_other(view, host, other,
                          *(uint32_t *)pile_get(&names, (uint32_t[4]){ other->name }));
    }
    for (size_t i = 0; i < pile_count(&names); i++)
        uneven += ((const uint32_t *)names.items)[i] < all;
    view_head(view, "%zu other program%s busy%s", pile_count(&names),
              pile_count(&names) == 1 ? " was" : "s were",
              uneven ? "; some on only some of the hosts" : "");
    pile_free(&names);
}

const struct view_type hosts_view = {
    .name = "hosts",
    .summary = "each host's memory and load, and its other busy processes",
    .shape = SHAPE_TABLE,
    .columns =
        "host process cpu_s resident on_hosts user least_available peak_load cpus memory largest "
        "largest_rank",
    .load = load_hosts,
    .find_subject = thread_find_subject,
};

static struct cell *add_thread(struct view *view, uint32_t thread, size_t columns)
{
    struct cell *cell = table_add_about(view, thread);
    for (size_t i = 0; i < columns; i++, cell++) {
        *cell = thread_cell(view, thread, i);
        cell->text = cell->type == CELL_TEXT ? view_keep(view, cell->text) : NULL;
    }
    return cell;
}

static void load_processes(struct view *view, struct row *root)
{
    (void)root;
    struct collected_rows rows = { .profile = view->profile };
    if (!begin(view))
        return;
    for (collected_start(&rows, PROCESSES_TABLE, "aaaaaaa"); collected_next(&rows);) {
        struct cell *cell = add_thread(view, rows.thread, THREAD_COLUMNS - 1);
        *cell++ =
            text_cell(database_string(view->db, database_thread(view->db, rows.thread).program));
        *cell++ = bytes_cell(rows.cells[USE_PEAK]);
        *cell++ = time_cell(rows.cells[USE_CPU]);
        *cell++ = bytes_cell(rows.cells[USE_READ]);
        *cell++ = bytes_cell(rows.cells[USE_WRITTEN]);
        *cell++ = number_cell(rows.cells[USE_FAULTS]);
        *cell = number_cell(rows.cells[USE_SWITCHES]);
    }
    collected_report(view, &rows);
}

const struct view_type processes_view = {
    .name = "processes",
    .summary = "each process's peak memory, CPU time, I/O and faults",
    .shape = SHAPE_TABLE,
    .columns = "host rank pid program peak_resident cpu_s bytes_read bytes_written faults switches",
    .load = load_processes,
    .find_subject = thread_find_subject,
};

struct binding {
    uint64_t thread, first_time, last_time;
    uint32_t first, last;
};

static void load_affinity(struct view *view, struct row *root)
{
    (void)root;
    struct collected_rows rows = { .profile = view->profile };
    struct pile pile = { .size = sizeof(struct binding) };
    size_t count;
    if (!begin(view))
        return;
    for (collected_start(&rows, AFFINITY_TABLE, "wt"); collected_next(&rows);) {
        struct binding *own = pile_get(&pile, (uint32_t[4]){ rows.thread });
        const uint64_t time = rows.cells[AFFINITY_TIME];
        const uint32_t cpus = (uint32_t)rows.cells[AFFINITY_CPUS];
        if (!own->first || time < own->first_time)
            *own = (struct binding){ rows.thread, time, own->last_time, cpus, own->last };
        if (time >= own->last_time)
            *own = (struct binding){ rows.thread, own->first_time, time, own->first, cpus };
    }
    collected_report(view, &rows);
    for (const struct binding *own = pile_take(&pile, &view->arena, compare_keys, &count); count--;
         own++) {
        struct cell *cell = add_thread(view, (uint32_t)own->thread, THREAD_COLUMNS);
        *cell++ = text_cell(database_string(view->db, own->last));
        *cell = text_cell(database_string(view->db, own->first));
    }
}

const struct view_type affinity_view = {
    .name = "affinity",
    .summary = "the CPUs on which each thread was allowed to run",
    .shape = SHAPE_TABLE,
    .columns = "host rank pid thread cpus at_first",
    .load = load_affinity,
    .find_subject = thread_find_subject,
};

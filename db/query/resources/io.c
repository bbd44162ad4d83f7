/* The views of I/O: by file, by the size of requests, and by the line that made them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/io_format.h"
#include "common/memory.h"
#include "common/search.h"
#include "db/query/format.h"
#include "db/query/pile.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"

#define TOTALS_FIELDS "cttaaaaa"

/* A file, or a line. */
struct total {
    uint32_t path, context; /* of the row with the most time */
    struct origin origin;
    uint64_t time, largest, moving_time;
    uint64_t calls, reads, writes, bytes_read, bytes_written;
};

struct summary {
    struct total *totals;
    struct io_size *sizes;
    size_t total_count, size_count;
};

struct gathering {
    struct database *db;
    bool by_line;
    struct pile totals, sizes;
    uint32_t not_opened; /* the string that stands for the paths of failed opens */
};

bool io_has_data(struct profile *profile)
{
    return collected_has_rows(profile, IO_TOTALS_TABLE) ||
           collected_has_rows(profile, IO_UNFINISHED_TABLE);
}

/* `cells` are as in the table of totals. */
static void add(struct gathering *g, const uint64_t *cells)
{
    const char *kind = database_string(g->db, (uint32_t)cells[IO_KIND]);
    const bool reads = strcmp(kind, IO_KIND_READ) == 0, writes = strcmp(kind, IO_KIND_WRITE) == 0;
    const uint32_t path = (uint32_t)cells[IO_PATH];
    const struct origin origin = g->by_line ? collected_origin(g->db, (uint32_t)cells[IO_SITE])
                                            : (struct origin){ .file = path };
    struct total *total = pile_get(
        &g->totals, (uint32_t[]){ origin.function, origin.file, origin.line, origin.call });
    if (cells[IO_TIME] >= total->largest) {
        total->largest = cells[IO_TIME];
        total->context = (uint32_t)cells[IO_SITE];
        total->path = path;
    }
    total->origin = origin;
    total->time += cells[IO_TIME];
    total->moving_time += reads || writes || strcmp(kind, IO_KIND_SYNC) == 0 ? cells[IO_TIME] : 0;
    total->calls += cells[IO_CALLS];
    total->reads += reads ? cells[IO_CALLS] : 0;
    total->writes += writes ? cells[IO_CALLS] : 0;
    total->bytes_read += cells[IO_READ];
    total->bytes_written += cells[IO_WRITTEN];
    if (!reads && !writes)
        return;
    const uint64_t from = io_size_class(cells[IO_SIZE_FROM]);
    struct io_size *size =
        pile_get(&g->sizes, (uint32_t[]){ path, writes, (uint32_t)from, (uint32_t)(from >> 32) });
    *size = (struct io_size){ path,
                              writes,
                              from,
                              size->calls + cells[IO_CALLS],
                              size->bytes + cells[IO_READ] + cells[IO_WRITTEN],
                              size->time + cells[IO_TIME] };
}

/* A call and its bytes count in the time range in which it ends. */
static void add_event(struct gathering *g, const struct profile *profile, const uint64_t *cells)
{
    const uint64_t time = collected_time_within(profile, cells[IO_EVENT_BEGIN], cells[IO_EVENT_END],
                                                cells[IO_EVENT_TIME]),
                   ends = collected_ends_within(profile, cells[IO_EVENT_END]);
    const bool is_not_opened =
        !cells[IO_EVENT_RESULT] && *database_string(g->db, (uint32_t)cells[IO_EVENT_ERROR]) &&
        strcmp(database_string(g->db, (uint32_t)cells[IO_EVENT_KIND]), IO_KIND_OPEN) == 0;
    const uint64_t path = is_not_opened && g->not_opened ? g->not_opened : cells[IO_EVENT_PATH];
    if (time || ends)
        add(g, (uint64_t[IO_FIELDS]){
                   cells[IO_EVENT_SITE], path, cells[IO_EVENT_KIND], cells[IO_EVENT_REQUESTED],
                   time, ends, ends * cells[IO_EVENT_READ], ends * cells[IO_EVENT_WRITTEN] });
}

static void add_events(struct gathering *g, struct view *view, struct collected_rows *rows)
{
    const size_t threads = database_overview(g->db)->threads;
    bool *has_only_totals = memory_new(threads, sizeof *has_only_totals);
    for (collected_start(rows, IO_TOTALS_TABLE, TOTALS_FIELDS); collected_next(rows);) {
        has_only_totals[rows->thread] = true;
        if (strcmp(database_string(g->db, (uint32_t)rows->cells[IO_PATH]), IO_NOT_OPENED) == 0)
            g->not_opened = (uint32_t)rows->cells[IO_PATH];
    }
    for (collected_start(rows, IO_EVENTS_TABLE, "cwwatitiataaa"); collected_next(rows);) {
        has_only_totals[rows->thread] = false;
        add_event(g, view->profile, rows->cells);
    }
    if (memchr(has_only_totals, true, threads))
        view->warning = "threads that were measured without -e iot are left out of a time range";
    free(has_only_totals);
}

static int longest_first(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    return a->time != b->time   ? COMPARE(b->time, a->time)
           : a->path != b->path ? COMPARE(a->path, b->path)
                                : COMPARE(a->context, b->context);
}

static int compare_sizes(const void *left, const void *right)
{
    const struct io_size *a = left, *b = right;
    return a->path != b->path           ? COMPARE(a->path, b->path)
           : a->is_write != b->is_write ? COMPARE(a->is_write, b->is_write)
                                        : COMPARE(a->from, b->from);
}

static const struct summary *summarise(struct view *view, bool by_line)
{
    struct summary *summary = view->root->detail = arena_new(&view->arena, sizeof *summary);
    struct gathering g = { profile_database(profile_original(view->profile)), by_line,
                           .totals.size = sizeof(struct total),
                           .sizes.size = sizeof(struct io_size) };
    struct collected_rows rows = { .profile = view->profile };
    if (!collected_check(view, io_has_data(view->profile), "I/O calls", "iop",
                         collected_has_rows(view->profile, IO_EVENTS_TABLE))) {
        error_append(&view->failure, "%s",
                     io_has_data(view->profile) ? "\nmeasure it with -e iot" : "");
        return summary;
    }
    if (profile_has_time(view->profile))
        add_events(&g, view, &rows);
    else
        for (collected_start(&rows, IO_TOTALS_TABLE, TOTALS_FIELDS); collected_next(&rows);)
            add(&g, rows.cells);
    for (collected_start(&rows, IO_UNFINISHED_TABLE, TOTALS_FIELDS "ww"); collected_next(&rows);) {
        uint64_t *cells = rows.cells;
        cells[IO_TIME] =
            collected_time_within(view->profile, cells[IO_BEGIN], cells[IO_END], cells[IO_TIME]);
        cells[IO_CALLS] = collected_ends_within(view->profile, cells[IO_END]);
        if (cells[IO_TIME] || cells[IO_CALLS])
            add(&g, cells);
    }
    collected_report(view, &rows);
    summary->totals = pile_take(&g.totals, &view->arena, longest_first, &summary->total_count);
    summary->sizes = pile_take(&g.sizes, &view->arena, compare_sizes, &summary->size_count);
    struct total all = { 0 };
    for (size_t i = 0; i < summary->total_count; i++) {
        all.time += summary->totals[i].time;
        all.bytes_read += summary->totals[i].bytes_read;
        all.bytes_written += summary->totals[i].bytes_written;
    }
    char read[FORMAT_SIZE], written[FORMAT_SIZE], time[FORMAT_SIZE];
    view_head(view, "%s read and %s written; the calls took %s",
              format_with_unit(read, all.bytes_read, "B"),
              format_with_unit(written, all.bytes_written, "B"), format_duration(time, all.time));
    return summary;
}

static const struct io_size *sizes_of(const struct summary *summary, uint32_t path, size_t *count)
{
    struct bisection at = bisection_of(0, summary->size_count);
    while (at.low < at.high)
        bisection_step(&at, summary->sizes[at.middle].path < path);
    for (*count = 0;
         at.low + *count < summary->size_count && summary->sizes[at.low + *count].path == path;)
        ++*count;
    return summary->sizes + at.low;
}

const struct io_size *io_row_sizes(const struct view *view, const struct row *row, size_t *count)
{
    const struct summary *summary = view->root->detail;
    return sizes_of(summary, summary->totals[row->subject].path, count);
}

static void find_total(struct view *view, const struct row *row, struct subject *subject)
{
    const struct summary *summary = view->root->detail;
    if (row->parent)
        *subject = collected_subject(view->profile, summary->totals[row->subject].context);
}

/* As in "r4Ki:1000 w512:3". */
static struct cell sizes_cell(struct view *view, const struct summary *summary, uint32_t path)
{
    struct buffer text = { 0 };
    size_t count;
    for (const struct io_size *size = sizes_of(summary, path, &count); count--; size++) {
        buffer_printf(&text, "%s%c", text.size ? " " : "", size->is_write ? 'w' : 'r');
        format_power(&text, size->from);
        buffer_printf(&text, ":%" PRIu64, size->calls);
    }
    const struct cell cell = text_cell(view_keep(view, buffer_text(&text)));
    buffer_free(&text);
    return cell;
}

static void load_files(struct view *view, struct row *root)
{
    (void)root;
    const struct summary *summary = summarise(view, false);
    for (size_t i = 0; i < summary->total_count; i++) {
        const struct total *file = &summary->totals[i];
        struct cell *cell = table_add_about(view, i);
        *cell++ = text_cell(database_string(view->db, file->path));
        *cell++ = number_cell(file->reads);
        *cell++ = bytes_cell(file->bytes_read);
        *cell++ = number_cell(file->writes);
        *cell++ = bytes_cell(file->bytes_written);
        *cell++ = time_cell(file->time);
        *cell++ = bandwidth_cell(file->bytes_read + file->bytes_written, file->moving_time);
        *cell++ = number_cell(file->calls - file->reads - file->writes);
        *cell = sizes_cell(view, summary, file->path);
    }
}

const struct view_type io_view = {
    .name = "io",
    .summary = "the bytes, calls, time and bandwidth of each file",
    .shape = SHAPE_TABLE,
    .columns = "path reads bytes_read writes bytes_written time_s bandwidth other_calls sizes",
    .load = load_files,
    .find_subject = find_total,
};

static void load_sizes(struct view *view, struct row *root)
{
    (void)root;
    const struct summary *summary = summarise(view, false);
    for (size_t i = 0, count; i < summary->total_count; i++) {
        for (const struct io_size *size = sizes_of(summary, summary->totals[i].path, &count);
             count--; size++) {
            struct cell *cell = table_add_about(view, i);
            *cell++ = text_cell(database_string(view->db, size->path));
            *cell++ = text_cell(size->is_write ? IO_KIND_WRITE : IO_KIND_READ);
            *cell++ = number_cell(size->from);
            *cell++ = number_cell(size->from ? 2 * size->from - 1 : 0);
            *cell++ = number_cell(size->calls);
            *cell++ = bytes_cell(size->bytes);
            *cell = time_cell(size->time);
        }
    }
}

const struct view_type io_sizes_view = {
    .name = "io-sizes",
    .summary = "how many requests of each size a file had",
    .shape = SHAPE_TABLE,
    .columns = "path kind size_from size_to calls bytes time_s",
    .load = load_sizes,
    .find_subject = find_total,
};

static void load_sites(struct view *view, struct row *root)
{
    (void)root;
    const struct summary *summary = summarise(view, true);
    for (size_t i = 0; i < summary->total_count; i++) {
        const struct total *site = &summary->totals[i];
        struct cell *cell =
            collected_origin_cells(view->db, table_add_about(view, i), &site->origin);
        *cell++ = text_cell(database_string(view->db, site->origin.call));
        *cell++ = number_cell(site->calls);
        *cell++ = bytes_cell(site->bytes_read + site->bytes_written);
        *cell++ = time_cell(site->time);
        *cell = text_cell(database_string(view->db, site->path));
    }
}

const struct view_type io_sites_view = {
    .name = "io-sites",
    .summary = "I/O by the line that asked for it, with its slowest file",
    .shape = SHAPE_TABLE,
    .columns = "name file line call calls bytes time_s path",
    .load = load_sites,
    .find_subject = find_total,
};

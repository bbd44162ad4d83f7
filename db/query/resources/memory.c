/* The views of allocations, of the high-water mark and of leaks, by the line that allocated. */
#include "common/memory.h"
#include "common/memory_format.h"
#include "common/text.h"
#include "db/query/format.h"
#include "db/query/pile.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"

struct site {
    uint64_t weight, largest; /* in the field that the view is about */
    struct origin origin;
    uint32_t context;
    uint64_t sums[MEM_FIELDS];
};

struct sites {
    const struct site *list, *end;
    uint64_t sums[MEM_FIELDS];
    const char *about; /* goes before a figure */
};

bool mem_has_data(struct profile *profile)
{
    return collected_has_rows(profile, MEM_TABLE) || collected_has_rows(profile, MEM_SAMPLED_TABLE);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->context, b->context);
}

static void add_rows(struct collected_rows *rows, struct pile *pile, struct sites *sites,
                     size_t field)
{
    struct database *db = profile_database(profile_original(rows->profile));
    while (collected_next(rows)) {
        const uint64_t *cells = rows->cells;
        const struct origin origin = collected_origin(db, (uint32_t)cells[MEM_SITE]);
        struct site *site =
            pile_get(pile, (uint32_t[]){ origin.function, origin.file, origin.line, origin.call });
        site->origin = origin;
        site->weight += cells[field];
        if (cells[field] >= site->largest) {
            site->largest = cells[field];
            site->context = (uint32_t)cells[MEM_SITE];
        }
        for (size_t i = MEM_CALLS; i < MEM_FIELDS; i++) {
            site->sums[i] += cells[i];
            sites->sums[i] += cells[i];
        }
    }
}

static struct sites gather(struct view *view, size_t field)
{
    const bool is_sampled = collected_has_rows(view->profile, MEM_SAMPLED_TABLE);
    struct collected_rows rows = { .profile = view->profile };
    struct pile pile = { .size = sizeof(struct site) };
    struct sites sites = { .about = is_sampled ? "about " : "" };
    size_t count;
    if (collected_check(view, mem_has_data(view->profile), "allocations", "mem", false)) {
        collected_start(&rows, MEM_TABLE, "caaaaa");
        add_rows(&rows, &pile, &sites, field);
        collected_start(&rows, MEM_SAMPLED_TABLE, "caaaaa");
        add_rows(&rows, &pile, &sites, field);
        collected_report(view, &rows);
    }
    sites.list = pile_take(&pile, &view->arena, heaviest_first, &count);
    sites.end = sites.list + count;
    if (is_sampled)
        view->warning = "these are estimates, from sampled allocations";
    return sites;
}

static struct cell *add_site(struct view *view, const struct site *site)
{
    struct cell *cells = table_add_about(view, site->context);
    cells[view->column_count - 1] = text_cell(database_string(view->db, site->origin.call));
    return collected_origin_cells(view->db, cells, &site->origin);
}

static void load_all(struct view *view, struct row *root)
{
    (void)root;
    const struct sites sites = gather(view, MEM_BYTES);
    char bytes[FORMAT_SIZE], peak[FORMAT_SIZE], leaked[FORMAT_SIZE];
    view_head(view, "%s%s allocated, %s at the high-water mark, %s leaked", sites.about,
              format_with_unit(bytes, sites.sums[MEM_BYTES], "B"),
              format_with_unit(peak, sites.sums[MEM_PEAK], "B"),
              format_with_unit(leaked, sites.sums[MEM_LIVE], "B"));
    for (const struct site *site = sites.list; site < sites.end; site++) {
        struct cell *cell = add_site(view, site);
        *cell++ = number_cell(site->sums[MEM_CALLS]);
        *cell++ = bytes_cell(site->sums[MEM_BYTES]);
        *cell++ = bytes_cell(site->sums[MEM_PEAK]);
        *cell = bytes_cell(site->sums[MEM_LIVE]);
    }
}

const struct view_type mem_view = {
    .name = "mem",
    .summary = "allocations, by the line that asked for them",
    .shape = SHAPE_TABLE,
    .columns = "name file line calls bytes at_peak leaked call",
    .load = load_all,
    .find_subject = collected_find_path,
};

static void load_peak(struct view *view, struct row *root)
{
    (void)root;
    const struct sites sites = gather(view, MEM_PEAK);
    char peak[FORMAT_SIZE];
    view_head(view, "%s%s, each process at its own high-water mark", sites.about,
              format_with_unit(peak, sites.sums[MEM_PEAK], "B"));
    for (const struct site *site = sites.list; site < sites.end && site->weight; site++) {
        struct cell *cell = add_site(view, site);
        *cell++ = bytes_cell(site->weight);
        *cell = share_cell(site->weight, sites.sums[MEM_PEAK]);
    }
}

const struct view_type mem_peak_view = {
    .name = "mem-peak",
    .summary = "the lines whose memory was held at the high-water mark",
    .shape = SHAPE_TABLE,
    .columns = "name file line bytes share call",
    .load = load_peak,
    .find_subject = collected_find_path,
};

static void load_leaks(struct view *view, struct row *root)
{
    (void)root;
    const struct sites sites = gather(view, MEM_LIVE);
    char bytes[FORMAT_SIZE], blocks[TEXT_COUNT_SIZE];
    view_head(view, "%s%s in %s block%s had not been freed at the end", sites.about,
              format_with_unit(bytes, sites.sums[MEM_LIVE], "B"),
              text_count(blocks, sites.sums[MEM_LIVE_BLOCKS]),
              text_plural(sites.sums[MEM_LIVE_BLOCKS]));
    for (const struct site *site = sites.list; site < sites.end; site++) {
        if (!site->sums[MEM_LIVE_BLOCKS])
            continue;
        struct cell *cell = add_site(view, site);
        *cell++ = number_cell(site->sums[MEM_LIVE_BLOCKS]);
        *cell = bytes_cell(site->weight);
    }
}

const struct view_type leaks_view = {
    .name = "leaks",
    .summary = "what was never freed, by the line that allocated it",
    .shape = SHAPE_TABLE,
    .columns = "name file line blocks bytes call",
    .load = load_leaks,
    .find_subject = collected_find_path,
};

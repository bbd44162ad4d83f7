/* The views of ranks, call sites and message sizes. */
#include <inttypes.h>

#include "db/query/format.h"
#include "db/query/mpi/views.h"
#include "db/query/rows.h"

#define SITE_RANKS_COLUMNS "call file line rank calls time_s bytes function received"

bool mpi_view_begin(struct view *view, enum mpi_need need)
{
    const struct mpi_job *job = mpi_job_of(view->profile);
    collected_warn_of_filters(view);
    if (need == NEEDS_MESSAGES && job->measured < job->size)
        view->warning = "not all ranks were measured, and waits for the others are missing";
    return mpi_job_check(view->profile, need, &view->failure);
}

void mpi_site_cells(struct view *view, struct cell *cells, const struct mpi_frame *site)
{
    cells[0] = text_cell(database_string(view->db, site->call));
    cells[1] = text_cell(database_string(view->db, site->file));
    if (site->offset) {
        struct buffer address = { 0 };
        mpi_name_address(&address, mpi_job_of(view->profile), site);
        cells[1] = text_cell(view_keep(view, buffer_text(&address)));
        buffer_free(&address);
    }
    cells[2] = line_cell(site->line);
}

const struct mpi_summary *mpi_view_summary(const struct view *view)
{
    return view->root->detail;
}

/* Empty on failure. */
static const struct mpi_summary *summarise(struct view *view, unsigned depth)
{
    struct mpi_summary *summary = view->root->detail = arena_new(&view->arena, sizeof *summary);
    struct mpi_places places = { .job = mpi_job_of(view->profile), .depth = depth };
    if (mpi_view_begin(view, NEEDS_TOTALS))
        *summary = mpi_summarise(view->profile, &places, &view->arena);
    mpi_places_free(&places);
    return summary;
}

static void load_ranks(struct view *view, struct row *root)
{
    (void)root;
    const struct mpi_summary *summary = summarise(view, 0);
    for (const struct mpi_rank *rank = summary->ranks;
         rank && rank < summary->ranks + summary->rank_count; rank++) {
        struct row *row = table_add(view);
        struct cell *cell = row->detail;
        row->subject = rank->thread;
        *cell++ = number_cell(rank->rank);
        *cell++ = time_cell(rank->app_time);
        *cell++ = time_cell(rank->sum.times.sum);
        *cell++ = share_cell(rank->sum.times.sum, rank->app_time);
        if (rank->sum.times.sum > rank->app_time + rank->app_time / 100)
            view->warning = "threads were in MPI at once, and their times add up";
        *cell++ = number_cell(rank->sum.times.count);
        *cell++ = bytes_cell(rank->sent);
        *cell++ = bytes_cell(rank->sum.received);
        *cell = text_cell(database_string(view->db, database_thread(view->db, rank->thread).host));
    }
}

const struct view_type mpi_ranks_view = {
    .name = "mpi-ranks",
    .summary = "the time of each rank, and how much of it was in MPI",
    .shape = SHAPE_TABLE,
    .columns = "rank app_s mpi_s mpi_share calls sent received host",
    .load = load_ranks,
    .find_subject = thread_find_subject,
};

/* Returns the cell after `call file line`. */
static struct cell *add_site_row(struct view *view, const struct mpi_site *site)
{
    struct row *row = table_add(view);
    row->subject = (uint32_t)(site - mpi_view_summary(view)->sites);
    mpi_site_cells(view, row->detail, &site->outermost);
    return (struct cell *)row->detail + 3;
}

static struct cell function_cell(struct view *view, const struct mpi_site *site)
{
    return text_cell(mpi_function_name(mpi_job_of(view->profile), site->outermost.function));
}

static void find_site(struct view *view, const struct row *row, struct subject *subject)
{
    if (row->parent)
        *subject =
            collected_subject(view->profile, mpi_view_summary(view)->sites[row->subject].context);
}

/* A rank that never came there counts as zero. Returns the next cell. */
static struct cell *add_spread(const struct mpi_summary *summary, const struct mpi_site *site,
                               struct cell *cell)
{
    const struct mpi_part *most = site->ranks;
    uint64_t least = site->rank_count < summary->rank_count ? 0 : most->sum.times.sum;
    for (const struct mpi_part *part = site->ranks; part < site->ranks + site->rank_count; part++) {
        most = part->sum.times.sum > most->sum.times.sum ? part : most;
        least = part->sum.times.sum < least ? part->sum.times.sum : least;
    }
    *cell++ = time_cell(most->sum.times.sum);
    *cell++ = number_cell(summary->ranks[most->key].rank);
    *cell++ =
        (struct cell){ .type = CELL_REAL,
                       .unit = "s",
                       .real = (double)site->sum.times.sum / 1e9 / (double)summary->rank_count };
    *cell++ = time_cell(least);
    *cell++ = number_cell(site->rank_count);
    return cell;
}

static void load_sites(struct view *view, struct row *root)
{
    (void)root;
    const struct mpi_summary *summary = summarise(view, 1);
    for (const struct mpi_site *site = summary->sites;
         site && site < summary->sites + summary->site_count; site++) {
        struct cell *cell = add_site_row(view, site);
        *cell++ = number_cell(site->sum.times.count);
        *cell++ = time_cell(site->sum.times.sum);
        *cell++ = bytes_cell(site->sum.bytes);
        *cell++ = function_cell(view, site);
        *cell++ = share_cell(site->sum.times.sum, summary->sum.times.sum);
        *add_spread(summary, site, cell) = bytes_cell(site->sum.received);
    }
}

const struct view_type mpi_sites_view = {
    .name = "mpi-sites",
    .summary = "MPI's call sites, over all ranks",
    .shape = SHAPE_TABLE,
    .columns = "call file line calls time_s bytes function mpi_share max_s max_at mean_s min_s "
               "ranks received",
    .load = load_sites,
    .find_subject = find_site,
};

static void load_site_ranks(struct view *view, struct row *root)
{
    (void)root;
    const struct mpi_summary *summary = summarise(view, 1);
    for (const struct mpi_site *site = summary->sites;
         site && site < summary->sites + summary->site_count; site++) {
        for (const struct mpi_part *part = site->ranks; part < site->ranks + site->rank_count;
             part++) {
            struct cell *cell = add_site_row(view, site);
            *cell++ = number_cell(summary->ranks[part->key].rank);
            *cell++ = number_cell(part->sum.times.count);
            *cell++ = time_cell(part->sum.times.sum);
            *cell++ = bytes_cell(part->sum.bytes);
            *cell++ = function_cell(view, site);
            *cell = bytes_cell(part->sum.received);
        }
    }
}

const struct view_type mpi_site_ranks_view = {
    .name = "mpi-site-ranks",
    .summary = "the same, rank by rank",
    .shape = SHAPE_TABLE,
    .columns = SITE_RANKS_COLUMNS,
    .load = load_site_ranks,
    .find_subject = find_site,
};

const struct view_type mpip_view = {
    .name = "mpip",
    .summary = "mpiP's report, with the flags in $MPIP",
    .shape = SHAPE_TABLE,
    .columns = SITE_RANKS_COLUMNS,
    .load = load_site_ranks,
    .find_subject = find_site,
};

void mpi_name_sizes(struct buffer *out, uint64_t first_class, uint64_t last_class)
{
    const uint64_t end = mpi_size_class_end(last_class);
    format_power(out, first_class);
    if (end < 1024) {
        buffer_printf(out, "-%" PRIu64, end);
    } else {
        buffer_printf(out, "-<");
        format_power(out, end + 1);
    }
}

static void load_sizes(struct view *view, struct row *root)
{
    (void)root;
    const struct mpi_summary *summary = summarise(view, 1);
    for (const struct mpi_site *site = summary->sites;
         site && site < summary->sites + summary->site_count; site++) {
        for (const struct mpi_part *part = site->sizes; part < site->sizes + site->size_count;
             part++) {
            struct cell *cell = add_site_row(view, site);
            *cell++ = number_cell(part->key);
            *cell++ = number_cell(mpi_size_class_end(part->key));
            *cell++ = number_cell(part->messages);
            *cell++ = bytes_cell(part->sum.bytes);
            *cell = function_cell(view, site);
        }
    }
}

const struct view_type mpi_sizes_view = {
    .name = "mpi-sizes",
    .summary = "each site's messages by their size",
    .shape = SHAPE_TABLE,
    .columns = "call file line size_from size_to messages bytes function",
    .load = load_sizes,
    .find_subject = find_site,
};

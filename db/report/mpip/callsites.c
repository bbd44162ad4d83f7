/* The sections that list every call site. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/radix.h"
#include "db/report/mpip/page.h"

/* Innermost first. A site without any known caller has one frame that is unknown. */
static size_t frames_of(const struct mpip_page *page, const struct mpi_site *site,
                        struct mpi_frame frames[MPIP_DEEPEST])
{
    size_t count = 0;
    frames[0] = site->outermost;
    for (struct mpi_frame frame = site->outermost; frame.callee_plus_one;
         frame = mpi_frame_of(&page->places, frame.callee_plus_one - 1)) {
        memmove(frames + 1, frames, count++ * sizeof frame);
        frames[0] = frame;
    }
    return count ? count : 1;
}

/* Without a source file, the binary, and perhaps an address that is put together in `text`. */
static const char *file_of(const struct mpip_page *page, const struct mpi_frame *frame,
                           struct buffer *text)
{
    struct database *db = page->job->db;
    if (frame->offset) {
        text->size = 0;
        mpi_name_address(text, page->job, frame);
        return buffer_text(text);
    }
    const char *path = database_string(
        db, frame->file ? frame->file
                        : database_module(db, database_scope(db, frame->function).module).path);
    return !*path ? "[unknown]" : page->flags.whole_paths ? path : path_base(path);
}

static const char *function_of(const struct mpip_page *page, const struct mpi_frame *frame)
{
    return frame->function ? mpi_function_name(page->job, frame->function) : "[unknown]";
}

static int widened(int width, const char *text)
{
    enum { WIDEST = 200 };
    return strlen(text) > (size_t)width && strlen(text) < WIDEST ? (int)strlen(text) : width;
}

void mpip_callsites(const struct mpip_page *page)
{
    const struct mpi_summary *all = &page->summary;
    struct mpi_frame frames[MPIP_DEEPEST];
    struct buffer address = { 0 };
    int file_width = 19, function_width = 24;
    for (size_t i = 0; i < all->site_count; i++) {
        for (size_t level = frames_of(page, &all->sites[i], frames); level-- > 0;) {
            file_width = widened(file_width, file_of(page, &frames[level], &address));
            function_width = widened(function_width, function_of(page, &frames[level]));
        }
    }
    mpip_heading(page, "Callsites: %zu", all->site_count);
    buffer_printf(page->out, " ID Lev %-*s Line %-*s MPI_Call\n", file_width, "File/Address",
                  function_width, "Parent_Funct");
    for (size_t i = 0; i < all->site_count; i++) {
        for (size_t level = 0, count = frames_of(page, &all->sites[i], frames); level < count;
             level++) {
            buffer_printf(page->out, "%3zu %3zu ", i + 1, level);
            mpip_text(page, file_width, file_of(page, &frames[level], &address));
            buffer_printf(page->out, " %4" PRIu32 " ", frames[level].line);
            mpip_text(page, function_width, function_of(page, &frames[level]));
            buffer_printf(page->out, " ");
            mpip_text(page, 0, level ? "" : mpip_call_name(page, frames->call));
            buffer_printf(page->out, "\n");
        }
    }
    buffer_free(&address);
}

/* Times, or one kind of sizes. */
struct section {
    const char *subject, *unit, *concise_subject, *concise_unit;
    bool of_sizes;
    enum mpip_size_kind kind;
};

static const struct mpi_series *series_of(const struct section *section, const struct mpi_sum *sum)
{
    return section->of_sizes ? &sum->sizes : &sum->times;
}

static bool has_site(const struct section *section, const struct mpi_site *site)
{
    return !section->of_sizes ||
           (site->sum.sizes.sum && mpip_size_kind(site->action) == section->kind);
}

static void put_name(const struct mpip_page *page, const struct mpi_site *site)
{
    mpip_text(page, 17, mpip_call_name(page, site->outermost.call));
    buffer_printf(page->out, " %4zu", (size_t)(site - page->summary.sites) + 1);
}

/* `rank` is NULL for all of them. */
static void put_row(const struct mpip_page *page, const struct section *section,
                    const struct mpi_site *site, const struct mpi_rank *rank,
                    const struct mpi_sum *sum)
{
    const struct mpi_series *series = series_of(section, sum);
    const double values[] = { (double)series->most,
                              series->count ? (double)series->sum / (double)series->count : 0,
                              (double)series->least, (double)series->sum };
    put_name(page, site);
    if (rank)
        buffer_printf(page->out, " %4" PRIu32, rank->rank);
    buffer_printf(page->out, "%s %*" PRIu64, rank ? "" : "    *", section->of_sizes ? 7 : 6,
                  series->count);
    for (int i = 0; i < 3 + section->of_sizes; i++)
        mpip_number(page, 8 + section->of_sizes, 3 + section->of_sizes,
                    section->of_sizes ? values[i] : values[i] / 1e6);
    if (!section->of_sizes) {
        mpip_percent(page, 6, series->sum, rank ? rank->app_time : page->summary.app_time);
        mpip_percent(page, 6, series->sum, (rank ? &rank->sum : &page->summary.sum)->times.sum);
    }
    buffer_printf(page->out, "\n");
}

static void put_ranks(const struct mpip_page *page, const struct section *section,
                      const struct mpi_site *site)
{
    for (const struct mpi_part *part = site->ranks; part < site->ranks + site->rank_count; part++) {
        const struct mpi_rank *rank = &page->summary.ranks[part->key];
        if (section->of_sizes ? part->sum.sizes.sum > 0
                              : 100 * (double)part->sum.times.sum >=
                                    page->flags.least_percent * (double)rank->sum.times.sum)
            put_row(page, section, site, rank, &part->sum);
    }
    put_row(page, section, site, NULL, &site->sum);
}

/* Of each rank's sum. */
static void put_concisely(const struct mpip_page *page, const struct section *section,
                          const struct mpi_site *site)
{
    const struct mpi_part *most = site->ranks, *least = most;
    const double scale = section->of_sizes ? 1 : 1e6;
    for (const struct mpi_part *part = site->ranks; part < site->ranks + site->rank_count; part++) {
        most =
            series_of(section, &part->sum)->sum > series_of(section, &most->sum)->sum ? part : most;
        least = series_of(section, &part->sum)->sum < series_of(section, &least->sum)->sum ? part
                                                                                           : least;
    }
    put_name(page, site);
    buffer_printf(page->out, " %7zu", site->rank_count);
    mpip_number(page, 9, 4, (double)series_of(section, &most->sum)->sum / scale);
    mpip_number(page, 9, 4,
                (double)series_of(section, &site->sum)->sum / scale / (double)site->rank_count);
    mpip_number(page, 9, 4, (double)series_of(section, &least->sum)->sum / scale);
    buffer_printf(page->out, " %6" PRIu32 " %6" PRIu32 "\n", page->summary.ranks[most->key].rank,
                  page->summary.ranks[least->key].rank);
}

static void put_section(const struct mpip_page *page, const struct section *section,
                        bool is_concise)
{
    const struct mpi_summary *all = &page->summary;
    if (section->of_sizes && !mpip_all_bytes(page, section->kind))
        return;
    struct keyed_value *order = memory_new(all->site_count, sizeof *order);
    size_t sites = 0, rows = 0;
    for (size_t i = 0; i < all->site_count; i++) {
        const struct mpi_site *site = &all->sites[i];
        if (has_site(section, site))
            order[sites++] = (struct keyed_value){ ~series_of(section, &site->sum)->sum, i };
        rows += site->rank_count;
    }
    if (is_concise)
        radix_sort_items(order, sites, sizeof *order);
    if (is_concise)
        mpip_heading(page, "Callsite %s statistics (all callsites, %s): %zu",
                     section->concise_subject, section->concise_unit, sites);
    else if (section->of_sizes)
        mpip_heading(page, "Callsite %s statistics (all, %s)", section->subject, section->unit);
    else
        mpip_heading(page, "Callsite %s statistics (all, %s): %zu", section->subject, section->unit,
                     rows);
    buffer_printf(page->out, "Name              Site %s\n",
                  is_concise          ? "  Tasks       Max      Mean       Min MaxRnk MinRnk"
                  : section->of_sizes ? "Rank   Count       Max      Mean       Min       Sum"
                                      : "Rank  Count      Max     Mean      Min   App%   MPI%");
    for (size_t i = 0; i < sites; i++) {
        (is_concise ? put_concisely : put_ranks)(page, section, &all->sites[order[i].value]);
        buffer_printf(page->out, "%s", i + 1 < sites && !is_concise ? "\n" : "");
    }
    free(order);
}

void mpip_details(const struct mpip_page *page, bool is_concise)
{
    static const struct section sections[] = {
        { "Time", "milliseconds", "Time", "milliseconds", false, 0 },
        { "Message Sent", "sent bytes", "Message Sent", "sent bytes", true, MPIP_SENT },
        { "I/O", "I/O bytes", "I/O", "bytes", true, MPIP_IO },
        { "RMA", "origin bytes", "RMA Target", "bytes", true, MPIP_RMA },
    };
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        put_section(page, &sections[i], is_concise);
}

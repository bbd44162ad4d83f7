/* The sections with the top twenty. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/radix.h"
#include "db/report/mpip/page.h"

enum { TOP = 20 };

/* Each has an amount for its key and a position for its value. Returns how many to show. */
static size_t rank_largest(struct keyed_value *items, size_t count)
{
    size_t shown = 0;
    for (size_t i = 0; i < count; i++) {
        shown += items[i].key && shown < TOP;
        items[i].key = ~items[i].key;
    }
    radix_sort_items(items, count, sizeof *items);
    return shown;
}

static void put_site(const struct mpip_page *page, const struct mpi_site *site)
{
    mpip_text(page, 20, mpip_call_name(page, site->outermost.call));
    buffer_printf(page->out, " %4zu", (size_t)(site - page->summary.sites) + 1);
}

/* Over the ranks that came to the site. */
static double variation_of(const struct mpi_site *site)
{
    const double mean = (double)site->sum.times.sum / (double)site->rank_count;
    double squares = 0;
    for (size_t i = 0; i < site->rank_count; i++)
        squares += pow((double)site->ranks[i].sum.times.sum - mean, 2);
    return site->rank_count > 1 && mean > 0 ? sqrt(squares / (double)(site->rank_count - 1)) / mean
                                            : 0;
}

static void put_times(const struct mpip_page *page, struct keyed_value *order)
{
    const struct mpi_summary *all = &page->summary;
    for (size_t i = 0; i < all->site_count; i++)
        order[i] = (struct keyed_value){ all->sites[i].sum.times.sum, i };
    mpip_heading(page, "Aggregate Time (top twenty, descending, milliseconds)");
    buffer_printf(page->out,
                  "Call                 Site       Time    App%%    MPI%%      Count    COV\n");
    for (size_t i = 0, shown = rank_largest(order, all->site_count); i < shown; i++) {
        const struct mpi_site *site = &all->sites[order[i].value];
        put_site(page, site);
        mpip_number(page, 10, 3, (double)site->sum.times.sum / 1e6);
        mpip_percent(page, 7, site->sum.times.sum, all->app_time);
        mpip_percent(page, 7, site->sum.times.sum, all->sum.times.sum);
        buffer_printf(page->out, " %10" PRIu64 " %6.2f\n", site->sum.times.count,
                      variation_of(site));
    }
}

/* Like mpiP, it leaves out the calls of a rank that sent nothing from their site. */
static void put_large_total(const struct mpip_page *page)
{
    const struct mpi_summary *all = &page->summary;
    uint64_t large = 0, count = 0;
    for (const struct mpi_site *site = all->sites; site < all->sites + all->site_count; site++) {
        for (size_t i = 0; mpip_size_kind(site->action) == MPIP_SENT && i < site->rank_count; i++) {
            const struct mpi_sum *sum = &site->ranks[i].sum;
            large += sum->sizes.sum ? sum->large : 0;
            count += sum->sizes.sum ? sum->sizes.count : 0;
        }
    }
    buffer_printf(page->out,
                  "\nTotal send/collective operation calls >= %" PRIu64 " bytes : %" PRIu64
                  " of %" PRIu64 " operations\n",
                  page->flags.large, large, count);
}

static void put_sizes(const struct mpip_page *page, struct keyed_value *order,
                      enum mpip_size_kind kind)
{
    static const char *const titles[] = {
        [MPIP_SENT] = "Sent Message", [MPIP_IO] = "I/O", [MPIP_RMA] = "RMA Origin"
    };
    const struct mpi_summary *all = &page->summary;
    const uint64_t whole = mpip_all_bytes(page, kind);
    const bool has_large = page->has_large && kind == MPIP_SENT;
    if (!whole)
        return;
    for (size_t i = 0; i < all->site_count; i++)
        order[i] = (struct keyed_value){
            mpip_size_kind(all->sites[i].action) == kind ? all->sites[i].sum.sizes.sum : 0, i
        };
    mpip_heading(page, "Aggregate %s Size (top twenty, descending, bytes)", titles[kind]);
    buffer_printf(page->out, "Call                 Site      Count      Total       Avrg %6s%s\n",
                  kind == MPIP_SENT ? "Sent%" : "I/O%", has_large ? "      Large" : "");
    for (size_t i = 0, shown = rank_largest(order, all->site_count); i < shown; i++) {
        const struct mpi_site *site = &all->sites[order[i].value];
        put_site(page, site);
        buffer_printf(page->out, " %10" PRIu64, site->sum.sizes.count);
        mpip_number(page, 10, 3, (double)site->sum.sizes.sum);
        mpip_number(page, 10, 3, (double)site->sum.sizes.sum / (double)site->sum.sizes.count);
        mpip_percent(page, 6, site->sum.sizes.sum, whole);
        if (has_large)
            buffer_printf(page->out, " %10" PRIu64, site->sum.large);
        buffer_printf(page->out, "\n");
    }
    if (has_large)
        put_large_total(page);
}

struct histogram {
    bool of_collectives;
    struct key_table bins; /* call, class of ranks, class of sizes */
    struct keyed_value *amounts;
    size_t capacity;
};

static void add_to_bin(void *opaque, const struct mpi_total *total)
{
    struct histogram *histogram = opaque;
    if (histogram->of_collectives ? total->action < ACTION_BARRIER : total->action != ACTION_SEND)
        return;
    const uint32_t bin = key_table_add(
        &histogram->bins, (uint64_t[]){ total->call, total->ranks_class, total->size_class });
    histogram->amounts =
        memory_grow(histogram->amounts, &histogram->capacity, bin + 1, sizeof *histogram->amounts);
    histogram->amounts[bin].key +=
        histogram->of_collectives ? total->sum.times.sum : total->sum.sizes.sum;
    histogram->amounts[bin].value = bin;
}

static void put_histogram(const struct mpip_page *page, bool of_collectives)
{
    struct histogram histogram = { of_collectives, .bins.key_size = 3 * sizeof(uint64_t) };
    const uint64_t whole =
        of_collectives ? page->summary.sum.times.sum : mpip_all_bytes(page, MPIP_SENT);
    mpi_visit_totals(page->profile, add_to_bin, &histogram);
    mpip_heading(page, "Aggregate %s (top twenty, descending)",
                 of_collectives ? "Collective Time" : "Point-To-Point Sent");
    buffer_printf(page->out,
                  "Call                 MPI %s %%             Comm Size             Data Size\n",
                  of_collectives ? "Time" : "Sent");
    for (size_t i = 0, shown = histogram.amounts
                                   ? rank_largest(histogram.amounts, histogram.bins.count)
                                   : 0;
         i < shown; i++) {
        const uint64_t *bin =
            (const uint64_t *)histogram.bins.keys + 3 * histogram.amounts[i].value;
        mpip_text(page, 20, mpip_call_name(page, (uint32_t)bin[0]));
        mpip_number(page, 10, 3, 100 * (double)~histogram.amounts[i].key / (double)whole);
        for (int side = 1; side <= 2; side++)
            buffer_printf(page->out, " %10" PRIu64 " - %8" PRIu64, bin[side],
                          mpi_size_class_end(bin[side]));
        buffer_printf(page->out, "\n");
    }
    key_table_free(&histogram.bins);
    free(histogram.amounts);
}

void mpip_aggregates(const struct mpip_page *page)
{
    struct keyed_value *order = memory_new(page->summary.site_count, sizeof *order);
    put_times(page, order);
    put_sizes(page, order, MPIP_SENT);
    if (page->flags.collectives)
        put_histogram(page, true);
    if (page->flags.point_to_point)
        put_histogram(page, false);
    put_sizes(page, order, MPIP_IO);
    put_sizes(page, order, MPIP_RMA);
    free(order);
}

/* The sections about ranks. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "db/query/mpi/pairs.h"
#include "db/report/mpip/page.h"

static void put_times(const struct mpip_page *page, uint64_t app_time, uint64_t mpi_time)
{
    mpip_number(page, 10, 3, (double)app_time / 1e9);
    mpip_number(page, 10, 3, (double)mpi_time / 1e9);
    mpip_percent(page, 8, mpi_time, app_time);
    buffer_printf(page->out, "\n");
}

static void put_each(const struct mpip_page *page)
{
    const struct mpi_summary *all = &page->summary;
    mpip_heading(page, "MPI Time (seconds)");
    buffer_printf(page->out, "Task    AppTime    MPITime     MPI%%\n");
    for (const struct mpi_rank *rank = all->ranks; rank < all->ranks + all->rank_count; rank++) {
        buffer_printf(page->out, "%4" PRIu32, rank->rank);
        put_times(page, rank->app_time, rank->sum.times.sum);
    }
    buffer_printf(page->out, "   *");
    put_times(page, all->app_time, all->sum.times.sum);
}

struct statistics {
    double most, least, sum, mean, deviation;
    uint32_t most_at, least_at;
};

static struct statistics statistics_of(const struct mpi_summary *all, bool of_mpi)
{
    struct statistics s = { .most = -1,
                            .least = INFINITY,
                            .sum = (double)(of_mpi ? all->sum.times.sum : all->app_time) / 1e9 };
    s.mean = s.sum / (double)all->rank_count;
    for (const struct mpi_rank *rank = all->ranks; rank < all->ranks + all->rank_count; rank++) {
        const double time = (double)(of_mpi ? rank->sum.times.sum : rank->app_time) / 1e9;
        s.most_at = time > s.most ? rank->rank : s.most_at;
        s.least_at = time < s.least ? rank->rank : s.least_at;
        s.most = fmax(s.most, time);
        s.least = fmin(s.least, time);
        s.deviation += (time - s.mean) * (time - s.mean);
    }
    s.deviation = all->rank_count > 1 ? sqrt(s.deviation / (double)(all->rank_count - 1)) : 0;
    return s;
}

static void put_statistics(const struct mpip_page *page)
{
    const struct statistics app = statistics_of(&page->summary, false),
                            mpi = statistics_of(&page->summary, true);
    struct buffer *out = page->out;
    mpip_heading(page, "Task Time Statistics (seconds)");
    buffer_printf(out, "%28s %17s %6s %10s %10s\n", "AppTime", "MPITime", "MPI%", "App Task",
                  "MPI Task");
    buffer_printf(out, "%-10s %17f %17f %17" PRIu32 " %10" PRIu32 "\n", "Max", app.most, mpi.most,
                  app.most_at, mpi.most_at);
    buffer_printf(out, "%-10s %17f %17f\n", "Mean", app.mean, mpi.mean);
    buffer_printf(out, "%-10s %17f %17f %17" PRIu32 " %10" PRIu32 "\n", "Min", app.least, mpi.least,
                  app.least_at, mpi.least_at);
    buffer_printf(out, "%-10s %17f %17f\n", "Stddev", app.deviation, mpi.deviation);
    buffer_printf(out, "%-10s %17f %17f", "Aggregate", app.sum, mpi.sum);
    mpip_percent(page, 6, page->summary.sum.times.sum, page->summary.app_time);
    buffer_printf(out, "\n");
}

void mpip_tasks(const struct mpip_page *page, bool is_concise)
{
    (is_concise ? put_statistics : put_each)(page);
}

void mpip_pairs(const struct mpip_page *page)
{
    const struct mpi_summary *all = &page->summary;
    mpip_heading(page, "MPI Time per Rank (seconds)");
    buffer_printf(page->out, "%6s %16s %12s\n", "Rank", "MPITime", "Count");
    for (const struct mpi_rank *rank = all->ranks; rank < all->ranks + all->rank_count; rank++)
        buffer_printf(page->out, "%6" PRIu32 " %16.9f %12" PRIu64 "\n", rank->rank,
                      (double)rank->sum.times.sum / 1e9, rank->sum.times.count);
    size_t count;
    struct mpi_pair *pairs = mpi_pairs(page->profile, &count);
    mpip_heading(page, "Rank Pairs (bytes, seconds): %zu", count);
    buffer_printf(page->out, "%6s %6s %12s %16s %16s\n", "Source", "Dest", "Count", "Bytes",
                  "MPITime");
    for (size_t i = 0; i < count; i++)
        buffer_printf(page->out, "%6" PRIu32 " %6" PRIu32 " %12" PRIu64 " %16" PRIu64 " %16.9f\n",
                      pairs[i].source, pairs[i].destination, pairs[i].amounts[OF_MESSAGES],
                      pairs[i].amounts[OF_BYTES], (double)pairs[i].amounts[OF_TIME] / 1e9);
    free(pairs);
}

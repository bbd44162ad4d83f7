/* Findings of ranks that keep the others waiting. */
#include <inttypes.h>
#include <math.h>

#include "db/query/mpi/views.h"
#include "db/query/pile.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

#define FOREMOST 0.7 /* of all waiting, for one rank */

void find_uneven_ranks(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const struct surveyed_rank *ranks = survey->ranks, *most = ranks, *second = NULL;
    const struct surveyed_function *culprit = NULL;
    double mean = 0, largest = 0;
    for (const struct surveyed_rank *rank = ranks; rank && rank < ranks + survey->rank_count;
         rank++) {
        mean += (double)rank->useful / survey->rank_count;
        if (rank != most && rank->useful > most->useful)
            second = most, most = rank;
        else if (rank != most && (!second || rank->useful > second->useful))
            second = rank;
    }
    if (!second || !most->threads ||
        !inquiry_is_notable(inquiry, ((double)most->useful - mean) / most->threads,
                            (double)most->useful / most->threads))
        return;
    for (const struct surveyed_function *f = survey->functions;
         f < survey->functions + survey->function_count; f++) {
        const double excess =
            (double)f->by_rank[most - ranks] - (double)f->cost / survey->rank_count;
        culprit = excess > largest ? f : culprit;
        largest = fmax(excess, largest);
    }
    const double excess = (double)most->useful - mean;
    const bool is_alone =
        survey->rank_count > 2 && (double)(most->useful - second->useful) > FOREMOST * excess;
    culprit = largest > excess / 4 ? culprit : NULL;
    const char *in;
    struct item *item =
        inquiry_find_in(inquiry, is_alone ? "late rank" : "imbalance", excess / most->threads,
                        survey_view_of_imbalance(culprit), culprit ? culprit->scope : 0, &in);
    item->title = is_alone ? inquiry_text(inquiry, "Rank %" PRId32 " is late%s", most->number, in)
                           : inquiry_text(inquiry, "Imbalance%s", in);
    item->detail = inquiry_text(inquiry, "Rank %" PRId32 " works %s, and the mean rank %s%s%s%s.",
                                most->number, inquiry_amount(inquiry, (double)most->useful),
                                inquiry_amount(inquiry, mean), culprit ? "; " : "",
                                !culprit           ? ""
                                : largest < excess ? inquiry_amount(inquiry, largest)
                                                   : "all",
                                culprit ? " of the excess is here" : "");
}

void find_uneven_timed_ranks(struct inquiry *inquiry)
{
    if (inquiry->survey.has_samples)
        return;
    const struct timed_ranks ranks = inquiry_timed_ranks(inquiry);
    const double most = (double)ranks.most,
                 mean = (double)(ranks.all - ranks.in_mpi) / fmax(1, (double)ranks.count);
    if (!inquiry_is_notable(inquiry, most - mean, 0))
        return;
    struct item *item =
        inquiry_find(inquiry, "imbalance", most - mean, "mpi-ranks", (struct subject){ 0 });
    item->title = "Imbalance of ranks";
    item->detail =
        inquiry_text(inquiry, "Rank %" PRIu64 " is outside MPI for %s, and the mean rank for %s.",
                     ranks.busiest, inquiry_amount(inquiry, most), inquiry_amount(inquiry, mean));
}

void find_late_rank(struct inquiry *inquiry)
{
    const struct mpi_job *job = mpi_job_of(inquiry->survey.profile);
    if (!job->has_messages || job->measured < 2)
        return;
    const struct consulted waits = inquiry_consult(inquiry, "mpi-waits");
    struct pile ranks = { .size = sizeof(double) };
    double all = 0, most = 0;
    uint64_t late = 0;
    for (size_t i = 0; i < waits.count; i++) {
        const struct cell rank = consulted_cell(&waits, i, "late_rank");
        const double time = inquiry_time(inquiry, consulted_cell(&waits, i, "time_s"));
        double *sum =
            rank.type ? pile_get(&ranks, (uint32_t[4]){ (uint32_t)rank.number }) : &(double){ 0 };
        all += time;
        *sum += time * consulted_cell(&waits, i, "late_share").real;
        late = *sum > most ? rank.number : late;
        most = fmax(most, *sum);
    }
    size_t first = 0;
    while (first < waits.count && !(consulted_cell(&waits, first, "late_rank").type &&
                                    consulted_cell(&waits, first, "late_rank").number == late))
        first++;
    if (first < waits.count && most > FOREMOST * all &&
        inquiry_is_notable(inquiry, most / job->measured, 0)) {
        const struct subject wait = subject_of_row(waits.view, waits.rows[first]);
        const char *call = inquiry_cell(inquiry, consulted_cell(&waits, first, "call")),
                   *running = inquiry_cell(inquiry, consulted_cell(&waits, first, "running"));
        struct item *item =
            inquiry_find(inquiry, "late rank", most / job->measured, "mpi-waits", wait);
        inquiry_place_at(inquiry, item, wait.context);
        item->title = inquiry_text(inquiry, "Rank %" PRIu64 " is late for %s", late, call);
        item->detail = inquiry_text(inquiry, "The others wait %s for it%s%.60s.",
                                    inquiry_amount(inquiry, most),
                                    *running ? "; meanwhile it was mostly in " : "", running);
    }
    pile_free(&ranks);
    view_destroy(waits.view);
}

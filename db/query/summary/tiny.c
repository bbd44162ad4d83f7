/* Findings of many calls that each move a few bytes. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/text.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

enum {
    MANY_CALLS = 1000,
    TINY_BYTES = 512,
    QUICK_CALL_NS = 50 * 1000, /* a longer one waits, which larger requests would not cure */
};

/* Of a view with the columns call, calls, bytes and time_s, whose longest row comes first. */
static void find_tiny(struct inquiry *inquiry, const char *view, const char *name,
                      const char *things, double sharers, enum activity activity,
                      bool (*moves_data)(const char *call))
{
    const struct consulted sites = inquiry_consult(inquiry, view);
    double time = 0;
    uint64_t calls = 0, bytes = 0;
    size_t first = 0;
    for (size_t i = sites.count; i-- > 0;) {
        const uint64_t own_calls = consulted_cell(&sites, i, "calls").number,
                       own_bytes = consulted_cell(&sites, i, "bytes").number;
        const struct cell own_time = consulted_cell(&sites, i, "time_s");
        if (own_calls < MANY_CALLS || !own_bytes || own_bytes / own_calls >= TINY_BYTES ||
            own_time.number / own_calls > QUICK_CALL_NS ||
            !moves_data(consulted_cell(&sites, i, "call").text))
            continue;
        time += inquiry_time(inquiry, own_time);
        calls += own_calls;
        bytes += own_bytes;
        first = i;
    }
    /* A collector's clock also sees some of its own work, which samples tell apart. */
    const struct survey *survey = &inquiry->survey;
    const double own = survey->has_samples && !survey_has_few_samples(survey)
                           ? fmin(time, (double)survey->activities[activity])
                           : time;
    if (calls && inquiry_is_notable(inquiry, own / sharers, 0)) {
        char count[TEXT_COUNT_SIZE];
        const struct subject site = subject_of_row(sites.view, sites.rows[first]);
        struct item *item = inquiry_find(inquiry, name, own / sharers, view, site);
        item->title = inquiry_text(inquiry, "Many tiny %s in %s", things,
                                   inquiry_place_at(inquiry, item, site.context));
        item->detail = inquiry_text(
            inquiry, "%s calls, mostly of %.30s, move %" PRIu64 " B each and take %s%s.",
            text_count(count, calls), consulted_cell(&sites, first, "call").text,
            (bytes + calls / 2) / calls, inquiry_amount(inquiry, own),
            own < time ? ", by the samples" : "");
    }
    view_destroy(sites.view);
}

static bool is_any_call(const char *call)
{
    return *call;
}

/* A collective of a few bytes is mostly a wait. */
static bool is_message(const char *call)
{
    return strcasestr(call, "send") || strcasestr(call, "recv") || strstr(call, "Put") ||
           strstr(call, "Get");
}

void find_tiny_requests(struct inquiry *inquiry)
{
    find_tiny(inquiry, "io-sites", "tiny requests", "reads or writes",
              inquiry_count_workers(&inquiry->survey), IN_IO, is_any_call);
}

void find_tiny_messages(struct inquiry *inquiry)
{
    find_tiny(inquiry, "mpi-sites", "tiny messages", "messages", inquiry->survey.selected_ranks,
              IN_MPI, is_message);
}

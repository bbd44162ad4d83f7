#include "db/query/mpi/calls.h"

#include <inttypes.h>

#include "common/file.h"
#include "db/query/format.h"
#include "db/query/mpi/matching.h"
#include "db/query/mpi/places.h"

enum { MOST_COMPARED = 2000, MOST_MATCHED_UNASKED = 500 * 1000 };

bool mpi_has_calls(struct profile *profile)
{
    const struct mpi_job *job = mpi_job_of(profile);
    return !job->fault && job->spans.row_count && job->events.row_count;
}

static bool call_at(struct mpi_job *job, uint64_t row, struct mpi_call *call)
{
    while (row && !mpi_event_field(job, row, EVENT_CALLS) && mpi_event_field(job, row, EVENT_CALL))
        row--;
    *call = (struct mpi_call){ { row, mpi_call_end(job, row) }, mpi_event_at(job, row) };
    return call->first.call;
}

bool mpi_call_near(struct profile *profile, uint32_t thread, uint64_t time, struct range within,
                   struct mpi_call *call)
{
    struct mpi_job *job = mpi_job_of(profile);
    if (!mpi_has_calls(profile))
        return false;
    struct range rows = mpi_events_from(job, thread, time);
    if (rows.start < rows.end && mpi_event_field(job, rows.start, EVENT_BEGIN) <= time)
        return call_at(job, rows.start, call);
    rows = mpi_events_from(job, thread, within.start);
    uint64_t best = 0, longest = 0;
    for (uint64_t row = rows.start; row < rows.end && row < rows.start + MOST_COMPARED &&
                                    mpi_event_field(job, row, EVENT_BEGIN) < within.end;
         row++) {
        const uint64_t length = mpi_event_field(job, row, EVENT_TIME);
        best = length > longest ? row : best;
        longest = length > longest ? length : longest;
    }
    return longest && call_at(job, best, call);
}

bool mpi_call_beside(struct profile *profile, uint32_t thread, uint64_t time, int direction,
                     struct mpi_call *call)
{
    struct mpi_job *job = mpi_job_of(profile);
    if (!mpi_has_calls(profile))
        return false;
    const struct range all = mpi_events_from(job, thread, 0);
    for (uint64_t row = mpi_events_from(job, thread, time).start - (direction < 0);
         row - all.start < all.end - all.start; row += (uint64_t)direction)
        if ((direction < 0 || mpi_event_field(job, row, EVENT_BEGIN) > time) &&
            call_at(job, row, call))
            return true;
    return false;
}

bool mpi_call_partner(struct profile *profile, const struct mpi_call *call,
                      struct mpi_call *partner, struct error *err)
{
    struct mpi_job *job = mpi_job_of(profile);
    if (!mpi_job_check(profile, NEEDS_MESSAGES, err))
        return false;
    const struct mpi_matching *matching = mpi_matching_of(job);
    if (!matching)
        return error_set(err, "cancelled");
    const struct mpi_wait *wait = mpi_wait_of(matching, call->rows.start);
    for (uint64_t row = wait ? wait->row : call->rows.start; row < call->rows.end; row++)
        if (matching->partners[row])
            return call_at(job, matching->partners[row] - 1, partner) ||
                   error_set(err, "measuring was paused in the partner's call");
    return error_set(err, "this call has no partner among the calls that were measured");
}

void mpi_call_place(struct profile *profile, const struct mpi_call *call, struct buffer *out)
{
    struct mpi_job *job = mpi_job_of(profile);
    const struct mpi_frame site =
        mpi_caller_of(job, call->first.call, call->first.context, call->first.offset);
    if (call->first.calls > 1)
        buffer_printf(out, "%" PRIu64 " x ", call->first.calls);
    buffer_printf(out, "%s", database_string(job->db, site.call));
    if (site.line)
        buffer_printf(out, " at %s:%" PRIu32, path_base(database_string(job->db, site.file)),
                      site.line);
    else if (site.function)
        buffer_printf(out, " in %s", mpi_function_name(job, site.function));
}

void mpi_call_message(struct profile *profile, uint64_t row, struct buffer *out)
{
    static const char *const stages[STAGE_COUNT] = {
        "", [STAGE_START] = "starts ", [STAGE_END] = "ends ", [STAGE_CANCELLED] = "cancelled ",
        [STAGE_UNFINISHED] = "unfinished "
    };
    struct mpi_job *job = mpi_job_of(profile);
    const struct mpi_event event = mpi_event_at(job, row);
    const bool is_collective = event.action >= ACTION_BARRIER,
               goes_out = event.action == ACTION_SEND || event.action == ACTION_PUT;
    char size[FORMAT_SIZE];
    buffer_printf(out, "%s%s", stages[event.stage], mpi_action_names[event.action]);
    if (mpi_carries_data(event.action, event.stage) && event.action != ACTION_BARRIER)
        buffer_printf(out, " %s",
                      format_amount(size, &(struct metric){ .unit = "B" },
                                    event.action == ACTION_RECEIVE ? event.received : event.bytes));
    if (event.peer_plus_one)
        buffer_printf(out, "%s %" PRIu64,
                      is_collective ? ", root"
                      : goes_out    ? " to"
                                    : " from",
                      event.peer_plus_one - 1);
    if (event.tag_plus_one && event.action && event.action <= ACTION_PROBE)
        buffer_printf(out, ", tag %" PRIu64, event.tag_plus_one - 1);
    if (job->has_messages && event.communicator)
        buffer_printf(out, ", comm %012" PRIx64 " of %" PRIu64, event.communicator,
                      mpi_event_field(job, row, EVENT_RANKS));
    else if (job->has_messages && event.action && event.action != ACTION_FILE)
        buffer_printf(out, ", world");
}

bool mpi_waits_are_at_hand(struct profile *profile)
{
    const struct mpi_job *job = mpi_job_of(profile);
    return job->matching || job->events.row_count <= MOST_MATCHED_UNASKED;
}

uint64_t mpi_call_wait(struct profile *profile, const struct mpi_call *call, struct buffer *out)
{
    struct mpi_job *job = mpi_job_of(profile);
    const struct mpi_matching *matching =
        mpi_job_check(profile, NEEDS_MESSAGES, &(struct error){ 0 }) ? mpi_matching_of(job) : NULL;
    const struct mpi_wait *wait = matching ? mpi_wait_of(matching, call->rows.start) : NULL;
    char time[FORMAT_SIZE];
    if (wait)
        buffer_printf(out, "%s: %s", mpi_wait_names[wait->kind], format_duration(time, wait->time));
    if (wait && wait->late_thread != NO_LATE_THREAD)
        buffer_printf(out, " for rank %" PRId32, job->ranks[wait->late_thread]);
    return wait ? wait->row : call->rows.start;
}

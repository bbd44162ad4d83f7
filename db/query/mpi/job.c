#include "db/query/mpi/job.h"

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/search.h"
#include "db/query/mpi/matching.h"
#include "db/query/profile_private.h"

static struct table_cells open_table(struct mpi_job *job, const char *name, const char *types,
                                     size_t count)
{
    return collected_open(job->db, name, types, count, &job->fault);
}

/* Threads are in order of rank. */
static void count_ranks(struct mpi_job *job)
{
    struct thread previous = { .rank = NO_RANK };
    for (uint64_t row = 0; row < job->spans.row_count; row++) {
        const struct thread thread =
            database_thread(job->db, database_cell_thread(job->db, &job->spans, row));
        const uint64_t size = database_cell(job->db, &job->spans, row, SPAN_RANKS);
        job->size = size > job->size && size <= INT32_MAX ? (uint32_t)size : job->size;
        job->measured += thread.rank != previous.rank;
        job->has_twin_ranks |=
            thread.rank == previous.rank &&
            (thread.pid != previous.pid || thread.process_start != previous.process_start);
        previous = thread;
    }
}

struct mpi_job *mpi_job_of(struct profile *profile)
{
    static const char event_types[] = "tcawwaaaattiiaaa";
    profile = profile_original(profile);
    if (profile->mpi)
        return profile->mpi;
    struct mpi_job *job = profile->mpi = memory_new(1, sizeof *job);
    job->db = profile->db;
    job->totals = open_table(job, MPI_TOTALS_TABLE, "tcataaaaaaaaaaaa", TOTAL_FIELDS);
    job->peers = open_table(job, MPI_PEERS_TABLE, "tcatiaaa", PEER_FIELDS);
    job->spans = open_table(job, MPI_SPANS_TABLE, "wwaata", SPAN_FIELDS);
    job->events = open_table(job, MPI_EVENTS_TABLE, event_types, EVENT_PLAIN_FIELDS);
    job->unfinished = open_table(job, MPI_UNFINISHED_TABLE, event_types, UNFINISHED_FIELDS);
    job->has_messages = collected_has_fields(&job->events.table, event_types, EVENT_FIELDS);
    const uint64_t threads = job->spans.row_count ? profile->overview.threads : 0;
    job->ranks = memory_new(threads, sizeof *job->ranks);
    for (uint32_t thread = 0; thread < threads; thread++)
        job->ranks[thread] = database_thread(job->db, thread).rank;
    count_ranks(job);
    return job;
}

void mpi_job_free(struct mpi_job *job)
{
    if (!job)
        return;
    mpi_matching_free(job->matching);
    free(job->ranks);
    free(job);
}

bool mpi_job_check(struct profile *profile, enum mpi_need need, struct error *err)
{
    const struct mpi_job *job = mpi_job_of(profile);
    const bool has_time = profile_has_time(profile);
    if (job->fault)
        return error_set(err, "the MPI data cannot be used: %s", job->fault);
    if (!job->spans.row_count)
        return error_set(err, "the run has no MPI data\nmeasure it as in: mpirun %s -e %s ./app",
                         cli_measure, need == NEEDS_MESSAGES ? "mpit" : "mpip");
    if (need == NEEDS_MESSAGES && !job->has_messages)
        return error_set(err, "the run has no record of each message\nmeasure it with -e mpit");
    if (need == NEEDS_MESSAGES && job->has_twin_ranks)
        return error_set(err,
                         "several jobs are added up, so their messages cannot be matched\nbuild "
                         "them one by one, with %s after each mpirun",
                         cli_measure);
    if (has_time && (need == NEEDS_PEERS ? !job->has_messages : !job->events.row_count))
        return error_set(err, "the run has only totals of this, so there are none for a time "
                              "range\nmeasure it with -e mpit");
    return true;
}

/* The first word stands for any that is unknown. */
static unsigned word_of(struct mpi_job *job, uint64_t string, uint32_t *known,
                        const char *const *words, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (known[i] == string)
            return i;
    for (unsigned i = 0; i < count; i++) {
        if (strcmp(database_string(job->db, (uint32_t)string), words[i]) == 0) {
            known[i] = (uint32_t)string;
            return i;
        }
    }
    return 0;
}

enum mpi_action mpi_action_of(struct mpi_job *job, uint64_t string)
{
    return word_of(job, string, job->actions, mpi_action_names, ACTION_COUNT);
}

struct mpi_event mpi_event_at(struct mpi_job *job, uint64_t row)
{
    uint64_t cells[EVENT_FIELDS] = { 0 };
    for (size_t i = 0; i < (job->has_messages ? EVENT_FIELDS : EVENT_PLAIN_FIELDS); i++)
        cells[i] = i == EVENT_RANKS ? 0 : mpi_event_field(job, row, i);
    return (struct mpi_event){
        .thread = database_cell_thread(job->db, &job->events, row),
        .call = (uint32_t)cells[EVENT_CALL],
        .offset = (uint32_t)cells[EVENT_OFFSET],
        .context = (uint32_t)cells[EVENT_SITE],
        .begin = cells[EVENT_BEGIN],
        .end = cells[EVENT_END],
        .time = cells[EVENT_TIME],
        .calls = cells[EVENT_CALLS],
        .bytes = cells[EVENT_BYTES],
        .received = cells[EVENT_RECEIVED],
        .action = mpi_action_of(job, cells[EVENT_ACTION]),
        .stage = cells[EVENT_STAGE]
                     ? word_of(job, cells[EVENT_STAGE], job->stages, mpi_stage_names, STAGE_COUNT)
                     : STAGE_WHOLE,
        .peer_plus_one = cells[EVENT_PEER],
        .tag_plus_one = cells[EVENT_TAG],
        .communicator = cells[EVENT_COMMUNICATOR],
        .order = cells[EVENT_ORDER],
    };
}

uint64_t mpi_call_end(struct mpi_job *job, uint64_t row)
{
    while (++row < job->events.row_count && !mpi_event_field(job, row, EVENT_CALLS) &&
           mpi_event_field(job, row, EVENT_CALL))
        continue;
    return row;
}

static uint64_t first_from(struct mpi_job *job, uint32_t thread, uint64_t time)
{
    struct bisection at = bisection_of(0, job->events.row_count);
    while (at.low < at.high) {
        const uint32_t own = database_cell_thread(job->db, &job->events, at.middle);
        bisection_step(&at, own < thread || (own == thread && time &&
                                             mpi_event_field(job, at.middle, EVENT_END) < time));
    }
    return at.low;
}

struct range mpi_events_from(struct mpi_job *job, uint32_t thread, uint64_t from)
{
    return (struct range){ first_from(job, thread, from), first_from(job, thread + 1, 0) };
}

#include "db/query/waiting.h"

#include <string.h>

#include "common/memory.h"
#include "common/pattern.h"
#include "db/query/code.h"
#include "db/store/database.h"

enum { QUIET_RATIO = 100, WAITING_RATIO = 10 };

const char *waiting_plain_name(const char *name)
{
    static const char *const prefixes[] = { "_", "GI_", "libc_" };
    for (size_t i = 0; i < LENGTH(prefixes);) {
        const bool has = strncmp(name, prefixes[i], strlen(prefixes[i])) == 0;
        name += has ? strlen(prefixes[i]) : 0;
        i = has ? 0 : i + 1;
    }
    return name;
}

bool waiting_is_mpi(const char *name, const char *module)
{
    static const char local[] = "*MPI_Wti*|*mpi_wti*";
    static const char mpi[] = "MPI_[A-Z]*|PMPI_*|pmpi_*|hpcrun_MPI_*";
    return (glob_matches_any(mpi, name) ||
            (strncmp(name, "mpi_", 4) == 0 && strncmp(module, "libmpi", 6) == 0)) &&
           !glob_matches_any(local, name);
}

bool waiting_begins(const char *name, const char *module)
{
    static const char others[] =
        "<omp idle>|<omp * wait>|<omp "
        "barrier*|cu*Synchronize*|GOMP_barrier*|gomp_*barrier*|kmp*_barrier*|pthread_barrier_wait*|"
        "pthread_cond_wait*|pthread_cond_timedwait*|pthread_join*|futex_wait*|futex_abstimed_wait*|"
        "poll|ppoll|epoll_wait|epoll_pwait";
    if (waiting_is_mpi(name, module))
        return true;
    name = waiting_plain_name(name);
    return glob_matches_any(others, name) && !waiting_pauses(name);
}

bool waiting_pauses(const char *name)
{
    static const char tasks[] = "gomp_barrier_handle_tasks*|*kmp_invoke_task*|*_omp_fn.*|*omp_task_"
                                "entry*|*{OpenMP *|parallel region at *";
    return glob_matches_any(tasks, name);
}

struct blocked {
    struct database *db;
    uint64_t least, sum;
};

static void add_if_blocked(void *opaque, uint32_t thread, struct value value)
{
    (void)thread;
    static const char calls[] = "*poll*|*wait*|*sleep*|*select*|*futex*";
    struct blocked *blocked = opaque;
    struct database *db = blocked->db;
    if (value.metric || value.amount < blocked->least)
        return;
    const uint32_t at = frame_around(db, value.context);
    if (glob_matches_any(calls, scope_name(db, database_context(db, at).scope)))
        blocked->sum += value.amount;
}

/* An imported metric may count waits too, or be of no concern to the thread, as a GPU's is. */
static bool is_quiet(struct profile *profile, uint32_t thread, uint64_t busiest)
{
    const uint64_t total = profile_thread_total(profile, thread, 0);
    if (profile_overview(profile)->trace_kind == TRACE_OF_COSTS)
        return !database_thread(profile_database(profile), thread).is_gpu_stream &&
               total < busiest / QUIET_RATIO;
    struct blocked blocked = { profile_database(profile), total / QUIET_RATIO, 0 };
    if (database_thread(blocked.db, thread).number)
        profile_visit_values(profile, thread, add_if_blocked, &blocked);
    return blocked.sum > total - total / WAITING_RATIO;
}

bool *waiting_quiet_threads(struct profile *profile)
{
    struct profile *whole = profile_original(profile);
    const size_t count = profile_overview(whole)->threads;
    bool *quiet = memory_new(count, sizeof *quiet);
    uint64_t busiest = 0;
    for (uint32_t thread = 0; thread < count; thread++) {
        const uint64_t total = profile_thread_total(whole, thread, 0);
        busiest = total > busiest ? total : busiest;
    }
    for (uint32_t thread = 0; thread < count; thread++)
        quiet[thread] = is_quiet(whole, thread, busiest);
    return quiet;
}

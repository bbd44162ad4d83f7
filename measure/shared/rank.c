#include "measure/shared/rank.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/hash.h"
#include "common/log_format.h"

/* In order of precedence: mpirun inside an allocation also inherits Slurm's variables. */
static const struct {
    enum rank_source source;
    const char *number, *count, *required;
} launchers[] = {
    { RANK_OPEN_MPI, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", NULL },
    { RANK_PMI, "PMI_RANK", "PMI_SIZE", NULL },
    /* A batch script has SLURM_PROCID too, but belongs to no step. */
    { RANK_SLURM, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID" },
    { RANK_PMIX, "PMIX_RANK", NULL, NULL },
};

/* -1 if the variable is missing or no count. */
static int32_t variable(const char *name)
{
    const char *text = name ? getenv(name) : NULL;
    if (!text || !*text)
        return -1;
    char *end;
    const long value = strtol(text, &end, 10);
    return *end || value < 0 || value > INT32_MAX ? -1 : (int32_t)value;
}

static uint64_t local_job(enum rank_source source)
{
    const char *name = getenv(source == RANK_OPEN_MPI || source == RANK_PMIX ? "PMIX_NAMESPACE"
                              : source == RANK_SLURM                         ? "SLURM_STEP_ID"
                                                                             : "PMI_JOBID");
    if (name)
        return hash_text(name, 0);
    struct ucred proxy = { 0 }; /* Hydra's, at the other end of the rank's socket */
    getsockopt(variable("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &(socklen_t){ sizeof proxy });
    return (uint64_t)proxy.pid;
}

struct rank rank_from_environment(void)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const int32_t number = variable(launchers[i].number), count = variable(launchers[i].count);
        if (number >= 0 && (!launchers[i].required || variable(launchers[i].required) >= 0))
            return (struct rank){ launchers[i].source, number, count < 0 ? 0 : (uint32_t)count,
                                  local_job(launchers[i].source) };
    }
    return (struct rank){ RANK_NONE, LOG_NO_RANK, 0, 0 };
}

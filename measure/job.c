#include "measure/job.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"

enum { MAX_ANCESTORS = 32 };

/* Mixes in the variables that are set. Returns whether any was. */
static bool hash_variables(uint64_t *hash, const char *const *names)
{
    bool any = false;
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value)
            *hash = hash_bytes(value, strlen(value) + 1, *hash);
        any = any || value;
    }
    return any;
}

/* Reads the start of /proc/PID/NAME and adds two zero bytes. Returns its length. */
static size_t read_process_file(long pid, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 2);
    if (fd >= 0)
        close(fd);
    if (length < 0)
        length = 0;
    text[length] = text[length + 1] = '\0';
    return (size_t)length;
}

static long parent_of(long pid)
{
    char status[1024];
    read_process_file(pid, "stat", status, sizeof status);
    const char *name_end = strrchr(status, ')');
    return name_end && strlen(name_end) > 4 ? strtol(name_end + 4, NULL, 10) : 0;
}

/* Hydra tells its ranks nothing of the job, but tells each proxy where mpiexec listens. */
static bool hash_hydra_proxy(uint64_t *hash)
{
    long pid = getppid();
    for (int i = 0; i < MAX_ANCESTORS && pid > 1; i++, pid = parent_of(pid)) {
        char words[8192];
        const size_t length = read_process_file(pid, "cmdline", words, sizeof words);
        if (strcmp(path_base(words), "hydra_pmi_proxy") != 0)
            continue;
        bool found = false;
        for (const char *word = words; word < words + length; word += strlen(word) + 1) {
            const char *value = word + strlen(word) + 1;
            const bool is_port = strcmp(word, "--control-port") == 0;
            if (is_port || strcmp(word, "--pgid") == 0)
                *hash = hash_bytes(value, strlen(value) + 1, *hash);
            found = found || is_port;
        }
        return found;
    }
    return false;
}

static char *slurm_name(void)
{
    const char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
    const char *restarts = getenv("SLURM_RESTART_COUNT");
    if (!job || !step)
        return NULL;
    char *name = memory_printf("slurm-%.20s.%.20s%s%.9s", job, step, restarts ? "-restart" : "",
                               restarts ? restarts : "");
    for (char *slash; (slash = strchr(name, '/'));)
        *slash = '_';
    return name;
}

char *job_name(const struct rank *rank)
{
    static const char *const open_mpi[] = { "OMPI_MCA_orte_precondition_transports",
                                            "OMPI_MCA_ess_base_jobid", "PMIX_NAMESPACE", NULL };
    static const char *const hydra[] = { "I_MPI_HYDRA_UUID", NULL };
    static const char *const others[] = { "PMIX_NAMESPACE", "PMI_JOBID", "PALS_APID", "FLUX_JOB_ID",
                                          NULL };
    uint64_t hash = rank->count;
    const char *launcher = NULL;
    char *name;
    if (rank->source == RANK_NONE)
        return NULL;
    if (rank->source == RANK_OPEN_MPI && hash_variables(&hash, open_mpi))
        launcher = "openmpi";
    else if (rank->source == RANK_PMI && (hash_hydra_proxy(&hash) || hash_variables(&hash, hydra)))
        launcher = "hydra";
    else if ((name = slurm_name()))
        return name;
    else if (hash_variables(&hash, others))
        launcher = "job";
    return launcher ? memory_printf("%s-%012" PRIx64, launcher, hash >> 16) : NULL;
}

/*
 * A team of MPI ranks. The library is loaded at run time and no header of it is needed, so one `db`
 * works with either of the two binary interfaces that MPI libraries have, and with no MPI at all.
 * A handle is a pointer in Open MPI's and an int in MPICH's; both are passed in a register.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#include "common/memory.h"
#include "db/team/team.h"

enum {
    MPICH_WORLD = 0x44000000,
    MPICH_BYTE = 0x4c00010d,
    LARGEST_PIECE = 1 << 30,
    BUSY_TESTS = 200,
    LONGEST_NAP_NS = 1000 * 1000,
};

typedef int transfer(void *bytes, int size, uintptr_t type, int rank, int tag, uintptr_t world,
                     uintptr_t *request);

static struct {
    int (*init)(int *, char ***);
    int (*finalize)(void);
    int (*rank)(uintptr_t, int *);
    int (*size)(uintptr_t, int *);
    transfer *send, *receive;
    int (*test)(uintptr_t *request, int *is_done, void *status);
    uintptr_t world, byte;
} mpi;

/* In order of precedence: mpirun inside an allocation also inherits Slurm's variables. */
static const struct launcher {
    const char *size, *required;
    const char *libraries[4];
} launchers[] = {
    { "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", { "libmpi.so.40" } },
    { "PMI_SIZE", "PMI_RANK", { "libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12" } },
    { "SLURM_STEP_NUM_TASKS",
      "SLURM_STEP_ID",
      { "libmpi.so.40", "libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12" } },
};

/* NULL if there is none. */
static const struct launcher *find_launcher(long *size)
{
    for (size_t i = 0; i < LENGTH(launchers); i++) {
        const char *text = getenv(launchers[i].size);
        if (text && getenv(launchers[i].required)) {
            *size = strtol(text, NULL, 10);
            return &launchers[i];
        }
    }
    return NULL;
}

bool team_was_launched(void)
{
    long size;
    return find_launcher(&size) && size > 1;
}

static bool find_functions(void *library)
{
    const struct {
        const char *name;
        void *slot;
    } functions[] = { { "MPI_Init", &mpi.init },      { "MPI_Finalize", &mpi.finalize },
                      { "MPI_Comm_rank", &mpi.rank }, { "MPI_Comm_size", &mpi.size },
                      { "MPI_Isend", &mpi.send },     { "MPI_Irecv", &mpi.receive },
                      { "MPI_Test", &mpi.test } };
    for (size_t i = 0; i < LENGTH(functions); i++) {
        const void *function = dlsym(library, functions[i].name);
        if (!function)
            return false;
        memcpy(functions[i].slot, &function, sizeof function);
    }
    const void *world = dlsym(library, "ompi_mpi_comm_world");
    mpi.world = world ? (uintptr_t)world : MPICH_WORLD;
    mpi.byte = world ? (uintptr_t)dlsym(library, "ompi_mpi_byte") : MPICH_BYTE;
    return true;
}

static bool load(const struct launcher *launcher, struct error *err)
{
    const char *named = getenv("TVIEW_MPI_LIBRARY");
    const struct launcher own = { .libraries = { named } };
    const char *const *names = (named && *named ? &own : launcher)->libraries;
    error_format(err, "an MPI launcher started this, but its library cannot be used");
    for (size_t i = 0; i < LENGTH(own.libraries) && names[i]; i++) {
        void *library = dlopen(names[i], RTLD_NOW | RTLD_GLOBAL); /* its plug-ins need it */
        if (library && find_functions(library))
            return true;
        if (!i)
            error_append(err, ": %s", dlerror());
    }
    error_append(err, "\nname it in TVIEW_MPI_LIBRARY, or build without the launcher");
    return false;
}

/* MPI's own wait would spin, and take a shared core from a rank that has work. */
static void wait_for(uintptr_t *request)
{
    uint64_t status[8];
    int is_done = 0;
    for (long tests = 0; mpi.test(request, &is_done, status), !is_done; tests++) {
        const long nap = (tests - BUSY_TESTS) * 1000;
        if (nap > 0)
            nanosleep(&(struct timespec){ .tv_nsec = nap < LONGEST_NAP_NS ? nap : LONGEST_NAP_NS },
                      NULL);
    }
}

/* A size of 0 means no transfer. By default an error in MPI ends the job. */
static void move(uint32_t to, const uint8_t *out, size_t out_size, uint32_t from, uint8_t *in,
                 size_t in_size)
{
    for (size_t done = 0; done < out_size || done < in_size; done += LARGEST_PIECE) {
        uintptr_t sending = 0, receiving = 0;
        if (done < in_size)
            mpi.receive(in + done,
                        in_size - done < LARGEST_PIECE ? (int)(in_size - done) : LARGEST_PIECE,
                        mpi.byte, (int)from, 0, mpi.world, &receiving);
        if (done < out_size) {
            mpi.send((uint8_t *)out + done,
                     out_size - done < LARGEST_PIECE ? (int)(out_size - done) : LARGEST_PIECE,
                     mpi.byte, (int)to, 0, mpi.world, &sending);
            wait_for(&sending);
        }
        if (done < in_size)
            wait_for(&receiving);
    }
}

static void exchange(struct team *team, uint32_t to, const struct buffer *out, uint32_t from,
                     struct buffer *in)
{
    (void)team;
    const bool sends = to != TEAM_NOBODY, receives = from != TEAM_NOBODY;
    uint64_t out_size = sends ? out->size : 0, in_size = 0;
    move(to, (uint8_t *)&out_size, sends * sizeof out_size, from, (uint8_t *)&in_size,
         receives * sizeof in_size);
    if (receives)
        in->size = 0;
    move(to, sends ? out->bytes : NULL, out_size, from, receives ? buffer_room(in, in_size) : NULL,
         in_size);
    if (receives)
        in->size = in_size;
}

bool team_join_mpi(struct team *team, struct error *err)
{
    long launched = 0;
    int rank = 0, size = 0;
    const struct launcher *launcher = find_launcher(&launched);
    if (!launcher)
        return error_set(err, "no MPI launcher started this");
    if (!load(launcher, err))
        return false;
    mpi.init(NULL, NULL);
    mpi.rank(mpi.world, &rank);
    mpi.size(mpi.world, &size);
    *team = (struct team){ (uint32_t)rank, (uint32_t)size, false, exchange, NULL };
    if (size == launched)
        return true;
    mpi.finalize();
    return error_set(err,
                     "the launcher started %ld ranks, but the MPI library sees %d, so they do not "
                     "belong together\nname the right library in TVIEW_MPI_LIBRARY",
                     launched, size);
}

void team_leave_mpi(struct team *team)
{
    mpi.finalize();
    *team = TEAM_OF_ONE;
}

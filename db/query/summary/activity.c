#include "db/query/summary/activity.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/pattern.h"
#include "common/progress.h"
#include "db/query/code.h"
#include "db/query/collected.h"
#include "db/query/waiting.h"

struct meaning {
    bool is_known, is_work, is_lock, is_contended, is_runtime, is_systems, has_module;
    enum activity activity;
};

const char *activity_name(enum activity activity)
{
    static const char *const names[] = { "computing", "MPI", "OpenMP waits", "I/O",
                                         "system",    "GPU", "blocked",      "measuring" };
    return names[activity];
}

static enum activity of_system(const char *name)
{
    static const char
        io[] = "read|write|read_*|write_*|pread*|pwrite*|readv|writev|open|open64*|openat*|"
               "close|close_*|lseek*|llseek|fsync|fdatasync|fread*|fwrite*|fopen*|fclose|fflush|"
               "IO_*|gfortran_st_*|gfortran_transfer_*|send|sendto|sendmsg|sendfile*|"
               "recv|recvfrom|recvmsg|copy_file_range|getdents*",
        blocked[] =
            "<blocked>|*sleep|poll|ppoll|epoll_*wait*|select|pselect|pause|wait|wait4|"
            "waitpid|waitid|sigsuspend|sigtimedwait|*futex*|*lock_wait*|pthread_cond_*wait*|"
            "pthread_*join*|pthread_barrier_wait|*sem_*wait*|accept*|flock",
        system[] = "<starting>|mmap*|munmap|mremap|brk|madvise|mprotect|sched_yield|"
                   "ioctl|syscall|"
                   "fork|Fork|vfork|execve|*stat|*stat64|fstatat*|dl_*|dlopen*|clock_gettime|kill|"
                   "getpid|getppid|getrusage|unlink|mkdir|rename";
    return glob_matches_any(io, name)        ? IN_IO
           : glob_matches_any(blocked, name) ? BLOCKED
           : glob_matches_any(system, name)  ? IN_SYSTEM
                                             : COMPUTING;
}

static struct meaning understand(struct database *db, uint32_t number)
{
    const struct scope scope = database_scope(db, number);
    const char *name = database_string(db, scope.name), *plain = waiting_plain_name(name),
               *module = module_name(db, scope.module);
    struct meaning meaning = {
        .is_known = true,
        .is_work = waiting_pauses(name),
        .is_systems = collected_is_systems(db, &scope) || glob_matches_any("*@plt", name),
        .has_module = scope.module,
        .is_contended = glob_matches_any(
            "pthread_spin_lock|*lll_lock_wait*|*futex*|<omp lock wait>|<omp critical wait>", plain),
        .is_lock = glob_matches_any(
                       "pthread_mutex_*lock|pthread_rwlock_*lock|pthread_spin_lock|<omp lock wait>|"
                       "<omp critical wait>",
                       plain) &&
                   !strstr(plain, "unlock"),
        .is_runtime = glob_matches_any("libgomp*|libomp*|libiomp*", module),
    };
    if (strcmp(name, "<measuring>") == 0)
        meaning.activity = MEASURING;
    else if (waiting_is_mpi(name, module) || glob_matches_any("libmpi*+0x*", name))
        meaning.activity = strcasestr(name, "mpi_file_") ? IN_IO : IN_MPI;
    else if (glob_matches_any(
                 "<omp idle>|<omp *wait>|<omp barrier*|GOMP_barrier*|gomp_*barrier*|kmp*_barrier*",
                 plain) &&
             !meaning.is_work)
        meaning.activity = IN_OPENMP;
    else if (glob_matches_any("<gpu *|cu*Synchronize*|cudaMemcpy*|cuMemcpy*", name) ||
             glob_matches_any("libcuda*", module))
        meaning.activity = IN_GPU;
    else if (glob_matches_any("[[]kernel*|vmlinux*", module))
        meaning.activity = IN_SYSTEM;
    else if (meaning.is_systems || glob_matches_any("libhpcrun*", module))
        meaning.activity = of_system(plain);
    return meaning;
}

/* The outermost call that means anything decides, until a task or a region begins below it. */
static void enter(struct place *place, const struct meaning *frame)
{
    if (frame->is_work || (place->is_runtime && !frame->is_runtime && !frame->activity))
        place->activity = place->is_in_lock = place->is_contended = 0;
    place->is_in_region |= frame->is_work;
    const bool is_open = place->activity == COMPUTING;
    if (is_open)
        place->activity = frame->activity     ? frame->activity
                          : frame->is_runtime ? IN_OPENMP
                                              : COMPUTING;
    place->is_runtime = frame->is_runtime && (is_open || place->is_runtime) && !frame->activity;
    place->is_in_lock |= frame->is_lock && (is_open || place->activity == IN_OPENMP);
    place->is_contended |= place->is_in_lock && frame->is_contended;
    if (place->is_contended && place->activity == COMPUTING)
        place->activity = BLOCKED;
    if (frame->activity == MEASURING) {
        place->activity = MEASURING;
        place->is_in_lock = place->is_contended = 0;
    }
}

/* What the system's code does is the work of the function that called it. */
static void find_owner(struct place *place, const struct context *context,
                       const struct meaning *frame)
{
    const bool is_real = context->kind == KIND_FUNCTION,
               is_service = place->activity == IN_IO || place->activity == IN_SYSTEM ||
                            (frame->is_systems && frame->has_module);
    if (is_service ? is_real && !place->has_owner : is_real || place->is_in_system) {
        place->caller = place->function;
        place->function = context->scope;
    }
    place->is_in_callee = place->function != context->scope;
    place->is_in_system = is_service && (is_real || place->is_in_system);
    place->has_owner |= !is_service && !frame->is_systems;
}

struct place *activity_of_all(struct database *db)
{
    const uint64_t count = database_overview(db)->contexts;
    struct place *places = memory_new(count, sizeof *places);
    struct meaning *meanings = memory_new(database_scope_count(db), sizeof *meanings);
    database_load_tree(db, UINT32_MAX);
    for (uint32_t at = 1; at < count && progress_step("summing up", at, count); at++) {
        const struct context context = database_context(db, at);
        struct place *place = &places[at];
        *place = places[context.parent];
        place->loop = context.kind == KIND_LOOP       ? at
                      : context.kind == KIND_FUNCTION ? 0
                                                      : place->loop;
        if (place->is_own_code && context.kind != KIND_INSTRUCTION)
            place->own_line = context.kind == KIND_LOOP ? 0 : at;
        if (!kind_is_frame(context.kind))
            continue;
        if (!meanings[context.scope].is_known)
            meanings[context.scope] = understand(db, context.scope);
        enter(place, &meanings[context.scope]);
        find_owner(place, &context, &meanings[context.scope]);
        place->is_own_code = !meanings[context.scope].is_systems;
        place->own_line = place->is_own_code ? 0 : place->own_line;
    }
    free(meanings);
    return places;
}

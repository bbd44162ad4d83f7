/*
 * The OpenMP runtime that a call would have reached without the wrappers. A process can have
 * several, as when Python's modules each bring their own.
 */
#ifndef MEASURE_OMP_LIBRARY_H
#define MEASURE_OMP_LIBRARY_H

#include <stdbool.h>

/* clang-format off */
/* They take a body and its data first, and return when the region has ended. */
#define GOMP_REGIONS(X)                                                                            \
    X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections)                         \
    X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided)        \
    X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_dynamic)                       \
    X(GOMP_parallel_loop_nonmonotonic_guided) X(GOMP_parallel_loop_nonmonotonic_runtime)           \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
/* Before GCC 4.9: the caller then runs the body, and calls GOMP_parallel_end. */
#define GOMP_STARTS(X)                                                                             \
    X(GOMP_parallel_start) X(GOMP_parallel_sections_start) X(GOMP_parallel_loop_static_start)      \
    X(GOMP_parallel_loop_dynamic_start) X(GOMP_parallel_loop_guided_start)                         \
    X(GOMP_parallel_loop_runtime_start)
/* With at most one argument. */
#define GOMP_WAITS(X)                                                                              \
    X(GOMP_barrier, AT_BARRIER) X(GOMP_barrier_cancel, AT_BARRIER) X(GOMP_loop_end, AT_BARRIER)    \
    X(GOMP_loop_end_cancel, AT_BARRIER) X(GOMP_sections_end, AT_BARRIER)                           \
    X(GOMP_sections_end_cancel, AT_BARRIER) X(GOMP_single_copy_start, AT_BARRIER)                  \
    X(GOMP_single_copy_end, AT_BARRIER) X(GOMP_workshare_task_reduction_unregister, AT_BARRIER)    \
    X(GOMP_taskwait, AT_TASK_WAIT) X(GOMP_taskwait_depend, AT_TASK_WAIT)                           \
    X(GOMP_taskgroup_end, AT_TASK_WAIT)                                                            \
    X(GOMP_critical_start, AT_CRITICAL) X(GOMP_critical_name_start, AT_CRITICAL)                   \
    X(GOMP_ordered_start, AT_ORDERED) X(GOMP_atomic_start, AT_LOCK) X(omp_set_lock, AT_LOCK)       \
    X(omp_set_lock_, AT_LOCK) X(omp_set_nest_lock, AT_LOCK) X(omp_set_nest_lock_, AT_LOCK)
/* They take a task's function first. */
#define GOMP_TASKS(X) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)
#define KMP_FORKS(X) X(__kmpc_fork_call) X(__kmpc_fork_teams)
/* They take the place of their directive first. */
#define TARGET_DIRECTIVES(X)                                                                       \
    X(__tgt_target_kernel) X(__tgt_target_kernel_nowait) X(__tgt_target_mapper)                    \
    X(__tgt_target_nowait_mapper) X(__tgt_target_teams_mapper) X(__tgt_target_teams_nowait_mapper) \
    X(__tgt_target_data_begin_mapper) X(__tgt_target_data_begin_nowait_mapper)                     \
    X(__tgt_target_data_end_mapper) X(__tgt_target_data_end_nowait_mapper)                         \
    X(__tgt_target_data_update_mapper) X(__tgt_target_data_update_nowait_mapper)

#define OMP_FUNCTIONS(X)                                                                           \
    GOMP_REGIONS(X) GOMP_STARTS(X) GOMP_WAITS(X) GOMP_TASKS(X) KMP_FORKS(X) X(GOMP_parallel_end)   \
    X(GOMP_target_ext) X(__kmpc_omp_target_task_alloc) X(omp_get_thread_num)                       \
    X(omp_get_num_threads) X(omp_get_num_devices) X(__tgt_register_lib) TARGET_DIRECTIVES(X)

enum omp_function {
#define X(name, ...) NEXT_##name,
    OMP_FUNCTIONS(X)
#undef X
    OMP_FUNCTION_COUNT
};
/* clang-format on */

struct omp_library {
    bool has_ompt; /* though it also has libgomp's functions */
    void *functions[OMP_FUNCTION_COUNT];
};

/*
 * The one that the code at `address` is bound to. If that is not known, `likely` serves
 * unless it is NULL. Ends the process, as the loader would, if no library has the function.
 */
const struct omp_library *omp_library_for(enum omp_function function, const void *address,
                                          const struct omp_library *likely);
/* May be NULL. */
const struct omp_library *omp_library_latest(void);

#endif

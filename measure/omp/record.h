/* omptp's rows in the log. Each function is for the thread's own use. */
#ifndef MEASURE_OMP_RECORD_H
#define MEASURE_OMP_RECORD_H

#include "measure/omp/state.h"

/* While the process starts. */
void omp_record_declare(void);
/* Before a thread's first region. */
void omp_record_begin_thread(struct omp_thread *own, bool is_first);

/* Each gives NULL if it cannot be recorded. */
struct share *omp_record_share(struct omp_thread *own, const struct path *region, unsigned number);
uint64_t *omp_record_add_pause(struct omp_thread *own, const struct share *share,
                               const struct path *site, enum activity kind);
/* That of the region itself. */
static inline uint64_t *omp_record_pause(struct omp_thread *own, struct share *share,
                                         enum activity kind)
{
    if (!share->pauses[kind])
        share->pauses[kind] = omp_record_add_pause(own, share, share->region, kind);
    return share->pauses[kind];
}
/* That of the place from which the thread has called the runtime. */
uint64_t *omp_record_pause_here(struct omp_thread *own, struct share *share, enum activity kind);
/* Likewise, but without the frames between the region and that place: tasks often recurse. */
uint64_t *omp_record_pause_at(struct omp_thread *own, struct share *share, enum activity kind,
                              const void *return_address);

/* It counts until the end of the process, unless another begins or its begin is zeroed. */
void omp_record_stretch_begins(struct omp_thread *own, const struct share *share,
                               enum activity activity, uint64_t site, uint64_t begin);
void omp_record_opening(struct omp_thread *own, struct team *team, const struct share *share);
void omp_record_instance(struct omp_thread *own, struct team *team, struct share *share,
                         uint64_t end, uint64_t imbalance);
/* For the trace, if there is one. The thread was at the node `before` until then. */
void omp_record_stretch(struct omp_thread *own, uint64_t node, uint64_t begin, uint64_t end,
                        uint64_t before);

#endif

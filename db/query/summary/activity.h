/* What kind of thing a thread does at each context, told by the names on its call path. */
#ifndef DB_QUERY_SUMMARY_ACTIVITY_H
#define DB_QUERY_SUMMARY_ACTIVITY_H

#include "db/store/database.h"

enum activity {
    COMPUTING,
    IN_MPI,
    IN_OPENMP,
    IN_IO,
    IN_SYSTEM,
    IN_GPU,
    BLOCKED,
    MEASURING,
    ACTIVITIES
};

struct place {
    uint32_t activity : 3;
    uint32_t is_in_lock : 1;   /* below a call that takes one */
    uint32_t is_contended : 1; /* and there it spins, or has gone to the kernel */
    uint32_t is_runtime : 1;   /* in OpenMP's own code, which what it calls need not be */
    uint32_t is_in_region : 1; /* of OpenMP */
    uint32_t is_own_code : 1;  /* not a system's library or header */
    uint32_t has_owner : 1;    /* a frame of own code is on its path */
    uint32_t is_in_system : 1; /* no such frame follows the innermost real one of the system */
    uint32_t is_in_callee : 1; /* the innermost frame, real or inlined, is not that of `function` */
    /* The scope of the innermost frame of own code that is not inlined in own code. Without any,
     * that of the innermost real frame. */
    uint32_t function;
    uint32_t caller;   /* likewise, of the next */
    uint32_t loop;     /* the context of the innermost loop in the innermost real frame, or 0 */
    uint32_t own_line; /* the context of a line of own code, or of its call of other code; or 0 */
};

/* By context. The caller frees it. */
struct place *activity_of_all(struct database *db);
const char *activity_name(enum activity activity);

#endif

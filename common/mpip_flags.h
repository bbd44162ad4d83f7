/* The MPIP variable, as mpiP's users write it. The runtime and the report each heed their part. */
#ifndef COMMON_MPIP_FLAGS_H
#define COMMON_MPIP_FLAGS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define MPIP_VARIABLE "MPIP"

enum { MPIP_DEEPEST = 64 };

struct mpip_flags {
    bool concise, verbose, details, fixed_point, whole_paths;
    bool collectives, point_to_point, pairs; /* further sections */
    bool starts_paused, has_no_report;
    unsigned depth;
    uint64_t large;       /* the least size that -m counts; UINT64_MAX without it */
    double least_percent; /* of a rank's MPI time, for its row of a site */
    char folder[PATH_MAX];
    char fault[64]; /* the first word that was not understood, or "" */
};

/* `text` may be NULL. */
void mpip_flags_parse(struct mpip_flags *flags, const char *text);

#endif

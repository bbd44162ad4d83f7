/* How messages speak of the collectors that count calls. */
#ifndef COMMON_FAMILIES_H
#define COMMON_FAMILIES_H

#include "common/log_format.h"

struct family {
    const char *counted, *advice; /* what it counts, and why it may have seen none */
};

static inline struct family family_of(enum log_family number)
{
    static const struct family families[LOG_FAMILIES] = {
        [LOG_MPI] = { "MPI call", "the program must call MPI_Init in a shared library" },
        [LOG_OPENMP] = { "OpenMP region",
                         "the program must open one, with its OpenMP runtime in a shared library" },
        [LOG_CUDA] = { "GPU operation", "the program must use CUDA, and find a GPU" },
        [LOG_PLUGINS] = { "event",
                          "the program must call what the collector follows, in a shared library" },
    };
    return families[number].counted ? families[number] : (struct family){ "call", "" };
}

#endif

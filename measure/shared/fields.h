/* Short forms for the fields of a table. */
#ifndef MEASURE_SHARED_FIELDS_H
#define MEASURE_SHARED_FIELDS_H

#include "common/log_format.h"
#include "measure/collector.h"

/* The collectors share the numbers of names in a stream. MPI's start at 1. */
enum { FIRST_OPENMP_NAME = 2048, FIRST_CUDA_NAME = 2112 };

#define NAMED(title)                                                                               \
    {                                                                                              \
        .name = (title), .type = LOG_FIELD_NAME                                                    \
    }
#define TEXT(title)                                                                                \
    {                                                                                              \
        .name = (title), .type = LOG_FIELD_TEXT                                                    \
    }
#define NODE(title)                                                                                \
    {                                                                                              \
        .name = (title), .type = LOG_FIELD_NODE                                                    \
    }
#define TIME(title)                                                                                \
    {                                                                                              \
        .name = (title), .type = LOG_FIELD_TIME                                                    \
    }
#define INDEX(title)                                                                               \
    {                                                                                              \
        .name = (title), .type = LOG_FIELD_INDEX                                                   \
    }
#define COUNT(title)                                                                               \
    {                                                                                              \
        .name = (title), .type = LOG_FIELD_AMOUNT                                                  \
    }
#define BYTES(title)                                                                               \
    {                                                                                              \
        .name = (title), .type = LOG_FIELD_AMOUNT, .unit = "B"                                     \
    }
#define SECONDS(title)                                                                             \
    {                                                                                              \
        .name = (title), .type = LOG_FIELD_AMOUNT, .unit = "s", .decimals = 9                      \
    }

#endif

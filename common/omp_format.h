/* The tables that omptp declares, as the views read them. docs/openmp.md explains them. */
#ifndef COMMON_OMP_FORMAT_H
#define COMMON_OMP_FORMAT_H

#include <stdbool.h>

#define OMP_SPANS_TABLE "omp-spans"
#define OMP_TOTALS_TABLE "omp-totals"
#define OMP_WORK_TABLE "omp-work"
#define OMP_PAUSES_TABLE "omp-pauses"
#define OMP_UNFINISHED_TABLE "omp-unfinished"
#define OMP_OPEN_TABLE "omp-open"
#define OMP_INSTANCES_TABLE "omp-instances"
#define OMP_EVENTS_TABLE "omp-events"

/* In the order of their markers in a log, and of omp_hot_regions' numbers. */
enum region_type {
    REGION_PARALLEL,
    REGION_TARGET,
    REGION_TO_DEVICE,
    REGION_FROM_DEVICE,
    REGION_TEAMS, /* which that tool lacks */
    REGION_TYPES
};

static inline bool region_has_team(enum region_type type)
{
    return type == REGION_PARALLEL || type == REGION_TEAMS;
}

/* What a thread does in a region, or before it. */
enum activity {
    WORKING,
    AT_BARRIER,
    AT_TASK_WAIT,
    AT_LOCK,
    AT_CRITICAL,
    AT_ORDERED,
    STARTING, /* from the region's begin until the thread works in it */
    IDLE,     /* from the end of its previous region until that begin */
    ACTIVITIES,
};

extern const char *const omp_type_names[REGION_TYPES], *const omp_activity_names[ACTIVITIES];
/* A region's frame has one of these, " at " and its place for a name. */
extern const char *const omp_frame_names[REGION_TYPES];

enum { OMP_SPAN_BEGIN, OMP_SPAN_END, OMP_SPAN_TIME, OMP_SPAN_FIELDS };

enum {
    REGION_PATH,
    REGION_TYPE,
    REGION_CALLS,
    REGION_BYTES,
    REGION_TIME,
    REGION_LEAST,
    REGION_MOST,
    REGION_IMBALANCE,
    REGION_THREADS,
    REGION_FIELDS,
};

enum { WORK_PATH, WORK_MEMBER, WORK_CALLS, WORK_TIME, WORK_NESTED, WORK_TASKS, WORK_FIELDS };

enum {
    PAUSE_SITE,
    PAUSE_PATH,
    PAUSE_MEMBER,
    PAUSE_KIND,
    PAUSE_COUNT,
    PAUSE_WAIT,
    PAUSE_IDLE,
    PAUSE_FIELDS
};

/* The stretch that a member was in when its process ended. */
enum {
    OPEN_SITE,
    OPEN_PATH,
    OPEN_MEMBER,
    OPEN_KIND,
    OPEN_WORK,
    OPEN_WAIT,
    OPEN_BEGIN,
    OPEN_FIELDS
};

/* An unfinished one has the same. */
enum {
    INSTANCE_PATH,
    INSTANCE_TYPE,
    INSTANCE_BEGIN,
    INSTANCE_END,
    INSTANCE_TIME,
    INSTANCE_BYTES,
    INSTANCE_IMBALANCE,
    INSTANCE_THREADS,
    INSTANCE_FIELDS,
};

#endif

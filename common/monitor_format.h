/* What sysmon records. docs/formats.md specifies the file, and docs/resources.md explains the
 * tables. */
#ifndef COMMON_MONITOR_FORMAT_H
#define COMMON_MONITOR_FORMAT_H

#include <stdint.h>

#define MONITOR_FILE "monitor" /* beside the launch record */

enum monitor_kind {
    MONITOR_PROCESS = 1,
    MONITOR_HOST,
    MONITOR_AFFINITY,
    MONITOR_OTHER,
    MONITOR_START /* as a process's */
};

/* The values of a process and of another; of a host; and of an affinity. */
enum {
    USE_RESIDENT,
    USE_CPU,
    USE_READ,
    USE_WRITTEN,
    USE_FAULTS,
    USE_SWITCHES,
    USE_PEAK,
    USE_VALUES
};
enum { HOST_AVAILABLE, HOST_LOAD /* in hundredths */, HOST_MEMORY, HOST_CPUS };
enum { AFFINITY_THREAD };
enum { OTHER_PID = USE_READ, OTHER_WATCHED = USE_WRITTEN };

struct monitor_record {
    uint32_t kind;
    uint32_t pid;  /* of a measured process */
    uint64_t time; /* on CLOCK_MONOTONIC */
    uint64_t values[USE_VALUES];
    char text[112];    /* a list of CPUs; or another process's user, a space and its name */
    uint64_t checksum; /* of the rest */
};

_Static_assert(sizeof(struct monitor_record) == 192, "the layout is part of the format");

#define PROCESSES_TABLE "sys-processes" /* has the values of a process */
#define HOSTS_TABLE "sys-hosts" /* of a host: the least that was available, and the most load */
#define OTHERS_TABLE "sys-others"
#define AFFINITY_TABLE "sys-affinity"
#define AFFINITY_DESCRIPTION "the CPUs on which each thread may run, from a time on"
#define RESIDENT_TRACK "resident memory"

enum {
    OTHERS_NAME,
    OTHERS_USER,
    OTHERS_PID,
    OTHERS_CPU,
    OTHERS_WATCHED,
    OTHERS_PEAK,
    OTHERS_FIELDS
};
enum { AFFINITY_TIME, AFFINITY_CPUS, AFFINITY_FIELDS };

#endif

#include "db/sources/pulse.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"

#define PATIENCE_NS (6 * NS_PER_S)

bool pulse_is_recent(const struct log_launch *launch)
{
    return launch->heartbeat_real + PATIENCE_NS > clock_ns(CLOCK_REALTIME);
}

bool pulse_has_seen(const struct log_launch *launch, const struct log_header *process)
{
    const uint64_t recorded = process->start_real + process->end_time;
    const uint64_t latest = recorded > process->seen_alive ? recorded : process->seen_alive;
    return latest + PATIENCE_NS / 2 > launch->heartbeat_real;
}

/* One that has ended keeps its pid until it is waited for, which in a container may be never. */
static bool is_exiting(pid_t pid)
{
    enum { FLAGS_FIELD = 7, THREADS_FIELD = 18 /* after the name */, PF_EXITING = 4 };
    char path[32], text[1024] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    const int fd = file_open(path, &(struct error){ 0 });
    char *rest = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    if (fd >= 0)
        close(fd);
    unsigned long fields[THREADS_FIELD + 1] = { 0 };
    for (size_t i = 0; rest && i < LENGTH(fields); i++)
        fields[i] = strtoul(strsep(&rest, " "), NULL, 10);
    return fields[FLAGS_FIELD] & PF_EXITING && fields[THREADS_FIELD] <= 1;
}

bool pulse_is_gone(const char *host, uint32_t pid)
{
    char own[sizeof((struct log_launch *)0)->host] = "";
    gethostname(own, sizeof own - 1);
    return strcmp(own, host) == 0 && (pid_t)pid > 0 &&
           (is_exiting((pid_t)pid) || (kill((pid_t)pid, 0) != 0 && errno == ESRCH));
}

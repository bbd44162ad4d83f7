#include "measure/process_status.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "measure/shared/usage.h"

bool process_status_read(const char *folder, struct process_status *status)
{
    enum {
        PARENT = 1,
        GROUP = 2,
        FOREGROUND = 5,
        FLAGS = 6,
        MINOR = 7,
        CHILDRENS = 8,
        MAJOR = 9,
        USER = 11,
        SYSTEM = 12,
        START = 19,
        RESIDENT = 21,
        FIELDS
    };
    enum { EXITING = 4 };
    char text[1024];
    uint64_t fields[FIELDS] = { 0 };
    usage_read(folder, "stat", text, sizeof text);
    char *name = strchr(text, '('), *rest = strrchr(text, ')');
    if (!name || !rest || !rest[1])
        return false;
    *rest = '\0';
    rest += 2;
    for (size_t i = 0; rest && i < FIELDS; i++)
        fields[i] = usage_number(strsep(&rest, " "));
    *status = (struct process_status){ "",
                                       fields[MINOR] + fields[MAJOR],
                                       (fields[USER] + fields[SYSTEM]) *
                                           (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK)),
                                       fields[RESIDENT] * (uint64_t)getpagesize(),
                                       fields[START],
                                       (uint32_t)fields[PARENT],
                                       fields[CHILDRENS],
                                       fields[FLAGS] & EXITING,
                                       fields[GROUP] == fields[FOREGROUND] };
    snprintf(status->name, sizeof status->name, "%s", name + 1);
    return true;
}

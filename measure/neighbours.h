/* The busy processes of this host that are not the job's. Only their names are recorded. */
#ifndef MEASURE_NEIGHBOURS_H
#define MEASURE_NEIGHBOURS_H

#include <stdbool.h>

#include "common/monitor_format.h"

struct neighbours;

/* Notes what all have used so far. `folder` is a launcher's, in the job's run. */
struct neighbours *neighbours_create(const char *folder);
void neighbours_destroy(struct neighbours *neighbours);
/* Now and then, or if `is_last`: reports each that has been busy since, with its totals. */
void neighbours_look(struct neighbours *neighbours, bool is_last,
                     void (*report)(void *state, struct monitor_record *record), void *state);

#endif

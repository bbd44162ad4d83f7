/* What comes before and after a measured program: for `measure`, and for a static program itself.
 */
#ifndef MEASURE_LAUNCH_H
#define MEASURE_LAUNCH_H

#include "measure/events.h"
#include "measure/run.h"

struct launch {
    struct events events;
    const char *output; /* NULL for the default */
    bool trace, quiet, paused;
    int pause_signal; /* 0 for none */
    char **command;
    bool is_alone; /* no launcher process stays beside the program */
    struct run run;
};

bool launch_set_pause_signal(struct launch *launch, const char *name, struct error *err);
/* Fills in, from the MEASURE_ variables, what no option has set. */
bool launch_read_environment(struct launch *launch, struct error *err);
/* Checks the events, creates the run and puts the runtime's settings into the environment. */
bool launch_begin(struct launch *launch, struct error *err);
/* After launch_begin failed: a full disk must not cost a job its turn, so that is only a warning.
 */
bool launch_goes_on_unmeasured(const struct launch *launch, const struct error *err);
void launch_summarise(const struct launch *launch);

#endif

/* For --report and --view: shows the run once its program has ended, and once for all its ranks. */
#ifndef MEASURE_FINALE_H
#define MEASURE_FINALE_H

#include "measure/run.h"

struct finale {
    enum { FINALE_NONE, FINALE_REPORT, FINALE_VIEW } kind;
    char **environment;
};

/* Before the environment is changed for the program. */
void finale_prepare(struct finale *finale);
/* With all signals blocked. What fails is a warning, since the status must stay the program's. */
void finale_show(struct finale *finale, const struct run *run);

#endif

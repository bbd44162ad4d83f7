/* One progress bar on stderr: drawn only on a terminal, and only once work has taken a while. */
#ifndef COMMON_PROGRESS_H
#define COMMON_PROGRESS_H

#include <stdint.h>

/* Cheap enough to call per item. Call from one thread. */
void progress_show(const char *activity, uint64_t done, uint64_t total);
/* Erases the bar, if one is drawn. */
void progress_clear(void);

#endif

/* Memory that is never freed, and is not the program's. Takes no lock, and is async-signal-safe. */
#ifndef MEASURE_RUNTIME_LASTING_H
#define MEASURE_RUNTIME_LASTING_H

#include <stddef.h>

/* Zeroed and aligned to 8 bytes, or NULL. */
void *lasting_allocate(size_t size);

#endif

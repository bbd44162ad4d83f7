/* What the loader has bound a module's imports to. Takes none of its locks. */
#ifndef MEASURE_OMP_IMPORTS_H
#define MEASURE_OMP_IMPORTS_H

#include "measure/runtime/modules.h"

/* A function of another module, and not ours, whose name has one of these starts; or NULL. */
const void *imports_find_bound(const struct module *module, const char *const *starts);

#endif

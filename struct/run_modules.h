/* The modules that the stacks of a measured run pass through. */
#ifndef STRUCT_RUN_MODULES_H
#define STRUCT_RUN_MODULES_H

#include "common/run_folder.h"
#include "struct/outline.h"

struct run_modules {
    struct run_files files;
    const char *folder; /* of the run */
    struct string_table ids;
    struct measured_module *list; /* by path */
    size_t capacity;
    bool is_complete; /* all logs could be read */
};

/* `path` is one for which run_is_at holds. Logs that cannot be read are reported on stderr. */
void run_modules_read(struct run_modules *modules, const char *path);
void run_modules_free(struct run_modules *modules);
/* A structure file of the module in `folder`, or NULL. The caller frees `*path` too. */
struct outline *run_modules_find_structure(const struct measured_module *module, const char *folder,
                                           char **path);

#endif

/* Finds a measured module again. Only its id counts, never its name. */
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/log_format.h"
#include "common/memory.h"
#include "struct/outline.h"

/* Frees `path`, unless it is returned. */
static char *if_same(const char *id, char *path)
{
    char found[MODULE_ID_SIZE];
    struct error ignored;
    if (outline_binary_id(path, found, &ignored) && strcmp(found, id) == 0)
        return path;
    free(path);
    return NULL;
}

char *outline_locate(const struct measured_module *module, const struct string_table *runs,
                     struct error *err)
{
    char *found = if_same(module->id, memory_string(module->path));
    for (uint32_t i = 0; !found && i < module->paths.count; i++)
        found = if_same(module->id, memory_string(module->paths.texts[i]));
    for (uint32_t i = 0; !found && i < runs->count; i++)
        found = if_same(module->id,
                        memory_printf("%s/%s" SAVED_MODULE_SUFFIX, runs->texts[i], module->id));
    if (!found)
        found = if_same(module->id, path_join(".", path_base(module->path)));
    if (!found)
        error_format(err, "%s %s", module->path,
                     file_exists(module->path) ? "has changed since it was measured"
                                               : "no longer exists");
    return found;
}

void measured_module_add_path(struct measured_module *module, const char *path)
{
    path = string_table_keep(&module->paths, path);
    if (!module->path || strcmp(path, module->path) < 0)
        module->path = path;
}

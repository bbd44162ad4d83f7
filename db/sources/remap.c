#include "db/sources/remap.h"

#include <string.h>

#include "common/memory.h"

bool remap_check(const char *rule, struct error *err)
{
    return (*rule != '=' && strchr(rule, '=')) ||
           error_set(err, "it is OLD=NEW, as in /build=/home/me/src");
}

char *remap_by(const char *rule, const char *path)
{
    size_t length = strcspn(rule, "=");
    const char *now = rule + length + 1;
    length -= rule[length - 1] == '/';
    return strncmp(path, rule, length) == 0 && (path[length] == '/' || !path[length])
               ? memory_printf("%s%s", now, path + length)
               : NULL;
}

char *remap_path(const struct string_table *rules, const char *path)
{
    char *now = NULL;
    for (uint32_t i = 0; !now && rules && i < rules->count; i++)
        now = remap_by(rules->texts[i], path);
    return now ? now : memory_string(path);
}

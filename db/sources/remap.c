#include "db/sources/remap.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

bool remap_check(const char *rule, struct error *err)
{
    return (*rule != '=' && strchr(rule, '=')) ||
           error_set(err, "it is OLD=NEW, as in /build=/home/me/src");
}

size_t remap_old_length(const char *rule)
{
    const size_t length = strcspn(rule, "=");
    return length - (rule[length - 1] == '/');
}

char *remap_by(const char *rule, const char *path)
{
    const size_t length = remap_old_length(rule);
    const char *now = strchr(rule, '=') + 1;
    return strncmp(path, rule, length) == 0 && (path[length] == '/' || !path[length])
               ? memory_printf("%s%s", now, path + length)
               : NULL;
}

char *remap_path(const struct string_table *rules, const char *path)
{
    char *now = NULL;
    for (size_t i = 0, longest = 0; rules && i < rules->count; i++) {
        const size_t length = remap_old_length(rules->texts[i]);
        char *moved = length >= longest ? remap_by(rules->texts[i], path) : NULL;
        if (moved) {
            free(now);
            now = moved;
            longest = length;
        }
    }
    return now ? now : memory_string(path);
}

/* A line is a setting's name and its value, perhaps after `off`. */
#include "db/query/lens_file.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "db/sources/stream.h"

#define OFF "off "

enum { MOST_SETTINGS = 1000 };

char *lens_file_default(void)
{
    const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (base && *base == '/')
        return memory_printf("%s/tview/settings", base);
    return home && *home ? memory_printf("%s/.config/tview/settings", home) : NULL;
}

static bool read_line(struct lens *lens, char *line, struct error *err)
{
    const bool is_off = strncmp(line, OFF, strlen(OFF)) == 0;
    char *value = line + (is_off ? strlen(OFF) : 0);
    const char *name = strsep(&value, " \t");
    enum setting_kind kind = SET_FILTER;
    while (kind < SETTING_KINDS && strcmp(setting_name(kind), name) != 0)
        kind++;
    if (kind == SETTING_KINDS || !value)
        return error_set(err, "'%.40s' is not a setting with a value", name);
    if (lens->count >= MOST_SETTINGS)
        return error_set(err, "there are more than %d settings", MOST_SETTINGS);
    value += strspn(value, " \t");
    if ((kind == SET_FORMULA && !derived_check(value, err)) || !lens_add(lens, kind, value, err))
        return false;
    lens->settings[lens->count - 1].is_off = is_off;
    lens->settings[lens->count - 1].is_optional = true;
    return true;
}

bool lens_file_read(struct lens *lens, const char *path, struct error *err)
{
    const int fd = file_open(path, err);
    if (fd < 0)
        return false;
    struct stream *stream = stream_create(fd, path);
    struct error cause;
    bool ok = true;
    for (char *line; ok && (line = stream_line(stream));) {
        line += strspn(line, " \t");
        ok = !*line || *line == '#' || read_line(lens, line, &cause) ||
             stream_reject(stream, err, "%.400s\ncorrect or remove that line", cause.text);
    }
    if (ok && stream_failure(stream))
        ok = error_set(err, "%s", stream_failure(stream)->text);
    stream_destroy(stream);
    return ok;
}

bool lens_file_write(const struct lens *lens, const struct overview *overview, const char *path,
                     struct error *err)
{
    struct buffer text = { 0 };
    buffer_printf(&text, "# Filters, formulas and layout; see tview(1).\n");
    for (size_t i = 0; i < lens->count; i++) {
        const struct setting *setting = &lens->settings[i];
        char *value = setting->kind == SET_FORMULA ? derived_with_names(setting->value, overview)
                                                   : memory_string(setting->value);
        if (setting->kind >= SET_FILTER)
            buffer_printf(&text, "%s%s %.*s\n", setting->is_off ? OFF : "",
                          setting_name(setting->kind), (int)strcspn(value, "\r\n"), value);
        free(value);
    }
    char *real = realpath(path, NULL); /* it may be a link into the user's other settings */
    char *folder = memory_printf("%.*s.", (int)(path_base(path) - path), path);
    const bool ok = file_make_folders(folder, err) &&
                    file_replace(real ? real : path, text.bytes, text.size, err);
    free(real);
    free(folder);
    buffer_free(&text);
    return ok;
}

/*
 * A line is a setting's name and its value, perhaps after `off`. Values hold names from other
 * people's databases, so `\xNN` stands for any byte that a line or a terminal would not keep.
 */
#include "db/query/lens_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/sources/stream.h"

#define BLANKS " \t"

enum { MOST_SETTINGS = 1000, LONGEST_VALUE = 4096, LARGEST_FILE = STREAM_HEAD_SIZE };

char *lens_file_default(void)
{
    const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (base && *base == '/')
        return memory_printf("%s/tview/settings", base);
    return home && *home ? memory_printf("%s/.config/tview/settings", home) : NULL;
}

static bool check_limits(size_t count, const char *value, size_t size, struct error *err)
{
    if (count > MOST_SETTINGS)
        return error_set(err, "there are more than %d settings", MOST_SETTINGS);
    if (strlen(value) > LONGEST_VALUE)
        return error_set(err, "a value has more than %d bytes", LONGEST_VALUE);
    return size <= LARGEST_FILE ||
           error_set(err, "the settings take more than %d KiB", LARGEST_FILE / 1024);
}

/* The byte that the text starts with an escape for, or 0. */
static int escaped_byte(const char *text)
{
    return text[0] == '\\' && text[1] == 'x' && isxdigit((uint8_t)text[2]) &&
                   isxdigit((uint8_t)text[3])
               ? (int)strtol((char[]){ text[2], text[3], '\0' }, NULL, 16)
               : 0;
}

static void unescape(char *text)
{
    for (const char *from = text; *from;) {
        const int byte = escaped_byte(from);
        *text++ = (char)(byte ? byte : *from);
        from += byte ? strlen("\\xNN") : 1;
    }
    *text = '\0';
}

static void put_escaped(struct buffer *out, const char *text)
{
    struct buffer kept = { 0 };
    for (const char *c = text; *c; c++)
        buffer_printf(
            &kept, escaped_byte(c) || (*c == ' ' && (c == text || !c[1])) ? "\\x%02x" : "%c", *c);
    text_clean(out, buffer_text(&kept));
    buffer_free(&kept);
}

static const char *take_word(char **rest)
{
    const char *word = *rest;
    char *end = *rest + strcspn(*rest, BLANKS);
    *rest = end + strspn(end, BLANKS);
    *end = '\0';
    return word;
}

static bool find_kind(const char *name, enum setting_kind *kind, struct error *err)
{
    for (*kind = SET_FILTER; *kind < SETTING_KINDS; ++*kind)
        if (strcmp(setting_name(*kind), name) == 0)
            return true;
    error_format(err, "there is no setting '%.40s'; there are", name);
    for (enum setting_kind known = SET_FILTER; known < SETTING_KINDS; known++)
        error_append(err, "%s %s", known > SET_FILTER ? "," : "", setting_name(known));
    return false;
}

static bool read_line(struct lens *lens, char *rest, size_t count, struct error *err)
{
    const char *name = take_word(&rest);
    const bool is_off = strcmp(name, "off") == 0;
    enum setting_kind kind;
    if (!find_kind(is_off ? take_word(&rest) : name, &kind, err))
        return false;
    if (!*rest)
        return error_set(err, "%s needs a value", setting_name(kind));
    unescape(rest);
    if (!check_limits(count, rest, 0, err))
        return false;
    struct error cause;
    if ((kind == SET_FORMULA && !derived_check(rest, &cause)) ||
        !lens_add_saved(lens, kind, rest, is_off, &cause))
        return error_set(err, "%s: %.300s", setting_name(kind), cause.text);
    return true;
}

bool lens_file_read(struct lens *lens, const char *path, struct error *err)
{
    const int fd = file_open(path, err);
    if (fd < 0)
        return false;
    struct stream *stream = stream_create(fd, path);
    struct error cause;
    size_t size, count = 0;
    stream_head(stream, &size);
    bool ok = check_limits(0, "", size, &cause) ||
              error_set(err, "%s: %.400s; shorten or remove the file", path, cause.text);
    for (char *line; ok && (line = stream_line(stream));) {
        line += strspn(line, BLANKS);
        ok = !*line || *line == '#' || read_line(lens, line, ++count, &cause) ||
             stream_reject(stream, err, "%.400s\ncorrect or remove that line", cause.text);
    }
    if (ok && stream_failure(stream))
        ok = error_set(err, "%s", stream_failure(stream)->text);
    stream_destroy(stream);
    return ok;
}

static bool put_settings(struct buffer *out, const struct lens *lens,
                         const struct overview *overview, struct error *err)
{
    bool ok = true;
    buffer_printf(out, "# Filters, formulas and layout; see tview(1).\n");
    for (size_t i = 0, count = 0; ok && i < lens->count; i++) {
        const struct setting *setting = &lens->settings[i];
        if (setting->kind < SET_FILTER || !*setting->value)
            continue;
        char *value = setting->kind == SET_FORMULA ? derived_with_names(setting->value, overview)
                                                   : memory_string(setting->value);
        buffer_printf(out, "%s%s ", setting->is_off ? "off " : "", setting_name(setting->kind));
        put_escaped(out, value);
        buffer_printf(out, "\n");
        ok = check_limits(++count, value, out->size, err);
        free(value);
    }
    return ok;
}

bool lens_file_write(const struct lens *lens, const struct overview *overview, const char *path,
                     struct error *err)
{
    struct buffer text = { 0 };
    struct error cause;
    char *real = realpath(path, NULL); /* it may be a link into the user's other settings */
    char *folder = memory_printf("%.*s.", (int)(path_base(path) - path), path);
    const bool ok = (put_settings(&text, lens, overview, &cause) ||
                     error_set(err, "%s: is left as it was: %.400s", path, cause.text)) &&
                    file_make_folders(folder, err) &&
                    file_replace(real ? real : path, text.bytes, text.size, err);
    free(real);
    free(folder);
    buffer_free(&text);
    return ok;
}

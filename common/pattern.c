#include "common/pattern.h"

#include <assert.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"

enum { LONGEST_REGEX = 200, MOST_ANCHORS = 6 };

/*
 * The C library can take minutes and gigabytes over what is counted or repeated twice over, a
 * repeated group, a back-reference, or many anchors. Names call for none of these.
 */
static bool is_simple(const char *text)
{
    size_t anchors = 0;
    char before = '\0';
    for (const char *c = text; *c; c++) {
        const bool is_escaped = *c == '\\' && c[1];
        c += is_escaped;
        if (is_escaped ? *c >= '1' && *c <= '9'
                       : *c == '{' || (before && strchr("*+?", *c) &&
                                       strchr(*c == '?' ? "*+?" : "*+?)", before)))
            return false;
        anchors += strchr(is_escaped ? "bB<>`'" : before == '[' ? "$" : "^$", *c) != NULL;
        before = (char)(is_escaped ? '\0' : *c);
    }
    return anchors <= MOST_ANCHORS && strlen(text) <= LONGEST_REGEX;
}

void pattern_init(struct pattern *pattern, const char *text)
{
    *pattern = (struct pattern){ .text = memory_string(text),
                                 .ignores_case = !strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") };
    pattern->is_regex =
        strpbrk(text, ".*+?[|^$\\") && is_simple(text) &&
        regcomp(&pattern->regex, text,
                REG_EXTENDED | REG_NOSUB | (pattern->ignores_case ? REG_ICASE : 0)) == 0;
}

void pattern_free(struct pattern *pattern)
{
    if (pattern->is_regex)
        regfree(&pattern->regex);
    free(pattern->text);
    *pattern = (struct pattern){ 0 };
}

const char *pattern_excuse(const char *text)
{
    struct pattern pattern;
    pattern_init(&pattern, text);
    const bool is_plain = !pattern.is_regex && strpbrk(text, "+[|^$\\");
    pattern_free(&pattern);
    return is_plain ? "\nit was taken as plain text, being no simple regular expression" : "";
}

bool pattern_matches(const struct pattern *pattern, const char *text)
{
    return (pattern->ignores_case ? strcasestr : strstr)(text, pattern->text) ||
           (pattern->is_regex && regexec(&pattern->regex, text, 0, NULL, 0) == 0);
}

static bool matches_whole(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

size_t name_bare_length(const char *name)
{
    const char *module = strrchr(name, '[');
    return module && module > name && module[-1] == ' ' && path_has_suffix(name, "]")
               ? (size_t)(module - 1 - name)
               : strlen(name);
}

bool glob_matches(const char *glob, const char *name)
{
    const size_t length = name_bare_length(name);
    if (matches_whole(glob, name))
        return true;
    if (!name[length])
        return false;
    char *bare = memory_printf("%.*s", (int)length, name);
    const bool matches = matches_whole(glob, bare);
    free(bare);
    return matches;
}

bool glob_matches_any(const char *globs, const char *name)
{
    for (size_t length; *globs; globs += length + (globs[length] == '|')) {
        char glob[64];
        length = strcspn(globs, "|");
        assert(length < sizeof glob);
        *(char *)mempcpy(glob, globs, length) = '\0';
        if (glob_matches(glob, name))
            return true;
    }
    return false;
}

char *glob_for(const char *name)
{
    const size_t length = name_bare_length(name);
    char *glob = memory_new(2 * length + 1, 1), *out = glob;
    for (size_t i = 0; i < length; i++) {
        if (strchr("*?[\\", name[i]))
            *out++ = '\\';
        *out++ = name[i];
    }
    return glob;
}

enum likeness pattern_likeness(const struct pattern *pattern, const char *name)
{
    const size_t length = strlen(pattern->text);
    if (strncmp(pattern->text, name, length) == 0 &&
        (!name[length] || length == name_bare_length(name)))
        return LIKE_ITSELF;
    return glob_matches(pattern->text, name) ? LIKE_A_GLOB
           : pattern_matches(pattern, name)  ? LIKE_A_PART
                                             : LIKE_NOTHING;
}

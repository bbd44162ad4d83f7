/* What a user searches for: plain text or an extended regular expression, whichever matches. */
#ifndef COMMON_PATTERN_H
#define COMMON_PATTERN_H

#include <regex.h>
#include <stdbool.h>

struct pattern {
    char *text;
    bool ignores_case, is_regex;
    regex_t regex;
};

/* Case matters only if the text has a capital letter. */
void pattern_init(struct pattern *pattern, const char *text);
/* Accepts a zeroed one. */
void pattern_free(struct pattern *pattern);
/* For the end of a message that nothing matched: "", or that it was no regular expression. */
const char *pattern_excuse(const char *text);
bool pattern_matches(const struct pattern *pattern, const char *text);

/* For the rest, a name counts with or without HPCToolkit's " [MODULE]" at its end. */

/* Its length without that. */
size_t name_bare_length(const char *name);
/* Whether a shell glob matches a whole name. */
bool glob_matches(const char *glob, const char *name);
/* Likewise for short globs with bars between them. */
bool glob_matches_any(const char *globs, const char *name);
/* A glob for just that name. The caller frees it. */
char *glob_for(const char *name);

/* For choosing by name: whether the text is found in the name, is a glob for it, or is the name. */
enum likeness { LIKE_NOTHING, LIKE_A_PART, LIKE_A_GLOB, LIKE_ITSELF };
enum likeness pattern_likeness(const struct pattern *pattern, const char *name);

#endif

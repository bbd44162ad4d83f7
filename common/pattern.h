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
bool pattern_matches(const struct pattern *pattern, const char *text);

/* Whether a shell glob matches a whole name, with or without HPCToolkit's " [MODULE]" at its end.
 */
bool glob_matches(const char *glob, const char *name);

#endif

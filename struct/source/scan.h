/* What the scanners of the languages share. */
#ifndef STRUCT_SOURCE_SCAN_H
#define STRUCT_SOURCE_SCAN_H

#include <ctype.h>

#include "common/buffer.h"
#include "struct/source/statements.h"

/* Starts zeroed, but for `open`. */
struct scan {
    struct statements found;
    uint32_t open;           /* the innermost statement that has not ended, or NO_STATEMENT */
    struct buffer directive; /* what follows `omp` in the directive just passed, in lower case */
    uint32_t directive_line; /* 0 if something else came after it */
};

/* Starts a statement, which takes the directive if that is one for loops. */
struct statement *scan_open(struct scan *scan, uint32_t line);
/* Ends the open statement, and returns it. */
struct statement *scan_close(struct scan *scan, uint32_t line);

/* These return false if the text does not add up. */
bool scan_c_family(struct scan *scan, const char *text);
bool scan_free_fortran(struct scan *scan, const char *text);
bool scan_fixed_fortran(struct scan *scan, const char *text);

static inline bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

#endif

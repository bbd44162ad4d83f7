/* Turns symbols and paths into the strings that an outline holds. */
#ifndef STRUCT_NAMES_H
#define STRUCT_NAMES_H

#include <pthread.h>
#include <stdbool.h>

#include "common/intern.h"

/* Lets several threads add to one table. Equal results are equal pointers into it. */
struct names {
    struct string_table *table;
    pthread_mutex_t lock;
};

/* `text` as valid UTF-8 without control characters, cut at 16 KiB. */
const char *names_keep(struct names *names, const char *text);
/* The function that `symbol` belongs to, demangled and without version or clone, then `suffix`. */
const char *names_function(struct names *names, const char *symbol, const char *suffix);
/* `path` without needless `.` and `..`, so that every unit calls a header the same. */
const char *names_path(struct names *names, const char *path);
/* The absolute path of an existing file. */
const char *names_real_path(struct names *names, const char *path);

/* Is it the rarely run part that the compiler moved out of a function? */
bool symbol_is_cold(const char *symbol);

/* How the last part of the name of an OpenMP region begins. */
#define REGION_MARK "{OpenMP "

/* Where a compiler's name for an OpenMP region says that it is one, or NULL for other names. */
const char *name_region_suffix(const char *name);
/* With debug information, Clang puts a region's statements in a second function. */
bool name_is_region_body(const char *name);

#endif

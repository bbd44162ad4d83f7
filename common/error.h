/* Errors travel up as text; only a program's top level prints them. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include <stdbool.h>

/* A message names the file, the cause and what to do next, in that order. */
struct error {
    char text[2048];
};

void error_format(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fills in `err` and is false, so that `return error_set(...)` fails a function. */
#define error_set(err, ...) (error_format(err, __VA_ARGS__), error_failure())

static inline bool error_failure(void)
{
    return false;
}

/* Adds text after the message that `err` already holds. */
void error_append(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif

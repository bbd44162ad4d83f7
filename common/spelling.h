/* A C++ function's name is spelled one way in its symbol, and another where it is inlined. */
#ifndef COMMON_SPELLING_H
#define COMMON_SPELLING_H

#include <stddef.h>
#include <stdint.h>

/* The length up to the function's own parameters, or all of it if the name has none. */
size_t spelling_before_parameters(const char *name);

/* The same for both spellings and for all overloads, but not for other template arguments. */
uint64_t spelling_hash(const char *name);

/* A hash of the numbers of the lambdas among its template arguments, or 0 if it spells none. */
uint64_t spelling_lambda_numbers(const char *name);

#endif

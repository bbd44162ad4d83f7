/* The names of C++, Rust and Fortran functions, from their symbols. */
#ifndef STRUCT_DEMANGLE_H
#define STRUCT_DEMANGLE_H

#include <stdbool.h>
#include <stddef.h>

/* As C++ and Rust do it. */
bool symbol_is_mangled(const char *symbol);
/* NULL if `symbol` is best left as it is. Stops one byte after `enough`. The caller frees it. */
char *demangle(const char *symbol, size_t enough);

#endif

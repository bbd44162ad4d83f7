/* Texts that all threads know by one number. Takes no lock, and is async-signal-safe. */
#ifndef MEASURE_RUNTIME_NAMES_H
#define MEASURE_RUNTIME_NAMES_H

#include <stdint.h>

enum { LONGEST_NAME = 8192 };

/* Those before it are given out by collectors, for each stream. */
enum { FIRST_SHARED_NAME = 8192 };

/* A long text is cut. If there is no room for more, the number is that of a stand-in. */
uint32_t names_add(const char *text);
/* NULL if there is none. */
const char *names_text(uint64_t number);

#endif

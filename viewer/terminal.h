/* The terminal: taking it over, giving it back on every way out, and reading keys. */
#ifndef VIEWER_TERMINAL_H
#define VIEWER_TERMINAL_H

#include <stdbool.h>

#include "common/error.h"

enum { TERMINAL_GONE = -1, TERMINAL_NO_KEY = -2 };

/* Whether there is a terminal to draw on and to read from. */
bool terminal_is_present(void);
bool terminal_open(struct error *err);
void terminal_close(void);
/* A curses key, with Enter as '\r'. Without `wait`, TERMINAL_NO_KEY if none is pending. */
int terminal_key(bool wait);

#endif

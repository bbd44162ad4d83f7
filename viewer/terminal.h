/* The terminal: taking it over, giving it back on every way out, and reading keys. */
#ifndef VIEWER_TERMINAL_H
#define VIEWER_TERMINAL_H

#include <stdbool.h>

#include "common/error.h"

enum {
    TERMINAL_GONE = -1,
    TERMINAL_NO_KEY = -2,
    TERMINAL_MOUSE = -3,
    TERMINAL_OTHER = -4,
    TERMINAL_ESCAPE = 27
};

enum { WHEEL_ROWS = 3 };

struct mouse {
    enum { MOUSE_PRESS, MOUSE_RELEASE, MOUSE_WHEEL_UP, MOUSE_WHEEL_DOWN } action;
    int y, x;
};

/* Whether there is a terminal to draw on and to read from. */
bool terminal_is_present(void);
bool terminal_open(struct error *err);
void terminal_close(void);
/* A curses key, with Enter as '\r'; or TERMINAL_NO_KEY if none is pending. */
int terminal_key(void);
/* Waits for one. TERMINAL_OTHER if that descriptor, unless it is -1, becomes readable first. */
int terminal_wait(int other);
/* Also lets a resize in, as waiting for a key does. */
bool terminal_has_hung_up(void);
/* What the latest TERMINAL_MOUSE stands for. */
struct mouse terminal_mouse(void);
void terminal_use_mouse(bool is_used);
/* A progress_watcher: draws a bar on the last line, and is false after Esc. Other keys wait. */
bool terminal_show_progress(const char *activity, double share);
/* Lends the terminal to a command. Returns its exit status, or -1 if it did not exit. */
int terminal_lend(char *const *words);

#endif

/* A line of text that the user types on the last row of the screen. */
#ifndef VIEWER_PROMPT_H
#define VIEWER_PROMPT_H

#include "common/error.h"
#include "viewer/draw.h"

struct prompt;

struct question {
    const char *label;          /* also tells whose earlier answers Up brings back */
    const char *const *choices; /* optional, up to a NULL: Tab puts one after the label */
    void *state;
    /* False keeps the prompt open with the error; `position` may be set to where it lies. */
    bool (*answer)(void *state, const struct prompt *prompt, size_t *position, struct error *err);
    /* Optional. After each change, and with NULL when the prompt is cancelled. */
    void (*follow)(void *state, const char *text);
};

enum { PROMPT_SIZE = 4096, PROMPT_HISTORY = 64 };

/* Start zeroed. */
struct prompt {
    bool is_open;
    char text[PROMPT_SIZE];
    size_t choice;
    bool is_repeated; /* the same text has just been refused */

    struct question question;
    char *help;
    size_t cursor;
    bool is_suggestion; /* which typing replaces */
    struct error error;
    struct answer {
        const char *label;
        char *text;
    } history[PROMPT_HISTORY];
    size_t history_count, recalled;
};

/* `help` has lines that are shown above. */
void prompt_open(struct prompt *prompt, const struct question *question, const char *suggestion,
                 const char *help);
void prompt_key(struct prompt *prompt, int key);
/* Takes the rows that it needs from the bottom of the area. */
void prompt_draw(const struct prompt *prompt, struct area *area);
void prompt_free(struct prompt *prompt);

#endif

#include "viewer/prompt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/report/report.h"
#include "viewer/keys.h"
#include "viewer/page.h"

static void set_text(struct prompt *prompt, const char *text)
{
    snprintf(prompt->text, sizeof prompt->text, "%s", text);
    prompt->cursor = strlen(prompt->text);
}

void prompt_open(struct prompt *prompt, const struct question *question, const char *suggestion,
                 const char *help)
{
    free(prompt->help);
    prompt->help = memory_string(help);
    prompt->question = *question;
    prompt->is_open = true;
    prompt->is_suggestion = *suggestion;
    prompt->is_repeated = false;
    prompt->choice = 0;
    prompt->recalled = prompt->history_count;
    *prompt->error.text = '\0';
    set_text(prompt, suggestion);
}

void prompt_free(struct prompt *prompt)
{
    free(prompt->help);
    while (prompt->history_count)
        free(prompt->history[--prompt->history_count].text);
}

static void remember(struct prompt *prompt)
{
    if (prompt->history_count == PROMPT_HISTORY) {
        free(prompt->history[0].text);
        memmove(prompt->history, prompt->history + 1,
                --prompt->history_count * sizeof *prompt->history);
    }
    prompt->history[prompt->history_count++] =
        (struct answer){ prompt->question.label, memory_string(prompt->text) };
}

static void recall(struct prompt *prompt, size_t step)
{
    for (size_t i = prompt->recalled + step; i < prompt->history_count; i += step) {
        if (strcmp(prompt->history[i].label, prompt->question.label) == 0) {
            set_text(prompt, prompt->history[prompt->recalled = i].text);
            return;
        }
    }
}

static void accept(struct prompt *prompt)
{
    size_t position = prompt->cursor;
    prompt->is_open =
        !prompt->question.answer(prompt->question.state, prompt, &position, &prompt->error);
    prompt->is_repeated = prompt->is_open;
    if (position <= strlen(prompt->text))
        prompt->cursor = position;
    if (!prompt->is_open && *prompt->text)
        remember(prompt);
}

/* The start of the character before the cursor, or of the one after the one at it. */
static size_t neighbour(const struct prompt *prompt, bool is_before)
{
    size_t at = prompt->cursor;
    while (is_before ? at > 0 : prompt->text[at] != '\0') {
        at += is_before ? SIZE_MAX : 1;
        if ((prompt->text[at] & 0xc0) != 0x80)
            break;
    }
    return at;
}

static size_t word_start(const struct prompt *prompt)
{
    size_t at = prompt->cursor - (prompt->cursor > 0);
    while (at && !strchr(" :/=,", prompt->text[at - 1]))
        at--;
    return at;
}

static void erase_between(struct prompt *prompt, size_t start, size_t end)
{
    memmove(prompt->text + start, prompt->text + end, strlen(prompt->text + end) + 1);
    prompt->cursor = start;
}

static void insert(struct prompt *prompt, int key)
{
    if (key < ' ' || key > UINT8_MAX)
        return;
    if (prompt->is_suggestion)
        set_text(prompt, "");
    if (strlen(prompt->text) + 1 == sizeof prompt->text) {
        error_format(&prompt->error, "there is room for %d bytes", PROMPT_SIZE - 1);
        return;
    }
    char *at = prompt->text + prompt->cursor++;
    memmove(at + 1, at, strlen(at) + 1);
    *at = (char)key;
}

static void edit(struct prompt *prompt, enum action action, int key)
{
    switch (action) {
    case ACT_LEFT:
    case ACT_RIGHT:
        prompt->cursor = neighbour(prompt, action == ACT_LEFT);
        break;
    case ACT_FIRST:
    case ACT_LAST:
        prompt->cursor = action == ACT_FIRST ? 0 : strlen(prompt->text);
        break;
    case ACT_UP:
    case ACT_DOWN:
        recall(prompt, action == ACT_UP ? SIZE_MAX : 1);
        break;
    case ACT_ERASE:
        erase_between(prompt, neighbour(prompt, true), prompt->cursor);
        break;
    case ACT_DELETE:
        erase_between(prompt, prompt->cursor, neighbour(prompt, false));
        break;
    case ACT_ERASE_WORD:
    case ACT_ERASE_LINE:
        erase_between(prompt, action == ACT_ERASE_WORD ? word_start(prompt) : 0, prompt->cursor);
        break;
    default:
        insert(prompt, key);
    }
}

void prompt_key(struct prompt *prompt, int key)
{
    const struct question *question = &prompt->question;
    const enum action action = keys_action(KEYS_PROMPT, key);
    if (action == ACT_NEXT_KIND && question->choices)
        prompt->choice = question->choices[prompt->choice + 1] ? prompt->choice + 1 : 0;
    if (action == ACT_NEXT_KIND || (action == ACT_NONE && (key < ' ' || key > UINT8_MAX)))
        return;
    *prompt->error.text = '\0';
    if (action == ACT_ENTER) {
        accept(prompt);
    } else {
        prompt->is_repeated = false;
        prompt->is_open = action != ACT_BACK;
        edit(prompt, action, key);
        if (question->follow)
            question->follow(question->state, prompt->is_open ? prompt->text : NULL);
    }
    prompt->is_suggestion = false;
}

/* Returns the column of the cursor. */
static int draw_line(const struct prompt *prompt, struct area area)
{
    struct pen pen = pen_at(area, 0, STYLE_BAR);
    const struct question *question = &prompt->question;
    const size_t after = neighbour(prompt, false);
    char *before = memory_printf("%.*s", (int)prompt->cursor, prompt->text);
    pen_printf(&pen, STYLE_PLAIN, "%s%s", question->label,
               question->choices ? question->choices[prompt->choice] : "");
    const int width = (int)text_width(before),
              room = pen_room(&pen) - (after > prompt->cursor ? 12 : 1);
    pen_field(&pen, prompt->is_suggestion ? STYLE_TAB : STYLE_STRONG, before,
              width < room ? width
              : room > 0   ? room
                           : 0,
              CUT_START);
    const int column = pen.x;
    pen_printf(&pen, STYLE_TAB, "%.*s%s", (int)(after - prompt->cursor),
               prompt->text + prompt->cursor, after > prompt->cursor ? "" : "_");
    pen_write(&pen, STYLE_STRONG, prompt->text + after);
    free(before);
    return column;
}

static void draw_lines(struct area *area, const char *lines, enum style style)
{
    struct buffer text = { 0 };
    char *copy = memory_string(lines);
    for (char *rest = copy, *line; *lines && (line = strsep(&rest, "\n"));)
        report_paragraph(&text, " ", line, area->width > 2 ? (unsigned)area->width - 1 : 1);
    const int count = page_line_count(buffer_text(&text));
    const struct area own =
        area_take_bottom(area, count < area->height / 2 ? count : area->height / 2);
    char *rest = buffer_text(&text);
    for (int y = 0; y < own.height; y++) {
        struct pen pen = pen_at(own, y, style);
        pen_write(&pen, STYLE_PLAIN, strsep(&rest, "\n"));
    }
    buffer_free(&text);
    free(copy);
}

void prompt_draw(const struct prompt *prompt, struct area *area)
{
    const int column = draw_line(prompt, area_take_bottom(area, 1));
    if (*prompt->error.text && prompt->text[prompt->cursor]) {
        struct pen pen = pen_at(area_take_bottom(area, 1), 0, STYLE_NOTICE);
        pen_field(&pen, STYLE_PLAIN, draw_glyph(GLYPH_DOWN), -column - 1, CUT_END);
    }
    draw_lines(area, prompt->error.text, STYLE_NOTICE);
    draw_lines(area, prompt->help, STYLE_BAR);
}

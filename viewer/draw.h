/* Drawing that is clipped to an area and safe for any text, at any size down to nothing. */
#ifndef VIEWER_DRAW_H
#define VIEWER_DRAW_H

#include <stdbool.h>

#include "common/text.h"

struct area {
    int y, x, height, width;
};

/* Splits off rows or columns: as many of `count` as there are. */
struct area area_take_top(struct area *area, int count);
struct area area_take_bottom(struct area *area, int count);
struct area area_take_left(struct area *area, int count);

static inline bool area_holds(struct area area, int y, int x)
{
    return y >= area.y && y < area.y + area.height && x >= area.x && x < area.x + area.width;
}

enum { SWATCH_COUNT = 12 };

enum style {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_STRONG,
    STYLE_BAR,
    STYLE_BAR_STRONG,
    STYLE_TAB,
    STYLE_CURSOR,
    STYLE_LOOP,
    STYLE_INLINE,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_MATCH,
    STYLE_NOTICE, /* a bar that says that not all is shown, or not as it was */
    STYLE_SWATCH, /* the first of SWATCH_COUNT backgrounds */
    STYLE_TINT = STYLE_SWATCH + SWATCH_COUNT, /* and of the same colours as text */
    STYLE_COUNT = STYLE_TINT + SWATCH_COUNT,
};

enum glyph {
    GLYPH_CLOSED,
    GLYPH_OPEN,
    GLYPH_DOWN,
    GLYPH_UP,
    GLYPH_CALLER,
    GLYPH_EDGE,
    GLYPH_TICK,
    GLYPH_MORE_LEFT,
    GLYPH_CALLEE,
    GLYPH_THIN,
    GLYPH_THICK,
    GLYPH_SHADE, /* the lightest of four */
};

/* Chooses colours and characters for the open terminal. */
void draw_start(void);
/* One column wide. */
const char *draw_glyph(enum glyph glyph);
struct area draw_begin_frame(void);
void draw_end_frame(bool repaint_all);

/* Writes along one row, from left to right, and stops at the row's end. */
struct pen {
    int y, x, end;
    int forced_style; /* replaces every other style, unless it is STYLE_PLAIN */
};

/* Fills row `row` of the area with `background`, which is also forced on what is written. */
struct pen pen_at(struct area area, int row, enum style background);
void pen_write(struct pen *pen, enum style style, const char *text);
void pen_printf(struct pen *pen, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Exactly `width` columns, or what is left; a negative width aligns to the right. */
void pen_field(struct pen *pen, enum style style, const char *text, int width, enum text_cut cut);

/* A function's name, shortened to leave `reserved` columns. */
void pen_name(struct pen *pen, enum style style, const char *name, int reserved);

/* Exactly `width` columns, of which `share` is filled. */
void pen_bar(struct pen *pen, enum style style, double share, int width);
/* A named box of exactly `width` columns, which also reads without colour. */
void pen_box(struct pen *pen, enum style style, const char *name, int width);
/* As many as fit of pairs of a key and a word or two, all separated by tabs. */
void pen_hints(struct pen *pen, const char *hints);

static inline int pen_room(const struct pen *pen)
{
    return pen->end - pen->x;
}

/* The same in every run and pane. */
unsigned draw_swatch_of(const char *name);
/* The style of a cost that is this part of the whole. */
enum style draw_heat(uint64_t part, uint64_t whole);

#endif

#include "viewer/draw.h"

#include <curses.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/number.h"
#include "db/query/format.h"

static attr_t attributes[STYLE_COUNT] = {
    [STYLE_DIM] = A_DIM,     [STYLE_STRONG] = A_BOLD,
    [STYLE_BAR] = A_REVERSE, [STYLE_BAR_STRONG] = A_REVERSE | A_BOLD,
    [STYLE_TAB] = A_BOLD,    [STYLE_CURSOR] = A_REVERSE | A_BOLD,
    [STYLE_HOT] = A_BOLD,    [STYLE_MATCH] = A_UNDERLINE | A_BOLD,
    [STYLE_NOTICE] = A_BOLD,
};

static bool has_unicode;

static int clamp(int count, int most)
{
    return count < 0 ? 0 : count > most ? most : count;
}

struct area area_take_top(struct area *area, int count)
{
    const struct area taken = { area->y, area->x, clamp(count, area->height), area->width };
    area->y += taken.height;
    area->height -= taken.height;
    return taken;
}

struct area area_take_bottom(struct area *area, int count)
{
    count = clamp(count, area->height);
    area->height -= count;
    return (struct area){ area->y + area->height, area->x, count, area->width };
}

struct area area_take_left(struct area *area, int count)
{
    const struct area taken = { area->y, area->x, area->height, clamp(count, area->width) };
    area->x += taken.width;
    area->width -= taken.width;
    return taken;
}

static void colour(int style, int foreground, int background, attr_t extra)
{
    init_pair((short)style, (short)foreground, (short)background);
    attributes[style] = COLOR_PAIR(style) | extra;
}

/* Text keeps the terminal's own background, and uses colours that read on dark and on light. */
static void choose_colours(void)
{
    static const int rich[SWATCH_COUNT] = {
        74, 215, 114, 176, 186, 210, 80, 147, 180, 151, 218, 109
    };
    static const int basic[] = { COLOR_CYAN,    COLOR_YELLOW, COLOR_GREEN,
                                 COLOR_MAGENTA, COLOR_WHITE,  COLOR_RED };
    const bool is_rich = COLORS >= 256;
    const int none = use_default_colors() == OK ? -1 : COLOR_BLACK;
    colour(STYLE_BAR, is_rich ? 252 : COLOR_WHITE, is_rich ? 238 : COLOR_BLUE, 0);
    colour(STYLE_BAR_STRONG, is_rich ? 231 : COLOR_WHITE, is_rich ? 238 : COLOR_BLUE, A_BOLD);
    colour(STYLE_TAB, is_rich ? 16 : COLOR_BLACK, is_rich ? 74 : COLOR_CYAN, 0);
    colour(STYLE_CURSOR, is_rich ? 231 : COLOR_BLACK, is_rich ? 25 : COLOR_CYAN,
           is_rich ? A_BOLD : 0);
    colour(STYLE_LOOP, is_rich ? 31 : COLOR_CYAN, none, 0);
    colour(STYLE_INLINE, is_rich ? 134 : COLOR_MAGENTA, none, 0);
    colour(STYLE_HOT, is_rich ? 161 : COLOR_RED, none, A_BOLD);
    colour(STYLE_WARM, is_rich ? 166 : COLOR_YELLOW, none, 0);
    colour(STYLE_NOTICE, is_rich ? 16 : COLOR_BLACK, is_rich ? 222 : COLOR_YELLOW, 0);
    if (is_rich)
        colour(STYLE_DIM, 244, none, 0);
    for (size_t i = 0; i < SWATCH_COUNT; i++) {
        const int swatch = is_rich ? rich[i] : basic[i % LENGTH(basic)];
        colour(STYLE_SWATCH + (int)i, is_rich ? 16 : COLOR_BLACK, swatch, 0);
        colour(STYLE_TINT + (int)i, swatch, none, 0);
    }
}

void draw_start(void)
{
    const char *no_colour = getenv("NO_COLOR");
    has_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    if (!(no_colour && *no_colour) && has_colors() && start_color() == OK &&
        COLOR_PAIRS >= STYLE_COUNT)
        choose_colours();
}

const char *draw_glyph(enum glyph glyph)
{
    static const char *const glyphs[][2] = {
        [GLYPH_CLOSED] = { "+", "▸" },
        [GLYPH_OPEN] = { "-", "▾" },
        [GLYPH_DOWN] = { "v", "↓" },
        [GLYPH_UP] = { "^", "↑" },
        [GLYPH_CALLER] = { "<", "←" },
        [GLYPH_EDGE] = { "|", "│" },
        [GLYPH_TICK] = { "|", "└" },
        [GLYPH_MORE_LEFT] = { "<", "«" },
        [GLYPH_CALLEE] = { ">", "→" },
        [GLYPH_THIN] = { "-", "─" },
        [GLYPH_THICK] = { "=", "━" },
        [GLYPH_SHADE] = { ":", "░" },
        { "+", "▒" },
        { "*", "▓" },
        { "#", "█" },
    };
    return glyphs[glyph][has_unicode];
}

struct area draw_begin_frame(void)
{
    erase();
    return (struct area){ 0, 0, LINES, COLS };
}

void draw_end_frame(bool repaint_all)
{
    if (repaint_all)
        clearok(stdscr, TRUE);
    refresh();
}

struct pen pen_at(struct area area, int row, enum style background)
{
    const bool inside = row >= 0 && row < area.height;
    const struct pen pen = { area.y + row, area.x, area.x + (inside ? area.width : 0), background };
    if (background != STYLE_PLAIN && pen_room(&pen) > 0)
        mvhline(pen.y, pen.x, ' ' | attributes[background], pen_room(&pen));
    return pen;
}

static void put(struct pen *pen, enum style style, const char *text, int width, enum text_cut cut)
{
    if (width <= 0)
        return;
    struct buffer fitted = { 0 };
    const int used = (int)text_fit(&fitted, text, (size_t)width, cut);
    const bool on_bar = pen->forced_style == STYLE_BAR;
    if (on_bar && style == STYLE_STRONG)
        style = STYLE_BAR_STRONG;
    else if (pen->forced_style != STYLE_PLAIN && !(on_bar && style == STYLE_TAB))
        style = pen->forced_style;
    attrset(attributes[style]);
    mvaddstr(pen->y, pen->x, buffer_text(&fitted));
    pen->x += used;
    buffer_free(&fitted);
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
    put(pen, style, text, pen_room(pen), CUT_END);
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen_write(pen, style, text);
}

void pen_field(struct pen *pen, enum style style, const char *text, int width, enum text_cut cut)
{
    const int room = clamp(abs(width), pen_room(pen)), end = pen->x + room;
    if (width < 0)
        pen->x += clamp(room - (int)text_width(text), room);
    put(pen, style, text, end - pen->x, cut);
    pen->x = end;
}

void pen_name(struct pen *pen, enum style style, const char *name, int reserved)
{
    struct buffer fitted = { 0 };
    format_name(&fitted, name, (size_t)clamp(pen_room(pen) - reserved, pen_room(pen)));
    pen_write(pen, style, buffer_text(&fitted));
    buffer_free(&fitted);
}

void pen_bar(struct pen *pen, enum style style, double share, int width)
{
    static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
    struct buffer bar = { 0 };
    const unsigned full = width > 0 ? 8 * (unsigned)width : 0;
    for (int left = (int)to_at_most(share * full + 0.5, full); left > 0; left -= 8)
        buffer_printf(&bar, "%s", has_unicode ? eighths[clamp(left, 8)] : left >= 4 ? "#" : "");
    pen_field(pen, style, buffer_text(&bar), width, CUT_END);
    buffer_free(&bar);
}

void pen_box(struct pen *pen, enum style style, const char *name, int width)
{
    struct pen box =
        pen_at((struct area){ pen->y, pen->x, 1, clamp(width, pen_room(pen)) }, 0, style);
    pen->x = box.end;
    pen_write(&box, style, draw_glyph(GLYPH_EDGE));
    if (pen_room(&box) > 3)
        pen_name(&box, style, name, 0);
    while (!(attributes[style] & (A_COLOR | A_REVERSE)) && pen_room(&box) > 0)
        pen_write(&box, style, "_");
}

void pen_hints(struct pen *pen, const char *hints)
{
    char *copy = memory_string(hints);
    for (char *rest = copy, *key, *word;
         (key = strsep(&rest, "\t")) && (word = strsep(&rest, "\t"));) {
        if ((int)(strlen(key) + strlen(word)) + 2 > pen_room(pen))
            break;
        pen_printf(pen, STYLE_STRONG, " %s", key);
        pen_printf(pen, STYLE_PLAIN, " %s%s", word,
                   pen_room(pen) > (int)strlen(word) + 1 ? " " : "");
    }
    free(copy);
}

unsigned draw_swatch_of(const char *name)
{
    uint32_t hash = 0;
    for (const char *c = name; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 16777619U;
    return (hash >> 8) % SWATCH_COUNT;
}

enum style draw_heat(uint64_t part, uint64_t whole)
{
    return part > whole / 4     ? STYLE_HOT
           : part > whole / 20  ? STYLE_WARM
           : part > whole / 200 ? STYLE_PLAIN
                                : STYLE_DIM;
}

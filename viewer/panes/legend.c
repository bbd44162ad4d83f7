#include "viewer/panes/legend.h"

#include <ctype.h>

#include "db/query/format.h"

enum { NARROWEST_NAME = 6 };

static int letter_of(const struct legend *legend, uint32_t function)
{
    for (int i = 0; i < LEGEND_LETTERS; i++)
        if (legend->letters[i].function == function)
            return i;
    return -1;
}

/* `solve` in `ns::Grid<a::b>::solve(std::string)`. */
static const char *own_name(const char *name)
{
    const char *start = name;
    int nesting = 0;
    for (const char *c = name; *c && !(*c == '(' && !nesting && c > start); c++) {
        nesting += (*c == '<') - (*c == '>');
        if (!nesting && c[0] == ':' && c[1] == ':')
            start = c + 2;
    }
    return start;
}

/* A free letter, from the name if possible, or -1. */
static int choose_letter(const struct legend *legend, const char *name)
{
    for (const char *c = own_name(name); *c && *c != '('; c++) {
        const int letter = tolower((uint8_t)*c) - 'a';
        if (letter >= 0 && letter < LEGEND_LETTERS && !legend->letters[letter].function)
            return letter;
    }
    return letter_of(legend, 0);
}

static void release_unseen(struct legend *legend, const struct picture *picture)
{
    for (int i = 0; i < LEGEND_LETTERS; i++) {
        bool seen = false;
        for (size_t s = 0; s < picture->share_count && s < LEGEND_LETTERS; s++)
            seen = seen || picture->shares[s].function == legend->letters[i].function;
        if (!seen)
            legend->letters[i].function = 0;
    }
}

/* The colour that the name has everywhere, unless another letter has taken it. */
static unsigned choose_swatch(const struct legend *legend, const char *name)
{
    unsigned users[SWATCH_COUNT] = { 0 }, best = draw_swatch_of(name);
    for (int i = 0; i < LEGEND_LETTERS; i++)
        users[legend->letters[i].swatch] += legend->letters[i].function != 0;
    for (unsigned i = 1, own = best; i < SWATCH_COUNT; i++)
        best = users[(own + i) % SWATCH_COUNT] < users[best] ? (own + i) % SWATCH_COUNT : best;
    return best;
}

void legend_update(struct legend *legend, struct timeline *timeline, const struct picture *picture)
{
    for (size_t s = 0; s < picture->share_count && s < LEGEND_LETTERS; s++) {
        const uint32_t function = picture->shares[s].function;
        if (function >= TIMELINE_OTHER || letter_of(legend, function) >= 0)
            continue;
        if (letter_of(legend, 0) < 0)
            release_unseen(legend, picture);
        const char *name = timeline_function_name(timeline, function);
        const int letter = choose_letter(legend, name);
        if (letter >= 0)
            legend->letters[letter] = (struct letter){ function, choose_swatch(legend, name) };
    }
}

void legend_draw_cell(const struct legend *legend, struct pen *pen, struct picture_cell cell,
                      bool is_cursor)
{
    const uint32_t function = cell.function;
    const bool is_code = function != TIMELINE_NOTHING && function < TIMELINE_OTHER;
    const int letter = is_code ? letter_of(legend, function) : -1;
    const char *other = is_code ? "#" : function == TIMELINE_IDLE ? "." : function ? "-" : " ";
    const char text[] = { (char)(letter < 0 ? *other : (cell.is_minor ? 'a' : 'A') + letter),
                          '\0' };
    const enum style first = cell.is_minor ? STYLE_TINT : STYLE_SWATCH;
    const enum style style = letter >= 0 ? first + legend->letters[letter].swatch : STYLE_DIM;
    pen_write(pen, is_cursor ? STYLE_CURSOR : style, text);
}

void legend_draw_run(const struct legend *legend, struct pen *pen, struct timeline *timeline,
                     uint32_t function, int width)
{
    if (function == TIMELINE_NOTHING || function == TIMELINE_IDLE) {
        pen_field(pen, STYLE_PLAIN, "", width, CUT_END);
        return;
    }
    const char *name = timeline_function_name(timeline, function);
    const int letter = letter_of(legend, function);
    for (; letter >= 0 && width > 0 && width < NARROWEST_NAME; width--)
        legend_draw_cell(legend, pen, (struct picture_cell){ function, false }, false);
    if (width)
        pen_box(pen,
                STYLE_SWATCH + (letter < 0 ? draw_swatch_of(name) : legend->letters[letter].swatch),
                name, width);
}

void legend_draw(const struct legend *legend, struct area area, struct timeline *timeline,
                 const struct picture *picture, uint32_t marked)
{
    const size_t rows = (size_t)area.height;
    for (size_t row = 0; row < rows && row < picture->share_count; row++) {
        const struct share *share = &picture->shares[row];
        for (size_t s = rows; row + 1 == rows && s < picture->share_count; s++)
            if (picture->shares[s].function == marked)
                share = &picture->shares[s];
        char percent[FORMAT_SIZE];
        struct pen pen = pen_at(area, (int)row, STYLE_PLAIN);
        pen_write(&pen, STYLE_PLAIN, " ");
        legend_draw_cell(legend, &pen, (struct picture_cell){ share->function, false }, false);
        pen_printf(&pen, STYLE_PLAIN, " %*s ", PERCENT_WIDTH,
                   picture->unfinished ? ".."
                                       : format_percent(percent, share->time, picture->total));
        pen_name(&pen, share->function == marked ? STYLE_STRONG : STYLE_PLAIN,
                 timeline_function_name(timeline, share->function), 1);
        if (share->function >= TIMELINE_OTHER)
            pen_write(&pen, STYLE_DIM, " (a-z: in part)");
    }
}

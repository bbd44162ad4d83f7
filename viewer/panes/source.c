#include "viewer/panes/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "db/query/format.h"
#include "db/report/report.h"
#include "viewer/page.h"

enum { TAB_WIDTH = 8 };

static void expand_tabs(struct buffer *out, const char *line)
{
    for (size_t length; *line; line += length) {
        length = strcspn(line, "\t");
        buffer_add(out, line, length);
        if (line[length] == '\t') {
            buffer_printf(out, "%*s", (int)(TAB_WIDTH - text_width(buffer_text(out)) % TAB_WIDTH),
                          "");
            length++;
        }
    }
}

static void draw_lines(struct source_pane *pane, struct area area, uint32_t marked, long lead,
                       uint64_t total)
{
    const struct source_text *text = pane->text;
    const long last_top = (long)text->line_count - area.height, own_top = (long)marked - 1 - lead;
    const long start = own_top > last_top ? last_top : own_top;
    const long home = start < 0 ? 0 : start;
    long top = home + pane->scroll;
    top = top > last_top ? last_top : top;
    top = top < 0 ? 0 : top;
    pane->scroll = top - home;
    const int digits = snprintf(NULL, 0, "%" PRIu32, text->line_count);
    for (int y = 0; y < area.height && top + y < (long)text->line_count; y++) {
        const long index = top + y;
        const bool is_marked = index + 1 == (long)marked;
        struct pen pen = pen_at(area, y, STYLE_PLAIN);
        char percent[FORMAT_SIZE] = "";
        if (text->costs[index])
            format_percent(percent, text->costs[index], total);
        pen_field(&pen, draw_heat(text->costs[index], total), percent, -PERCENT_WIDTH - 1, CUT_END);
        pen_printf(&pen, is_marked ? STYLE_TAB : STYLE_DIM, " %*ld%c", digits, index + 1,
                   is_marked ? '>' : ' ');
        struct buffer line = { 0 };
        expand_tabs(&line, text->lines[index]);
        pen_write(&pen, STYLE_PLAIN, " ");
        pen_write(&pen, is_marked ? STYLE_STRONG : STYLE_PLAIN, buffer_text(&line));
        buffer_free(&line);
    }
}

/* In place of the text: the row's full name, and why there is no text. */
static void draw_absence(struct area area, const struct row *row, const struct label *label,
                         const char *file)
{
    struct buffer text = { 0 }, reason = { 0 };
    if (*file && *file != '[') /* HPCToolkit writes [MODULE] for no file */
        buffer_printf(&reason, "The database has no copy of this file.");
    else if (*label->module && row->kind != KIND_MODULE)
        buffer_printf(&reason, "%s has no line information here; compile it with -g.",
                      label->module);
    const unsigned width = area.width > 2 ? (unsigned)area.width - 2 : 1;
    report_paragraph(&text, "", label->name, width);
    report_paragraph(&text, "", buffer_text(&reason), width);
    page_draw(&(struct page){ 0 }, area, buffer_text(&text), false);
    buffer_free(&text);
    buffer_free(&reason);
}

void source_pane_draw(struct source_pane *pane, struct area area, struct view *view,
                      const struct row *row)
{
    const struct label label = view_label(view, row);
    /* Below a function in bottom-up, a row is about the call that it makes. */
    const bool at_call = label.call_line && pane->shows_call != view->type->shows_callers;
    const uint32_t file = at_call ? label.call_file_number : label.file_number;
    const uint32_t line = at_call ? label.call_line : label.line;
    const char *path = at_call ? label.call_file : label.file;
    if (row != pane->row)
        pane->scroll = 0;
    pane->row = row;
    if (file != pane->file || view->sort.metric != pane->metric) {
        source_close(pane->text);
        pane->text = file ? source_open(view->profile, file, view->sort.metric) : NULL;
        pane->file = file;
        pane->metric = view->sort.metric;
    }

    struct pen pen = pen_at(area_take_top(&area, 1), 0, STYLE_BAR);
    struct buffer title = { 0 };
    buffer_printf(&title, line ? "%s:%" PRIu32 : "%s", *path ? path : label.module, line);
    const char *hint = !label.call_line ? "" : at_call ? "the call (c) " : "the function (c) ";
    pen_write(&pen, STYLE_PLAIN, " ");
    pen_field(&pen, STYLE_STRONG, buffer_text(&title),
              pen_room(&pen) > 40 ? pen_room(&pen) - 18 : 40, CUT_START);
    pen_field(&pen, STYLE_PLAIN, hint, -pen_room(&pen), CUT_END);
    buffer_free(&title);
    /* A function or a loop begins at its line; a call or a line is in the midst of others. */
    const bool begins = !at_call && row->kind != KIND_LINE;
    if (pane->text)
        draw_lines(pane, area, line, begins ? area.height / 6 : area.height / 2,
                   profile_total(view->profile, view->sort.metric));
    else
        draw_absence(area, row, &label, path);
}

void source_pane_free(struct source_pane *pane)
{
    source_close(pane->text);
}

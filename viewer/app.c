#include "viewer/app.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/report/report.h"
#include "viewer/page.h"
#include "viewer/terminal.h"

static const struct pane_type *const pane_types[] = { &top_down_pane, &bottom_up_pane, &flat_pane,
                                                      &timeline_pane };

enum { PANE_COUNT = LENGTH(pane_types), ESCAPE = 27, DELETE = 127, ERASE_LINE = 'U' - '@' };

struct app {
    struct workspace *workspaces;
    size_t workspace_count, current;
    void *(*panes)[PANE_COUNT]; /* by workspace; each is made when it is first shown */
    size_t pane;
    enum { SHOWING_PANE, SHOWING_HELP, SHOWING_INFO, TYPING_SEARCH, QUITTING } mode;
    struct page page;
    char typed[128], sought[128];
    bool repaint_all;
};

void workspace_say(struct workspace *workspace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(workspace->message, sizeof workspace->message, format, arguments);
    va_end(arguments);
}

static struct workspace *workspace_of(const struct app *app)
{
    return &app->workspaces[app->current];
}

static void *pane_of(struct app *app)
{
    void **pane = &app->panes[app->current][app->pane];
    if (!*pane)
        *pane = pane_types[app->pane]->create(pane_types[app->pane], workspace_of(app));
    return *pane;
}

static void draw_tabs(const struct app *app, struct area area)
{
    const struct workspace *workspace = workspace_of(app);
    const struct overview *overview = profile_overview(workspace->profile);
    struct pen pen = pen_at(area, 0, STYLE_BAR);
    for (size_t i = 0; i < PANE_COUNT; i++)
        pen_printf(&pen, i == app->pane ? STYLE_TAB : STYLE_PLAIN,
                   i == app->pane ? "[%zu %s]" : " %zu %s ", i + 1, pane_types[i]->title);
    char notes[48] = "";
    if (overview->note_count)
        snprintf(notes, sizeof notes, "  i: %zu note%s", overview->note_count,
                 text_plural(overview->note_count));
    const int room = pen_room(&pen) - (int)strlen(notes) - 2;
    pen_write(&pen, STYLE_PLAIN, " ");
    if (room > 0)
        pen_field(&pen, STYLE_PLAIN,
                  app->workspace_count > 1 || !*overview->command ? workspace->path
                                                                  : overview->command,
                  -room, app->workspace_count > 1 ? CUT_START : CUT_END);
    pen_write(&pen, STYLE_STRONG, notes);
}

/* As many whole hints as fit. */
static void draw_hints(struct pen *pen, const char *hints)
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

static void draw_status(const struct app *app, struct area area)
{
    struct pen pen = pen_at(area, 0, STYLE_BAR);
    if (app->mode == TYPING_SEARCH) {
        pen_printf(&pen, STYLE_STRONG, "/%s", app->typed);
        pen_write(&pen, STYLE_TAB, "_");
    } else if (app->mode != SHOWING_PANE) {
        draw_hints(&pen, "Esc\tback");
        if (app->page.line_count > app->page.height)
            draw_hints(&pen, app->page.top + app->page.height < app->page.line_count
                                 ? "j k\tscroll: there is more below"
                                 : "j k\tscroll");
    } else if (*workspace_of(app)->message) {
        pen_printf(&pen, STYLE_STRONG, " %s", workspace_of(app)->message);
    } else {
        draw_hints(&pen, "?\tkeys\tq\tquit");
        draw_hints(&pen, pane_types[app->pane]->hints);
    }
}

static void draw(struct app *app)
{
    struct area body = draw_begin_frame();
    const struct area tabs = area_take_top(&body, 1), status = area_take_bottom(&body, 1);
    struct buffer text = { 0 };
    if (app->mode == SHOWING_HELP)
        keys_as_text(&text, pane_types[app->pane]->keys);
    else if (app->mode == SHOWING_INFO)
        info_text(&text, workspace_of(app)->profile, body.width > 2 ? (unsigned)body.width - 2 : 1);
    if (text.size)
        page_draw(&app->page, body, buffer_text(&text), app->mode == SHOWING_HELP);
    else
        pane_types[app->pane]->draw(pane_of(app), body);
    buffer_free(&text);
    draw_tabs(app, tabs);
    draw_status(app, status);
}

static void search(struct app *app, int direction)
{
    if (!*app->sought)
        workspace_say(workspace_of(app), "Press / to search first");
    else if (!pane_types[app->pane]->search(pane_of(app), app->sought, direction))
        workspace_say(workspace_of(app), "No name here contains '%s'", app->sought);
}

static void type_key(struct app *app, int key)
{
    size_t length = strlen(app->typed);
    if (key == '\r') {
        app->mode = SHOWING_PANE;
        if (length)
            memcpy(app->sought, app->typed, sizeof app->sought);
        search(app, 1);
    } else if (key == ESCAPE) {
        app->mode = SHOWING_PANE;
    } else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
        while (length && (app->typed[--length] & 0xc0) == 0x80) {
        }
    } else if (key == ERASE_LINE) {
        length = 0;
    } else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof app->typed) {
        app->typed[length++] = (char)key;
    }
    app->typed[length] = '\0';
}

static void toggle_page(struct app *app, unsigned mode)
{
    app->mode = app->mode == mode ? SHOWING_PANE : mode;
    app->page = (struct page){ 0 };
}

static void act(struct app *app, enum action action)
{
    const bool on_page = app->mode != SHOWING_PANE;
    if (action >= ACT_PANE_1 && action <= ACT_NEXT_PANE) {
        app->pane = action == ACT_NEXT_PANE ? (app->pane + 1) % PANE_COUNT : action - ACT_PANE_1;
        app->mode = SHOWING_PANE;
    } else if (action == ACT_HELP || action == ACT_INFO) {
        toggle_page(app, action == ACT_HELP ? SHOWING_HELP : SHOWING_INFO);
    } else if (action == ACT_REDRAW) {
        app->repaint_all = true;
    } else if (action == ACT_NEXT_DATABASE) {
        app->current = (app->current + 1) % app->workspace_count;
    } else if (action == ACT_QUIT || (on_page && action == ACT_BACK)) {
        app->mode = on_page ? SHOWING_PANE : QUITTING;
    } else if (on_page) {
        page_scroll(&app->page, action == ACT_TOGGLE ? ACT_PAGE_DOWN : action);
    } else if (action == ACT_SEARCH) {
        app->mode = TYPING_SEARCH;
        *app->typed = '\0';
    } else if (action == ACT_NEXT_MATCH || action == ACT_PREVIOUS_MATCH) {
        search(app, action == ACT_NEXT_MATCH ? 1 : -1);
    } else if (action != ACT_NONE) {
        pane_types[app->pane]->act(pane_of(app), action);
    }
}

/* The screen is sent only when no key is waiting, so a slow link does not fall behind. */
static bool loop(struct app *app, struct error *err)
{
    while (app->mode != QUITTING) {
        int key = terminal_key(false);
        draw(app);
        const struct error *damage = profile_damage(workspace_of(app)->profile);
        if (damage)
            return error_set(err, "%s", damage->text);
        if (key == TERMINAL_NO_KEY) {
            draw_end_frame(app->repaint_all);
            app->repaint_all = false;
            key = terminal_key(true);
        }
        if (key == TERMINAL_GONE)
            break;
        *workspace_of(app)->message = '\0';
        if (app->mode == TYPING_SEARCH)
            type_key(app, key);
        else
            act(app, keys_action(pane_types[app->pane]->keys, key));
    }
    return true;
}

bool app_run(struct workspace *workspaces, size_t count, struct error *err)
{
    struct app app = { .workspaces = workspaces,
                       .workspace_count = count,
                       .panes = memory_new(count, sizeof *app.panes) };
    draw_start();
    const bool ok = loop(&app, err);
    for (size_t w = 0; w < count; w++)
        for (size_t p = 0; p < PANE_COUNT; p++)
            if (app.panes[w][p])
                pane_types[p]->destroy(app.panes[w][p]);
    free(app.panes);
    return ok;
}

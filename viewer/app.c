#include "viewer/app.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/report/report.h"
#include "db/sources/live.h"
#include "viewer/app_private.h"

static const struct pane_type *const pane_types[] = {
    &top_down_pane, &bottom_up_pane, &flat_pane,   &timeline_pane, &lists_pane,  &balance_pane,
    &calls_pane,    &flame_pane,     &tables_pane, &summary_pane,  &mpi_pane,    &openmp_pane,
    &gpu_pane,      &memory_pane,    &io_pane,     &locks_pane,    &system_pane, &stacks_pane,
};

enum { PANE_COUNT = LENGTH(pane_types), REDRAW_NS = 250 * 1000 * 1000 };

static void **panes_of(const struct app *app)
{
    return app->panes + (app->frame.workspace - app->workspaces) * PANE_COUNT;
}

void *app_pane(struct app *app)
{
    void **pane = &panes_of(app)[app->frame.current];
    if (!*pane)
        *pane = type_of(app)->create(type_of(app), app->frame.workspace);
    return *pane;
}

static void draw_page(struct app *app)
{
    const unsigned width = app->body.width > 2 ? (unsigned)app->body.width - 2 : 1;
    struct buffer text = { 0 };
    if (app->mode == SHOWING_HELP)
        keys_as_text(&text, app->frame.workspace->menu.type ? KEYS_MENU : type_of(app)->keys);
    else if (app->mode == SHOWING_INFO)
        info_text(&text, app->frame.workspace->profile, width);
    else if (app->mode == SHOWING_SAVED)
        saver_tell(&app->saver, &text, width);
    else
        type_of(app)->explain(app_pane(app), &text, width);
    if (!text.size)
        buffer_printf(&text, "There is nothing here to explain.\n");
    page_draw(&app->page, app->body, buffer_text(&text));
    buffer_free(&text);
}

static void draw_body(struct app *app, struct area status)
{
    struct workspace *workspace = app->frame.workspace;
    const struct page *page = &app->page;
    if (app->mode == CANCELLED) {
        pane_draw_excuse(app->body, "Cancelled.", "Enter goes on here; Tab opens the next pane.");
        frame_draw_status(&app->frame, status, "q\tquit", "");
    } else if (app->mode > CHOOSING_PANE) {
        draw_page(app);
        frame_draw_status(&app->frame, status, "Esc\tback",
                          page->line_count <= page->height ? ""
                          : page->top + page->height < page->line_count
                              ? "j k\tscroll: there is more below"
                              : "j k\tscroll");
    } else if (workspace->menu.type) {
        menu_draw(&workspace->menu, app->body);
        frame_draw_status(&app->frame, status, "Esc\tback", workspace->menu.type->hints);
    } else {
        type_of(app)->draw(app_pane(app), app->body);
        frame_draw_status(&app->frame, status, "?\tkeys\tq\tquit", workspace->hints);
    }
}

void app_draw(struct app *app)
{
    struct workspace *workspace = app->frame.workspace;
    struct area screen = app->body = draw_begin_frame();
    const struct area status = area_take_bottom(&app->body, 1);
    workspace_put_off(workspace, NULL, NULL);
    workspace->is_held = false;
    frame_draw_top(&app->frame, &app->body, -1, -1);
    draw_body(app, status);
    if (workspace->prompt.is_open)
        prompt_draw(&workspace->prompt, &screen);
    terminal_use_mouse(workspace_is(workspace, SET_MOUSE, "on") && app->mode != SHOWING_SAVED);
}

/* Nothing that was computed in part is ever shown. */
static void draw_unless_cancelled(struct app *app)
{
    for (app_draw(app); progress_was_cancelled(); app_draw(app)) {
        struct workspace *workspace = app->frame.workspace;
        const bool stays = app->frame.current == app->settled_pane;
        const bool hides_stats =
            stays && type_of(app)->keys == KEYS_PROFILE && workspace_is(workspace, SET_STATS, "on");
        type_of(app)->abandon(app_pane(app));
        workspace->prompt.is_open = false;
        workspace->menu.type = NULL;
        if (hides_stats)
            workspace_set(workspace, SET_STATS, "off");
        app->mode = stays && !hides_stats ? CANCELLED : SHOWING_PANE;
        app->frame.current = app->settled_pane;
        workspace_say(workspace, "%s",
                      hides_stats ? "Cancelled; B shows the spread again"
                      : stays     ? ""
                                  : "Cancelled");
        workspace_begin_work();
    }
    app->settled_pane = app->frame.current;
}

/* A pane that lists the tables starts anew if there are others. */
static void refresh(struct app *app)
{
    struct workspace *workspace = app->frame.workspace;
    struct profile *old = profile_hold(workspace->original);
    void **panes = panes_of(app);
    bool is_same = true;
    workspace_refresh(workspace);
    for (uint32_t i = 0;
         is_same && (view_table_name(old, i) || view_table_name(workspace->original, i)); i++)
        is_same = view_table_name(old, i) && view_table_name(workspace->original, i) &&
                  strcmp(view_table_name(old, i), view_table_name(workspace->original, i)) == 0;
    for (size_t i = 0; !is_same && i < PANE_COUNT; i++) {
        if (panes[i] && pane_types[i]->keys == KEYS_TABLE) {
            pane_types[i]->destroy(panes[i]);
            panes[i] = NULL;
        }
    }
    profile_close(old);
}

/* TERMINAL_NO_KEY if it is time to show how far the work that was put off has come. */
static int wait_for_key(struct app *app)
{
    const struct workspace *workspace = app->frame.workspace;
    const struct put_off work = workspace->put_off;
    const bool may_change = is_at_pane(app) && !workspace->prompt.is_open && !workspace->is_held;
    if (!work.step)
        return terminal_wait(may_change ? live_descriptor(workspace->live) : -1);
    const uint64_t end = clock_ns(CLOCK_MONOTONIC) + REDRAW_NS;
    int key = TERMINAL_NO_KEY;
    while (key == TERMINAL_NO_KEY && work.step(work.state) && clock_ns(CLOCK_MONOTONIC) < end)
        key = terminal_has_hung_up() ? TERMINAL_GONE : terminal_key();
    return key;
}

/* The screen is sent only when no key is waiting, so a slow link does not fall behind. */
static bool loop(struct app *app, struct error *err)
{
    workspace_begin_work();
    while (app->mode != QUITTING) {
        draw_unless_cancelled(app);
        const struct error *damage = profile_damage(app->frame.workspace->profile);
        if (damage)
            return error_set(err, "%s", damage->text);
        int key = terminal_key();
        if (key == TERMINAL_NO_KEY) {
            draw_end_frame(app->repaint_all);
            app->repaint_all = false;
            key = wait_for_key(app);
        }
        if (key == TERMINAL_GONE)
            break;
        workspace_begin_work();
        if (key == TERMINAL_OTHER)
            refresh(app);
        else if (key != TERMINAL_NO_KEY)
            app_take_key(app, key);
    }
    return true;
}

static const char *name_of(const struct pane_type *type)
{
    return type == &io_pane ? "io" : type->title;
}

void app_list_panes(struct buffer *out)
{
    const size_t start = out->size;
    for (size_t i = 0; i < PANE_COUNT; i++)
        buffer_printf(out, "%s%s",
                      !i                   ? ""
                      : i + 1 < PANE_COUNT ? ", "
                                           : " or ",
                      name_of(pane_types[i]));
    for (size_t i = start; i < out->size; i++)
        out->bytes[i] = (uint8_t)tolower(out->bytes[i]);
}

bool app_find_pane(const char *name, size_t *pane, struct error *err)
{
    for (*pane = 0; *pane < PANE_COUNT; ++*pane)
        if (strcasecmp(name, name_of(pane_types[*pane])) == 0)
            return true;
    struct buffer names = { 0 };
    app_list_panes(&names);
    error_format(err, "it is %s, not '%s'", buffer_text(&names), name);
    buffer_free(&names);
    return false;
}

bool app_run(struct workspace *workspaces, size_t count, size_t pane, const char *settings_file,
             struct error *err)
{
    struct app app = { .workspaces = workspaces,
                       .workspace_count = count,
                       .panes = memory_new(count * PANE_COUNT, sizeof *app.panes),
                       .frame = { pane_types, PANE_COUNT, 0, workspaces, count > 1 },
                       .settings.file = settings_file };
    app.settled_pane = app.frame.current =
        pane_types[pane]->compares || !comparison_of(workspaces->profile) ? pane : 0;
    draw_start();
    const bool ok = loop(&app, err);
    progress_watch(NULL, 0);
    for (size_t i = 0; i < count * PANE_COUNT; i++)
        if (app.panes[i])
            pane_types[i % PANE_COUNT]->destroy(app.panes[i]);
    saver_free(&app.saver);
    free(app.panes);
    return ok;
}

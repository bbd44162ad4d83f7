#include "viewer/app.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/report/report.h"
#include "db/sources/live.h"
#include "viewer/frame.h"
#include "viewer/page.h"
#include "viewer/save.h"
#include "viewer/search.h"
#include "viewer/settings.h"

static const struct pane_type *const pane_types[] = {
    &top_down_pane, &bottom_up_pane, &flat_pane,   &timeline_pane, &lists_pane,  &balance_pane,
    &calls_pane,    &flame_pane,     &tables_pane, &summary_pane,  &mpi_pane,    &openmp_pane,
    &gpu_pane,      &memory_pane,    &io_pane,     &locks_pane,    &system_pane, &stacks_pane,
};

enum { PANE_COUNT = LENGTH(pane_types), MOST_KINDS = 8, REDRAW_NS = 250 * 1000 * 1000 };

struct app {
    struct workspace *workspaces;
    size_t workspace_count;
    void *(*panes)[PANE_COUNT]; /* by workspace; each is made when it is first shown */
    struct frame frame;
    struct area body;
    size_t settled_pane; /* the latest that was drawn in full */
    enum mode {
        SHOWING_PANE,
        CHOOSING_PANE,
        SHOWING_HELP,
        SHOWING_INFO,
        SHOWING_EXPLANATION,
        SHOWING_SAVED,
        CANCELLED,
        QUITTING,
    } mode;
    struct page page;
    struct search search;
    struct settings settings;
    struct saver saver;
    bool repaint_all;
};

static const struct pane_type *type_of(const struct app *app)
{
    return pane_types[app->frame.current];
}

static void *pane_of(struct app *app)
{
    void **pane = &app->panes[app->frame.workspace - app->workspaces][app->frame.current];
    if (!*pane)
        *pane = type_of(app)->create(type_of(app), app->frame.workspace);
    return *pane;
}

static void draw_page(struct app *app)
{
    const unsigned width = app->body.width > 2 ? (unsigned)app->body.width - 2 : 1;
    struct buffer text = { 0 };
    if (app->mode == SHOWING_HELP)
        keys_as_text(&text, type_of(app)->keys);
    else if (app->mode == SHOWING_INFO)
        info_text(&text, app->frame.workspace->profile, width);
    else if (app->mode == SHOWING_SAVED)
        saver_tell(&app->saver, &text, width);
    else
        type_of(app)->explain(pane_of(app), &text, width);
    page_draw(&app->page, app->body, buffer_text(&text));
    buffer_free(&text);
}

static void draw_body(struct app *app, struct area status)
{
    struct workspace *workspace = app->frame.workspace;
    const struct page *page = &app->page;
    if (app->mode == CANCELLED) {
        pane_draw_excuse(app->body, "Cancelled.",
                         "Enter goes on here; a number opens another pane.");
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
        type_of(app)->draw(pane_of(app), app->body);
        frame_draw_status(&app->frame, status, "?\tkeys\tq\tquit", workspace->hints);
    }
}

static void draw(struct app *app)
{
    struct workspace *workspace = app->frame.workspace;
    struct area screen = app->body = draw_begin_frame();
    const struct area status = area_take_bottom(&app->body, 1);
    workspace_put_off(workspace, NULL, NULL);
    workspace->is_held = false;
    frame_draw_top(&app->frame, &app->body, -1);
    draw_body(app, status);
    if (workspace->prompt.is_open)
        prompt_draw(&workspace->prompt, &screen);
    terminal_use_mouse(workspace_is(workspace, SET_MOUSE, "on") && app->mode != SHOWING_SAVED);
}

/* Nothing that was computed in part is ever shown. */
static void draw_unless_cancelled(struct app *app)
{
    for (draw(app); progress_was_cancelled(); draw(app)) {
        struct workspace *workspace = app->frame.workspace;
        const bool stays = app->frame.current == app->settled_pane;
        const bool hides_stats =
            stays && type_of(app)->keys == KEYS_PROFILE && workspace_is(workspace, SET_STATS, "on");
        type_of(app)->abandon(pane_of(app));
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

static void toggle_page(struct app *app, enum mode mode)
{
    app->mode = app->mode == mode ? SHOWING_PANE : mode;
    app->page = (struct page){ .style = mode == SHOWING_HELP    ? PAGE_HEADINGS
                                        : mode == SHOWING_SAVED ? PAGE_VERBATIM
                                                                : PAGE_TEXT };
}

static bool is_at_pane(const struct app *app)
{
    return app->mode == SHOWING_PANE && !app->frame.workspace->menu.type;
}

static struct subject subject_at_cursor(struct app *app)
{
    return is_at_pane(app) ? type_of(app)->subject(pane_of(app)) : (struct subject){ 0 };
}

static void enter(struct app *app, size_t pane)
{
    app->frame.current = pane;
    app->frame.workspace->origin = NULL;
    app->frame.workspace->menu.type = NULL;
    app->mode = SHOWING_PANE;
}

static bool can_show(struct app *app, size_t pane)
{
    const bool can = pane_types[pane]->compares || !comparison_of(app->frame.workspace->profile);
    if (!can)
        workspace_say(app->frame.workspace, ONLY_ONE_RUN);
    return can;
}

static void turn_to(struct app *app, const struct view_type *view)
{
    for (int i = 0; view && i < MOST_KINDS && !progress_was_cancelled(); i++) {
        struct request request = { 0 };
        struct lens lens = { 0 };
        type_of(app)->describe(pane_of(app), &request, &lens);
        const bool is_there = request.type == view;
        request_free(&request);
        lens_free(&lens);
        if (is_there)
            return;
        type_of(app)->act(pane_of(app), ACT_NEXT_KIND);
        draw(app);
    }
}

static void jump(struct app *app, size_t pane, bool is_insistent)
{
    struct workspace *workspace = app->frame.workspace;
    const struct subject subject = subject_at_cursor(app);
    const size_t origin = app->frame.current;
    enter(app, pane);
    draw(app);
    turn_to(app, workspace->destination_view);
    workspace->destination_view = NULL;
    if (pane == origin || progress_was_cancelled())
        return;
    if (type_of(app)->show(pane_of(app), &subject)) {
        workspace->origin = pane_types[origin];
    } else if (is_insistent && !progress_was_cancelled()) {
        workspace_say(workspace, "That is not to be found in %s", type_of(app)->title);
        app->frame.current = origin;
    }
}

static void choose_pane(struct app *app, size_t pane)
{
    if (!can_show(app, pane))
        return;
    if (pane == app->frame.current && is_at_pane(app))
        type_of(app)->act(pane_of(app), ACT_NEXT_KIND);
    else if (pane_types[pane]->follows_cursor)
        jump(app, pane, false);
    else
        enter(app, pane);
}

static void go_where_wanted(struct app *app)
{
    struct workspace *workspace = app->frame.workspace;
    const struct pane_type *from = type_of(app), *to = workspace->destination;
    const bool goes_back = to == workspace->origin;
    size_t pane = 0;
    if (!to)
        return;
    workspace->destination = NULL;
    while (pane_types[pane] != to)
        pane++;
    if (workspace->takes_subject) {
        jump(app, pane, true);
    } else {
        enter(app, pane);
        workspace->origin = goes_back ? NULL : from;
    }
}

static void next_metric(struct workspace *workspace)
{
    const size_t count = profile_overview(workspace->profile)->metric_count;
    const struct comparison *comparison = comparison_of(workspace->profile);
    const uint32_t step = comparison ? comparison->run_count : 1;
    workspace->metric = (uint32_t)((workspace->metric + step) % count);
    workspace_say(workspace, "Metric %u of %zu: %s", (unsigned)(workspace->metric / step) + 1,
                  count / step,
                  comparison ? comparison->kinds[workspace->metric / step]
                             : workspace_metric(workspace)->name);
}

static void act_on_pane(struct app *app, enum action action)
{
    struct workspace *workspace = app->frame.workspace;
    if (action == ACT_SEARCH || action == ACT_NEXT_MATCH || action == ACT_PREVIOUS_MATCH) {
        app->search.workspace = workspace;
        app->search.type = type_of(app);
        app->search.pane = pane_of(app);
        search_act(&app->search, action);
    } else if (action == ACT_OPEN_IN) {
        app->mode = CHOOSING_PANE;
        workspace_say(workspace, "Show this in which pane? Press its number");
    } else if (action == ACT_EXPLAIN) {
        toggle_page(app, SHOWING_EXPLANATION);
    } else if (action == ACT_SAVE_VIEW) {
        saver_ask(&app->saver, workspace, type_of(app), pane_of(app));
    } else if (action == ACT_NEXT_METRIC) {
        next_metric(workspace);
    } else {
        if (action == ACT_BACK)
            pattern_free(&workspace->sought);
        type_of(app)->act(pane_of(app), action);
    }
}

static void act_on_page(struct app *app, enum action action)
{
    const bool closes = action == ACT_BACK || action == ACT_QUIT;
    if (app->mode == CANCELLED)
        app->mode = action == ACT_QUIT ? QUITTING : action == ACT_BACK ? CANCELLED : SHOWING_PANE;
    else if (app->mode == SHOWING_PANE && (closes || action == ACT_COLUMNS))
        app->frame.workspace->menu.type = NULL;
    else if (app->mode == SHOWING_PANE)
        menu_act(&app->frame.workspace->menu, action);
    else if (closes || action == ACT_EXPLAIN)
        app->mode = SHOWING_PANE;
    else
        page_scroll(&app->page, action == ACT_TOGGLE ? ACT_PAGE_DOWN : action);
}

static void act(struct app *app, enum action action)
{
    struct frame *frame = &app->frame;
    const bool is_number = action >= ACT_PANE_1 && action <= ACT_PANE_STACKS;
    if (app->mode == CHOOSING_PANE) {
        app->mode = SHOWING_PANE;
        if (is_number && can_show(app, action - ACT_PANE_1))
            jump(app, action - ACT_PANE_1, true);
    } else if (is_number) {
        choose_pane(app, action - ACT_PANE_1);
    } else if (action == ACT_NEXT_PANE || action == ACT_PREVIOUS_PANE) {
        enter(app, frame_next_tab(frame, action == ACT_NEXT_PANE ? 1 : -1));
    } else if (action == ACT_HELP || action == ACT_INFO) {
        toggle_page(app, action == ACT_HELP ? SHOWING_HELP : SHOWING_INFO);
    } else if (action == ACT_REDRAW) {
        app->repaint_all = true;
    } else if (action == ACT_NEXT_DATABASE) {
        frame->workspace = app->workspaces +
                           (size_t)(frame->workspace - app->workspaces + 1) % app->workspace_count;
        enter(app, type_of(app)->compares || !comparison_of(frame->workspace->profile)
                       ? frame->current
                       : 0);
        app->settled_pane = frame->current;
    } else if (action >= ACT_RANKS && action <= ACT_TIME &&
               comparison_of(frame->workspace->profile)) {
        workspace_say(frame->workspace,
                      "--rank, --thread and --time narrow all runs; D goes to each in turn");
    } else if (action >= ACT_RANKS && action <= ACT_SAVE_SETTINGS &&
               (app->mode == SHOWING_PANE || app->mode == CANCELLED)) {
        const struct subject subject = subject_at_cursor(app);
        app->settings.workspace = frame->workspace;
        settings_act(&app->settings, action, &subject);
        if (frame->workspace->menu.type || action == ACT_UNSELECT)
            app->mode = SHOWING_PANE;
    } else if (!is_at_pane(app)) {
        act_on_page(app, action);
    } else if (action == ACT_QUIT) {
        app->mode = QUITTING;
    } else {
        act_on_pane(app, action);
    }
}

static void click(struct app *app, struct mouse mouse)
{
    struct menu *menu = &app->frame.workspace->menu;
    struct area top = { 0, 0, 1, app->body.width };
    if (mouse.action >= MOUSE_WHEEL_UP && !is_at_pane(app)) {
        for (int i = 0; i < WHEEL_ROWS; i++)
            act(app, mouse.action == MOUSE_WHEEL_UP ? ACT_UP : ACT_DOWN);
    } else if (mouse.action == MOUSE_PRESS && mouse.y == 0) {
        const size_t tab = frame_draw_top(&app->frame, &top, mouse.x);
        if (tab < PANE_COUNT)
            act(app, ACT_PANE_1 + tab);
    } else if (is_at_pane(app)) {
        type_of(app)->click(pane_of(app), mouse);
    } else if (app->mode == SHOWING_PANE && scroller_click(&menu->list, mouse)) {
        menu_act(menu, ACT_TOGGLE);
    }
}

static void take_key(struct app *app, int key)
{
    struct workspace *workspace = app->frame.workspace;
    const bool in_menu = workspace->menu.type && app->mode == SHOWING_PANE;
    const enum action action = keys_action(in_menu ? KEYS_MENU : type_of(app)->keys, key);
    if (action != ACT_NONE || (key == TERMINAL_MOUSE && terminal_mouse().action != MOUSE_RELEASE))
        *workspace->message = '\0';
    if (workspace->prompt.is_open)
        prompt_key(&workspace->prompt, key);
    else if (key == TERMINAL_MOUSE)
        click(app, terminal_mouse());
    else if (action != ACT_NONE)
        act(app, action);
    go_where_wanted(app);
    if (app->saver.is_done)
        toggle_page(app, SHOWING_SAVED);
    app->saver.is_done = false;
}

/* A pane that lists the tables starts anew if there are others. */
static void refresh(struct app *app)
{
    struct workspace *workspace = app->frame.workspace;
    struct profile *old = profile_hold(workspace->original);
    void **panes = app->panes[workspace - app->workspaces];
    bool is_same = true;
    workspace_refresh(workspace);
    for (uint32_t i = 0;
         is_same && (view_table_name(old, i) || view_table_name(workspace->original, i)); i++)
        is_same = view_table_name(old, i) && view_table_name(workspace->original, i) &&
                  strcmp(view_table_name(old, i), view_table_name(workspace->original, i)) == 0;
    for (size_t i = 0; !is_same && i < PANE_COUNT; i++) {
        if (panes[i] && (pane_types[i]->keys == KEYS_TABLE || pane_types[i]->keys == KEYS_BOOK)) {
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
        return terminal_key_or(true, may_change ? live_descriptor(workspace->live) : -1);
    const uint64_t end = clock_ns(CLOCK_MONOTONIC) + REDRAW_NS;
    int key = TERMINAL_NO_KEY;
    while (key == TERMINAL_NO_KEY && work.step(work.state) && clock_ns(CLOCK_MONOTONIC) < end)
        key = terminal_has_hung_up() ? TERMINAL_GONE : terminal_key(false);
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
        int key = terminal_key(false);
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
            take_key(app, key);
    }
    return true;
}

bool app_find_pane(const char *name, size_t *pane, struct error *err)
{
    error_format(err, "there is no pane '%s'; there are", name);
    for (*pane = 0; *pane < PANE_COUNT; ++*pane) {
        if (strcasecmp(name, pane_types[*pane]->title) == 0)
            return true;
        error_append(err, "%s %s", *pane ? "," : "", pane_types[*pane]->title);
    }
    return false;
}

bool app_run(struct workspace *workspaces, size_t count, size_t pane, const char *settings_file,
             struct error *err)
{
    struct app app = { .workspaces = workspaces,
                       .workspace_count = count,
                       .panes = memory_new(count, sizeof *app.panes),
                       .frame = { pane_types, PANE_COUNT, 0, workspaces, count > 1 },
                       .settings.file = settings_file };
    app.settled_pane = app.frame.current =
        pane_types[pane]->compares || !comparison_of(workspaces->profile) ? pane : 0;
    draw_start();
    const bool ok = loop(&app, err);
    progress_watch(NULL, 0);
    for (size_t w = 0; w < count; w++)
        for (size_t p = 0; p < PANE_COUNT; p++)
            if (app.panes[w][p])
                pane_types[p]->destroy(app.panes[w][p]);
    saver_free(&app.saver);
    free(app.panes);
    return ok;
}

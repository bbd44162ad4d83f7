/* Which pane, page, menu or prompt a key or a click goes to, and the moves between panes. */
#include "common/progress.h"
#include "db/query/compare/comparison.h"
#include "viewer/app_private.h"

enum { MOST_KINDS = 8 };

static void toggle_page(struct app *app, enum mode mode)
{
    app->mode = app->mode == mode ? SHOWING_PANE : mode;
    app->page = (struct page){ .style = mode == SHOWING_HELP    ? PAGE_HEADINGS
                                        : mode == SHOWING_SAVED ? PAGE_VERBATIM
                                                                : PAGE_TEXT };
}

static struct subject subject_at_cursor(struct app *app)
{
    return is_at_pane(app) ? type_of(app)->subject(app_pane(app)) : (struct subject){ 0 };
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
    const bool can =
        app->frame.panes[pane]->compares || !comparison_of(app->frame.workspace->profile);
    if (!can)
        workspace_say(app->frame.workspace, ONLY_ONE_RUN);
    return can;
}

static void turn_to(struct app *app, const struct view_type *view)
{
    for (int i = 0; view && i < MOST_KINDS && !progress_was_cancelled(); i++) {
        struct request request = { 0 };
        struct lens lens = { 0 };
        type_of(app)->describe(app_pane(app), &request, &lens);
        const bool is_there = request.type == view;
        request_free(&request);
        lens_free(&lens);
        if (is_there)
            return;
        type_of(app)->act(app_pane(app), ACT_NEXT_KIND);
        app_draw(app);
    }
}

static void jump(struct app *app, size_t pane, const struct view_type *view, bool is_insistent)
{
    struct workspace *workspace = app->frame.workspace;
    const struct subject subject = subject_at_cursor(app);
    const size_t origin = app->frame.current;
    enter(app, pane);
    app_draw(app);
    turn_to(app, view);
    if (pane == origin || progress_was_cancelled())
        return;
    if (type_of(app)->show(app_pane(app), &subject)) {
        workspace->origin = app->frame.panes[origin];
    } else if (is_insistent && !progress_was_cancelled()) {
        workspace_say(workspace, "The %s pane has nothing of that", type_of(app)->title);
        app->frame.current = origin;
    }
}

static size_t pane_of_key(const struct app *app, int key)
{
    size_t pane = 0;
    while (app->frame.panes[pane]->key != key)
        pane++;
    return pane;
}

static void choose_pane(struct app *app, size_t pane)
{
    const bool takes_subject = app->mode == CHOOSING_PANE;
    app->mode = takes_subject ? SHOWING_PANE : app->mode;
    if (!can_show(app, pane))
        return;
    if (takes_subject)
        jump(app, pane, NULL, true);
    else if (pane == app->frame.current && is_at_pane(app))
        type_of(app)->act(app_pane(app), ACT_NEXT_KIND);
    else if (app->frame.panes[pane]->follows_cursor)
        jump(app, pane, NULL, false);
    else
        enter(app, pane);
}

static void go_where_wanted(struct app *app)
{
    struct workspace *workspace = app->frame.workspace;
    const struct pane_type *from = type_of(app), *to = workspace->destination;
    if (!to)
        return;
    const bool goes_back = to == workspace->origin;
    const size_t pane = pane_of_key(app, to->key);
    workspace->destination = NULL;
    if (workspace->takes_subject) {
        jump(app, pane, workspace->destination_view, true);
    } else {
        enter(app, pane);
        workspace->origin = goes_back ? NULL : from;
        app_draw(app);
        turn_to(app, workspace->destination_view);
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

static void next_database(struct app *app)
{
    struct frame *frame = &app->frame;
    if (app->workspace_count == 1) {
        workspace_say(frame->workspace, "One run is open; several that you name are compared");
        return;
    }
    frame->workspace =
        app->workspaces + (size_t)(frame->workspace - app->workspaces + 1) % app->workspace_count;
    enter(app,
          type_of(app)->compares || !comparison_of(frame->workspace->profile) ? frame->current : 0);
    app->settled_pane = frame->current;
}

static void act_on_pane(struct app *app, enum action action)
{
    struct workspace *workspace = app->frame.workspace;
    if (action == ACT_SEARCH || action == ACT_NEXT_MATCH || action == ACT_PREVIOUS_MATCH) {
        app->search.workspace = workspace;
        app->search.type = type_of(app);
        app->search.pane = app_pane(app);
        search_act(&app->search, action);
    } else if (action == ACT_OPEN_IN) {
        app->mode = CHOOSING_PANE;
        workspace_say(workspace, "Show this in which pane? Press its key");
    } else if (action == ACT_EXPLAIN) {
        toggle_page(app, SHOWING_EXPLANATION);
    } else if (action == ACT_SAVE_VIEW) {
        saver_ask(&app->saver, workspace, type_of(app), app_pane(app));
    } else if (action == ACT_HOT_PATH && type_of(app) == &summary_pane) {
        enter(app, pane_of_key(app, top_down_pane.key));
        workspace->origin = &summary_pane;
        app_draw(app);
        if (!progress_was_cancelled())
            type_of(app)->act(app_pane(app), action);
    } else if (action == ACT_NEXT_METRIC) {
        next_metric(workspace);
    } else {
        if (action == ACT_BACK)
            pattern_free(&workspace->sought);
        type_of(app)->act(app_pane(app), action);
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
    if (app->mode == CHOOSING_PANE) {
        app->mode = SHOWING_PANE;
    } else if (action == ACT_NEXT_PANE || action == ACT_PREVIOUS_PANE) {
        enter(app, frame_next_tab(frame, action == ACT_NEXT_PANE ? 1 : -1));
    } else if (action == ACT_HELP || action == ACT_INFO) {
        toggle_page(app, action == ACT_HELP ? SHOWING_HELP : SHOWING_INFO);
    } else if (action == ACT_REDRAW) {
        app->repaint_all = true;
    } else if (action == ACT_NEXT_DATABASE) {
        next_database(app);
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
    struct area top = { 0, 0, app->body.y + app->body.height, app->body.width };
    if (mouse.action >= MOUSE_WHEEL_UP && !is_at_pane(app)) {
        for (int i = 0; i < WHEEL_ROWS; i++)
            act(app, mouse.action == MOUSE_WHEEL_UP ? ACT_UP : ACT_DOWN);
    } else if (mouse.action == MOUSE_PRESS && mouse.y < app->body.y) {
        const size_t tab = frame_draw_top(&app->frame, &top, mouse.x, mouse.y);
        if (tab < app->frame.pane_count)
            choose_pane(app, tab);
    } else if (is_at_pane(app)) {
        type_of(app)->click(app_pane(app), mouse);
    } else if (app->mode == SHOWING_PANE && scroller_click(&menu->list, mouse)) {
        menu_act(menu, ACT_TOGGLE);
    }
}

void app_take_key(struct app *app, int key)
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
    else if (action == ACT_PANE)
        choose_pane(app, pane_of_key(app, key));
    else if (action != ACT_NONE)
        act(app, action);
    else if (key > ' ' && key <= '~' && is_at_pane(app))
        workspace_say(workspace, "%c does nothing in this pane; ? lists the keys", key);
    go_where_wanted(app);
    if (app->saver.is_done || workspace->wants_explanation)
        toggle_page(app, app->saver.is_done ? SHOWING_SAVED : SHOWING_EXPLANATION);
    app->saver.is_done = workspace->wants_explanation = false;
}

#include "viewer/search.h"

#include <string.h>

static bool find(struct search *search, const char *text, int direction)
{
    struct pattern *sought = &search->workspace->sought;
    pattern_free(sought);
    if (!text || !*text)
        return true;
    pattern_init(sought, text);
    return search->type->search(search->pane, sought, direction);
}

static const char *why_not(const struct search *search)
{
    const struct pattern *sought = &search->workspace->sought;
    return !sought->is_regex && strpbrk(sought->text, "*+?[|^$\\")
               ? "; it is no simple regular expression"
               : "";
}

static void follow(void *opaque, const char *text)
{
    struct search *search = opaque;
    search->type->bookmark(search->pane, true);
    if (!find(search, text, 0))
        error_format(&search->workspace->prompt.error, "no match%s", why_not(search));
}

static void find_again(struct search *search, int direction)
{
    if (!*search->latest)
        workspace_say(search->workspace, "Press / to search first");
    else if (!find(search, search->latest, direction))
        workspace_say(search->workspace, "No name here contains '%.400s'%s", search->latest,
                      why_not(search));
}

static bool answer(void *opaque, const struct prompt *prompt, size_t *position, struct error *err)
{
    (void)err;
    struct search *search = opaque;
    *position = 0;
    if (*prompt->text)
        memcpy(search->latest, prompt->text, sizeof search->latest);
    find_again(search, !*prompt->text);
    return true;
}

void search_act(struct search *search, enum action action)
{
    if (action != ACT_SEARCH) {
        find_again(search, action == ACT_NEXT_MATCH ? 1 : -1);
        return;
    }
    search->type->bookmark(search->pane, false);
    prompt_open(
        &search->workspace->prompt,
        &(struct question){ .label = "/", .state = search, .answer = answer, .follow = follow }, "",
        "");
}

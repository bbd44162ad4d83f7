#include "viewer/settings.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "db/query/format.h"
#include "db/query/lens_file.h"
#include "db/query/spread.h"
#include "db/query/subject.h"

static const char *const filter_kinds[] = { "self:", "descendants:", "subtree:", NULL };

static const char *const labels[SETTING_KINDS] = {
    [SET_RANK] = " Ranks: ",
    [SET_THREAD] = " Threads: ",
    [SET_TIME] = " Time: ",
    [SET_FILTER] = " Filter ",
    [SET_FORMULA] = " Formula: ",
    [SET_REMAP] = " Moved: ",
    [SET_HOT_PERCENT] = " Hot path, percent: ",
};

/* The answer without spaces in lists, and a filter with its kind. The caller frees it. */
static char *value_of(const struct settings *settings, const struct prompt *prompt)
{
    struct error has_no_kind;
    const bool needs_kind = settings->asked == SET_FILTER && *prompt->text &&
                            !filter_parse(&(struct filter){ 0 }, prompt->text, &has_no_kind);
    char *value =
        memory_printf("%s%s", needs_kind ? filter_kinds[prompt->choice] : "", prompt->text);
    for (char *at; settings->asked <= SET_TIME && (at = strchr(value, ' '));)
        memmove(at, at + 1, strlen(at));
    return value;
}

static bool answer(void *opaque, const struct prompt *prompt, size_t *position, struct error *err)
{
    const struct settings *settings = opaque;
    struct workspace *workspace = settings->workspace;
    struct lens lens = lens_copy(&workspace->lens);
    char *value = value_of(settings, prompt);
    if (settings->replaced < lens.count)
        lens_remove(&lens, settings->replaced);
    else if (settings->asked <= SET_TIME)
        lens_remove_all(&lens, settings->asked);
    bool ok = !*value || lens_add(&lens, settings->asked, value, err);
    if (!ok)
        lens_free(&lens);
    ok = ok && workspace_change(workspace, &lens, position, err);
    const size_t added = lens_find(&workspace->lens, settings->asked, value);
    if (ok && added < workspace->lens.count && workspace->lens.settings[added].is_idle)
        workspace_say(workspace, "That matches no whole name; try a * at either end (L)");
    free(value);
    return ok;
}

static void describe_formulas(const struct overview *overview, struct buffer *help)
{
    buffer_printf(help,
                  "NAME=FORMULA, as in share=100*$1/@1. $ is a metric at the row, @ in "
                  "total. It has + - * / ^, comparisons, min, max, if, sqrt, log and more.\n");
    for (size_t i = 0; i < overview->metric_count; i++)
        buffer_printf(help, "%s$%zu %s", i ? ",  " : "", i + 1, overview->metrics[i].name);
}

static void describe_kind(const struct workspace *workspace, enum setting_kind kind,
                          struct buffer *help)
{
    const struct overview *overview = profile_overview(workspace->profile);
    char duration[FORMAT_SIZE];
    if (kind == SET_RANK)
        buffer_printf(help, "A list, as in 0,4-7; nothing for all. The run has %llu.",
                      (unsigned long long)overview->ranks);
    else if (kind == SET_THREAD)
        buffer_printf(help, "Their numbers in each process, as in 0,4-7; 3:1 is thread 1 of rank "
                            "3. Nothing for all.");
    else if (kind == SET_TIME)
        buffer_printf(help, "FROM:TO in seconds, as in 0.5:2; nothing for all. The run took %s.",
                      format_duration(duration, overview->duration));
    else if (kind == SET_FILTER)
        buffer_printf(help, "A name, with * for any text. Tab changes what is hidden: the row "
                            "(self), all below it (descendants) or both (subtree). Its cost goes "
                            "to the row above.");
    else if (kind == SET_FORMULA)
        describe_formulas(overview, help);
    else if (kind == SET_REMAP)
        buffer_printf(help, "OLD=NEW: sources and binaries that were below OLD are now below NEW.");
}

static void ask(struct settings *settings, enum setting_kind kind, const char *suggestion,
                size_t replaced)
{
    struct prompt *prompt = &settings->workspace->prompt;
    struct buffer help = { 0 };
    size_t choice = 0;
    if (kind <= SET_TIME && strlen(suggestion) >= PROMPT_SIZE) {
        workspace_say(settings->workspace, "That selection is too long to edit; U clears it");
        return;
    }
    settings->asked = kind;
    settings->replaced = replaced;
    describe_kind(settings->workspace, kind, &help);
    if (kind == SET_FILTER && replaced != SIZE_MAX) {
        while (filter_kinds[choice + 1] && strstr(suggestion, filter_kinds[choice]) != suggestion)
            choice++;
        suggestion = strchr(suggestion, ':') + 1;
    }
    prompt_open(prompt,
                &(struct question){ .label = labels[kind],
                                    .choices = kind == SET_FILTER ? filter_kinds : NULL,
                                    .state = settings,
                                    .answer = answer },
                suggestion, buffer_text(&help));
    prompt->choice = choice;
    prompt->is_suggestion &= replaced == SIZE_MAX && kind != SET_REMAP;
    buffer_free(&help);
}

static void apply(struct workspace *workspace, struct lens *lens)
{
    struct error err;
    if (!workspace_change(workspace, lens, &(size_t){ 0 }, &err))
        workspace_say(workspace, "%.500s", err.text);
}

/* The menu lists those that can be asked for. Gives the position of one, or the count of all. */
static size_t find_listed(const struct lens *lens, size_t index, size_t *count)
{
    size_t found = lens->count;
    *count = 0;
    for (size_t i = 0; i < lens->count; i++)
        if (labels[lens->settings[i].kind] && (*count)++ == index)
            found = i;
    return found;
}

static size_t count_items(void *opaque)
{
    size_t count;
    find_listed(&((struct settings *)opaque)->workspace->lens, 0, &count);
    return count;
}

static void describe_item(void *opaque, size_t index, struct menu_item *item)
{
    const struct lens *lens = &((struct settings *)opaque)->workspace->lens;
    const struct setting *setting = &lens->settings[find_listed(lens, index, &(size_t){ 0 })];
    item->is_on = !setting->is_off;
    buffer_printf(&item->name, "%-8s %s", setting_name(setting->kind), setting->value);
    if (setting->is_idle && item->is_on)
        buffer_printf(&item->remark, "%s",
                      setting->kind == SET_FILTER ? "matches nothing"
                                                  : "does not fit these metrics");
}

static void act_on_item(void *opaque, size_t index, enum action action)
{
    struct settings *settings = opaque;
    struct lens lens = lens_copy(&settings->workspace->lens);
    const size_t found = find_listed(&lens, index, &(size_t){ 0 });
    if (action == ACT_ENTER)
        ask(settings, lens.settings[found].kind, lens.settings[found].value, found);
    else if (action == ACT_DELETE)
        lens_remove(&lens, found);
    else
        lens.settings[found].is_off = !lens.settings[found].is_off;
    apply(settings->workspace, &lens);
}

static const struct menu_type settings_menu = {
    .title = "Selection, filters, formulas and moved paths",
    .if_empty = "There are none. R, T and t select, f filters, = adds a formula, P remaps.",
    .hints = "Space\ton or off\tEnter\tchange\td\tremove\tf\tfilter\t=\tformula\tW\tkeep",
    .count = count_items,
    .describe = describe_item,
    .act = act_on_item,
};

static void change_unit(struct workspace *workspace)
{
    struct error err;
    struct lens lens = lens_copy(&workspace->lens);
    const bool by_rank = profile_population(workspace->profile)->unit == UNIT_RANK;
    if (by_rank)
        lens_add(&lens, SET_BY, "thread", &err);
    else
        lens_remove_all(&lens, SET_BY);
    apply(workspace, &lens);
    const unsigned count = profile_population(workspace->profile)->count;
    if (!*workspace->message)
        workspace_say(workspace, "Statistics are over %u %s%s", count,
                      members_unit(workspace->profile), text_plural(count));
}

static void save(const struct settings *settings)
{
    struct error err;
    if (settings->workspace->operands) /* it lacks the runs' formulas, which would be lost */
        workspace_say(settings->workspace, ONLY_ONE_RUN);
    else if (!settings->file)
        workspace_say(settings->workspace,
                      "There is no file for settings; name one with --settings");
    else if (lens_file_write(&settings->workspace->lens,
                             profile_overview(settings->workspace->whole), settings->file, &err))
        workspace_say(settings->workspace, "Filters, formulas and layout are kept in %s",
                      settings->file);
    else
        workspace_say(settings->workspace, "%.500s", err.text);
}

static void ask_for_selection(struct settings *settings, enum setting_kind kind)
{
    struct buffer all = { 0 };
    lens_list(&settings->workspace->lens, kind, &all);
    ask(settings, kind, buffer_text(&all), SIZE_MAX);
    buffer_free(&all);
}

static void ask_for_filter(struct settings *settings, const struct subject *subject)
{
    char *glob = glob_for(subject_name(settings->workspace->profile, subject->function));
    ask(settings, SET_FILTER, glob, SIZE_MAX);
    free(glob);
}

static void ask_for_remap(struct settings *settings, const struct subject *subject)
{
    const char *path = subject_path(settings->workspace->profile, subject->scope);
    const int length = (int)(path_base(path) - path) - 1;
    char *start = length > 0 ? memory_printf("%.*s=", length, path) : memory_string("");
    ask(settings, SET_REMAP, start, SIZE_MAX);
    free(start);
}

void settings_act(struct settings *settings, enum action action, const struct subject *subject)
{
    struct workspace *workspace = settings->workspace;
    switch (action) {
    case ACT_UNSELECT:
        if (lens_agrees(&workspace->lens, &(struct lens){ 0 }, SET_RANK, SET_TIME))
            workspace_say(workspace, "Nothing is selected; L removes filters");
        workspace_select(workspace, "", "", "");
        break;
    case ACT_FILTER:
        ask_for_filter(settings, subject);
        break;
    case ACT_FORMULA:
        ask(settings, SET_FORMULA, "", SIZE_MAX);
        break;
    case ACT_REMAP:
        ask_for_remap(settings, subject);
        break;
    case ACT_UNIT:
        change_unit(workspace);
        break;
    case ACT_MOUSE:
        workspace_set(workspace, SET_MOUSE, lens_next_value(&workspace->lens, SET_MOUSE));
        workspace_say(workspace, "The mouse is %s", lens_value(&workspace->lens, SET_MOUSE));
        break;
    case ACT_SETTINGS:
        workspace->menu = (struct menu){
            workspace->menu.type == &settings_menu ? NULL : &settings_menu, settings, { 0 }
        };
        break;
    case ACT_SAVE_SETTINGS:
        save(settings);
        break;
    default:
        ask_for_selection(settings, SET_RANK + (action - ACT_RANKS));
    }
}

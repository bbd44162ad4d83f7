#include "db/query/lens.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "db/sources/remap.h"

static const struct {
    const char *name;
    bool repeats;
    const char *choices[4]; /* the first is the default */
} kinds[SETTING_KINDS] = {
    [SET_RANK] = { "rank", .repeats = true },
    [SET_THREAD] = { "thread", .repeats = true },
    [SET_TIME] = { .name = "time" },
    [SET_FILTER] = { "filter", .repeats = true },
    [SET_FORMULA] = { "formula", .repeats = true },
    [SET_BY] = { "by", false, { "any", "rank", "thread" } },
    [SET_HOT_PERCENT] = { .name = "hot-percent" },
    [SET_REMAP] = { "remap", .repeats = true },
    [SET_HIDE] = { "hide", .repeats = true },
    [SET_NUMBERS] = { "numbers", false, { "both", "percent", "values" } },
    [SET_BARS] = { "bars", false, { "wide", "on", "off" } },
    [SET_STATS] = { "stats", false, { "off", "on" } },
    [SET_BELOW] = { "below", false, { "source", "nothing", "assembly", "plot" } },
    [SET_MOUSE] = { "mouse", false, { "on", "off" } },
};

const char *setting_name(enum setting_kind kind)
{
    return kinds[kind].name;
}

static bool take_selection(struct selection *selection, enum setting_kind kind, const char *value,
                           struct error *err)
{
    if (kind == SET_BY)
        selection->unit = *value == 'r' ? UNIT_RANK : *value == 't' ? UNIT_THREAD : UNIT_ANY;
    if (kind == SET_RANK)
        return number_set_parse(&selection->ranks, value, err);
    if (kind == SET_THREAD)
        return selection_parse_threads(selection, value, err);
    return kind != SET_TIME || selection_parse_time(selection, value, err);
}

static bool check_choice(enum setting_kind kind, const char *value, struct error *err)
{
    const char *const *choices = kinds[kind].choices;
    error_format(err, "it is");
    for (size_t i = 0; i < LENGTH(kinds->choices) && choices[i]; i++) {
        if (strcmp(choices[i], value) == 0)
            return true;
        const bool is_last = i + 1 == LENGTH(kinds->choices) || !choices[i + 1];
        error_append(err, "%s %s", !i ? "" : is_last ? " or" : ",", choices[i]);
    }
    error_append(err, ", not '%s'", value);
    return false;
}

static bool check(enum setting_kind kind, const char *value, struct error *err)
{
    if (kinds[kind].choices[0])
        return check_choice(kind, value, err);
    if (kind == SET_FILTER)
        return filter_parse(&(struct filter){ 0 }, value, err);
    if (kind == SET_REMAP)
        return remap_check(value, err);
    char *end;
    const double percent = strtod(value, &end);
    if (kind == SET_HOT_PERCENT)
        return (*value && !*end && percent >= 0 && percent <= 100) ||
               error_set(err, "it is a number from 0 to 100, not '%s'", value);
    struct selection selection = { 0 };
    const bool ok = take_selection(&selection, kind, value, err);
    selection_free(&selection);
    return ok;
}

static bool have_one_name(const char *first, const char *second)
{
    struct derived a = { 0 }, b = { 0 };
    struct error told_later;
    size_t position;
    const bool same = derived_parse(&a, first, NULL, &position, &told_later) &&
                      derived_parse(&b, second, NULL, &position, &told_later) &&
                      strcasecmp(a.name, b.name) == 0;
    derived_free(&a);
    derived_free(&b);
    return same;
}

/* Whether they move the same folder, or are a saved and a given formula for one column. */
static bool compete(const struct setting *a, const struct setting *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == SET_REMAP)
        return remap_old_length(a->value) == remap_old_length(b->value) &&
               strncmp(a->value, b->value, remap_old_length(a->value)) == 0;
    return a->kind == SET_FORMULA && a->is_optional != b->is_optional &&
           have_one_name(a->value, b->value);
}

/* Takes the setting's value. */
static void add(struct lens *lens, struct setting setting)
{
    for (size_t i = 0; setting.is_optional && i < lens->count; i++) {
        if (!lens->settings[i].is_optional && compete(&lens->settings[i], &setting)) {
            free(setting.value);
            return;
        }
    }
    for (size_t i = lens->count; i-- > 0;) {
        const struct setting *old = &lens->settings[i];
        if (old->kind == setting.kind &&
            (!kinds[old->kind].repeats || strcmp(old->value, setting.value) == 0 ||
             (!setting.is_off && compete(old, &setting))))
            lens_remove(lens, i);
    }
    lens->settings = memory_resize(lens->settings, lens->count + 1, sizeof setting);
    lens->settings[lens->count++] = setting;
}

bool lens_add(struct lens *lens, enum setting_kind kind, const char *value, struct error *err)
{
    if (!check(kind, value, err))
        return false;
    add(lens, (struct setting){ .kind = kind, .value = memory_string(value) });
    return true;
}

bool lens_add_saved(struct lens *lens, enum setting_kind kind, const char *value, bool is_off,
                    struct error *err)
{
    if (!check(kind, value, err))
        return false;
    add(lens, (struct setting){ kind, memory_string(value), is_off, .is_optional = true });
    return true;
}

void lens_remove(struct lens *lens, size_t index)
{
    free(lens->settings[index].value);
    memmove(lens->settings + index, lens->settings + index + 1,
            (--lens->count - index) * sizeof *lens->settings);
}

void lens_remove_all(struct lens *lens, enum setting_kind kind)
{
    for (size_t i = lens->count; i-- > 0;)
        if (lens->settings[i].kind == kind)
            lens_remove(lens, i);
}

struct lens lens_selection(const struct lens *lens)
{
    struct lens selection = lens_copy(lens);
    for (enum setting_kind kind = SET_TIME + 1; kind < SETTING_KINDS; kind++)
        lens_remove_all(&selection, kind);
    return selection;
}

void lens_remove_selection(struct lens *lens)
{
    for (enum setting_kind kind = SET_RANK; kind <= SET_TIME; kind++)
        lens_remove_all(lens, kind);
}

struct lens lens_copy(const struct lens *lens)
{
    const struct lens copy = { memory_new(lens->count, sizeof *lens->settings), lens->count };
    for (size_t i = 0; i < lens->count; i++) {
        copy.settings[i] = lens->settings[i];
        copy.settings[i].value = memory_string(lens->settings[i].value);
    }
    return copy;
}

void lens_free(struct lens *lens)
{
    for (size_t i = 0; i < lens->count; i++)
        free(lens->settings[i].value);
    free(lens->settings);
    *lens = (struct lens){ 0 };
}

size_t lens_find(const struct lens *lens, enum setting_kind kind, const char *value)
{
    for (size_t i = 0; i < lens->count; i++)
        if (lens->settings[i].kind == kind && !lens->settings[i].is_off &&
            (!value || strcmp(lens->settings[i].value, value) == 0))
            return i;
    return lens->count;
}

const char *lens_value(const struct lens *lens, enum setting_kind kind)
{
    const size_t found = lens_find(lens, kind, NULL);
    if (found < lens->count)
        return lens->settings[found].value;
    return kind == SET_HOT_PERCENT ? "50" : kinds[kind].choices[0] ? kinds[kind].choices[0] : "";
}

double lens_hot_share(const struct lens *lens)
{
    return strtod(lens_value(lens, SET_HOT_PERCENT), NULL) / 100;
}

void lens_list(const struct lens *lens, enum setting_kind kind, struct buffer *out)
{
    for (size_t i = 0, listed = 0; i < lens->count; i++)
        if (lens->settings[i].kind == kind && !lens->settings[i].is_off)
            buffer_printf(out, "%s%s", listed++ ? "," : "", lens->settings[i].value);
}

const char *lens_next_value(const struct lens *lens, enum setting_kind kind)
{
    const char *const *choices = kinds[kind].choices;
    for (size_t i = 1; i < LENGTH(kinds->choices) && choices[i]; i++)
        if (strcmp(choices[i - 1], lens_value(lens, kind)) == 0)
            return choices[i];
    return choices[0];
}

static size_t next_in_force(const struct lens *lens, size_t i, enum setting_kind first,
                            enum setting_kind last)
{
    while (i < lens->count && (lens->settings[i].is_off || lens->settings[i].kind < first ||
                               lens->settings[i].kind > last))
        i++;
    return i;
}

bool lens_agrees(const struct lens *a, const struct lens *b, enum setting_kind first,
                 enum setting_kind last)
{
    for (size_t i = 0, k = 0;; i++, k++) {
        i = next_in_force(a, i, first, last);
        k = next_in_force(b, k, first, last);
        if (i == a->count || k == b->count)
            return i == a->count && k == b->count;
        if (a->settings[i].kind != b->settings[k].kind ||
            strcmp(a->settings[i].value, b->settings[k].value) != 0)
            return false;
    }
}

char *lens_remap(const struct lens *lens, const char *path)
{
    struct string_table rules = { 0 };
    for (size_t i = 0; i < lens->count; i++)
        if (lens->settings[i].kind == SET_REMAP && !lens->settings[i].is_off)
            string_table_add(&rules, lens->settings[i].value);
    char *now = remap_path(&rules, path);
    string_table_free(&rules);
    return now;
}

void lens_describe(const struct lens *lens, struct buffer *out)
{
    const char *separator = "";
    for (size_t i = 0; i < lens->count; i++) {
        const struct setting *setting = &lens->settings[i];
        if (setting->is_off || setting->kind > SET_FILTER)
            continue;
        buffer_printf(out, "%s%s %s%s", separator, setting_name(setting->kind), setting->value,
                      setting->is_idle ? " (no match)" : "");
        separator = ", ";
    }
}

void lens_options(const struct lens *lens, bool with_selection, struct buffer *out)
{
    for (size_t i = 0; i < lens->count; i++) {
        const struct setting *setting = &lens->settings[i];
        if (setting->is_off || setting->kind > SET_REMAP ||
            (setting->kind == SET_FORMULA && setting->is_idle) ||
            (setting->kind <= SET_TIME && !with_selection))
            continue;
        buffer_printf(out, " --%s=", setting_name(setting->kind));
        text_shell(out, setting->value);
    }
}

struct profile *lens_filter(struct lens *lens, struct profile *original)
{
    struct filter *filters = memory_new(lens->count, sizeof *filters);
    bool *hits = memory_new(lens->count, sizeof *hits);
    size_t count = 0;
    struct error checked_before;
    for (size_t i = 0; i < lens->count; i++)
        if (lens->settings[i].kind == SET_FILTER && !lens->settings[i].is_off)
            filter_parse(&filters[count++], lens->settings[i].value, &checked_before);
    struct profile *profile = profile_copy(original);
    profile_filter(profile, filters, count, hits);
    for (size_t i = 0, used = 0; i < lens->count; i++)
        if (lens->settings[i].kind == SET_FILTER && !lens->settings[i].is_off)
            lens->settings[i].is_idle = !hits[used++];
    free(filters);
    free(hits);
    return profile;
}

static bool add_formulas(struct lens *lens, struct profile *profile, struct lens_fault *fault,
                         struct error *err)
{
    for (size_t i = 0; i < lens->count; i++) {
        struct setting *setting = &lens->settings[i];
        if (setting->kind != SET_FORMULA || setting->is_off)
            continue;
        setting->is_idle = !profile_add_formula(profile, setting->value, &fault->position, err);
        if (setting->is_idle && !setting->is_optional) {
            fault->formula = setting->value;
            return false;
        }
    }
    return true;
}

struct profile *lens_select(struct lens *lens, struct profile *filtered, struct lens_fault *fault,
                            struct error *err)
{
    struct selection selection = { 0 };
    *fault = (struct lens_fault){ 0 };
    for (size_t i = 0; i < lens->count; i++)
        if (!lens->settings[i].is_off)
            take_selection(&selection, lens->settings[i].kind, lens->settings[i].value, err);
    struct profile *profile = profile_copy(filtered);
    const bool ok =
        profile_select(profile, &selection, err) && add_formulas(lens, profile, fault, err);
    selection_free(&selection);
    if (!ok)
        profile_close(profile);
    return ok ? profile : NULL;
}

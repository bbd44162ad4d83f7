#include "db/query/compare/namesakes.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "db/query/compare/line_map.h"

enum { MOST_IN_ORDER = 256 };

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* As ":56:46" or "@56". Returns what follows. */
static const char *read_place(const char *text, struct name_place *place)
{
    char *end;
    place->line = (uint32_t)strtoul(text + 1, &end, 10);
    if (*end == ':')
        place->column = (uint32_t)strtoul(end + 1, &end, 10);
    return end;
}

/* Clang's "(lambda at src/a.cpp:56:46)". Returns its ")", or NULL if the text is no such thing. */
static const char *read_spelled(const char *text, char **base, struct name_place *place)
{
    if (!starts_with(text, "(lambda at ") && !starts_with(text, "(unnamed ") &&
        !starts_with(text, "(anonymous "))
        return NULL;
    const char *path = memmem(text, strcspn(text, ")"), " at ", 4),
               *colon = path ? strchr(path, ':') : NULL,
               *end = colon ? read_place(colon, place) : NULL;
    if (!end || *end != ')')
        return NULL;
    char *whole = memory_printf("%.*s", (int)(colon - path - 4), path + 4);
    *base = memory_string(path_base(whole));
    free(whole);
    return end;
}

size_t namesakes_cut_places(struct buffer *out, const char *name, size_t length, uint32_t file,
                            const struct file_names *files, struct name_place *places)
{
    size_t count = 0;
    long depth = 0; /* a template's argument may be from any file */
    bool is_class = false;
    for (const char *at = name, *end; at < name + length; at++) {
        struct name_place place = { .file = depth > 0 ? 0 : file };
        char *base;
        depth += (*at == '<') - (*at == '>');
        buffer_add(out, at, 1);
        if (*at == '{')
            is_class = starts_with(at, "{lambda@") || starts_with(at, "{unnamed@");
        if (*at == '(' && (end = read_spelled(at, &base, &place))) {
            const uint32_t known = string_table_find(&files->bases, base);
            place.file = known == INTERN_MISSING ? 0 : files->files[known];
            buffer_printf(out, "%s", base);
            free(base);
        } else if (*at != '@' || (*(end = read_place(at, &place)) != '}' && *end != '#')) {
            continue;
        }
        if ((*at == '(' || is_class) && count + 1 < MOST_PLACES)
            places[count++] = place;
        at = end - 1;
    }
    return count;
}

/* The scopes of one run that have the same places. */
struct variant {
    struct namesake *first, *end;
    struct name_place expected[MOST_PLACES]; /* in the other run; a line of 0 may be any */
    bool is_pinned, is_taken;
};

/* One group, in a run and in a later one. */
struct sides {
    struct variant *own, *others;
    size_t own_count, other_count;
};

static int compare_places(const struct name_place *a, const struct name_place *b)
{
    for (size_t i = 0; i < MOST_PLACES; i++)
        if (a[i].line != b[i].line || a[i].column != b[i].column)
            return a[i].line != b[i].line ? COMPARE(a[i].line, b[i].line)
                                          : COMPARE(a[i].column, b[i].column);
    return 0;
}

static int compare_namesakes(const void *left, const void *right)
{
    const struct namesake *a = left, *b = right;
    return a->group != b->group ? COMPARE(a->group, b->group)
                                : compare_places(a->places, b->places);
}

/* Those of a group, which starts at or after `*at`. Moves that past them. */
static struct variant *list_variants(const struct buffer *list, size_t *at, uint32_t group,
                                     size_t *count)
{
    struct namesake *all = (struct namesake *)list->bytes;
    struct variant *variants = NULL;
    size_t capacity = 0;
    for (*count = 0; *at < list->size / sizeof *all && all[*at].group <= group; ++*at) {
        if (all[*at].group < group)
            continue;
        if (!*count || compare_namesakes(&all[*at - 1], &all[*at])) {
            variants = memory_grow(variants, &capacity, *count + 1, sizeof *variants);
            variants[(*count)++] = (struct variant){ .first = &all[*at] };
        }
        variants[*count - 1].end = &all[*at + 1];
    }
    return variants;
}

static void give_number(const struct variant *variant, uint32_t number)
{
    for (struct namesake *each = variant->first; each < variant->end; each++)
        each->number = number;
}

static void join(struct variant *own, struct variant *other)
{
    give_number(own, other->first->number);
    own->is_taken = other->is_taken = true;
}

static void expect(struct matching *matching, uint32_t run, struct variant *own, uint32_t later,
                   const struct namesake *other)
{
    const char *build = matching_build(matching, run, own->first->scope);
    const bool is_same_build =
        *build && strcmp(build, matching_build(matching, later, other->scope)) == 0;
    for (size_t i = 0; i < MOST_PLACES; i++) {
        const struct name_place place = own->expected[i] = own->first->places[i];
        if (!is_same_build && place.line) {
            const struct line_map map =
                place.file && other->places[i].file
                    ? matching_lines(matching, run, place.file, later, other->places[i].file)
                    : (struct line_map){ 0 };
            own->expected[i].line =
                map.lines && place.line <= map.count ? map.lines[place.line] : 0;
        }
        own->is_pinned |= own->expected[i].line != 0;
    }
}

static bool fits(const struct variant *own, const struct name_place *places, bool by_column)
{
    for (size_t i = 0; i < MOST_PLACES; i++)
        if ((own->expected[i].line && own->expected[i].line != places[i].line) ||
            (by_column && own->expected[i].column != places[i].column))
            return false;
    return true;
}

/* One that has stayed in its place speaks against the order, unless all have moved equally far. */
static bool is_order_credible(struct variant *const *own, struct variant *const *others,
                              size_t count)
{
    const struct name_place *first_from = own[0]->first->places,
                            *first_to = others[0]->first->places;
    bool is_even = true, is_crossed = false;
    for (size_t i = 0; i < count; i++) {
        const struct name_place *from = own[i]->first->places, *to = others[i]->first->places;
        is_even &= to->line - from->line == first_to->line - first_from->line &&
                   to->column - from->column == first_to->column - first_from->column;
        for (size_t j = 0; j < count; j++)
            is_crossed |= i != j && !compare_places(from, others[j]->first->places);
    }
    return is_even || !is_crossed;
}

/* Pairs all that are expected where `model` is, if the other run has as many there. */
static void pair_in_order(const struct sides *sides, const struct variant *model, bool by_column)
{
    struct variant *own[MOST_IN_ORDER], *others[MOST_IN_ORDER];
    size_t count = 0, other_count = 0;
    for (size_t i = 0; i < sides->own_count; i++)
        if (!sides->own[i].is_taken && fits(model, sides->own[i].expected, by_column))
            own[count++] = &sides->own[i];
    for (size_t i = 0; i < sides->other_count; i++)
        if (!sides->others[i].is_taken && fits(model, sides->others[i].first->places, by_column))
            others[other_count++] = &sides->others[i];
    if (count && count == other_count && is_order_credible(own, others, count))
        for (size_t i = 0; i < count; i++)
            join(own[i], others[i]);
}

static int compare_with_variant(const void *places, const void *variant)
{
    return compare_places(places, ((const struct variant *)variant)->first->places);
}

/* What no text has moved is taken to have stayed. */
static void pair_in_place(const struct sides *sides, struct variant *own)
{
    struct name_place places[MOST_PLACES];
    for (size_t i = 0; i < MOST_PLACES; i++)
        places[i] = own->expected[i].line ? own->expected[i] : own->first->places[i];
    struct variant *other =
        bsearch(places, sides->others, sides->other_count, sizeof *other, compare_with_variant);
    if (other && !other->is_taken)
        join(own, other);
}

/* Within a known line the order tells most, since its indentation may change; else the column. */
static void pair_group(const struct sides *sides)
{
    const bool is_small = sides->own_count <= MOST_IN_ORDER && sides->other_count <= MOST_IN_ORDER;
    struct variant *const end = sides->own + sides->own_count;
    for (int is_pinned = 1; is_pinned >= 0; is_pinned--) {
        for (int pass = 0; is_small && pass < 2; pass++)
            for (struct variant *own = sides->own; own < end; own++)
                if (!own->is_taken && own->is_pinned == is_pinned)
                    pair_in_order(sides, own, pass == is_pinned);
        for (struct variant *own = sides->own; own < end; own++)
            if (!own->is_taken && own->is_pinned == is_pinned)
                pair_in_place(sides, own);
    }
}

void namesakes_pair(struct matching *matching, struct buffer *lists, uint32_t run, uint32_t *count)
{
    struct namesake *all = (struct namesake *)lists[run].bytes;
    const size_t size = lists[run].size / sizeof *all;
    size_t at[MOST_COMPARED] = { 0 };
    bool *is_used = memory_new(*count + 1, sizeof *is_used);
    memory_sort(all, size, sizeof *all, compare_namesakes);
    while (at[run] < size) {
        const uint32_t group = all[at[run]].group;
        struct sides sides;
        sides.own = list_variants(&lists[run], &at[run], group, &sides.own_count);
        for (uint32_t later = matching->count - 1; later > run; later--) {
            sides.others = list_variants(&lists[later], &at[later], group, &sides.other_count);
            if (!sides.others)
                continue;
            for (size_t i = 0; i < sides.own_count; i++) {
                is_used[sides.own[i].first->number] = true;
                sides.own[i].is_pinned = false;
                expect(matching, run, &sides.own[i], later, sides.others->first);
            }
            for (size_t i = 0; i < sides.other_count; i++)
                sides.others[i].is_taken = is_used[sides.others[i].first->number];
            pair_group(&sides);
            free(sides.others);
        }
        for (size_t i = 0; i < sides.own_count; i++)
            if (!sides.own[i].is_taken)
                give_number(&sides.own[i], ++*count);
        free(sides.own);
    }
    free(is_used);
}

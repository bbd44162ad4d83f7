#include "viewer/keys.h"

#include <curses.h>

#include "common/memory.h"

#define CONTROL(letter) ((letter) - '@')

enum { ESCAPE = 27 };

static const char *const group_names[KEY_GROUP_COUNT] = { "Everywhere",
                                                          "Top-down, bottom-up and flat",
                                                          "Timeline" };

static const struct binding {
    enum key_group group;
    int keys[3];
    enum action action;
    const char *help;
} bindings[] = {
    { KEYS_EVERYWHERE, { '1' }, ACT_PANE_1, "Top-down: what each function calls" },
    { KEYS_EVERYWHERE, { '2' }, ACT_PANE_2, "Bottom-up: who calls each function" },
    { KEYS_EVERYWHERE, { '3' }, ACT_PANE_3, "Flat: modules, files, functions and loops" },
    { KEYS_EVERYWHERE, { '4' }, ACT_PANE_4, "Timeline: what each thread ran when" },
    { KEYS_EVERYWHERE, { '\t' }, ACT_NEXT_PANE, "Next pane" },
    { KEYS_EVERYWHERE, { 'j', KEY_DOWN }, ACT_DOWN, "Down" },
    { KEYS_EVERYWHERE, { 'k', KEY_UP }, ACT_UP, "Up" },
    { KEYS_EVERYWHERE, { KEY_NPAGE, CONTROL('F') }, ACT_PAGE_DOWN, "A page down" },
    { KEYS_EVERYWHERE, { KEY_PPAGE, CONTROL('B') }, ACT_PAGE_UP, "A page up" },
    { KEYS_EVERYWHERE, { 'g', KEY_HOME }, ACT_FIRST, "To the start" },
    { KEYS_EVERYWHERE, { 'G', KEY_END }, ACT_LAST, "To the end" },
    { KEYS_EVERYWHERE, { '/' }, ACT_SEARCH, "Search for a name" },
    { KEYS_EVERYWHERE, { 'n' }, ACT_NEXT_MATCH, "Next match" },
    { KEYS_EVERYWHERE, { 'N' }, ACT_PREVIOUS_MATCH, "Previous match" },
    { KEYS_EVERYWHERE, { ESCAPE }, ACT_BACK, "Step back: out of a page, a jump, a zoom or a row" },
    { KEYS_EVERYWHERE, { 'i' }, ACT_INFO, "What ran, and the notes on how far to trust it" },
    { KEYS_EVERYWHERE, { 'D' }, ACT_NEXT_DATABASE, "Next database, if several are open" },
    { KEYS_EVERYWHERE, { CONTROL('L') }, ACT_REDRAW, "Redraw the screen" },
    { KEYS_EVERYWHERE, { '?', KEY_F(1) }, ACT_HELP, "List the keys" },
    { KEYS_EVERYWHERE, { 'q' }, ACT_QUIT, "Quit, or close a page" },

    { KEYS_PROFILE, { 'l', KEY_RIGHT }, ACT_RIGHT, "Expand the row, or step into it" },
    { KEYS_PROFILE, { 'h', KEY_LEFT }, ACT_LEFT, "Collapse the row, or go to its parent" },
    { KEYS_PROFILE, { '\r', ' ' }, ACT_TOGGLE, "Expand or collapse the row" },
    { KEYS_PROFILE, { 'H' }, ACT_HOT_PATH, "Follow the hot path from the row" },
    { KEYS_PROFILE, { '+', '*' }, ACT_OPEN_ALL, "Expand all below the row that has 1% of it" },
    { KEYS_PROFILE, { '-' }, ACT_CLOSE_ALL, "Collapse everything" },
    { KEYS_PROFILE, { 's' }, ACT_SORT, "Sort by the next column" },
    { KEYS_PROFILE, { 'r' }, ACT_REVERSE, "Reverse the order" },
    { KEYS_PROFILE, { 'v' }, ACT_SOURCE, "Show or hide the source" },
    { KEYS_PROFILE, { 'c' }, ACT_CALL_SITE, "In the source, show the call or the function" },
    { KEYS_PROFILE, { 'J' }, ACT_SOURCE_DOWN, "Scroll the source down" },
    { KEYS_PROFILE, { 'K' }, ACT_SOURCE_UP, "Scroll the source up" },

    { KEYS_TIMELINE, { 'h', KEY_LEFT }, ACT_LEFT, "Earlier" },
    { KEYS_TIMELINE, { 'l', KEY_RIGHT }, ACT_RIGHT, "Later" },
    { KEYS_TIMELINE, { '+', '=' }, ACT_ZOOM_IN, "Zoom in at the cursor" },
    { KEYS_TIMELINE, { '-' }, ACT_ZOOM_OUT, "Zoom out" },
    { KEYS_TIMELINE, { '<', ',' }, ACT_PAN_LEFT, "Pan to the left" },
    { KEYS_TIMELINE, { '>', '.' }, ACT_PAN_RIGHT, "Pan to the right" },
    { KEYS_TIMELINE, { '[' }, ACT_SHALLOWER, "Depth: show the callers" },
    { KEYS_TIMELINE, { ']' }, ACT_DEEPER, "Depth: show the callees" },
    { KEYS_TIMELINE, { 'z' }, ACT_FEWER_LANES, "Zoom in on the threads at the cursor" },
    { KEYS_TIMELINE, { 'Z' }, ACT_MORE_LANES, "Zoom out to more threads" },
    { KEYS_TIMELINE, { '0' }, ACT_WHOLE_RUN, "The whole run" },
    { KEYS_TIMELINE, { 'a' }, ACT_ALL_THREADS, "Show or hide the threads that hardly ran" },
};

enum action keys_action(enum key_group group, int key)
{
    enum action action = ACT_NONE;
    for (size_t i = 0; key && i < LENGTH(bindings); i++)
        for (size_t k = 0; k < LENGTH(bindings[i].keys); k++)
            if (bindings[i].keys[k] == key &&
                (bindings[i].group == group || bindings[i].group == KEYS_EVERYWHERE))
                action = bindings[i].action;
    return action;
}

long action_rows(enum action action, long page, long all)
{
    switch (action) {
    case ACT_DOWN:
        return 1;
    case ACT_UP:
        return -1;
    case ACT_PAGE_DOWN:
        return page;
    case ACT_PAGE_UP:
        return -page;
    case ACT_LAST:
        return all;
    case ACT_FIRST:
        return -all;
    default:
        return 0;
    }
}

static void put_key_name(struct buffer *out, int key)
{
    static const struct {
        int key;
        const char *name;
    } names[] = { { KEY_UP, "Up" },       { KEY_DOWN, "Down" },  { KEY_LEFT, "Left" },
                  { KEY_RIGHT, "Right" }, { KEY_NPAGE, "PgDn" }, { KEY_PPAGE, "PgUp" },
                  { KEY_HOME, "Home" },   { KEY_END, "End" },    { KEY_F(1), "F1" },
                  { ESCAPE, "Esc" },      { '\t', "Tab" },       { '\r', "Enter" },
                  { ' ', "Space" } };
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (names[i].key == key) {
            buffer_printf(out, "%s", names[i].name);
            return;
        }
    }
    buffer_printf(out, key < ' ' ? "Ctrl-%c" : "%c", key < ' ' ? key + '@' : key);
}

static void put_group(struct buffer *out, enum key_group group, const char *heading,
                      const char *entry)
{
    buffer_printf(out, heading, group_names[group]);
    for (size_t i = 0; i < LENGTH(bindings); i++) {
        if (bindings[i].group != group)
            continue;
        struct buffer names = { 0 };
        for (size_t k = 0; k < LENGTH(bindings[i].keys) && bindings[i].keys[k]; k++) {
            buffer_printf(&names, "%s", k ? " " : "");
            put_key_name(&names, bindings[i].keys[k]);
        }
        buffer_printf(out, entry, buffer_text(&names), bindings[i].help);
        buffer_free(&names);
    }
}

void keys_as_text(struct buffer *out, enum key_group first)
{
    put_group(out, first, "%s\n", "  %-12s %s\n");
    for (enum key_group group = 0; group < KEY_GROUP_COUNT; group++)
        if (group != first)
            put_group(out, group, "\n%s\n", "  %-12s %s\n");
}

void keys_as_roff(struct buffer *out)
{
    for (enum key_group group = 0; group < KEY_GROUP_COUNT; group++)
        put_group(out, group, ".SS %s\n", ".TP\n.B \"\\&%s\"\n%s.\n");
}

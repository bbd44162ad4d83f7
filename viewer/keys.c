#include "viewer/keys.h"

#include <curses.h>

#include "common/memory.h"
#include "viewer/terminal.h"

#define CONTROL(letter) ((letter) - '@')

enum { ESCAPE = TERMINAL_ESCAPE, DELETE = 127 };

static const char *const group_names[KEY_GROUP_COUNT] = {
    "Everywhere",
    "Panes",
    "Selections, filters and formulas",
    "Summary",
    "Top-down, bottom-up, flat, lists, balance and calls",
    "Timeline",
    "Flame graph",
    "Tables, MPI, OpenMP, GPU, memory, I/O, locks, system and stacks",
    "MPI, beside the keys of tables",
    "Lists of columns and of settings",
    "Prompts",
};

static const struct binding {
    enum key_group group;
    int keys[3];
    enum action action;
    const char *help;
} bindings[] = {
    { KEYS_PANES, { '0' }, ACT_PANE, "Summary: where the time went, and what to look at first" },
    { KEYS_PANES, { '1' }, ACT_PANE, "Top-down: what each function calls" },
    { KEYS_PANES, { '2' }, ACT_PANE, "Bottom-up: who calls each function" },
    { KEYS_PANES, { '3' }, ACT_PANE, "Flat: modules, files, functions and loops" },
    { KEYS_PANES, { '4' }, ACT_PANE, "Timeline: what each thread ran when" },
    { KEYS_PANES,
      { '5' },
      ACT_PANE,
      "Lists: the hottest loops; again for functions, lines, modules" },
    { KEYS_PANES, { '6' }, ACT_PANE, "Balance: where uneven ranks or threads lose time" },
    { KEYS_PANES,
      { '7' },
      ACT_PANE,
      "Calls: the callers and callees of the function at the cursor" },
    { KEYS_PANES, { '8' }, ACT_PANE, "Flame graph" },
    { KEYS_PANES, { '9' }, ACT_PANE, "Tables: threads; again for clusters, events, tracks" },
    { KEYS_PANES, { 'M' }, ACT_PANE, "MPI: call sites; again for ranks, pairs, waits" },
    { KEYS_PANES, { 'O' }, ACT_PANE, "OpenMP: regions; again for hot regions, threads, waits" },
    { KEYS_PANES, { 'A' }, ACT_PANE, "GPU: totals; again for idle time, kernels, copies, waits" },
    { KEYS_PANES, { 'Y' }, ACT_PANE, "Memory: allocations; again for the high-water mark, leaks" },
    { KEYS_PANES, { 'I' }, ACT_PANE, "I/O: files; again for sites, calls" },
    { KEYS_PANES, { 'X' }, ACT_PANE, "Locks; again for call paths, uncontended calls" },
    { KEYS_PANES, { 'E' }, ACT_PANE, "System: hosts; again for processes, affinity" },
    { KEYS_PANES, { '!' }, ACT_PANE, "Stacks: where the threads of a running or killed job are" },
    { KEYS_PANES, { '\t' }, ACT_NEXT_PANE, "Next pane" },
    { KEYS_PANES, { KEY_BTAB }, ACT_PREVIOUS_PANE, "Previous pane" },
    { KEYS_PANES, { 'o' }, ACT_OPEN_IN, "With a pane's key after it: show the same code there" },
    { KEYS_EVERYWHERE, { 'j', KEY_DOWN }, ACT_DOWN, "Down" },
    { KEYS_EVERYWHERE, { 'k', KEY_UP }, ACT_UP, "Up" },
    { KEYS_EVERYWHERE, { KEY_NPAGE, CONTROL('F') }, ACT_PAGE_DOWN, "A page down" },
    { KEYS_EVERYWHERE, { KEY_PPAGE, CONTROL('B') }, ACT_PAGE_UP, "A page up" },
    { KEYS_EVERYWHERE, { 'g', KEY_HOME }, ACT_FIRST, "To the start" },
    { KEYS_EVERYWHERE, { 'G', KEY_END }, ACT_LAST, "To the end" },
    { KEYS_EVERYWHERE,
      { '/' },
      ACT_SEARCH,
      "Search as you type, for a text or a regular expression" },
    { KEYS_EVERYWHERE, { 'n' }, ACT_NEXT_MATCH, "Next match" },
    { KEYS_EVERYWHERE, { 'N' }, ACT_PREVIOUS_MATCH, "Previous match" },
    { KEYS_EVERYWHERE,
      { ESCAPE },
      ACT_BACK,
      "Step back from a page, jump, zoom or row; cancel long work" },
    { KEYS_EVERYWHERE,
      { 'x' },
      ACT_EXPLAIN,
      "Explain the number at the cursor, with the full name" },
    { KEYS_EVERYWHERE,
      { 'w' },
      ACT_SAVE_VIEW,
      "Write the view to a file, and show the command for it" },
    { KEYS_EVERYWHERE, { 'm' }, ACT_NEXT_METRIC, "Next metric" },
    { KEYS_EVERYWHERE, { 'i' }, ACT_INFO, "What ran, and the notes on how far to trust it" },
    { KEYS_EVERYWHERE,
      { 'D' },
      ACT_NEXT_DATABASE,
      "With several runs: each in turn, and their comparison" },
    { KEYS_EVERYWHERE, { CONTROL('L') }, ACT_REDRAW, "Redraw the screen" },
    { KEYS_EVERYWHERE, { '?', KEY_F(1) }, ACT_HELP, "List the keys" },
    { KEYS_EVERYWHERE, { 'q' }, ACT_QUIT, "Quit, or close a page" },

    { KEYS_LENS, { 'R' }, ACT_RANKS, "Select ranks" },
    { KEYS_LENS, { 'T' }, ACT_THREADS, "Select threads" },
    { KEYS_LENS, { 't' }, ACT_TIME, "Select a time range" },
    { KEYS_LENS, { 'U' }, ACT_UNSELECT, "Undo the selection: the whole run again" },
    { KEYS_LENS, { 'f' }, ACT_FILTER, "Add a filter that hides rows" },
    { KEYS_LENS, { '=' }, ACT_FORMULA, "Add a derived metric" },
    { KEYS_LENS, { 'P' }, ACT_REMAP, "Say where sources or binaries have moved" },
    { KEYS_LENS, { 'y' }, ACT_UNIT, "Take statistics by rank or by thread" },
    { KEYS_LENS,
      { CONTROL('T') },
      ACT_MOUSE,
      "Leave the mouse to the terminal, for copying, or take it" },
    { KEYS_LENS, { 'L' }, ACT_SETTINGS, "List, change and remove all of these" },
    { KEYS_LENS,
      { 'W' },
      ACT_SAVE_SETTINGS,
      "Keep the filters, formulas and layout for the next time" },

    { KEYS_SUMMARY,
      { '\r', 'l', KEY_RIGHT },
      ACT_ENTER,
      "Open the row behind this loop or finding" },
    { KEYS_SUMMARY, { 'H' }, ACT_HOT_PATH, "Follow the hot path, in top-down" },

    { KEYS_PROFILE,
      { 'l', KEY_RIGHT },
      ACT_RIGHT,
      "Expand the row, or step into it; in calls, go to a callee" },
    { KEYS_PROFILE,
      { 'h', KEY_LEFT },
      ACT_LEFT,
      "Collapse the row, or go to its parent; in calls, to a caller" },
    { KEYS_PROFILE,
      { '\r', ' ' },
      ACT_TOGGLE,
      "Expand or collapse; in a list, open the row in calls" },
    { KEYS_PROFILE, { 'H' }, ACT_HOT_PATH, "Follow the hot path from the row" },
    { KEYS_PROFILE, { '+' }, ACT_OPEN_ALL, "Expand all below the row that has 1% of it" },
    { KEYS_PROFILE, { '-' }, ACT_CLOSE_ALL, "Collapse everything" },
    { KEYS_PROFILE, { 'z' }, ACT_ZOOM_IN, "Zoom in on the row" },
    { KEYS_PROFILE, { 'Z' }, ACT_ZOOM_OUT, "Zoom out" },
    { KEYS_PROFILE, { '*' }, ACT_WHOLE_RUN, "Zoom out to the whole" },
    { KEYS_PROFILE, { 'F' }, ACT_FLATTEN, "In flat, take away the top level" },
    { KEYS_PROFILE, { 'u' }, ACT_UNFLATTEN, "Bring that level back" },
    { KEYS_PROFILE, { 's', '>' }, ACT_SORT, "Sort by the next column" },
    { KEYS_PROFILE, { 'S', '<' }, ACT_SORT_BACK, "Sort by the previous column" },
    { KEYS_PROFILE, { 'r' }, ACT_REVERSE, "Reverse the order" },
    { KEYS_PROFILE, { 'C' }, ACT_COLUMNS, "Choose the columns" },
    { KEYS_PROFILE, { '%' }, ACT_NUMBERS, "Show values, percentages or both" },
    { KEYS_PROFILE, { 'b' }, ACT_BARS, "Show or hide bars" },
    { KEYS_PROFILE, { 'B' }, ACT_STATS, "Show or hide the spread over ranks or threads" },
    { KEYS_PROFILE, { 'p' }, ACT_PLOT, "Below, plot the row by rank; again: sorted, histogram" },
    { KEYS_PROFILE, { 'v' }, ACT_SOURCE, "Below, show or hide the source" },
    { KEYS_PROFILE, { 'a' }, ACT_ASSEMBLY, "Below, show or hide the machine code" },
    { KEYS_PROFILE,
      { 'V' },
      ACT_FOCUS,
      "Enlarge what is below and move or search in it, or come back" },
    { KEYS_PROFILE, { 'c' }, ACT_CALL_SITE, "In the source, show the call or the function" },
    { KEYS_PROFILE, { 'J' }, ACT_SOURCE_DOWN, "Scroll the source down" },
    { KEYS_PROFILE, { 'K' }, ACT_SOURCE_UP, "Scroll the source up" },
    { KEYS_PROFILE,
      { ']' },
      ACT_NEXT_HOT,
      "To the hottest line or instruction, then the next hottest" },
    { KEYS_PROFILE, { '[' }, ACT_PREVIOUS_HOT, "Back to a hotter one" },
    { KEYS_PROFILE, { 'e' }, ACT_EDIT, "Open the source in $EDITOR" },

    { KEYS_TIMELINE, { 'h', KEY_LEFT }, ACT_LEFT, "Earlier" },
    { KEYS_TIMELINE, { 'l', KEY_RIGHT }, ACT_RIGHT, "Later" },
    { KEYS_TIMELINE, { '+' }, ACT_ZOOM_IN, "Zoom in at the cursor, or on what is marked" },
    { KEYS_TIMELINE, { '-' }, ACT_ZOOM_OUT, "Zoom out" },
    { KEYS_TIMELINE, { '<', ',' }, ACT_PAN_LEFT, "Pan to the left" },
    { KEYS_TIMELINE, { '>', '.' }, ACT_PAN_RIGHT, "Pan to the right" },
    { KEYS_TIMELINE, { '[' }, ACT_SHALLOWER, "Depth: show the callers" },
    { KEYS_TIMELINE, { ']' }, ACT_DEEPER, "Depth: show the callees" },
    { KEYS_TIMELINE, { 'z' }, ACT_FEWER_LANES, "Zoom in on the threads at the cursor" },
    { KEYS_TIMELINE, { 'Z' }, ACT_MORE_LANES, "Zoom out to more threads" },
    { KEYS_TIMELINE, { '*' }, ACT_WHOLE_RUN, "Zoom out to the whole" },
    { KEYS_TIMELINE, { 'a' }, ACT_ALL_THREADS, "Show or hide the threads that hardly ran" },
    { KEYS_TIMELINE, { 'F' }, ACT_FILTER_LANES, "Show only some rows, by number or name" },
    { KEYS_TIMELINE,
      { 'v' },
      ACT_NEXT_KIND,
      "Below the threads: the depth view, the summary or neither" },
    { KEYS_TIMELINE,
      { ' ' },
      ACT_MARK,
      "Start marking a time range; moving up or down marks rows" },
    { KEYS_TIMELINE,
      { '\r' },
      ACT_ENTER,
      "Select what is marked, or else shown, for all other panes" },
    { KEYS_TIMELINE, { 'c' }, ACT_NEXT_CALL, "To the row's next MPI call or GPU operation" },
    { KEYS_TIMELINE, { 'C' }, ACT_PREVIOUS_CALL, "To its previous one" },
    { KEYS_TIMELINE,
      { 'p' },
      ACT_PARTNER,
      "To the MPI call's partner, or the one that it waited for" },

    { KEYS_FLAME, { 'h', KEY_LEFT }, ACT_LEFT, "To the box on the left" },
    { KEYS_FLAME, { 'l', KEY_RIGHT }, ACT_RIGHT, "To the box on the right" },
    { KEYS_FLAME, { 'H' }, ACT_HOT_PATH, "Follow the hot path from the box" },
    { KEYS_FLAME, { '\r', 'z', '+' }, ACT_ZOOM_IN, "Zoom in on the box" },
    { KEYS_FLAME, { 'Z', '-' }, ACT_ZOOM_OUT, "Zoom out" },
    { KEYS_FLAME, { '*' }, ACT_WHOLE_RUN, "Zoom out to the whole" },

    { KEYS_TABLE, { 'h', KEY_LEFT }, ACT_LEFT, "Scroll the columns to the left" },
    { KEYS_TABLE, { 'l', KEY_RIGHT }, ACT_RIGHT, "Scroll the columns to the right" },
    { KEYS_TABLE, { 's', '>' }, ACT_SORT, "Sort by the next column" },
    { KEYS_TABLE, { 'S', '<' }, ACT_SORT_BACK, "Sort by the previous column" },
    { KEYS_TABLE, { 'r' }, ACT_REVERSE, "Reverse the order" },
    { KEYS_TABLE, { '\r' }, ACT_ENTER, "Go to the row's call path, or else explain the row" },
    { KEYS_TABLE,
      { ' ' },
      ACT_MARK,
      "Select the row's ranks, thread and time for all other panes" },
    { KEYS_TABLE, { 'v' }, ACT_SOURCE, "Below, show or hide the source" },
    { KEYS_TABLE, { 'J' }, ACT_SOURCE_DOWN, "Scroll the source down" },
    { KEYS_TABLE, { 'K' }, ACT_SOURCE_UP, "Scroll the source up" },
    { KEYS_TABLE, { 'e' }, ACT_EDIT, "Open the source in $EDITOR" },

    { KEYS_MPI, { '\r' }, ACT_ENTER, "Go to a site's call path, a rank's sites, or a late rank" },
    { KEYS_MPI, { '+', 'z' }, ACT_ZOOM_IN, "In pairs, zoom in; Enter goes on to one pair's sites" },
    { KEYS_MPI, { '-', 'Z' }, ACT_ZOOM_OUT, "In pairs, zoom out" },
    { KEYS_MPI, { '*' }, ACT_WHOLE_RUN, "In pairs, zoom out to the whole" },
    { KEYS_MPI, { 'H' }, ACT_HOT_PATH, "In pairs, go to the hottest cell" },
    { KEYS_MPI, { 'b' }, ACT_BARS, "In pairs, show bytes, messages or time" },
    { KEYS_MPI, { 'c' }, ACT_CALL_SITE, "In pairs, list the call sites of the cell" },

    { KEYS_MENU, { ' ' }, ACT_TOGGLE, "Switch on or off" },
    { KEYS_MENU, { '\r' }, ACT_ENTER, "Change" },
    { KEYS_MENU, { 'C' }, ACT_COLUMNS, "Close" },
    { KEYS_MENU, { 'd', KEY_DC }, ACT_DELETE, "Remove" },

    { KEYS_PROMPT, { '\r' }, ACT_ENTER, "Accept" },
    { KEYS_PROMPT, { ESCAPE, CONTROL('G') }, ACT_BACK, "Cancel" },
    { KEYS_PROMPT, { '\t' }, ACT_NEXT_KIND, "The next kind of filter" },
    { KEYS_PROMPT, { KEY_LEFT }, ACT_LEFT, "Left" },
    { KEYS_PROMPT, { KEY_RIGHT }, ACT_RIGHT, "Right" },
    { KEYS_PROMPT, { KEY_HOME, CONTROL('A') }, ACT_FIRST, "To the start" },
    { KEYS_PROMPT, { KEY_END, CONTROL('E') }, ACT_LAST, "To the end" },
    { KEYS_PROMPT, { KEY_UP }, ACT_UP, "An earlier answer" },
    { KEYS_PROMPT, { KEY_DOWN }, ACT_DOWN, "A later answer" },
    { KEYS_PROMPT, { KEY_BACKSPACE }, ACT_ERASE, "Erase the character before the cursor" },
    { KEYS_PROMPT, { KEY_DC }, ACT_DELETE, "Erase the one at the cursor" },
    { KEYS_PROMPT, { CONTROL('W') }, ACT_ERASE_WORD, "Erase a word" },
    { KEYS_PROMPT, { CONTROL('U') }, ACT_ERASE_LINE, "Erase up to the cursor" },
};

enum action keys_action(enum key_group group, int key)
{
    enum action action = ACT_NONE;
    key = key == DELETE || key == '\b' ? KEY_BACKSPACE : key;
    for (size_t i = 0; key && i < LENGTH(bindings); i++)
        for (size_t k = 0; k < LENGTH(bindings[i].keys); k++)
            if (bindings[i].keys[k] == key &&
                (bindings[i].group == group ||
                 (bindings[i].group == KEYS_TABLE && group == KEYS_MPI) ||
                 (bindings[i].group <= KEYS_LENS && group != KEYS_PROMPT)))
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
    } names[] = { { KEY_UP, "Up" },      { KEY_DOWN, "Down" },
                  { KEY_LEFT, "Left" },  { KEY_RIGHT, "Right" },
                  { KEY_NPAGE, "PgDn" }, { KEY_PPAGE, "PgUp" },
                  { KEY_HOME, "Home" },  { KEY_END, "End" },
                  { KEY_F(1), "F1" },    { ESCAPE, "Esc" },
                  { '\t', "Tab" },       { '\r', "Enter" },
                  { ' ', "Space" },      { KEY_BTAB, "Shift-Tab" },
                  { KEY_DC, "Del" },     { KEY_BACKSPACE, "Backspace" } };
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
    const enum key_group second = first == KEYS_MPI ? KEYS_TABLE : first;
    put_group(out, first, "%s\n", "  %-12s %s\n");
    if (second != first)
        put_group(out, second, "\n%s\n", "  %-12s %s\n");
    for (enum key_group group = 0; group < KEY_GROUP_COUNT; group++)
        if (group != first && group != second)
            put_group(out, group, "\n%s\n", "  %-12s %s\n");
}

void keys_as_roff(struct buffer *out)
{
    for (enum key_group group = 0; group < KEY_GROUP_COUNT; group++)
        put_group(out, group, ".SS %s\n", ".TP\n.B \"\\&%s\"\n%s.\n");
}

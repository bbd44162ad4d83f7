/* Every key, once: dispatch, the help page and the man page all come from this table. */
#ifndef VIEWER_KEYS_H
#define VIEWER_KEYS_H

#include <stddef.h>

#include "common/buffer.h"

enum action {
    ACT_NONE,
    ACT_PANE, /* the one that has that key */
    ACT_NEXT_PANE,
    ACT_PREVIOUS_PANE,
    ACT_NEXT_KIND, /* the current pane's own key */
    ACT_OPEN_IN,
    ACT_NEXT_DATABASE,
    ACT_UP,
    ACT_DOWN,
    ACT_LEFT,
    ACT_RIGHT,
    ACT_PAGE_UP,
    ACT_PAGE_DOWN,
    ACT_FIRST,
    ACT_LAST,
    ACT_BACK,
    ACT_SEARCH,
    ACT_NEXT_MATCH,
    ACT_PREVIOUS_MATCH,
    ACT_INFO,
    ACT_HELP,
    ACT_REDRAW,
    ACT_QUIT,
    ACT_EXPLAIN,
    ACT_SAVE_VIEW,
    ACT_NEXT_METRIC,

    ACT_RANKS,
    ACT_THREADS,
    ACT_TIME,
    ACT_UNSELECT,
    ACT_FILTER,
    ACT_FORMULA,
    ACT_REMAP,
    ACT_UNIT,
    ACT_MOUSE,
    ACT_SETTINGS,
    ACT_SAVE_SETTINGS,

    ACT_ENTER,
    ACT_MARK,
    ACT_DELETE,
    ACT_TOGGLE,
    ACT_HOT_PATH,
    ACT_OPEN_ALL,
    ACT_CLOSE_ALL,
    ACT_SORT,
    ACT_SORT_BACK,
    ACT_REVERSE,
    ACT_SOURCE,
    ACT_CALL_SITE,
    ACT_SOURCE_DOWN,
    ACT_SOURCE_UP,
    ACT_FLATTEN,
    ACT_UNFLATTEN,
    ACT_COLUMNS,
    ACT_NUMBERS,
    ACT_BARS,
    ACT_STATS,
    ACT_PLOT,
    ACT_ASSEMBLY,
    ACT_FOCUS,
    ACT_NEXT_HOT,
    ACT_PREVIOUS_HOT,
    ACT_EDIT,

    ACT_ZOOM_IN,
    ACT_ZOOM_OUT,
    ACT_PAN_LEFT,
    ACT_PAN_RIGHT,
    ACT_SHALLOWER,
    ACT_DEEPER,
    ACT_FEWER_LANES,
    ACT_MORE_LANES,
    ACT_WHOLE_RUN,
    ACT_ALL_THREADS,
    ACT_FILTER_LANES,
    ACT_NEXT_CALL,
    ACT_PREVIOUS_CALL,
    ACT_PARTNER,

    ACT_ERASE,
    ACT_ERASE_WORD,
    ACT_ERASE_LINE,
};

enum key_group {
    KEYS_EVERYWHERE,
    KEYS_PANES,
    KEYS_LENS, /* these three hold in every pane, and no pane gives their keys another meaning */
    KEYS_SUMMARY,
    KEYS_PROFILE,
    KEYS_TIMELINE,
    KEYS_FLAME,
    KEYS_TABLE,
    KEYS_MPI, /* with those of tables */
    KEYS_MENU,
    KEYS_PROMPT,
    KEY_GROUP_COUNT,
};

/* A key's meaning in `group`, or else, but for a prompt, its meaning everywhere. */
enum action keys_action(enum key_group group, int key);
/* How many rows down an action moves, in `all` rows of which a `page` is shown. */
long action_rows(enum action action, long page, long all);
/* Lines for the help page, with `first` at the top. */
void keys_as_text(struct buffer *out, enum key_group first);
/* The KEYS section of the man page. */
void keys_as_roff(struct buffer *out);

#endif

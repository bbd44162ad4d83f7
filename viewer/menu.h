/* A list of things to switch on and off, shown in place of a pane. */
#ifndef VIEWER_MENU_H
#define VIEWER_MENU_H

#include "viewer/scroller.h"

struct menu_item {
    bool is_on;
    struct buffer name, remark;
};

struct menu_type {
    const char *title, *if_empty;
    const char *hints;
    size_t (*count)(void *state);
    void (*describe)(void *state, size_t index, struct menu_item *item);
    void (*act)(void *state, size_t index, enum action action);
};

struct menu {
    const struct menu_type *type; /* NULL while it is closed */
    void *state;
    struct scroller list;
};

void menu_draw(struct menu *menu, struct area area);
void menu_act(struct menu *menu, enum action action);

#endif

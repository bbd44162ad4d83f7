#include "viewer/menu.h"

enum { NAME_WIDTH = 32 };

void menu_draw(struct menu *menu, struct area area)
{
    struct pen title = pen_at(area_take_top(&area, 1), 0, STYLE_PLAIN);
    pen_printf(&title, STYLE_STRONG, " %s", menu->type->title);
    menu->list.count = menu->type->count(menu->state);
    scroller_fit(&menu->list, area);
    if (!menu->list.count) {
        struct pen pen = pen_at(area, 1, STYLE_PLAIN);
        pen_printf(&pen, STYLE_PLAIN, " %s", menu->type->if_empty);
    }
    for (size_t i = menu->list.top; scroller_shows(&menu->list, i); i++) {
        struct menu_item item = { 0 };
        menu->type->describe(menu->state, i, &item);
        struct pen pen = scroller_pen(&menu->list, i);
        pen_printf(&pen, STYLE_PLAIN, "%c[%c] ", i == menu->list.cursor ? '>' : ' ',
                   item.is_on ? 'x' : ' ');
        const int width = (int)text_width(buffer_text(&item.name));
        pen_field(&pen, item.is_on ? STYLE_PLAIN : STYLE_DIM, buffer_text(&item.name),
                  width > NAME_WIDTH ? width : NAME_WIDTH, CUT_MIDDLE);
        pen_printf(&pen, STYLE_DIM, " %s", buffer_text(&item.remark));
        buffer_free(&item.name);
        buffer_free(&item.remark);
    }
}

void menu_act(struct menu *menu, enum action action)
{
    scroller_act(&menu->list, action);
    if (menu->list.count && (action == ACT_TOGGLE || action == ACT_ENTER || action == ACT_DELETE))
        menu->type->act(menu->state, menu->list.cursor, action);
}

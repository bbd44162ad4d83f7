#include "viewer/scroller.h"

enum { MARGIN = 3 };

void scroller_fit(struct scroller *list, struct area area)
{
    const size_t height = area.height > 0 ? (size_t)area.height : 1;
    const size_t margin = height > 3 * MARGIN ? MARGIN : (height - 1) / 3;
    list->area = area;
    scroller_move(list, 0);
    if (list->cursor + margin >= list->top + height)
        list->top = list->cursor + margin + 1 - height;
    if (list->cursor < list->top + margin)
        list->top = list->cursor > margin ? list->cursor - margin : 0;
    if (list->top + height > list->count)
        list->top = list->count > height ? list->count - height : 0;
}

void scroller_move(struct scroller *list, long rows)
{
    const long wanted = (long)list->cursor + rows, last = (long)list->count - 1;
    list->cursor = (size_t)(wanted < 0 || last < 0 ? 0 : wanted > last ? last : wanted);
}

void scroller_act(struct scroller *list, enum action action)
{
    scroller_move(list, action_rows(action, list->area.height, (long)list->count));
}

bool scroller_click(struct scroller *list, struct mouse mouse)
{
    const size_t row = list->top + (size_t)(mouse.y - list->area.y);
    if (mouse.action != MOUSE_PRESS || !area_holds(list->area, mouse.y, mouse.x) ||
        row >= list->count)
        return false;
    list->cursor = row;
    return true;
}

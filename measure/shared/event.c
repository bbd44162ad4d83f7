#include "measure/shared/event.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *parse_rate(struct tview_event *event, const char *text)
{
    event->in_hertz = *text == 'f';
    text += event->in_hertz;
    const size_t digits = strspn(text, "0123456789");
    if (digits > 18)
        return "the number after @ is too large";
    for (size_t i = 0; i < digits; i++)
        event->rate = event->rate * 10 + (uint64_t)(text[i] - '0');
    if (strcasecmp(text + digits, "Hz") == 0)
        event->in_hertz = true;
    else if (text[digits])
        event->rate = 0;
    return event->rate ? NULL : "@ must be followed by a positive whole number, as in @500Hz";
}

static bool copy_part(char *to, size_t size, const char *from, size_t length)
{
    if (length < size)
        memcpy(to, from, length);
    return length < size;
}

const char *event_parse(struct tview_event *event, const char *text)
{
    *event = (struct tview_event){ 0 };
    if (strpbrk(text, " \t\n"))
        return "it must not contain spaces";
    if (strchr(text + strcspn(text, "@"), ',') || text[strcspn(text, ",:")] == ',')
        return "each collector, and each rate, needs a -e of its own";
    const size_t name = strcspn(text, ":@"), end = strcspn(text, "@");
    if (!copy_part(event->collector, sizeof event->collector, text, name))
        return "there is no such collector; a PAPI event is written hwc:EVENT";
    if (name < end &&
        !copy_part(event->argument, sizeof event->argument, text + name + 1, end - name - 1))
        return "it is too long";
    return text[end] ? parse_rate(event, text + end + 1) : NULL;
}

bool event_take(const char **list, char text[EVENT_TEXT_SIZE])
{
    const char *start = *list + strspn(*list, " ");
    const size_t length = strcspn(start, " ");
    *(char *)mempcpy(text, start, length < EVENT_TEXT_SIZE ? length : EVENT_TEXT_SIZE - 1) = '\0';
    *list = start + length;
    return length;
}

void event_format(const struct tview_event *event, char text[EVENT_TEXT_SIZE])
{
    const int used = snprintf(text, EVENT_TEXT_SIZE, "%s%s%s", event->collector,
                              *event->argument ? ":" : "", event->argument);
    if (event->rate)
        snprintf(text + used, EVENT_TEXT_SIZE - (size_t)used, "@%" PRIu64 "%s", event->rate,
                 event->in_hertz ? "Hz" : "");
}

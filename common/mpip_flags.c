#include "common/mpip_flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " ,\t\n"

/* Not strtod, which heeds the measured program's locale. */
static bool read_decimal(const char *text, size_t length, double *number)
{
    double scale = 0;
    *number = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '.' && scale == 0)
            scale = 1;
        else if (text[i] < '0' || text[i] > '9')
            return false;
        else if (scale == 0)
            *number = *number * 10 + (text[i] - '0');
        else
            *number += (text[i] - '0') * (scale /= 10);
    }
    return length && *number < 1e18;
}

static bool take_value(struct mpip_flags *flags, char letter, const char *text, size_t length)
{
    double number;
    if (letter == 'f' && length && length < sizeof flags->folder)
        snprintf(flags->folder, sizeof flags->folder, "%.*s", (int)length, text);
    if (letter == 'f' || letter == 'x')
        return length && length < sizeof flags->folder;
    if (!read_decimal(text, length, &number) || (letter == 'k' && number > MPIP_DEEPEST))
        return false;
    if (letter == 'k')
        flags->depth = (unsigned)number;
    else if (letter == 'm')
        flags->large = (uint64_t)number;
    else if (letter == 't')
        flags->least_percent = number;
    return true;
}

static bool take_switch(struct mpip_flags *flags, char letter)
{
    static const char letters[] = "cenopqyz";
    bool *const switches[] = { &flags->concise,       &flags->fixed_point,    &flags->whole_paths,
                               &flags->starts_paused, &flags->point_to_point, &flags->pairs,
                               &flags->collectives,   &flags->has_no_report };
    if (strchr(letters, letter))
        *switches[strchr(letters, letter) - letters] = true;
    if (letter == 'c' || letter == 'v') {
        flags->concise = true;
        flags->verbose = letter == 'v';
    }
    if (letter == 'V') {
        flags->concise = false;
        flags->verbose = true;
    }
    flags->details ^= letter == 'd';
    return strchr(letters, letter) ||
           strchr("vVdglr", letter); /* the last three tune mpiP itself */
}

void mpip_flags_parse(struct mpip_flags *flags, const char *text)
{
    *flags = (struct mpip_flags){
        .verbose = true, .details = true, .depth = 1, .large = UINT64_MAX, .folder = "."
    };
    while (text && *(text += strspn(text, SEPARATORS))) {
        const char *word = text, *end = text + strcspn(text, SEPARATORS);
        bool ok = *text++ == '-' && text < end;
        for (; ok && text < end; text++) {
            if (!strchr("fkmstx", *text)) {
                ok = take_switch(flags, *text);
                continue;
            }
            const char *value = text + 1 + strspn(text + 1, SEPARATORS);
            end = value + strcspn(value, SEPARATORS);
            ok = take_value(flags, *text, value, (size_t)(end - value));
            break;
        }
        if (!ok && !*flags->fault)
            snprintf(flags->fault, sizeof flags->fault, "%.*s", (int)(end - word), word);
        text = end;
    }
}

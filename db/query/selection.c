#include "db/query/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"

static bool parse_range(struct number_range *range, char *item, bool may_have_owner)
{
    item += strspn(item, " ");
    if (may_have_owner && strchr(item, ':')) {
        const char *owner = strsep(&item, ":");
        range->of = *owner == 'p' ? OF_PID : OF_RANK;
        if (!cli_number(owner + (*owner == 'p'), 0, UINT32_MAX, &range->owner))
            return false;
    }
    const char *first = strsep(&item, "-");
    return cli_number(first, 0, INT32_MAX, &range->first) &&
           cli_number(item ? item : first, range->first, INT32_MAX, &range->last);
}

static bool parse_list(struct number_set *set, const char *text, bool may_have_owners,
                       struct error *err)
{
    char *copy = memory_string(text);
    bool ok = true;
    for (char *rest = copy, *item; ok && (item = strsep(&rest, ","));) {
        struct number_range range = { 0 };
        if ((ok = parse_range(&range, item, may_have_owners))) {
            set->ranges = memory_resize(set->ranges, set->count + 1, sizeof range);
            set->ranges[set->count++] = range;
        }
    }
    free(copy);
    return ok ||
           error_set(err, "'%s' is no list of numbers and rising ranges, such as 0,4-7", text);
}

bool number_set_parse(struct number_set *set, const char *text, struct error *err)
{
    return parse_list(set, text, false, err);
}

bool selection_parse_threads(struct selection *selection, const char *text, struct error *err)
{
    return parse_list(&selection->threads, text, true, err);
}

static bool has(const struct number_set *set, int64_t number, const struct thread *thread)
{
    for (const struct number_range *range = set->ranges; range && range < set->ranges + set->count;
         range++)
        if (number >= (int64_t)range->first && number <= (int64_t)range->last &&
            (!range->of ||
             (int64_t)range->owner == (range->of == OF_PID ? (int64_t)thread->pid : thread->rank)))
            return true;
    return false;
}

bool number_set_has(const struct number_set *set, int64_t number)
{
    return !set->count || has(set, number, &(struct thread){ 0 });
}

bool selection_has_thread(const struct selection *selection, const struct thread *thread)
{
    return number_set_has(&selection->ranks, thread->rank) &&
           (!selection->threads.count || has(&selection->threads, thread->number, thread));
}

static bool parse_seconds(const char *text, const char *end, uint64_t *nanoseconds)
{
    if (text == end)
        return true;
    char *stop;
    const double seconds = strtod(text, &stop);
    if (stop != end || !(seconds >= 0 && seconds < 9e9))
        return false;
    *nanoseconds = (uint64_t)llround(seconds * 1e9);
    return true;
}

bool selection_parse_time(struct selection *selection, const char *text, struct error *err)
{
    const char *colon = strchr(text, ':');
    selection->has_time = true;
    selection->from = 0;
    selection->to = UINT64_MAX;
    if (!colon || !parse_seconds(text, colon, &selection->from) ||
        !parse_seconds(colon + 1, strchr(colon, '\0'), &selection->to))
        return error_set(err, "'%s' is no range of seconds, such as 1.5:4 or 2:", text);
    return selection->from < selection->to ||
           error_set(err, "the time range '%s' is empty, or ends before it starts", text);
}

void selection_free(struct selection *selection)
{
    free(selection->ranks.ranges);
    free(selection->threads.ranges);
}

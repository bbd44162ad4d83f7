/* Folded stacks: a line is the frames from the outside in, joined by `;`, and then a count. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/intern.h"
#include "common/memory.h"
#include "db/sources/limits.h"
#include "db/sources/site.h"
#include "db/sources/source.h"

enum { COUNT_DECIMALS = 9, LARGEST_EXPONENT = 400, QUOTED_LENGTH = 40 };

#define DIGITS "0123456789"
#define COUNT_UNIT UINT64_C(1000000000)

/* In units of 10^-COUNT_DECIMALS. The scale to store is known only when all has been read. */
typedef __uint128_t fine_count;

struct folded {
    struct merge *merge;
    struct key_table keys; /* input and context, input after input */
    fine_count *counts, total;
    size_t capacity;
    bool is_cut, has_one_count; /* on some line */
};

static bool recognises(struct input *input)
{
    size_t size;
    const char *head = input_head(input, &size);
    const size_t first_line = strcspn(head, "\r\n");
    return size && (first_line == size || head[first_line]) && (uint8_t)*head < 0xfe &&
           !input_is_archive(input);
}

/*
 * Digits, perhaps with a fraction and an exponent. A count beyond 64 bits may come out as any that
 * is. `is_cut` is set if it has more decimals than are kept.
 */
static bool parse_count(const char *text, fine_count *count, bool *is_cut)
{
    const size_t whole = strspn(text, DIGITS);
    const char *end =
        text + whole + (text[whole] == '.' ? 1 + strspn(text + whole + 1, DIGITS) : 0);
    char *rest = NULL;
    const long exponent =
        (*end == 'e' || *end == 'E') && isgraph((uint8_t)end[1]) ? strtol(end + 1, &rest, 10) : 0;
    if (!whole || *(rest ? rest : end) || exponent > LARGEST_EXPONENT ||
        exponent < -LARGEST_EXPONENT)
        return false;
    *count = 0;
    const char *at = text;
    for (long places = (long)whole + exponent + COUNT_DECIMALS; places > 0; places--) {
        at += *at == '.';
        const unsigned digit = at < end ? (unsigned)(*at++ - '0') : 0;
        if (*count / COUNT_UNIT <= UINT64_MAX)
            *count = *count * 10 + digit;
    }
    *is_cut |= at + strspn(at, "0.") < end;
    return true;
}

static char *trimmed(char *text)
{
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length && isblank((uint8_t)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static size_t count_frames(const char *stack)
{
    size_t count = 1;
    for (; *stack; stack++)
        count += *stack == ';';
    return count;
}

static uint32_t add_stack(struct merge *merge, char *stack)
{
    struct site site = { 0 };
    for (char *frame; (frame = strsep(&stack, ";"));) {
        frame = trimmed(frame);
        if (*frame || stack || !site.context) /* some tools end each frame with a `;` */
            site = site_call_named(merge, site, *frame ? frame : UNKNOWN_FUNCTION);
    }
    return site.context;
}

static bool add_line(struct folded *folded, uint32_t input, char *line, struct stream *stream,
                     struct error *err)
{
    char *word = strchr(line, '\0');
    while (word > line && !isblank((uint8_t)word[-1]))
        word--;
    fine_count count;
    if (word == line || !parse_count(word, &count, &folded->is_cut)) {
        const size_t length = strlen(line),
                     cut = length > QUOTED_LENGTH ? length - QUOTED_LENGTH : 0;
        stream_reject(stream, err,
                      "'%s%s' is not a stack and a count\n"
                      "a line of folded stacks reads like 'main;solve;dot 42'",
                      cut ? ".." : "", line + cut);
        if (!folded->keys.count)
            error_append(err,
                         "\nnor is it in any other format that is known; to record a run: %s ./app",
                         cli_measure);
        return false;
    }
    if ((folded->total += count) / COUNT_UNIT > UINT64_MAX)
        return stream_reject(stream, err, "the counts add up to more than 64 bits hold");
    if (word - line > DEEPEST_PATH && count_frames(line) > DEEPEST_PATH)
        return stream_reject(stream, err, "a stack has more than %d frames", DEEPEST_PATH);
    word[-1] = '\0';
    const char *before = strrchr(line, ' ');
    folded->has_one_count |= !before || !before[1] || before[1 + strspn(before + 1, DIGITS)];
    const uint32_t key[] = { input, add_stack(folded->merge, line) };
    const uint32_t number = key_table_add(&folded->keys, key);
    stream_weigh(stream, key[1]); /* contexts are numbered as they come */
    folded->counts = memory_grow(folded->counts, &folded->capacity, number + 1, sizeof count);
    folded->counts[number] += count;
    return true;
}

static bool read_input(struct folded *folded, uint32_t number, struct input *input,
                       struct error *err)
{
    struct stream *stream = input_open(input, err);
    bool ok = stream != NULL;
    for (char *line; ok && (line = stream_line(stream));)
        if (*line && strcmp(line, "#") != 0 && strncmp(line, "# ", 2) != 0)
            ok = add_line(folded, number, line, stream, err);
    if (ok && stream_failure(stream))
        ok = error_set(err, "%s", stream_failure(stream)->text);
    input_close(input);
    return ok;
}

/* The fewest decimals that lose nothing, and what a count must be divided by to have them. */
static unsigned choose_scale(const struct folded *folded, uint64_t *divisor)
{
    unsigned decimals = 0;
    *divisor = COUNT_UNIT;
    for (uint32_t i = 0; i < folded->keys.count; i++)
        for (; folded->counts[i] % *divisor; *divisor /= 10)
            decimals++;
    return decimals;
}

static bool add_threads(struct folded *folded, const struct input *inputs, size_t count,
                        struct error *err)
{
    struct merge *merge = folded->merge;
    uint64_t divisor;
    const unsigned decimals = choose_scale(folded, &divisor);
    if (!folded->total)
        return error_set(err, "%s: has no stack with a count above zero", inputs->name);
    if (folded->total / divisor > UINT64_MAX)
        return error_set(err, "%s: the counts have more digits than 64 bits hold; round them",
                         inputs->name);
    const uint32_t metric =
        merge_metric(merge, &(struct metric){ "samples", "samples", "the counts of folded stacks",
                                              .decimals = decimals });
    const uint32_t(*keys)[2] = folded->keys.keys;
    for (uint32_t input = 0, i = 0; input < count; input++) {
        const uint32_t label = count > 1 ? merge_string(merge, inputs[input].name) : 0;
        merge_begin_thread(merge,
                           &(struct thread){ .rank = NO_RANK, .number = input, .label = label });
        for (; i < folded->keys.count && keys[i][0] == input; i++)
            merge_value(merge, &(struct value){ keys[i][1], metric,
                                                (uint64_t)(folded->counts[i] / divisor) });
        merge_end_thread(merge);
    }
    if (!decimals && folded->total / divisor <= INT64_MAX)
        merge_count_samples(merge, (uint64_t)(folded->total / divisor), 0, 0);
    return true;
}

static bool read_folded(struct merge *merge, struct input *inputs, size_t count,
                        const struct source_options *options, struct error *err)
{
    (void)options;
    struct folded folded = { .merge = merge, .keys.key_size = 2 * sizeof(uint32_t) };
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = read_input(&folded, i, &inputs[i], err);
    ok = ok && add_threads(&folded, inputs, count, err);
    if (folded.is_cut)
        merge_note(merge, "the counts were cut to %d decimals", COUNT_DECIMALS);
    if (!folded.has_one_count)
        merge_note(merge, "every line ends in two numbers, as in a difference of two profiles; the "
                          "second was read as the count, and the first as part of a name");
    char *origin = memory_printf("%s%s", inputs->name, count > 1 ? " and others" : "");
    merge_origin(merge, origin);
    merge_span(merge, 0, 0, "");
    free(origin);
    key_table_free(&folded.keys);
    free(folded.counts);
    return ok;
}

const struct source folded_source = { .name = "folded stacks",
                                      .merges_inputs = true,
                                      .files = FILES_ONE,
                                      .recognises = recognises,
                                      .read = read_folded };

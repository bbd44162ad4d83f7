#include "db/sources/perf/lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"

#define DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdef"
#define BLANKS " \t"

/* A command has at most 15 characters, so the fields lie within the first words. */
enum { MOST_WORDS = 16, LONGEST_NUMBER = 19, SHORTEST_ADDRESS = 6, LATEST_SECOND = 2000000000 };

struct word {
    char *start;
    size_t length;
};

static bool is_number(struct word word)
{
    return word.length && word.length <= LONGEST_NUMBER &&
           strspn(word.start, DIGITS) == word.length;
}

static bool parse_time(struct word word, uint64_t *time)
{
    const size_t whole = strspn(word.start, DIGITS);
    if (!whole || word.start[whole] != '.')
        return false;
    const char *fraction = word.start + whole + 1;
    const size_t decimals = strspn(fraction, DIGITS);
    const uint64_t seconds = strtoull(word.start, NULL, 10);
    if (!decimals || whole + decimals + 2 != word.length || fraction[decimals] != ':' ||
        seconds / 4 > LATEST_SECOND)
        return false;
    *time = seconds * NS_PER_S;
    for (uint64_t i = 0, digit = NS_PER_S / 10; i < decimals; i++, digit /= 10)
        *time += digit * (unsigned)(fraction[i] - '0');
    return true;
}

static bool parse_ids(struct word word, struct perf_heading *heading)
{
    if (strspn(word.start, DIGITS "/-") != word.length)
        return false;
    char *end;
    const long first = strtol(word.start, &end, 10);
    const bool has_pid = *end == '/';
    const long tid = has_pid ? strtol(end + 1, &end, 10) : first;
    heading->pid = has_pid && first > 0 ? (uint32_t)first : 0;
    heading->tid = tid > 0 ? (uint32_t)tid : 0;
    return end == word.start + word.length;
}

static bool is_cpu(struct word word)
{
    return *word.start == '[' && strspn(word.start + 1, DIGITS "-") + 2 == word.length &&
           word.start[word.length - 1] == ']';
}

/* Unlike a symbol such as `add`, it has a digit. */
static bool is_address(struct word word)
{
    return strspn(word.start, HEX_DIGITS) == word.length &&
           strcspn(word.start, DIGITS) < word.length;
}

static bool is_event(struct word word)
{
    return word.length > 1 && word.start[word.length - 1] == ':' && !isdigit((uint8_t)*word.start);
}

/* Works back from word `end`, over the CPU and the ids. Returns the command's count of words. */
static size_t parse_thread(const struct word *words, size_t end, struct perf_heading *heading,
                           bool *has_ids)
{
    /* `-F +misc` adds letters for the processor's mode. */
    end -= end > 1 && words[end - 1].length <= 4 &&
           strspn(words[end - 1].start, "KUHGgMESp") == words[end - 1].length &&
           (is_cpu(words[end - 2]) || parse_ids(words[end - 2], heading));
    end -= end && is_cpu(words[end - 1]);
    *has_ids = end && parse_ids(words[end - 1], heading);
    if (!*has_ids)
        heading->pid = heading->tid = 0;
    return end - *has_ids;
}

/* Finds the first word after the time, or else the period or the event. */
static bool find_middle(const struct word *words, size_t count, struct perf_heading *heading,
                        size_t *command_words, size_t *next)
{
    bool has_ids;
    for (size_t i = 0; i < count; i++) {
        if (parse_time(words[i], &heading->time)) {
            *command_words = parse_thread(words, i, heading, &has_ids);
            *next = i + 1;
            return heading->has_time = true;
        }
    }
    for (size_t i = 1; i < count; i++) {
        for (size_t periods = 1 + is_number(words[i - 1]); is_event(words[i]) && periods-- > 0;) {
            *next = i - periods;
            *command_words = parse_thread(words, *next, heading, &has_ids);
            if (has_ids)
                return true;
        }
    }
    return false;
}

bool perf_parse_heading(char *line, struct perf_heading *heading)
{
    struct word words[MOST_WORDS + 2];
    size_t count = 0, command_words, next;
    char *at = line + strspn(line, BLANKS);
    for (size_t i = 0; i < MOST_WORDS + 2; i++) {
        words[i] = (struct word){ at, strcspn(at, BLANKS) };
        count += *at && i < MOST_WORDS - 1;
        at += words[i].length;
        at += strspn(at, BLANKS);
    }
    *heading = (struct perf_heading){ .command = "", .event = "" };
    if (!find_middle(words, count, heading, &command_words, &next))
        return false;
    /* A number that no event follows may be the address of a sample without callers. */
    heading->has_period =
        is_number(words[next]) &&
        (is_event(words[next + 1]) || !words[next + 1].length || is_address(words[next + 1]));
    if (heading->has_period)
        heading->period = strtoull(words[next++].start, NULL, 10);
    if (is_event(words[next])) {
        heading->event = words[next].start;
        words[next].start[words[next].length - 1] = '\0';
        next++;
    }
    heading->rest = words[next].start;
    if (command_words) {
        heading->command = words[0].start;
        words[command_words - 1].start[words[command_words - 1].length] = '\0';
    }
    return true;
}

/* The bracket that opens a final " (MODULE)", or NULL. A module's path may hold brackets too. */
static char *find_module(char *text)
{
    char *at = strchr(text, '\0');
    if (at == text || at[-1] != ')')
        return NULL;
    for (int nesting = 0; at-- > text;)
        if (!(nesting += (*at == ')') - (*at == '(')))
            return at == text || at[-1] == ' ' ? at : NULL;
    return NULL;
}

bool perf_parse_frame(char *line, struct perf_frame *frame)
{
    line += strspn(line, BLANKS);
    const size_t digits = strspn(line, HEX_DIGITS);
    if (!digits || digits > 16 || (line[digits] && line[digits] != ' '))
        return false;
    char *symbol = line + digits + strspn(line + digits, BLANKS), *module = find_module(symbol);
    if (!module && (strstr(symbol, " (/") || strstr(symbol, " (["))) /* it is cut short */
        return false;
    *frame = (struct perf_frame){ strtoull(line, NULL, 16), symbol, "", false };
    if (module) {
        strchr(module, '\0')[-1] = '\0';
        module[module > symbol ? -1 : 0] = '\0';
        frame->is_marked_inlined = strcmp(module + 1, "inlined") == 0;
        if (!frame->is_marked_inlined && strcmp(module + 1, "[unknown]") != 0)
            frame->module = module + 1;
    }
    char *offset = strrchr(symbol, '+');
    if (offset && strncmp(offset, "+0x", 3) == 0 && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
        *offset = '\0';
    return true;
}

bool perf_parse_last_frame(char *rest, struct perf_frame *frame)
{
    char *last = rest, *code = strstr(rest, ") ilen: "); /* from `-F +insn` */
    if (code || (code = strstr(rest, ") insn: ")))
        code[1] = '\0';
    for (char *at = find_module(rest) ? strchr(rest, ' ') : NULL; at; at = strchr(at + 1, ' ')) {
        const size_t digits = strspn(at + 1, HEX_DIGITS);
        if (digits >= SHORTEST_ADDRESS && at[1 + digits] == ' ')
            last = at;
    }
    return perf_parse_frame(last, frame);
}

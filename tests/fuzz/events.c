/*
 * The text that measure and its runtime read. The events that the launcher accepts must reach the
 * runtime unchanged, and a formula of PAPI's must give what it computes.
 *
 * All that would ask the machine or load a library is defined here instead.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/mpip_flags.h"
#include "measure/events.h"
#include "measure/gpu.h"
#include "measure/kernel_events.h"
#include "measure/papi_formula.h"
#include "measure/plugin_check.h"
#include "measure/shared/settings.h"
#include "tests/fuzz/support.h"

/* A name's last letter decides. */
struct trial trial_run(const char *const *names, size_t count, bool on_overflow)
{
    const unsigned char last = (unsigned char)strchr(names[count - 1], '\0')[-1];
    struct trial trial = { last % (TRIAL_WORKS + 1), .cause = "the fuzzer says so" };
    trial.encoding.term_count = on_overflow ? 1 : 1 + last / 4 % MAX_TERMS;
    for (uint32_t i = 0; i < trial.encoding.term_count; i++)
        trial.encoding.terms[i] =
            (struct term){ last / 4 % 2, last / 8 % 4, UINT64_MAX, i, UINT64_MAX, 1 - (int64_t)i };
    return trial;
}

char *trial_catalogue(void)
{
    return memory_string("+perf::TASK-CLOCK\n=PAPI_L1_TCM\n-PAPI_TOT_CYC\n");
}

const char *kernel_refusal(void)
{
    return NULL;
}

const char *kernel_hardware_refusal(void)
{
    return NULL;
}

bool kernel_event_try(const char *name, struct encoding *encoding)
{
    (void)name, (void)encoding;
    return false;
}

void kernel_event_explain(const char *name, struct trial *trial)
{
    (void)name, (void)trial;
}

void kernel_events_list(struct buffer *catalogue)
{
    (void)catalogue;
}

bool gpu_has_collector(void)
{
    return true;
}

const char *gpu_obstacle(void)
{
    return "there is none";
}

void gpu_print_state(void)
{
}

/* The collector is named by the first word of its path. */
char *plugin_check(const char *given, struct tview_event *event, struct error *err)
{
    const char *word = given + strspn(given, "./");
    const size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    if (!length || length >= sizeof event->collector) {
        error_format(err, "it has no name");
        return NULL;
    }
    *(char *)mempcpy(event->collector, word, length) = '\0';
    return memory_printf("/%s", given);
}

static bool are_equal(const struct tview_event *a, const struct tview_event *b)
{
    return strcmp(a->collector, b->collector) == 0 && strcmp(a->argument, b->argument) == 0 &&
           a->rate == b->rate && a->in_hertz == b->in_hertz;
}

static void expect_exported(const struct events *events)
{
    events_export(events);
    const char *list = getenv(SETTING_EVENTS), *encodings = getenv(SETTING_ENCODINGS);
    char text[EVENT_TEXT_SIZE];
    FUZZ_EXPECT(list && encodings);
    for (unsigned i = 0; i < events->count; i++) {
        const struct encoding *sent = &events->encodings[i];
        struct tview_event event;
        struct encoding encoding;
        FUZZ_EXPECT(event_take(&list, text) && !event_parse(&event, text));
        FUZZ_EXPECT(are_equal(&event, &events->list[i]) && *events_metric(events, &event));
        FUZZ_EXPECT(encoding_parse(&encoding, encodings, i) == events_is_counter(&event));
        FUZZ_EXPECT(encoding.term_count == sent->term_count &&
                    memcmp(encoding.terms, sent->terms, sizeof sent->terms) == 0);
    }
    FUZZ_EXPECT(!event_take(&list, text));
}

/* libc's would keep every value for good. */
int setenv(const char *name, const char *value, int replace)
{
    static char *entries[2];
    const bool is_events = strcmp(name, SETTING_EVENTS) == 0,
               is_ours = is_events || strcmp(name, SETTING_ENCODINGS) == 0;
    char *entry = memory_printf("%s=%s", name, value);
    const int result = putenv(entry);
    (void)replace;
    if (is_ours) {
        free(entries[is_events]);
        entries[is_events] = entry;
    }
    return result;
}

static void try_launcher(const char *text, unsigned options)
{
    struct events events = { .strict = options & 1,
                             .is_traced = options & 2,
                             .is_static = options & 4 };
    struct error err = { "" };
    const bool is_list = options & 8,
               is_added = (is_list ? events_add_list : events_add)(&events, text, &err);
    FUZZ_EXPECT(!is_added || is_list || events.count);
    if (is_added && events_check(&events, &err))
        expect_exported(&events);
    else
        FUZZ_EXPECT(*err.text);
    events_free(&events);
}

static void try_runtime(const char *list, unsigned position)
{
    struct tview_event event, again;
    struct encoding encoding, second;
    char text[ENCODING_TEXT_SIZE];
    if (encoding_parse(&encoding, list, position)) {
        encoding_format(&encoding, text);
        FUZZ_EXPECT(encoding_parse(&second, text, 0) && second.processor == encoding.processor &&
                    memcmp(second.terms, encoding.terms, sizeof second.terms) == 0);
    }
    while (event_take(&list, text)) {
        if (event_parse(&event, text))
            continue;
        event_format(&event, text);
        FUZZ_EXPECT(!event_parse(&again, text) && are_equal(&event, &again));
    }
}

static uint64_t count_of(uint64_t counter)
{
    return (counter + 1) * (counter + 2) * UINT64_C(0x9e3779b97f4a7c15);
}

/* As PAPI would, of a formula that is known to be sound. */
static uint64_t compute(const char *text)
{
    uint64_t stack[64] = { 0 }, *top = stack;
    for (char *end; *text; text = end) {
        end = (char *)text + 1;
        if (*text == 'N') {
            *++top = count_of(strtoull(text + 1, &end, 10));
        } else if (isdigit((unsigned char)*text)) {
            *++top = strtoull(text, &end, 10);
        } else if (strchr("+-*", *text) && top > stack) {
            top--;
            *top = *text == '+'   ? top[0] + top[1]
                   : *text == '-' ? top[0] - top[1]
                                  : top[0] * top[1];
        }
    }
    return *top;
}

static void try_formula(const char *text, unsigned count)
{
    struct encoding encoding = { .term_count = 1 + count % MAX_TERMS };
    uint64_t sum = 0;
    papi_formula_apply(&encoding, text, "");
    if (!papi_formula_apply(&encoding, "DERIVED_POSTFIX", text))
        return;
    for (uint32_t i = 0; i < encoding.term_count; i++)
        sum += (uint64_t)encoding.terms[i].factor * count_of(i);
    FUZZ_EXPECT(sum == compute(text));
}

static void try_mpip(const char *text)
{
    struct mpip_flags flags;
    mpip_flags_parse(&flags, text);
    FUZZ_EXPECT(flags.depth <= MPIP_DEEPEST && flags.least_percent >= 0 &&
                strstr(text, flags.fault));
    FUZZ_EXPECT(strcmp(flags.folder, ".") == 0 || (*flags.folder && strstr(text, flags.folder)));
}

/* The first byte chooses the reader, and the second has its options. */
void fuzz_one(const uint8_t *bytes, size_t size)
{
    if (size < 2)
        return;
    char *text = fuzz_text(bytes + 2, size - 2);
    if (bytes[0] == 'r')
        try_runtime(text, bytes[1] % LOG_MAX_EVENTS);
    else if (bytes[0] == 'f')
        try_formula(text, bytes[1]);
    else if (bytes[0] == 'm')
        try_mpip(text);
    else
        try_launcher(text, bytes[1]);
    free(text);
}

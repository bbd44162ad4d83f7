#include "measure/shared/encoding.h"

#include <cpuid.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FLAGS_OFFSET = offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t) };

uint64_t encoding_this_processor(void)
{
    unsigned highest = 0, vendor = 0, model = 0, unused[3];
    __get_cpuid(0, &highest, &vendor, &unused[0], &unused[1]);
    __get_cpuid(1, &model, &unused[0], &unused[1], &unused[2]);
    return (uint64_t)vendor << 32 | (model & ~0xfU); /* whatever the stepping */
}

struct term term_from_attributes(const struct perf_event_attr *attributes)
{
    struct term term = {
        attributes->type, attributes->config, attributes->config1, attributes->config2, 0, 1
    };
    memcpy(&term.flags, (const char *)attributes + FLAGS_OFFSET, sizeof term.flags);
    return term;
}

struct perf_event_attr term_attributes(const struct term *term, uint64_t period)
{
    struct perf_event_attr given = { 0 };
    memcpy((char *)&given + FLAGS_OFFSET, &term->flags, sizeof term->flags);
    return (struct perf_event_attr){ .type = (uint32_t)term->type,
                                     .size = PERF_ATTR_SIZE_VER1,
                                     .config = term->config,
                                     .config1 = term->config1,
                                     .config2 = term->config2,
                                     .sample_period = period,
                                     .disabled = 1,
                                     .pinned = 1,
                                     .exclude_kernel = 1,
                                     .exclude_user = given.exclude_user,
                                     .exclude_hv = given.exclude_hv,
                                     .exclude_guest = given.exclude_guest,
                                     .exclude_host = given.exclude_host,
                                     .precise_ip = period ? given.precise_ip : 0 };
}

void encoding_format(const struct encoding *encoding, char text[ENCODING_TEXT_SIZE])
{
    text += sprintf(text, "%" PRIx64, encoding->processor);
    for (const struct term *t = encoding->terms; t < encoding->terms + encoding->term_count; t++)
        text +=
            sprintf(text, ".%" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%" PRIx64,
                    t->type, t->config, t->config1, t->config2, t->flags, (uint64_t)t->factor);
}

bool encoding_parse(struct encoding *encoding, const char *list, unsigned position)
{
    enum { FIELDS = 6 };
    char *end;
    for (; position && *list; list++)
        position -= *list == ' ';
    *encoding = (struct encoding){ .processor = strtoull(list, &end, 16) };
    while (*end == '.' && encoding->term_count < MAX_TERMS) {
        uint64_t f[FIELDS];
        for (int i = 0; i < FIELDS; i++) {
            if (*end != '.')
                return false;
            f[i] = strtoull(end + 1, &end, 16);
        }
        encoding->terms[encoding->term_count++] =
            (struct term){ f[0], f[1], f[2], f[3], f[4], (int64_t)f[5] };
    }
    return encoding->term_count && (!*end || *end == ' ');
}

/*
 * How the kernel counts an event. The launcher learns it from PAPI and passes it on as text, so
 * that PAPI, with its signal, descriptors, locks and allocations, never enters the program.
 */
#ifndef MEASURE_SHARED_ENCODING_H
#define MEASURE_SHARED_ENCODING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_TERMS = 8, ENCODING_TEXT_SIZE = 32 + MAX_TERMS * 104 };
enum { LEAST_HARDWARE_PERIOD = 1000 }; /* returning from a sample must not cause the next */

/* An event is the sum of its terms' counts, each times its factor. */
struct encoding {
    uint64_t processor; /* the kind that it is valid on; 0 for any */
    uint32_t term_count;
    struct term {
        uint64_t type, config, config1, config2;
        uint64_t flags; /* the bit fields of perf_event_attr */
        int64_t factor;
    } terms[MAX_TERMS];
};

uint64_t encoding_this_processor(void);
struct term term_from_attributes(const struct perf_event_attr *attributes);
/* For user mode only, disabled, and pinned, so that a busy counter fails rather than undercounts.
 */
struct perf_event_attr term_attributes(const struct term *term, uint64_t period);

static inline bool encoding_is_clock(const struct encoding *encoding)
{
    const struct term *term = encoding->terms;
    return encoding->term_count == 1 && term->type == PERF_TYPE_SOFTWARE &&
           (term->config == PERF_COUNT_SW_CPU_CLOCK || term->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Hexadecimal numbers with dots between them. */
void encoding_format(const struct encoding *encoding, char text[ENCODING_TEXT_SIZE]);
/* The one at `position` of a list with spaces between them. */
bool encoding_parse(struct encoding *encoding, const char *list, unsigned position);

#endif

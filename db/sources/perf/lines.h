/* The two kinds of line that `perf script` prints for a sample. Both are taken apart in place. */
#ifndef DB_SOURCES_PERF_LINES_H
#define DB_SOURCES_PERF_LINES_H

#include <stdbool.h>
#include <stdint.h>

/* COMMAND [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] REST */
struct perf_heading {
    const char *command, *event; /* "" if not printed */
    uint32_t pid, tid;           /* 0 likewise */
    bool has_time, has_period;
    uint64_t time, period;
    char *rest;
};

/* ADDRESS [SYMBOL[+OFFSET]] [(MODULE)] */
struct perf_frame {
    uint64_t address;
    const char *symbol, *module; /* "" if not printed */
    bool is_marked_inlined;
};

/* Each changes the line only if it succeeds. */
bool perf_parse_heading(char *line, struct perf_heading *heading);
bool perf_parse_frame(char *line, struct perf_frame *frame);
/* For the rest of a heading, where a tracepoint's arguments may come before the frame. */
bool perf_parse_last_frame(char *rest, struct perf_frame *frame);

#endif

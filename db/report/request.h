/*
 * One report, as its options say it. `db report` parses a request and the viewer's panes fill one
 * in, so the command that the viewer names prints what the viewer saves.
 */
#ifndef DB_REPORT_REQUEST_H
#define DB_REPORT_REQUEST_H

#include "common/intern.h"
#include "db/query/view.h"

enum request_option {
    ASK_FORMAT,
    ASK_METRIC,
    ASK_SORT,
    ASK_COST,
    ASK_REVERSE,
    ASK_STATS,
    ASK_ZOOM,
    ASK_FLATTEN,
    ASK_PLOT,
    ASK_FUNCTION,
    ASK_TABLE,
    ASK_PAIR,
    ASK_DEPTH,
    ASK_ROWS,
    ASK_ROW_RANGE,
    ASK_ALL_THREADS,
    ASK_MARK,
    ASK_MIN_PERCENT,
    REQUEST_OPTIONS,
};

/* Start zeroed. */
struct request {
    const struct view_type *type;
    const char *values[REQUEST_OPTIONS]; /* NULL if not given; "" for a flag that is */
    struct string_table texts;
};

const char *request_option_name(enum request_option option);
bool request_option_is_flag(enum request_option option);
/* Checks all that needs no profile. */
bool request_take(struct request *request, enum request_option option, const char *value,
                  struct error *err);
/* For values that are known to be right. */
void request_set(struct request *request, enum request_option option, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Asks for a view as it stands: its type, sort, statistics and flattening, zoomed to `top`. */
void request_view(struct request *request, struct view *view, const struct row *top);
void request_function(struct request *request, struct profile *profile, uint32_t function,
                      uint32_t metric);
void request_mark(struct request *request, struct profile *profile, const struct subject *mark);
void request_free(struct request *request);

/* False if the view has no use for one of the options. */
bool request_check(const struct request *request, struct error *err);
/* SOURCE:DESTINATION, each a rank or a range of them. */
bool request_parse_pair(const char *text, struct pair_block *block);

/* Appends the view and the options, each after a space, quoted for a shell. */
void request_words(const struct request *request, struct buffer *out);
/* The profile has been through the lens. On success `err` has a warning, or "". */
bool request_run(const struct request *request, struct profile *profile, const struct lens *lens,
                 unsigned width, struct buffer *out, struct error *err);

/* The metric of that name, or the first for NULL. */
bool request_find_metric(struct profile *profile, const char *name, uint32_t *metric,
                         struct error *err);

#endif

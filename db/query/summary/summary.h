/* The view `summary`: what ran, where its time went, how far that holds, and what to do first. */
#ifndef DB_QUERY_SUMMARY_SUMMARY_H
#define DB_QUERY_SUMMARY_SUMMARY_H

#include "db/query/view.h"

extern const struct view_type summary_view;

enum section {
    SECTION_RUN,
    SECTION_NOW, /* where an unfinished job's threads are */
    SECTION_TIME,
    SECTION_LOOP,
    SECTION_LINE,
    SECTION_EFFICIENCY,
    SECTION_TRUST,
    SECTION_FINDING,
    SECTION_ADVICE,
};

/* One row. Texts are "" where they do not apply. */
struct item {
    enum section section;
    const char *name, *title, *detail;
    struct cell value, share; /* of a finding: what it could save, and of the run's length */
    const char *file;
    uint32_t line;
    const char *view; /* that has the row behind it, or NULL */
    struct subject subject;
    uint32_t metric; /* in which that row has cost */
};

/* Of a row of the view. */
const struct item *summary_item(const struct view *view, const struct row *row);
/* Whether making its rows would keep a user waiting. */
bool summary_is_slow(struct profile *profile);

#endif

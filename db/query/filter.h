/*
 * Filters take rows out of the tree, and never cost: that goes to the nearest row above that stays.
 * The tree is rebuilt, with siblings merged that have become equal, so all views follow by
 * themselves.
 */
#ifndef DB_QUERY_FILTER_H
#define DB_QUERY_FILTER_H

#include <stddef.h>

#include "common/error.h"

/* Flags. */
enum filter_kind {
    FILTER_SELF = 1,        /* the row, and a function's own loops and lines; its calls move up */
    FILTER_DESCENDANTS = 2, /* all below the row */
    FILTER_SUBTREE = 3,
};

struct filter {
    enum filter_kind kind;
    const char *glob;
};

/* `self:GLOB`, `descendants:GLOB` or `subtree:GLOB`. The result points into `text`. */
bool filter_parse(struct filter *filter, const char *text, struct error *err);

struct database;
struct database *filter_database(struct database *db, const struct filter *filters, size_t count,
                                 bool *hits);

#endif

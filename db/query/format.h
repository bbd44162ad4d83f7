/* How numbers and rows read, in the reports and the viewer alike. */
#ifndef DB_QUERY_FORMAT_H
#define DB_QUERY_FORMAT_H

#include "db/query/view.h"

enum {
    FORMAT_SIZE = 48,
    AMOUNT_WIDTH = 7,
    PERCENT_WIDTH = 6,
    DERIVED_WIDTH = 10,
    CHANGE_WIDTH = 10
};

/* Each of these returns `text`. */

/* In the metric's unit, with every digit. */
const char *format_exact(char text[FORMAT_SIZE], const struct metric *metric, uint64_t amount);
/* Three significant digits and a prefix, in at most AMOUNT_WIDTH columns. */
const char *format_amount(char text[FORMAT_SIZE], const struct metric *metric, uint64_t amount);
/* As in "8.00 GB/s". */
const char *format_with_unit(char text[FORMAT_SIZE], uint64_t amount, const char *unit);
const char *format_duration(char text[FORMAT_SIZE], uint64_t nanoseconds);
/* One decimal, and never 0.0% or 100.0% unless it is exactly that. */
const char *format_percent(char text[FORMAT_SIZE], uint64_t part, uint64_t whole);

/* Any cell but one of text, briefly. */
const char *format_cell(char text[FORMAT_SIZE], const struct cell *cell);

/* Appends FROM:TO in exact seconds, as a selection takes it. */
void format_time_range(struct buffer *out, uint64_t from, uint64_t to);

/* Appends a power of two, or 0, as in "4Ki". */
void format_power(struct buffer *out, uint64_t size);

/* One column, of a height from 0 to 8. */
const char *format_bar(unsigned height);

/* Appends a name in at most `width` columns, giving up its module and its arguments first. */
size_t format_name(struct buffer *out, const char *name, size_t width);

/* Whether a name ends in that place, as that of an OpenMP region does. */
bool format_names_place(const char *name, const char *file, uint32_t line);
/*
 * Appends a row's name and, where there is room, its call site or place, in at most `width`
 * columns. `place` gets the second part, so that it can be drawn in another style.
 */
void format_row(struct view *view, const struct row *row, size_t width, struct buffer *name,
                struct buffer *place);

#endif

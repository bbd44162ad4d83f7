/*
 * Prints views and overviews. Output is gathered in a buffer, so that nothing is shown if the
 * database turns out to be damaged half way.
 */
#ifndef DB_REPORT_REPORT_H
#define DB_REPORT_REPORT_H

#include "db/query/view.h"

struct text_layout {
    unsigned width;
    double least_percent;  /* of the total; smaller rows of code are left out */
    const char *selection; /* the options that narrowed the profile, or "" */
};

/* The rows that matter, for a person. */
void report_text(struct buffer *out, struct view *view, const struct text_layout *layout);
/* What report_text shows of the tracks: a small chart of each. */
void report_tracks(struct buffer *out, struct profile *profile, unsigned width);
/* Every row, exactly. */
void report_csv(struct buffer *out, struct view *view);
void report_json(struct buffer *out, struct view *view);

void info_text(struct buffer *out, const struct profile *profile, unsigned width);
void info_json(struct buffer *out, const struct profile *profile);

/* Appends `text` after `lead`, broken at spaces into lines of `width` that are indented like it. */
void report_paragraph(struct buffer *out, const char *lead, const char *text, unsigned width);

#endif

/*
 * Prints views and overviews. Output is gathered in a buffer, so that nothing is shown if the
 * database turns out to be damaged half way.
 */
#ifndef DB_REPORT_REPORT_H
#define DB_REPORT_REPORT_H

#include "db/query/compare/comparison.h"
#include "db/query/timeline.h"

struct text_layout {
    unsigned width;
    double least_percent;  /* of the total; smaller rows of code are left out */
    const char *selection; /* the options that narrowed the profile, or "" */
    bool has_one_metric;   /* the sorted one, even if others fit */
};

/* Whether --depth leaves out the rows at that depth of a tree or of the flame graph. */
static inline bool report_omits_depth(const struct view *view, uint64_t depth)
{
    return view->options.depth_plus_one && depth >= view->options.depth_plus_one;
}

/* Whether it leaves out that row of a table. */
static inline bool report_omits_row(struct view *view, const struct row *row)
{
    return view->options.depth_plus_one && row->parent && view->type == view_type_named("flame") &&
           report_omits_depth(view, view_cell(view, row, 0).number);
}

#define DEEPER_ROWS "Deeper rows are left out by --depth."

/* The rows that matter, for a person. */
void report_text(struct buffer *out, struct view *view, const struct text_layout *layout);
/* What report_text shows of the tracks: a small chart of each. */
void report_tracks(struct buffer *out, struct profile *profile, unsigned width);
/* What it shows of the view `omp`, at any width. */
void report_hot_regions(struct buffer *out, struct view *view);
/* And of the view `summary`, on one page. */
void report_summary(struct buffer *out, struct view *view, const struct text_layout *layout);
/* What it shows of a comparison, and the line for each of its runs. */
void report_changes(struct buffer *out, struct view *view, const struct text_layout *layout);
void report_compared_runs(struct buffer *out, const struct comparison *comparison, unsigned width);
/* mpiP's report. Needs mpi_job_check. */
bool report_mpip(struct buffer *out, struct profile *profile, struct error *err);
/* Every row, exactly. */
void report_csv(struct buffer *out, struct view *view);
void report_json(struct buffer *out, struct view *view);

void info_text(struct buffer *out, const struct profile *profile, unsigned width);
void info_json(struct buffer *out, const struct profile *profile);

/* What a row of code's number in the sorted column means, and all else that is known of the row. */
void explain_row(struct buffer *out, struct view *view, const struct row *row, unsigned width);
/* Its part about a comparison. */
void explain_change(struct buffer *out, struct view *view, const struct row *row, unsigned width);
/* A name in full, however long, and an empty line. */
void explain_name(struct buffer *out, const char *name, unsigned width);
/* Every cell of a table's row in full, and its call path. */
void explain_table_row(struct buffer *out, struct view *view, const struct row *row,
                       unsigned width);

/* A cell of a timeline, which shows `function`, and the exact shares of the picture that it is in.
 */
void explain_timeline(struct buffer *out, struct timeline *timeline, const struct window *cell,
                      uint32_t function, const struct picture *picture, unsigned width);

/* Appends `text` after `lead`, broken at spaces into lines of `width` that are indented like it. */
void report_paragraph(struct buffer *out, const char *lead, const char *text, unsigned width);

#endif

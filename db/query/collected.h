/* For the views that interpret a collector's tables. They read those unfiltered. */
#ifndef DB_QUERY_COLLECTED_H
#define DB_QUERY_COLLECTED_H

#include "db/query/view.h"
#include "db/store/database.h"

/* `types` has a letter for each field: amount, text, context, time ("w") or index. */
bool collected_has_fields(const struct table *table, const char *types, size_t count);
/* Without rows if there is none. Sets `fault` if there is one that cannot be used. */
struct table_cells collected_open(struct database *db, const char *name, const char *types,
                                  size_t count, const char **fault);

bool collected_has_rows(struct profile *profile, const char *name);

/* Steps through the rows of the selected threads. Start as { .profile = P }. */
struct collected_rows {
    struct profile *profile;
    const char *fault; /* why a table could not be used, or NULL */
    uint32_t thread;
    uint64_t cells[MAX_FIELDS];
    struct table_cells table;
    uint64_t next;
};

void collected_start(struct collected_rows *rows, const char *name, const char *types);
bool collected_next(struct collected_rows *rows);

void collected_warn_of_filters(struct view *view);
/* Also sets the view's failure if the run lacks what `collector` records, or has a time range that
 * it cannot serve. */
bool collected_check(struct view *view, bool has_data, const char *what, const char *collector,
                     bool serves_ranges);
/* Likewise for a fault. */
void collected_report(struct view *view, const struct collected_rows *rows);

/* Whether a function is of a system's library or header, or stands for no code. */
bool collected_is_systems(struct database *db, const struct scope *function);

/* The program's own line behind a call: in the innermost frame that is none of those. */
struct origin {
    uint32_t function; /* a scope */
    uint32_t file, line;
    uint32_t call; /* the name of the innermost frame */
};

struct origin collected_origin(struct database *db, uint32_t context);
/* Fills the columns `name file line`, and returns the next cell. */
struct cell *collected_origin_cells(struct database *db, struct cell *cells,
                                    const struct origin *origin);

/* Whether a thread only stands for the CPU time that no collector saw. */
bool collected_is_unmeasured(struct database *db, uint32_t thread);
/* The threads and GPU streams of a thread's process. */
struct range collected_process(struct database *db, uint32_t thread);
/* Whether any of them is. */
bool collected_is_selected(const struct profile *profile, struct range threads);

/* The innermost frame that is not inlined. */
uint32_t collected_function(struct database *db, uint32_t context);
/* That frame, for other views of the profile. */
struct subject collected_subject(struct profile *profile, uint32_t context);
/* For a table whose rows have such contexts for their subjects. */
void collected_find_path(struct view *view, const struct row *row, struct subject *subject);

/* Of `time`, spread from `begin` to `end`, the part in the profile's time range. */
uint64_t collected_time_within(const struct profile *profile, uint64_t begin, uint64_t end,
                               uint64_t time);
/* Whether what ended then is counted in that range. */
bool collected_ends_within(const struct profile *profile, uint64_t end);

#endif

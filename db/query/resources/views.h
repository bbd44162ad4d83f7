/* The views of memory, I/O, locks and hosts, and what their rows know beyond their cells. */
#ifndef DB_QUERY_RESOURCES_VIEWS_H
#define DB_QUERY_RESOURCES_VIEWS_H

#include "db/query/collected.h"

extern const struct view_type mem_view, mem_peak_view, leaks_view, io_view, io_sites_view,
    io_sizes_view, locks_view, lock_paths_view, lock_calls_view, hosts_view, processes_view,
    affinity_view;

bool mem_has_data(struct profile *profile);
bool io_has_data(struct profile *profile);
bool locks_have_data(struct profile *profile);
bool hosts_have_data(struct profile *profile);

struct io_size {
    uint32_t path; /* a string */
    bool is_write;
    uint64_t from, calls, bytes, time;
};

/* Of a row of io: its reads and then its writes, the smallest first. */
const struct io_size *io_row_sizes(const struct view *view, const struct row *row, size_t *count);

struct lock_path {
    uint32_t lock, context;
    bool is_holder;
    uint64_t count, time;
};

/* Of a row of locks: its waiters and then its holders, the longest first. */
const struct lock_path *locks_row_paths(const struct view *view, const struct row *row,
                                        size_t *count);
/* Appends it from the inside out, as in "push (queue.c:12) < produce < main". */
void locks_name_path(struct profile *profile, uint32_t context, struct buffer *out);

#endif

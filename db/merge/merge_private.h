/* The state of a merge, for the files that implement merge.h. */
#ifndef DB_MERGE_MERGE_PRIVATE_H
#define DB_MERGE_MERGE_PRIVATE_H

#include "common/buffer.h"
#include "common/intern.h"
#include "db/merge/merge.h"

/* In the temporary file a thread is its trace records, its rows, then its values, as varints. */
struct spilled_thread {
    struct thread thread;
    uint64_t trace_start, rows_start, values_start, end;
    uint64_t value_count;
    size_t first_track, track_count;
};

struct spilled_track {
    struct track track;
    uint64_t start, end; /* of its points */
};

struct merge {
    char *folder;
    struct overview overview;
    uint64_t end_time;
    struct string_table strings, metric_names, notes;
    size_t metric_capacity;
    struct arena texts; /* of the overview */
    struct key_table modules, scopes, contexts, tables;
    struct source_file {
        const char *path;
        bool is_newer;
    } * sources; /* by string */
    size_t source_capacity;

    struct spilled_thread *threads;
    size_t thread_count, thread_capacity;
    struct spilled_track *tracks;
    size_t track_count, track_capacity;
    struct key_table value_keys; /* of the current thread: context and metric */
    uint64_t *amounts;
    size_t amount_capacity;
    uint64_t trace_time;
    struct buffer rows; /* of the current thread: a table, then its cells */

    int spill_fd, spill_failure;
    uint64_t spilled;
    struct buffer pending; /* the temporary file's unwritten end */
};

/* The canonical numbers of things, by the merge's numbers, and the other way round. */
struct numbering {
    uint32_t *final, *provisional;
};

struct order {
    struct numbering strings, modules, scopes, contexts, tables;
    uint32_t *subtree_sizes; /* by the merge's numbers */
};

/* Also renumbers the references in the merge's tables, which can take no more keys afterwards. */
void order_create(struct order *order, struct merge *merge);
void order_destroy(struct order *order);

void merge_flush(struct merge *merge);

#endif

/* The state of a merge, for the files that implement merge.h. */
#ifndef DB_MERGE_MERGE_PRIVATE_H
#define DB_MERGE_MERGE_PRIVATE_H

#include "common/intern.h"
#include "db/merge/merge.h"
#include "db/merge/spill.h"
#include "db/store/writer.h"

enum { LONGEST_NOTE = 2048 };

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

/* Texts, each with the earliest turn at which it was added: by stage, member and number. */
struct staged {
    struct string_table texts;
    uint64_t *turns;
    size_t capacity;
};

struct merge {
    char *folder;
    struct team *team;
    struct overview overview;
    uint64_t end_time;
    struct string_table strings;
    uint32_t stage;
    struct staged metric_keys, notes;
    size_t metric_capacity;
    struct arena texts; /* of the overview */
    struct key_table modules, scopes, contexts, tables;
    struct source_file {
        const char *path;
        bool is_newer;
    } * sources; /* by string */
    size_t source_capacity;
    uint64_t *record_counts; /* by context plus one, with idleness first */
    size_t record_capacity;

    /* All that follows stays with this member. */
    struct writer_share share;
    struct spilled_thread *threads;
    size_t thread_capacity;
    struct spilled_track *tracks;
    size_t track_count, track_capacity;
    struct spill spill;
    bool has_overflowed;
    uint64_t *row_counts; /* by table */
    size_t row_capacity;

    /* Of the current thread. */
    struct thread_value {
        uint32_t context_plus_one, metric;
        uint64_t amount, records;
    } * values;
    size_t value_count, value_capacity;
    uint32_t *value_slots; /* a hash table of their positions plus one */
    unsigned slot_bits;
    uint64_t trace_time;
    struct buffer rows; /* a table, then its cells */
};

void merge_count_records(struct merge *merge, uint32_t context_plus_one, uint64_t count);
/* Returns its number. */
uint32_t staged_add(struct staged *staged, const char *text, uint64_t turn);

/* What the database calls things, by a merge's numbers. Symbols are by context plus one. */
enum { OF_STRINGS, OF_CONTEXTS, OF_SYMBOLS, OF_TABLES, OF_METRICS, NUMBER_KINDS };

struct numbers {
    uint32_t *of[NUMBER_KINDS];
    uint32_t counts[NUMBER_KINDS];
};

void numbers_free(struct numbers *numbers);

/* The canonical numbers of things, by the merge's numbers, and the other way round. */
struct numbering {
    uint32_t *final, *provisional;
};

struct order {
    struct numbering strings, modules, scopes, contexts, tables, symbols, metrics, notes;
    uint32_t *subtree_sizes; /* by the merge's numbers */
};

/* Also renumbers the references in the merge's tables, which can take no more keys afterwards. */
void order_create(struct order *order, struct merge *merge);
void order_destroy(struct order *order);
void table_renumber(struct table *table, const uint32_t *strings);
/* Each member's own. */
void order_threads(struct merge *merge, const uint32_t *strings);

/*
 * Collective. Unifies all that the members' merges have but their threads. The leader gets the
 * order, and every member its numbers, and in its overview the start and the counts of contexts and
 * metrics.
 */
void merge_unify(struct merge *merge, struct order *order, struct numbers *numbers);

#endif

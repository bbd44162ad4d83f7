/* The definitions of one stream of a log, in the merge's and the binaries' numbers. */
#ifndef DB_SOURCES_MEASUREMENT_DEFINITIONS_H
#define DB_SOURCES_MEASUREMENT_DEFINITIONS_H

#include "common/log_reader.h"
#include "db/sources/measurement/binaries.h"

#define NOT_DEFINED UINT32_MAX

struct node {
    uint32_t parent;
    uint32_t binary; /* NOT_DEFINED for a frame that has only a name */
    /* Without a binary: an enum log_marker, or NAMED_FRAME plus a string of the merge's. */
    uint64_t address;
};

/* For code outside any file. */
#define OUTSIDE_ANY_FILE LOG_MARKERS
#define NAMED_FRAME (UINT64_C(1) << 63)

/* Start zeroed, and use for the streams of one log in order: they keep metrics and tables. */
struct definitions {
    struct log_metric {
        struct metric metric; /* with a name if it is defined; the strings are in the log */
        uint64_t flags;
        uint32_t number; /* the merge's */
    } metrics[LOG_MAX_METRICS];
    struct log_table {
        struct table table;                    /* without fields unless it is defined */
        uint8_t types[MAX_FIELDS];             /* enum log_field */
        uint16_t metrics_plus_one[MAX_FIELDS]; /* the log's, of the fields that are costs */
        size_t first_time;                     /* the field, or else their count */
        bool is_drawn;
        uint32_t number_plus_one; /* the merge's, once it has a row */
    } tables[LOG_MAX_TABLES];
    uint32_t *names; /* the merge's strings, by the stream's numbers */
    size_t name_capacity;
    struct node *nodes; /* 0 is the root */
    size_t node_count, node_capacity;
    struct track tracks[LOG_MAX_TRACKS]; /* of the process */
    struct log_thread {
        uint32_t number, kernel_id;
    } * threads; /* in the order in which they used the stream */
    size_t thread_count, thread_capacity;
    uint32_t gpu_label; /* a string, if its thread stands for a GPU's stream */
};

/* NULL unless it is defined. */
const struct log_metric *definitions_metric(const struct definitions *definitions, uint64_t metric);
/* Also gives the merge the metrics and notes. Reading a stream twice adds nothing new. */
void definitions_read(struct definitions *definitions, struct log *log, struct log_stream stream,
                      struct binaries *binaries, struct merge *merge);
void definitions_free(struct definitions *definitions);

#endif

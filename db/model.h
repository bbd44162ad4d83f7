/* The data model, the same for every source of data. docs/architecture.md explains it. */
#ifndef DB_MODEL_H
#define DB_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Part of the database format. Modules and files occur only as rows of a view. */
enum kind {
    KIND_ROOT,
    KIND_MODULE,
    KIND_FILE,
    KIND_FUNCTION,
    KIND_INLINE,
    KIND_LOOP,
    KIND_LINE,
    KIND_INSTRUCTION,
};

static inline bool kind_is_frame(uint32_t kind)
{
    return kind == KIND_FUNCTION || kind == KIND_INLINE;
}

/* Strings, modules and scopes are referred to by number, and number 0 of each means none. */

struct module {
    uint32_t name, path, id;
};

/* A piece of code, whatever called it. Real and inlined copies of a function are one scope. */
struct scope {
    uint32_t kind; /* root, function, loop, line or instruction */
    uint32_t name, file, line;
    uint32_t module;
    uint32_t function; /* the scope that a loop or a line belongs to */
    /*
     * The offset in the module of an instruction, and of a function or loop that has no line. For a
     * loop with a line, the number of loops around it on that same line.
     */
    uint64_t address;
};

/* A scope as it was reached. A call hangs beside the lines of its caller, not under one. */
struct context {
    uint32_t parent;
    uint32_t kind;
    uint32_t scope;
    uint32_t call_file, call_line; /* for frames */
};

enum { NO_RANK = -1 };

struct thread {
    uint32_t host, program;
    int32_t rank;
    uint32_t pid;
    uint32_t number;        /* within its process image */
    uint64_t process_start; /* microseconds; tells the images of one pid apart */
};

/* A value v stands for v / 10^decimals units, so that sums are exact in any order. */
struct metric {
    const char *name, *unit, *description;
    unsigned decimals;
    uint64_t total;
};

enum { MAX_DECIMALS = 19 };

struct value {
    uint32_t context, metric;
    uint64_t amount;
};

#define TRACE_IDLE UINT32_MAX

/* What a thread did from its previous record until `time`. Its first record is idle. */
struct trace_record {
    uint64_t time;    /* microseconds */
    uint32_t context; /* or TRACE_IDLE */
    uint32_t metric;
    uint64_t weight;
};

/* A quantity over time, on one thread. Its points are (time, value), in order of time. */
struct track {
    uint32_t name, unit;
    unsigned decimals;  /* as a metric's */
    bool is_cumulative; /* a count so far, of which the rate is of interest; otherwise a level */
};

struct point {
    uint64_t time, value;
};

/* What is known of a run as a whole. */
struct overview {
    unsigned format_version;
    const char *command;
    const char *origin; /* what the database was built from */
    uint64_t start;     /* microseconds since 1970; a database's other times count from here */
    uint64_t duration;  /* microseconds */
    uint64_t ranks, threads, contexts;
    uint64_t samples, partial_stacks, lost_samples, trace_records;
    struct metric *metrics;
    size_t metric_count;
    const char **notes;
    size_t note_count;
};

#endif

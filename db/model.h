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

/*
 * Strings, modules and scopes are referred to by number, and number 0 of each means none. Times are
 * in nanoseconds.
 */

struct module {
    uint32_t name, path, id;
};

enum { WIDTH_SCALAR = 1 };

/* A piece of code, whatever called it. Real and inlined copies of a function are one scope. */
struct scope {
    uint16_t kind; /* root, function, loop, line or instruction */
    /* Of a loop: the bitwise or of its copies' vector widths in bits, and WIDTH_SCALAR. 0 if
     * unknown. */
    uint16_t widths;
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
    uint32_t call_file; /* for frames */
    union {
        uint32_t call_line;
        uint32_t width; /* for loops: that of this copy, as in the scope's `widths` */
    };
};

/* Where a source tells them apart, the first threads' frames lie below one of this name. */
#define MAIN_THREAD_FRAME "<main thread>"

/* The program of a thread that stands for all CPU time that no collector saw. */
#define UNMEASURED_PROGRAM "<not measured>"

enum { NO_RANK = -1 };

struct thread {
    uint32_t host, program;
    int32_t rank;
    uint32_t pid;           /* 0 if unknown */
    uint32_t number;        /* within its process image */
    uint64_t process_start; /* tells the images of one pid apart */
    uint32_t label;         /* what else its source calls it, as in "CORE 3" */
    uint32_t lane; /* unless 0: threads of a process that have the same never overlap in time */
    bool is_gpu_stream;
};

/* A value v stands for v / 10^decimals units, so that sums are exact in any order. */
struct metric {
    const char *name, *unit, *description;
    unsigned decimals;
    bool is_untraced; /* a trace of costs does not have it, so no time range does */
    bool counts_samples;
    uint32_t run_set; /* 0 if all merged runs have it; else equal for those of the same runs */
    uint64_t total;
    /* If it counts them: how many samples it had on the CPU, and their sum. None: it is exact. */
    uint64_t samples, sampled;
    /* NULL, unless a time range lacks it: then its own name, since `name` says so. */
    const char *unavailable;
};

static inline const char *metric_own_name(const struct metric *metric)
{
    return metric->unavailable ? metric->unavailable : metric->name;
}

enum {
    MAX_DECIMALS = 19,
    MAX_METRICS = 4096,
    MAX_THREADS = 1 << 22,
    MAX_CONTEXTS = 1 << 30,
    MAX_TABLES = 4096,
    MAX_TABLE_ROWS = INT32_MAX,
    LARGEST_SOURCE = 16 * 1024 * 1024,
};

struct value {
    uint32_t context, metric;
    uint64_t amount;
};

#define TRACE_IDLE UINT32_MAX

/* All traces of a database are of one kind. */
enum trace_kind {
    /*
     * A record says what its thread did since the previous record, and what that cost. The first is
     * idle. A traced thread's values are the sums of its records.
     */
    TRACE_OF_COSTS,
    /* A record says what its thread does until the next record. It has no metric and no weight. */
    TRACE_OF_STATES,
};

struct trace_record {
    uint64_t time;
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

enum field_type {
    FIELD_AMOUNT,
    FIELD_TEXT,
    FIELD_CONTEXT,
    FIELD_TIME,
    FIELD_INDEX, /* a number plus one, or 0 for none */
    FIELD_TYPES
};
enum { MAX_FIELDS = 16 };

/* Typed rows that a source declares. Each belongs to a thread. Two times are a begin and an end. */
struct table {
    uint32_t name, description;
    uint32_t field_count;
    struct field {
        uint32_t name, type;
        uint32_t unit, decimals; /* of an amount, as a metric's */
    } fields[MAX_FIELDS];
};

/* What is known of a run as a whole. */
struct overview {
    unsigned format_version;
    const char *command;
    const char *origin; /* what the database was built from */
    uint64_t start;     /* since 1970, if known; a database's other times count from here */
    uint64_t duration;
    uint64_t ranks, threads, contexts;
    uint64_t samples, partial_stacks, lost_samples, trace_records;
    uint64_t trace_kind;
    uint64_t has_gaps; /* 1 if for part of the duration nothing was being recorded */
    struct metric *metrics;
    size_t metric_count;
    uint64_t hidden_metrics; /* so many of the last are zero everywhere, and shown only if asked */
    const char **notes;
    size_t note_count;
};

/* A start before 2001 is unknown, or on a clock that counts from the machine's boot. */
static inline bool overview_has_date(const struct overview *overview)
{
    return overview->start >= UINT64_C(1000000000000000000);
}

#endif

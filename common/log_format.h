/*
 * The bytes of a measurement, shared by the side that writes them and the side that reads them.
 * docs/formats.md is the specification. All numbers are little-endian.
 */
#ifndef COMMON_LOG_FORMAT_H
#define COMMON_LOG_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define LOG_MAGIC "tviewlog"
#define LAUNCH_MAGIC "tviewrun"
#define LOG_SUFFIX ".log"
#define LAUNCH_FILE "launch"
#define TOGGLES_FILE "toggles"
#define SAVED_MODULE_SUFFIX ".elf"

enum {
    LOG_VERSION = 1,
    LOG_PAGE = 4096, /* the header and every extent are whole pages of this size */
    LOG_MAX_EVENTS = 16,
    LOG_MAX_METRICS = 256,
    LOG_MAX_TABLES = 64,
    LOG_MAX_FIELDS = 16,
    LOG_MAX_TRACKS = 32,
    LOG_MAX_NAMES = 1 << 20,
    LOG_EXTENT_MAGIC = 0x74786574,
    LOG_NO_RANK = -1,
};

/* The collectors that count calls, and need no sample. */
enum log_family { LOG_MPI, LOG_OPENMP, LOG_CUDA, LOG_PLUGINS, LOG_FAMILIES = 8 };

enum log_ending { LOG_OPEN, LOG_EXITED, LOG_REPLACED_BY_EXEC };

struct log_header {
    char magic[8];
    uint32_t version;
    uint32_t traced;
    uint64_t start_real;      /* ns since 1970; times in the log count from this instant */
    uint64_t start_monotonic; /* the same instant on the host's CLOCK_MONOTONIC */
    uint32_t pid, parent_pid;
    int32_t rank;
    uint32_t rank_count; /* 0 if unknown */
    uint32_t ending;     /* enum log_ending */
    uint32_t stop_cause; /* the errno that stopped the recording, or 0 */
    uint64_t end_time;   /* of the latest record */
    uint64_t cpu_time;   /* ns, over all threads, up to their latest samples */
    uint64_t lost_samples;
    uint64_t job; /* differs between the parallel launches on one host; 0 if unknown */
    uint32_t note_count;
    uint32_t was_paused;
    uint64_t seen_alive;              /* ns since 1970; written by the launcher */
    uint64_t exec_cpu_clock;          /* up to where the thread that called exec had been charged */
    uint64_t samples[LOG_MAX_EVENTS]; /* by the event's position on the command line */
    char host[72];
    char program[256];
    char command[2048];
    uint64_t calls[LOG_FAMILIES]; /* that have been counted */
    uint32_t has_calls;   /* a bit for each family that is at work, even if it counts none */
    uint32_t wants_calls; /* and for each that was asked for */
    uint64_t lost_gpu_records;
    uint64_t gpu_launches_unflushed; /* calls whose records CUPTI may still hold */
    uint64_t resumed_at,
        paused_at; /* the latest stretch of measuring; the end is 0 while it lasts */
};

enum log_extent_kind {
    LOG_DEFINITIONS = 1,
    LOG_TRACE,
    LOG_TOTALS,
    LOG_POINTS,
    LOG_STATE,
    LOG_ROWS,
    LOG_EVENTS, /* rows in order of time, which no tick writes */
    LOG_TALLIES,
    LOG_MARKS,
    LOG_LEVELS, /* points of the process's tracks: track, time, value */
};

/* An extent belongs to one stream, and a stream to one thread at a time. */
struct log_extent {
    uint32_t magic; /* stored last: space without it is unused */
    uint32_t kind;
    uint32_t stream;
    uint32_t size;      /* this header included */
    uint32_t committed; /* valid bytes after this header */
    uint32_t sealed;    /* stored after the checksum */
    uint64_t checksum;  /* of the committed bytes */
};

/* A definition is a type, the size of its fields and the fields: varints, then strings. */
enum log_definition {
    LOG_METRIC = 1, /* number, decimals, flags; name, unit, description */
    LOG_MODULE,     /* number; id, path */
    LOG_NODE,       /* parent, module, offset. A stream's nodes count from 1; 0 is the root */
    LOG_THREAD,     /* number, kernel id, time */
    LOG_NOTE,       /* text */
    LOG_TABLE,      /* number, fields, (type, decimals)...; name, description, (name, unit)... */
    LOG_NAME,       /* number; text. It holds in the stream's rows */
    LOG_FEED,       /* table, field, metric: the field is cost, at the row's node */
    LOG_DRAWN,      /* table: its rows are in the trace, though they cost nothing */
    LOG_GPU_STREAM, /* device, stream: the latest thread stands for that */
    LOG_TRACK,      /* number, decimals, 1 for a count; name, unit */
};

/* A row is framed as a definition is, with its table for the type: thread, numbers; texts. */
enum log_field {
    LOG_FIELD_AMOUNT,
    LOG_FIELD_TEXT,
    LOG_FIELD_NODE,
    LOG_FIELD_TIME,
    LOG_FIELD_NAME,  /* a text, by its number; 0 is none */
    LOG_FIELD_INDEX, /* a number plus one, or 0 for none */
    LOG_FIELD_TYPES
};

/* A metric's flags. */
enum {
    LOG_METRIC_HAS_WAITS = 1, /* it counts time off the CPU too */
    LOG_METRIC_IS_CPU_TIME = 2,
    LOG_METRIC_IS_UNTRACED = 4, /* the log is traced, but has only totals of it */
};

/* Module numbers below LOG_FIRST_MODULE need no definition. */
enum { LOG_MARKER_MODULE, LOG_ANONYMOUS_MODULE, LOG_FIRST_MODULE };

/* The offsets in LOG_MARKER_MODULE. */
enum log_marker {
    LOG_PARTIAL_STACK,
    LOG_CUT_STACK,
    LOG_NOT_SAMPLED,
    LOG_STARTING,
    LOG_BLOCKED,
    LOG_ANYWHERE, /* no frame: what follows was called from no one place in the frame before */
    LOG_OMP_IDLE,
    LOG_OMP_RUNTIME,
    LOG_OMP_BARRIER,
    LOG_OMP_TASK_WAIT,
    LOG_OMP_LOCK,
    LOG_OMP_CRITICAL,
    LOG_OMP_ORDERED,
    /* No frames either: the next one is the address of such a region's body, or of its start. */
    LOG_PARALLEL,
    LOG_TARGET,
    LOG_TO_DEVICE,
    LOG_FROM_DEVICE,
    LOG_TEAMS,
    LOG_RESUME,    /* no frame: the next may be that before the named one, further on */
    LOG_IN_REGION, /* no frame: that named one itself */
    LOG_VARIABLE,  /* no frame: the next is an address of data */
    LOG_MEASURING, /* a collector is at work */
    LOG_MARKERS,
    LOG_NAMED = 1 << 16, /* plus the number of a name, which may be mangled */
    LOG_LINE = 1 << 24,  /* times the line of its directive, may be added to a region's marker */
};

static inline bool log_marks_region(uint64_t marker)
{
    return marker % LOG_LINE >= LOG_PARALLEL && marker % LOG_LINE <= LOG_TEAMS;
}

/* A trace record starts with the varint `operand << LOG_KIND_BITS | kind`. */
enum { LOG_KIND_BITS = 3 };

enum log_trace_kind {
    LOG_SAMPLE,    /* operand: node; then time step, metric, weight */
    LOG_REMAINDER, /* the same, for cost that was measured without taking a sample */
    LOG_IDLE,      /* then time step: the thread did not run during it */
    LOG_SWITCH,    /* operand: thread; then the time that later steps start from */
    LOG_WAIT,      /* as a sample, for time off the CPU */
};

/* In place of a total's metric: its node is that of the thread's latest sample, and its value the
 * time. */
#define LOG_LATEST UINT32_MAX

/* Updated in place, so a totals extent is never sealed. */
struct log_total {
    uint32_t thread, node, metric;
    uint32_t is_wait;
    uint64_t value, samples;
};

/*
 * A row that is updated in place: this, and then a uint64_t for each field. One whose first time is
 * 0 is absent. As a time, LOG_UNTIL_END is the last at which the process is known to have existed;
 * as an amount, the nanoseconds from the row's first time until then, within the latest stretch of
 * measuring.
 */
struct log_tally {
    uint16_t table, field_count;
    uint32_t thread;
};

#define LOG_UNTIL_END UINT64_MAX

/* In all logs of a run, each `begin` with a key came before each `end` with it. That aligns clocks.
 */
struct log_mark {
    uint64_t key, begin, end;
};

#define LOG_NO_TIME UINT64_MAX

/* A point is four varints: thread, metric, time, and the thread's count of that metric so far. */

/* A stream's one state extent holds the blocking call that its thread is in. */
struct log_state {
    uint32_t thread, metric;
    uint32_t node; /* 0 outside any */
    uint32_t is_alive;
    uint64_t since; /* the call's start; outside any, up to when the thread is charged */
    uint64_t until; /* if not 0, the wait went on at `next_node` from then */
    uint32_t next_node, unused;
};

/* The toggles file, which a launcher shares with its processes if there is a pause signal. */
struct log_toggles {
    uint64_t count;
    uint64_t latest;   /* when the latest came, on CLOCK_MONOTONIC */
    uint64_t odd_time; /* ns until then in which the count was odd */
};

/* What the `measure` process knows, beside the logs of the program that it started. */
struct log_launch {
    char magic[8];
    uint32_t version;
    uint32_t pid; /* of the program */
    uint64_t start_real;
    uint64_t heartbeat_real; /* renewed every second; 0 if there is no launcher */
    uint32_t ended;
    uint32_t wait_status;
    int32_t rank;
    uint32_t rank_count;
    uint64_t user_time, system_time; /* ns that the ended program and its children used */
    char host[72];
    char command[2048];
    char notes[1024]; /* one a line */
};

_Static_assert(sizeof(struct log_header) == 2720, "the layout is part of the format");
_Static_assert(sizeof(struct log_extent) == 32, "the layout is part of the format");
_Static_assert(sizeof(struct log_total) == 32, "the layout is part of the format");
_Static_assert(sizeof(struct log_launch) == 3208, "the layout is part of the format");

static inline uint64_t log_header_samples(const struct log_header *header)
{
    uint64_t samples = 0;
    for (int i = 0; i < LOG_MAX_EVENTS; i++)
        samples += header->samples[i];
    return samples;
}

#endif

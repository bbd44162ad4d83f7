/*
 * For writing a collector outside tview's tree; its own use the same declarations. Build a shared
 * library that defines `tview_collector`, and name it as in `measure -e ./mine.so[:ARGS][@RATE]`.
 * There is nothing to link: `pkg-config --cflags tview-collector`. The library is preloaded, so it
 * may stand in front of any function. Its own frames are left out of all stacks.
 *
 * A later version adds members only at the ends of these structs, and a release loads the
 * collectors of every version up to its own. Leave zero whatever you do not use, flags included.
 * A collector can rely on what its own version has, since an older release refuses it.
 */
#ifndef TVIEW_COLLECTOR_H
#define TVIEW_COLLECTOR_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TVIEW_COLLECTOR_VERSION 1

/* As it follows -e. The one that `start` gets stays valid, and so does its host. */
struct tview_event {
    char collector[24];
    char argument[256];
    uint64_t rate; /* 0 if not given */
    bool in_hertz; /* written as NHz or fN. A bare number means what the collector says */
};

/* A cost of call paths. A value of 1 is 10^-decimals of the unit; "s" and "B" are known. */
struct tview_metric {
    const char *name, *unit, *description;
    unsigned decimals, flags;
};

/* Only events feed it, so a time range has it too. Any other is a total of the whole run. */
#define TVIEW_METRIC_OF_EVENTS 8

/* A quantity of the process over time. */
struct tview_track {
    const char *name, *unit;
    unsigned decimals;
    bool is_count; /* so far, of which the rate is shown; otherwise a level */
};

enum tview_type {
    TVIEW_AMOUNT,
    TVIEW_PLACE = 2,
    TVIEW_TIME, /* as `now` gives it. A row's first two are its begin and its end */
    TVIEW_NAME,
    TVIEW_INDEX, /* a number plus one, or 0 for none */
};

#define TVIEW_MAX_FIELDS 16

/* This one will not grow: what more a field needs will be at the end of its table. */
struct tview_field {
    const char *name; /* NULL after the last */
    unsigned type;    /* an enum tview_type */
    const char *unit; /* of an amount, as a metric's */
    unsigned decimals;
    unsigned metric; /* unless 0, the amount is also that cost, at the row's first place */
};

struct tview_table {
    const char *name, *description;
    struct tview_field fields[TVIEW_MAX_FIELDS];
    /* Its events are in the timeline without any cost. A second place is where the thread was
     * before. */
    bool is_drawn;
};

/*
 * In a tally: as a time, when the process was last seen; as an amount, the time from the row's
 * begin until then, within the latest stretch of measuring. A tally whose begin is 0 is left out.
 */
#define TVIEW_UNTIL_END UINT64_MAX

/*
 * None of these allocates from the program's heap, takes its locks or changes errno, so a wrapper
 * of any function may call them, also in a signal handler. What they record is on disk at once.
 * Each gives 0 or NULL if it fails, for which the run gets a note, and ignores such a result. In
 * the child of a vfork they fail without a note, for all but what the parent has done before.
 */
struct tview_host {
    /* Only in `start`. They copy what they are given. */
    unsigned (*declare_metric)(const struct tview_metric *metric);
    unsigned (*declare_table)(const struct tview_table *table);
    unsigned (*declare_track)(const struct tview_track *track);

    /* At any time. */
    uint64_t (*now)(void);           /* in nanoseconds */
    uint64_t (*measured_time)(void); /* likewise, but it stands still in a pause */
    bool (*is_paused)(void);
    uint64_t (*name)(const char *text); /* below 2^20; it serves all threads, and after a fork */
    void (*note)(const char *text);     /* says what lowers trust in the data */
    /*
     * False if the call is not the program's: the thread is not measured, is already inside, or
     * `caller`, which may be NULL, is the toolkit's code. Otherwise the same function must `leave`,
     * and until then no collector counts what the thread does.
     */
    bool (*enter)(const void *caller);
    void (*leave)(void);

    /* Between those two, and in a collector's own functions. A place is for one thread. */

    /* The thread's call path, and below it a frame of that name unless it is 0. 0 in a pause. */
    uint64_t (*here)(uint64_t name);
    /* Likewise, but cheaper: of the path there is only the call that returns to that address. */
    uint64_t (*call_site)(const void *return_address, uint64_t name);
    /* One that is shown by the name of the static variable at that address; 0 for any other. */
    uint64_t (*variable)(const void *address);
    void (*charge)(uint64_t place, unsigned metric, uint64_t amount);
    /*
     * The cells of the thread's row that begins with those `count`; a new one has zeros after them.
     * Any thread of the process may change them until it ends, but not a child of a fork. A name
     * among them must have been in a key of that thread's.
     */
    uint64_t *(*tally)(unsigned table, const uint64_t *key, unsigned count);
    /* A row that stays as it is. If it begins before the thread's last has ended, a time range
     * finds all its cost after that end. */
    void (*add_event)(unsigned table, const uint64_t *cells);
    void (*add_point)(unsigned track, uint64_t value);
    /* All that the thread does until the end lies below a frame of that name. They nest. */
    void (*begin_region)(uint64_t name);
    void (*end_region)(void);
};

/* Only `version`, a name and `start` are needed. But for `check`, they run with signals blocked. */
struct tview_collector {
    unsigned version; /* TVIEW_COLLECTOR_VERSION */
    const char *name; /* of up to 23 letters, digits, - and _ */
    /* In `measure`, before the program starts. Each of these two returns NULL, or what is wrong. */
    const char *(*check)(const struct tview_event *event);
    /* In each program that is measured, before `main`. Wrappers can be called before it. */
    const char *(*start)(const struct tview_host *host, const struct tview_event *event);

    /* On a thread that begins, which the first does also in the child of a fork. */
    void (*attach)(void);
    /* In a signal handler, with most samples of usertime: for one that polls a count of its own. */
    void (*sampled)(uint64_t place);
    /* On a thread: charge what is outstanding. This and the next may run in a signal handler. */
    void (*settle)(void);
    /* On a thread that ends, or is sampled no more. May be called twice. */
    void (*detach)(void);
    /* In the child of a fork, before `attach`: all places and tallies are gone. */
    void (*forked)(void);
    /* An exec may still fail. */
    void (*before_exec)(void);
    /* Once: after the program's exit handlers, or in its _exit. */
    void (*finish)(void);
};

extern const struct tview_collector tview_collector __attribute__((visibility("default")));

/* For a wrapper that must not miss the constructors of libraries: starts all collectors now. */
void tview_start_collectors(void) __attribute__((weak, visibility("default")));

#ifdef __cplusplus
}
#endif

#endif

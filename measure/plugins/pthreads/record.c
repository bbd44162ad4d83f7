#include "measure/plugins/pthreads/record.h"

#include "common/lock_format.h"
#include "measure/plugins/pthreads/waiters.h"

enum { MOST_ADDRESSES = 4096 };

#define WAIT_FIELDS                                                                                \
    NODE("site"), NODE("variable"), NAMED("address"), NAMED("kind"), COUNT("waits"),               \
        SECONDS("wait_s"), SECONDS("other_wait_s"), COUNT("holds"), SECONDS("blame_s")

static struct tview_table waits = {
    LOCK_WAITS_TABLE, "waits for locks and threads, and the holds that caused them, by call path",
    .fields = { WAIT_FIELDS }
};
static struct tview_table unfinished = { LOCK_UNFINISHED_TABLE, "such waits that had not ended",
                                         .fields = { WAIT_FIELDS, TIME("begin_s") } };
static const struct tview_table calls = { LOCK_CALLS_TABLE,
                                          "calls of pthreads that did not wait, by call site",
                                          .fields = { NODE("site"), COUNT("calls") } };
static unsigned waits_table, unfinished_table, calls_table;
static uint64_t kind_names[OBJECT_KINDS];
static __thread uint64_t *open_row;
static __thread struct wait latest;

static uint64_t name_of(struct sync_function *function)
{
    if (!function->name)
        function->name = host->name(function->text);
    return function->name;
}

void record_call(struct sync_function *function, const void *caller)
{
    if (!host->enter(caller))
        return;
    const uint64_t site = host->call_site(caller, name_of(function));
    uint64_t *cells = site ? host->tally(calls_table, &site, 1) : NULL;
    if (cells)
        cells[LOCK_CALL_COUNT]++;
    host->leave();
}

/* A program can have any number of locks on its heap, so only the first get names. */
static uint64_t name_address(uintptr_t address)
{
    static _Atomic uintptr_t named[2 * MOST_ADDRESSES];
    static _Atomic size_t count;
    for (size_t at = address * 0x9e3779b97f4a7c15 >> 32;; at++) {
        uintptr_t held = named[at % (2 * MOST_ADDRESSES)];
        if (!held && count >= MOST_ADDRESSES)
            return host->name("<other locks>");
        if (!held &&
            atomic_compare_exchange_strong(&named[at % (2 * MOST_ADDRESSES)], &held, address))
            count++;
        if (!held || held == address)
            break;
    }
    char text[20] = "", *start = text + sizeof text - 1;
    for (; address; address /= 16)
        *--start = "0123456789abcdef"[address % 16];
    *--start = 'x';
    *--start = '0';
    return host->name(start);
}

static uint64_t *find_row(struct sync_function *function, enum object_kind kind,
                          const volatile void *object)
{
    const uint64_t site = host->here(name_of(function)),
                   variable = site && object ? host->variable((const void *)object) : 0,
                   key[] = { site, variable,
                             site && object && !variable ? name_address((uintptr_t)object) : 0,
                             kind_names[kind] };
    return site ? host->tally(waits_table, key, LOCK_WAITS) : NULL;
}

static size_t time_field(const struct wait *wait)
{
    return wait->function->kind <= SPIN_LOCK ? LOCK_WAIT : LOCK_OTHER_WAIT;
}

void record_begin_wait(struct wait *wait, const void *caller)
{
    if (!host->enter(caller))
        return;
    const uint64_t now = host->now();
    wait->begin = host->measured_time();
    wait->has_begun = true;
    if (time_field(wait) == LOCK_WAIT)
        waiters_join(wait->object, wait->begin);
    if ((wait->cells = find_row(wait->function, wait->function->kind, wait->object)) &&
        (open_row || (open_row = host->tally(unfinished_table, NULL, 0)))) {
        memcpy(open_row, wait->cells, LOCK_WAITS * sizeof *open_row);
        open_row[LOCK_WAITS] = 1;
        open_row[LOCK_WAIT] = open_row[LOCK_OTHER_WAIT] = 0;
        open_row[time_field(wait)] = TVIEW_UNTIL_END;
        __atomic_store_n(&open_row[LOCK_BEGIN], now, __ATOMIC_RELEASE);
    }
    latest = *wait;
    host->leave();
}

static void close_wait(const struct wait *wait, uint64_t *cells)
{
    waiters_leave();
    latest.has_begun = false;
    if (open_row)
        __atomic_store_n(&open_row[LOCK_BEGIN], 0, __ATOMIC_RELEASE);
    if (cells) {
        cells[time_field(wait)] += host->measured_time() - wait->begin;
        cells[LOCK_WAITS]++;
    }
}

/* Without an open row, a signal handler has forked, and the cells are the parent's. */
void record_end_wait(const struct wait *wait)
{
    if (!wait->has_begun || !host->enter(NULL))
        return;
    close_wait(wait, !wait->cells ? find_row(wait->function, wait->function->kind, wait->object)
                     : open_row   ? wait->cells
                                  : NULL);
    host->leave();
}

/* A thread may be cancelled in a wait. */
static void detach(void)
{
    close_wait(&latest, latest.has_begun ? latest.cells : NULL);
}

uint64_t record_take_blame(const volatile void *lock)
{
    if (!host->enter(NULL))
        return 0;
    const uint64_t time = waiters_take_time(lock, host->measured_time());
    host->leave();
    return time;
}

void record_blame(struct sync_function *function, enum object_kind kind, const volatile void *lock,
                  uint64_t time)
{
    if (!host->enter(NULL))
        return;
    uint64_t *cells = find_row(function, kind, lock);
    if (cells) {
        cells[LOCK_BLAME] += time;
        cells[LOCK_HOLDS]++;
    }
    host->leave();
}

static const char *start(const struct tview_host *given, const struct tview_event *event)
{
    (void)event;
    static const char *const kinds[OBJECT_KINDS] = { "mutex",     "rwlock",  "spin lock",
                                                     "condition", "barrier", "join" };
    static const struct {
        struct tview_metric metric;
        size_t field;
    } costs[] = {
        { { "lock wait", "s", "the time until a thread gets a lock that another holds", 9, 0 },
          LOCK_WAIT },
        { { "lock blame", "s", "that time, where its holder let it go", 9, 0 }, LOCK_BLAME },
        { { "thread wait", "s", "for conditions, at barriers, and for threads to end", 9, 0 },
          LOCK_OTHER_WAIT },
    };
    for (size_t i = 0; i < sizeof costs / sizeof *costs; i++)
        waits.fields[costs[i].field].metric = unfinished.fields[costs[i].field].metric =
            given->declare_metric(&costs[i].metric);
    waits_table = given->declare_table(&waits);
    unfinished_table = given->declare_table(&unfinished);
    calls_table = given->declare_table(&calls);
    for (size_t i = 0; i < OBJECT_KINDS; i++)
        kind_names[i] = given->name(kinds[i]);
    host = given;
    return NULL;
}

static void forked(void)
{
    open_row = NULL;
    latest.has_begun = false;
    waiters_forget();
}

const struct tview_collector tview_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "pthreads",
    .start = start,
    .detach = detach,
    .forked = forked,
};

/*
 * A site whose bytes change joins a list. At each new high-water mark those in the list copy their
 * bytes, so the log is right at every instant, at a constant cost for each call.
 */
#include "measure/plugins/mem/account.h"

#include <sys/mman.h>

#include "common/memory_format.h"
#include "measure/runtime/lasting.h"

enum {
    BUCKET_BITS = 14,
    STEPS = 64, /* a point for each change by that part of the high-water mark */
    LEAST_STEP = 4096,
    POINT_NS = 1000 * 1000, /* on average at least */
    BURST = 1000,
    SKIPS = 16,
};

struct site {
    uint64_t *cells;
    struct site *next_in_bucket, *next_changed;
    _Atomic bool has_changed;
};

static bool never;
volatile bool *account_is_on = &never;

static unsigned table, track;
static struct site *_Atomic *buckets;
static struct {
    _Alignas(64) _Atomic uint64_t live;
    _Atomic uint64_t peak, marked, next_point;
    struct site *_Atomic changed;
    atomic_flag is_copying;
} heap;

static unsigned declare(const char *name, const char *unit, const char *description)
{
    return host->declare_metric(&(struct tview_metric){ name, unit, .description = description });
}

const char *account_start(bool is_sampled)
{
    static struct tview_table sites = { MEM_TABLE, "allocations by call path",
                                        .fields = { NODE("site"), COUNT("allocations"),
                                                    BYTES("bytes"), BYTES("at_peak"),
                                                    COUNT("leaked_blocks"), BYTES("leaked") } };
    static struct tview_track size = { MEM_TRACK, .unit = "B" };
    const size_t skipped = is_sampled ? 0 : sizeof "estimated";
    volatile bool *flag = system_allocate_flag();
    if (!flag || !(buckets = system_allocate(sizeof *buckets << BUCKET_BITS)))
        return "there is no memory for it";
    sites.name = is_sampled ? MEM_SAMPLED_TABLE : MEM_TABLE;
    size.name = &("estimated " MEM_TRACK)[skipped];
    sites.fields[MEM_BYTES].metric =
        declare(&"estimated allocated bytes"[skipped], "B", "that were asked for");
    sites.fields[MEM_CALLS].metric =
        declare(&"estimated allocations"[skipped], "", "calls that gave memory");
    sites.fields[MEM_PEAK].metric =
        declare(&"estimated peak bytes"[skipped], "B", "held at the process's high-water mark");
    sites.fields[MEM_LIVE].metric =
        declare(&"estimated leaked bytes"[skipped], "B", "still held at the process's end");
    table = host->declare_table(&sites);
    track = host->declare_track(&size);
    *(account_is_on = flag) = true;
    return NULL;
}

void account_forget(void)
{
    SYSTEM(madvise, buckets, sizeof *buckets << BUCKET_BITS, MADV_DONTNEED);
    heap.live = heap.peak = heap.marked = heap.next_point = 0;
    heap.changed = NULL;
    atomic_flag_clear(&heap.is_copying);
    *account_is_on = true;
}

/* Only the thread that has the row adds its site. */
static struct site *site_of(uint64_t *cells) /* NOLINT(readability-non-const-parameter) */
{
    struct site *_Atomic *bucket =
        &buckets[(uintptr_t)cells * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
    struct site *site = *bucket;
    while (site && site->cells != cells)
        site = site->next_in_bucket;
    if (site || !(site = lasting_allocate(sizeof *site)))
        return site;
    *site = (struct site){ cells, .next_in_bucket = *bucket };
    while (!atomic_compare_exchange_weak(bucket, &site->next_in_bucket, site))
        continue;
    return site;
}

/* Returns the heap's size. */
static uint64_t change(struct site *site, uint64_t count, uint64_t bytes)
{
    __atomic_fetch_add(&site->cells[MEM_LIVE_BLOCKS], count, __ATOMIC_RELAXED);
    __atomic_fetch_add(&site->cells[MEM_LIVE], bytes, __ATOMIC_SEQ_CST);
    if (!site->has_changed && !atomic_exchange(&site->has_changed, true)) {
        site->next_changed = heap.changed;
        while (!atomic_compare_exchange_weak(&heap.changed, &site->next_changed, site))
            continue;
    }
    return atomic_fetch_add(&heap.live, bytes) + bytes;
}

/* A thread that finds another at it leaves its own mark to that one. */
static void copy_at_peak(void)
{
    while (heap.live > heap.peak && !atomic_flag_test_and_set(&heap.is_copying)) {
        const uint64_t live = heap.live;
        for (struct site *site = live > heap.peak ? atomic_exchange(&heap.changed, NULL) : NULL,
                         *next;
             site; site = next) {
            next = site->next_changed;
            site->has_changed = false;
            site->cells[MEM_PEAK] = __atomic_load_n(&site->cells[MEM_LIVE], __ATOMIC_SEQ_CST);
        }
        if (live > heap.peak)
            atomic_store_explicit(&heap.peak, live, memory_order_relaxed);
        atomic_flag_clear(&heap.is_copying);
    }
}

bool account_has_blocks(void)
{
    return heap.live;
}

void account_mark(void)
{
    const uint64_t live = heap.live;
    heap.marked = live;
    host->add_point(track, live);
}

static bool is_worth_a_point(uint64_t live)
{
    const uint64_t marked = heap.marked, step = live > marked ? live - marked : marked - live;
    if (step < LEAST_STEP || step < heap.peak / STEPS)
        return false;
    static __thread unsigned skips; /* reading the clock would be a tenth of the cost */
    if (skips && step < heap.peak / 2)
        return skips--, false;
    const uint64_t now = host->now(), due = heap.next_point;
    if (due > now + (uint64_t)BURST * POINT_NS)
        return skips = SKIPS, false;
    heap.next_point = (due > now ? due : now) + POINT_NS;
    return true;
}

bool account_add(struct block *block, uint64_t function, const void *caller)
{
    if (!host->enter(caller))
        return false;
    const uint64_t place = host->here(function);
    uint64_t *cells = place ? host->tally(table, &place, 1) : NULL;
    if ((block->site = cells ? site_of(cells) : NULL)) {
        cells[MEM_CALLS] += block->count;
        cells[MEM_BYTES] += block->bytes;
        const uint64_t live = change(block->site, block->count, block->bytes);
        copy_at_peak();
        if (is_worth_a_point(live))
            account_mark();
    }
    host->leave();
    return block->site;
}

static void enter_and_mark(void)
{
    if (host->enter(NULL)) {
        account_mark();
        host->leave();
    }
}

void account_release(const struct block *block)
{
    if (is_worth_a_point(change(block->site, -block->count, -block->bytes)))
        enter_and_mark();
}

void account_restore(const struct block *block)
{
    if (is_worth_a_point(change(block->site, block->count, block->bytes)))
        enter_and_mark();
}

/*
 * A collector for programs that use Kokkos: its kernels, fences, copies and regions become frames
 * of the call tree, and the memory of its views a metric and a track.
 *
 *     cc -shared -fPIC $(pkg-config --cflags tview-collector) kokkos.c -o kokkos.so
 *     measure -e ./kokkos.so -e usertime ./app
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tview/collector.h>

/* Kokkos looks for its hooks by these names. It passes a memory space by value. */
struct space {
    char name[64];
};

#define HOOK(name, ...)                                                                            \
    void kokkosp_##name(__VA_ARGS__);                                                              \
    void kokkosp_##name(__VA_ARGS__)

static const struct tview_host *host;
static unsigned launches, allocated, views, held;
static _Atomic uint64_t held_bytes;

enum { VIEW_PLACE, VIEW_LABEL, VIEW_SPACE, VIEW_COUNT, VIEW_BYTES };

static void begin(const char *kind, const char *label)
{
    char text[256];
    if (!host || !host->enter(NULL))
        return;
    snprintf(text, sizeof text, "%s %s", kind, label);
    host->begin_region(host->name(text));
    host->leave();
}

/* Only now is it known in which function the span lies. */
static void end(unsigned metric)
{
    if (host && host->enter(NULL)) {
        host->charge(metric ? host->here(0) : 0, metric, 1);
        host->end_region();
        host->leave();
    }
}

#define SPAN(name, metric)                                                                         \
    HOOK(begin_##name, const char *label, uint32_t device, uint64_t *id)                           \
    {                                                                                              \
        *id = device;                                                                              \
        begin(#name, label);                                                                       \
    }                                                                                              \
    HOOK(end_##name, uint64_t id)                                                                  \
    {                                                                                              \
        (void)id;                                                                                  \
        end(metric);                                                                               \
    }
SPAN(parallel_for, launches)
SPAN(parallel_reduce, launches)
SPAN(parallel_scan, launches)
SPAN(fence, 0)

HOOK(push_profile_region, const char *label)
{
    begin("region", label);
}

HOOK(pop_profile_region, void)
{
    end(0);
}

HOOK(begin_deep_copy, struct space to_space, const char *to, const void *to_address,
     struct space from_space, const char *from, const void *from_address, uint64_t size)
{
    (void)to_space, (void)to_address, (void)from_space, (void)from, (void)from_address, (void)size;
    begin("deep_copy", to);
}

HOOK(end_deep_copy, void)
{
    end(0);
}

HOOK(allocate_data, struct space space, const char *label, const void *address, uint64_t size)
{
    (void)address;
    if (!host || !host->enter(NULL))
        return;
    const uint64_t key[] = { host->here(0), host->name(label), host->name(space.name) };
    uint64_t *cells = key[VIEW_PLACE] ? host->tally(views, key, VIEW_COUNT) : NULL;
    if (cells) {
        cells[VIEW_COUNT]++;
        cells[VIEW_BYTES] += size;
    }
    host->add_point(held, atomic_fetch_add(&held_bytes, size) + size);
    host->leave();
}

HOOK(deallocate_data, struct space space, const char *label, const void *address, uint64_t size)
{
    (void)space, (void)label, (void)address;
    if (host && host->enter(NULL)) {
        host->add_point(held, atomic_fetch_sub(&held_bytes, size) - size);
        host->leave();
    }
}

static const char *check(const struct tview_event *event)
{
    return *event->argument || event->rate ? "it takes no argument and no rate" : NULL;
}

static const char *start(const struct tview_host *given, const struct tview_event *event)
{
    (void)event;
    static const struct tview_track track = { "Kokkos memory", "B", 0, false };
    static struct tview_table table = {
        "kokkos-views",
        "the memory that Kokkos allocated, by label and call path",
        .fields = { { "site", .type = TVIEW_PLACE },
                    { "label", .type = TVIEW_NAME },
                    { "space", .type = TVIEW_NAME },
                    { "count", .type = TVIEW_AMOUNT },
                    { "bytes", TVIEW_AMOUNT, .unit = "B" } },
    };
    Dl_info self;
    /* Kokkos 4 reads the first, and Kokkos 3 the second. */
    if (!dladdr(&host, &self) || setenv("KOKKOS_TOOLS_LIBS", self.dli_fname, 1) ||
        setenv("KOKKOS_PROFILE_LIBRARY", self.dli_fname, 1))
        return "Kokkos cannot be told of this library";
    host = given;
    launches = host->declare_metric(
        &(struct tview_metric){ "Kokkos kernels", "", "that were launched", 0, 0 });
    allocated = host->declare_metric(
        &(struct tview_metric){ "Kokkos bytes", "B", "that were allocated for views", 0, 0 });
    table.fields[VIEW_BYTES].metric = allocated;
    views = host->declare_table(&table);
    held = host->declare_track(&track);
    return NULL;
}

const struct tview_collector tview_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "kokkos",
    .check = check,
    .start = start,
};

/* A collector that stands in front of getppid, and uses all of the interface. Macros give it
 * faults. */
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <tview/collector.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION TVIEW_COLLECTOR_VERSION
#endif
#ifndef NAME
#define NAME "counter"
#endif
#ifndef START
#define START start
#endif

static const struct tview_host *host;
static unsigned samples, calls, table, track;
static uint64_t total, weight;
static int is_careless;

pid_t getppid(void)
{
    if (host && host->enter(__builtin_return_address(0))) {
        const uint64_t begin = host->now(), place = host->here(host->name("getppid"));
        host->charge(place, calls, weight);
        total++;
        host->add_event(table, (uint64_t[]){ place, begin, host->now(),
                                             host->name(total % 2 ? "odd" : "even"), total });
        host->add_point(track, total);
        if (is_careless) {
            host->charge(place + 1000000, calls, 1);
            host->tally(60, &place, 1);
            host->add_event(table, (uint64_t[]){ place, begin, begin, 5, 0 });
        }
        host->leave();
    }
    return (pid_t)syscall(SYS_getppid);
}

static const char *check(const struct tview_event *event)
{
    return strcmp(event->argument, "wrong") == 0 ? "that argument is wrong" : NULL;
}

__attribute__((used)) static const char *start(const struct tview_host *given,
                                               const struct tview_event *event)
{
    static const struct tview_table questions = {
        "questions",
        "each call of getppid",
        .fields = { { "site", .type = TVIEW_PLACE },
                    { "begin_s", .type = TVIEW_TIME },
                    { "end_s", .type = TVIEW_TIME },
                    { "parity", .type = TVIEW_NAME },
                    { "number", .type = TVIEW_AMOUNT } },
    };
    static const struct tview_track so_far = { "questions", .is_count = true };
    if (strcmp(event->argument, "late") == 0)
        return "it found that out late";
    host = given;
    is_careless = strcmp(event->argument, "careless") == 0;
    weight = event->rate ? event->rate : 1;
    calls = host->declare_metric(&(struct tview_metric){ .name = "questions" });
    samples = strcmp(event->argument, "polls") == 0
                  ? host->declare_metric(&(struct tview_metric){ .name = "polls" })
                  : 0;
    if (strcmp(event->argument, "twice") == 0)
        host->declare_metric(&(struct tview_metric){ .name = "questions" });
    table = host->declare_table(&questions);
    track = host->declare_track(&so_far);
    return NULL;
}

static void sampled(uint64_t place)
{
#ifdef POLLS_FAULTS
    static long charged;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    host->charge(place, samples, charged ? (uint64_t)(usage.ru_minflt - charged) : 0);
    charged = usage.ru_minflt;
#else
    host->charge(place, samples, 1);
#endif
}

static void forked(void)
{
    total = 0;
}

#ifndef WITHOUT_ENTRY
const struct tview_collector tview_collector = {
    VERSION, NAME, check, START, .sampled = sampled, .forked = forked
};
#endif

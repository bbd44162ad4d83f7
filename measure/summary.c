#include "measure/summary.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/families.h"
#include "common/file.h"
#include "common/no_samples.h"
#include "common/text.h"

struct totals {
    struct log_header sum; /* only its counters and `stop_cause` */
    unsigned logs, unwritten;
};

static void add_log(struct totals *totals, const char *path)
{
    struct log_header header;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) /* a helper that is just ending */
        return;
    const bool whole = read(fd, &header, sizeof header) == sizeof header;
    close(fd);
    totals->unwritten += !whole;
    if (!whole)
        return;
    totals->logs++;
    totals->sum.cpu_time += header.cpu_time;
    for (int i = 0; i < LOG_FAMILIES; i++)
        totals->sum.calls[i] += header.calls[i];
    totals->sum.wants_calls |= header.wants_calls;
    totals->sum.has_calls |= header.has_calls;
    totals->sum.note_count +=
        header.note_count + (header.lost_gpu_records || header.gpu_launches_unflushed);
    totals->sum.was_paused |= header.was_paused;
    totals->sum.lost_samples += header.lost_samples;
    if (header.stop_cause)
        totals->sum.stop_cause = header.stop_cause;
    for (int i = 0; i < LOG_MAX_EVENTS; i++)
        totals->sum.samples[i] += header.samples[i];
}

static void print_rates(const struct run *run, const struct events *events,
                        const struct totals *totals)
{
    const double seconds = (double)totals->sum.cpu_time / (double)NS_PER_S;
    char who[48] = "", count[TEXT_COUNT_SIZE], rate[TEXT_COUNT_SIZE];
    if (run->record.rank != LOG_NO_RANK && run->record.rank_count != 1)
        snprintf(who, sizeof who, "rank %d: ", run->record.rank);
    for (unsigned i = 0; i < events->count; i++) {
        const struct tview_event *event = &events->list[i];
        const uint64_t samples = totals->sum.samples[i];
        const enum log_family family = events_family(event);
        if (family == LOG_PLUGINS)
            continue;
        if (family != LOG_FAMILIES)
            cli_message("%s%s %s%s", who, text_count(count, totals->sum.calls[family]),
                        family_of(family).counted, text_plural(totals->sum.calls[family]));
        else if (strcmp(event->collector, "walltime") == 0)
            cli_message("%s%s samples and waits of wall time", who, text_count(count, samples));
        else if (strcmp(event->collector, "hwcsamp") == 0)
            cli_message("%s%s grew in %s of its readings", who, event->argument,
                        text_count(count, samples));
        else
            cli_message(
                "%s%s sample%s of %s in %.2f s of CPU time (%s a second)", who,
                text_count(count, samples), text_plural(samples), events_metric(events, event),
                seconds,
                text_count(rate, seconds > 0 ? (uint64_t)((double)samples / seconds + 0.5) : 0));
    }
}

static void warn(const struct run *run, const struct totals *totals, const char *shell_path)
{
    const uint64_t used = run->record.user_time + run->record.system_time;
    const int status = (int)run->record.wait_status;
    const bool speaks = run->record.rank <= 0;
    const uint32_t unseen = totals->sum.wants_calls & ~totals->sum.has_calls;
    if (totals->sum.stop_cause || totals->unwritten)
        cli_message("warning: %s: the recording stopped early: %s\n"
                    "make room there, or choose another folder with -o DIR",
                    run->path,
                    totals->sum.stop_cause
                        ? strerror((int)totals->sum.stop_cause)
                        : "a log could not be written (a full disk, a quota or ulimit -f)");
    else if (!totals->logs)
        cli_message("warning: nothing was measured: the runtime did not start in the program\n"
                    "it must be a dynamically linked program that uses glibc");
    else if (speaks && WIFSIGNALED(status) && !log_header_samples(&totals->sum) &&
             !totals->sum.has_calls)
        cli_message("warning: no samples: signal %d (%s) ended the program before the first",
                    WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (speaks && unseen && !totals->sum.note_count)
        cli_message("warning: no %s was seen\n%s", family_of(__builtin_ctz(unseen)).counted,
                    family_of(__builtin_ctz(unseen)).advice);
    else if (speaks && !log_header_samples(&totals->sum) && !totals->sum.wants_calls) {
        struct error why;
        no_samples_explain(&why, totals->sum.cpu_time, used, totals->sum.was_paused);
        cli_message("warning: no samples: %s", why.text);
    } else if (speaks && totals->sum.note_count)
        cli_message("warning: the run has notes; to read them: %s info %s", cli_db, shell_path);
}

void summary_print(const struct run *run, const struct events *events, bool announce)
{
    struct totals totals = { 0 };
    struct file_list files;
    struct error err;
    if (!file_list(&files, run->folder, &err)) {
        cli_message("warning: the measurements are gone: %s", err.text);
        return;
    }
    for (size_t i = 0; i < files.count; i++)
        if (path_has_suffix(files.paths[i], LOG_SUFFIX))
            add_log(&totals, files.paths[i]);
    file_list_free(&files);
    if (events->lacks_gpu) /* which has been said */
        totals.sum.wants_calls &= ~(1U << LOG_CUDA);

    const bool has_samples = log_header_samples(&totals.sum) > 0 || totals.sum.has_calls;
    struct buffer path = { 0 };
    buffer_printf(&path, "%s", *run->path == '-' ? "./" : "");
    text_shell(&path, run->path);
    warn(run, &totals, buffer_text(&path));
    if (announce && has_samples)
        print_rates(run, events, &totals);
    if (announce && (has_samples || run->record.rank_count > 1)) {
        cli_message("data in %s", run->path);
        cli_message("next: %s build %s && %s", cli_db, buffer_text(&path), cli_tview);
    }
    buffer_free(&path);
}

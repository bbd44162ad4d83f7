#include "measure/summary.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/file.h"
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
    totals->sum.note_count += header.note_count;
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
        const struct event *event = &events->list[i];
        const uint64_t samples = totals->sum.samples[i];
        cli_message(
            "%s%s sample%s of %s in %.2f s of CPU time (%s a second)", who,
            text_count(count, samples), text_plural(samples),
            *event->argument ? event->argument : "cpu time", seconds,
            text_count(rate, seconds > 0 ? (uint64_t)((double)samples / seconds + 0.5) : 0));
    }
}

static void print_next_step(const struct run *run, const char *input)
{
    struct buffer argument = { 0 };
    if (input) {
        buffer_printf(&argument, " %s", *input == '-' ? "./" : "");
        text_shell(&argument, input);
    }
    cli_message("data in %s", run->path);
    cli_message("next: %s build%s && %s", cli_db, buffer_text(&argument), cli_tview);
    buffer_free(&argument);
}

void summary_print(const struct run *run, const struct events *events, const char *input,
                   bool announce)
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

    const bool has_samples = log_header_samples(&totals.sum) > 0;
    if (totals.sum.stop_cause || totals.unwritten)
        cli_message("warning: %s: the recording stopped early: %s\n"
                    "make room there, or choose another folder with -o DIR",
                    run->path,
                    totals.sum.stop_cause ? strerror((int)totals.sum.stop_cause)
                                          : "a log could not be written");
    else if (!totals.logs)
        cli_message("warning: nothing was measured: the runtime did not start in the program\n"
                    "it must be a dynamically linked program that uses glibc");
    else if (totals.sum.note_count && run->record.rank <= 0)
        cli_message("warning: the measurement has gaps; '%s info' on the run says which", cli_db);
    else if (!has_samples && run->record.rank <= 0)
        cli_message("warning: no samples: the program used only %.1f ms of CPU time\n"
                    "give it more work, or sample more often, as with -e usertime@10000",
                    (double)totals.sum.cpu_time / 1e6);
    if (announce && has_samples)
        print_rates(run, events, &totals);
    if (announce && (has_samples || run->record.rank_count > 1))
        print_next_step(run, input);
}

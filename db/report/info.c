/* The overview of a run, for a person. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/query/format.h"
#include "db/query/source.h"
#include "db/report/report.h"

void report_paragraph(struct buffer *out, const char *lead, const char *text, unsigned width)
{
    char *words = memory_string(text);
    const size_t indent = strlen(lead);
    size_t column = indent;
    buffer_printf(out, "%s", lead);
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        if (column > indent && column + 1 + text_width(word) > width) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            buffer_printf(out, " ");
            column++;
        }
        column += text_printable(out, word); /* a long path stays whole, to be copied */
    }
    buffer_printf(out, "\n");
    free(words);
}

static void put_line(struct buffer *out, const char *lead, struct buffer *text, unsigned width)
{
    report_paragraph(out, lead, buffer_text(text), width);
    text->size = 0;
}

static void put_count(struct buffer *text, uint64_t count, const char *noun, const char *after)
{
    char digits[TEXT_COUNT_SIZE];
    buffer_printf(text, "%s %s%s%s", text_count(digits, count), noun, text_plural(count), after);
}

static void put_run(struct buffer *out, const struct overview *o, struct buffer *text,
                    unsigned width)
{
    char number[FORMAT_SIZE], date[64] = "";
    struct tm local;
    if (*o->command)
        report_paragraph(out, "command   ", o->command, width);
    if (overview_has_date(o) && localtime_r(&(time_t){ (time_t)(o->start / NS_PER_S) }, &local))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S %Z, ", &local);
    if (*date || o->duration) {
        buffer_printf(text, "%sfor %s", date, format_duration(number, o->duration));
        put_line(out, "ran       ", text, width);
    }
    put_count(text, o->ranks, "rank", ", ");
    put_count(text, o->threads, "thread", "");
    put_line(out, "on        ", text, width);
    if (o->samples) {
        put_count(text, o->samples, "sample", ", ");
        buffer_printf(text, "%s with complete stacks, ",
                      format_percent(number, o->samples - o->partial_stacks, o->samples));
        buffer_printf(text, "%s lost", text_count(number, o->lost_samples));
        put_line(out, "sampled   ", text, width);
    }
}

static void put_metrics(struct buffer *out, const struct overview *o, struct buffer *text,
                        unsigned width)
{
    char number[FORMAT_SIZE];
    for (size_t i = 0; i < o->metric_count; i++) {
        const struct metric *metric = &o->metrics[i];
        buffer_printf(text, "%s: %s (%s)", metric->name,
                      format_amount(number, metric, metric->total), metric->description);
        put_line(out, "metric    ", text, width);
    }
    if (o->hidden_metrics) {
        put_count(text, o->hidden_metrics, "metric", " with no value but zero; ");
        buffer_printf(text, "'%s info --all-metrics' lists them", cli_db);
        put_line(out, "hidden    ", text, width);
    }
}

static void put_database(struct buffer *out, const struct profile *profile, struct buffer *text,
                         unsigned width)
{
    const struct overview *o = profile_overview(profile);
    put_run(out, o, text, width);
    if (o->trace_records)
        put_count(text, o->trace_records, "record", "");
    else
        buffer_printf(text, "none%s",
                      overview_has_date(o) ? "; measure with -t for a timeline" : "");
    put_line(out, "trace     ", text, width);
    if (!source_any(profile))
        report_paragraph(out, "sources   ", "none", width);
    put_metrics(out, o, text, width);
    report_paragraph(out, "input     ", o->origin, width);
    put_count(text, o->contexts, "context", " in ");
    put_count(text, profile_bytes(profile), "byte", "");
    buffer_printf(text, ", format %u", o->format_version);
    put_line(out, "database  ", text, width);
}

void info_text(struct buffer *out, const struct profile *profile, unsigned width)
{
    const struct overview *o = profile_overview(profile);
    struct buffer text = { 0 };
    if (comparison_of(profile)) {
        report_compared_runs(out, comparison_of(profile), width);
        put_metrics(out, o, &text, width);
    } else {
        put_database(out, profile, &text, width);
    }
    for (size_t i = 0; i < o->note_count; i++)
        report_paragraph(out, "note      ", o->notes[i], width);
    buffer_free(&text);
}

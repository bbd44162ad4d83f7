/* The tracks as text. */
#include "db/query/chart.h"
#include "db/query/format.h"
#include "db/report/report.h"

enum { MOST_CHARTS = 48 };

void report_tracks(struct buffer *out, struct profile *profile, unsigned width)
{
    uint64_t from, to;
    profile_time_range(profile, &from, &to);
    size_t count = 0;
    struct chart chart;
    for (uint32_t thread = 0; thread < profile_overview(profile)->threads; thread++) {
        for (size_t i = 0; count <= MOST_CHARTS && profile_has_thread(profile, thread) &&
                           chart_create(&chart, profile, thread, i, from, to, width);
             i++) {
            if (count++ < MOST_CHARTS) {
                report_paragraph(out, "", buffer_text(&chart.title), width);
                buffer_printf(out, "%s\n", buffer_text(&chart.bars));
            }
            chart_free(&chart);
        }
    }
    char start[FORMAT_SIZE], end[FORMAT_SIZE];
    if (count)
        buffer_printf(out, "%-*s%s\n", (int)width - AMOUNT_WIDTH, format_duration(start, from),
                      format_duration(end, to));
    if (!count || count > MOST_CHARTS)
        report_paragraph(
            out, "",
            count ? "There are more; choose threads with --rank and --thread."
                  : "There are no tracks; the collectors hwcsamp, mem and sysmon record some.",
            width);
}

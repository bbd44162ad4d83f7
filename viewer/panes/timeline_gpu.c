/* The operation or pause of a GPU's stream at the timeline's cursor. */
#include "db/query/gpu/moment.h"
#include "db/report/report.h"
#include "viewer/panes/timeline.h"

struct words {
    struct buffer times, name, details;
};

bool timeline_pane_is_at_gpu(const struct timeline_pane *pane)
{
    return gpu_is_stream(pane->workspace->whole, timeline_pane_thread(pane));
}

static struct words describe(const struct timeline_pane *pane)
{
    struct profile *profile = pane->workspace->whole;
    const struct window cell = viewport_cell(&pane->port, 0, viewport_column(&pane->port));
    const struct gpu_moment moment = gpu_moment_near(
        profile, timeline_pane_thread(pane), pane->port.time, (struct range){ cell.from, cell.to });
    struct words words = { 0 };
    char length[FORMAT_SIZE], begin[FORMAT_SIZE];
    buffer_printf(&words.times, "%s from %s s",
                  format_duration(length, moment.times.end - moment.times.start),
                  timeline_pane_time(begin, moment.times.start, 1));
    gpu_moment_name(profile, &moment, &words.name);
    gpu_moment_details(profile, &moment, &words.details);
    return words;
}

static void words_free(struct words *words)
{
    buffer_free(&words->times);
    buffer_free(&words->name);
    buffer_free(&words->details);
}

void timeline_pane_draw_gpu(struct timeline_pane *pane, struct area area)
{
    struct pen first = pen_at(area, 0, STYLE_PLAIN), second = pen_at(area, 1, STYLE_PLAIN);
    if (!timeline_pane_is_at_gpu(pane)) {
        pen_write(&first, STYLE_DIM, " on a GPU's row: its operation, or what kept the CPU busy");
        return;
    }
    struct words words = describe(pane);
    pen_printf(&first, STYLE_PLAIN, " %s: ", buffer_text(&words.times));
    pen_name(&first, STYLE_STRONG, buffer_text(&words.name), 0);
    pen_printf(&second, STYLE_PLAIN, " %s", buffer_text(&words.details));
    words_free(&words);
}

void timeline_pane_explain_gpu(struct timeline_pane *pane, struct buffer *out, unsigned width)
{
    struct words words = describe(pane);
    report_paragraph(out, "GPU        ", buffer_text(&words.name), width);
    report_paragraph(out, "took       ", buffer_text(&words.times), width);
    if (words.details.size)
        report_paragraph(out, "           ", buffer_text(&words.details), width);
    buffer_printf(out, "\n");
    words_free(&words);
}

void timeline_pane_follow_gpu(struct timeline_pane *pane, int direction)
{
    const struct gpu_event *next = gpu_operation_beside(
        pane->workspace->whole, timeline_pane_thread(pane), pane->port.time, direction);
    if (next)
        timeline_pane_go_to(pane, next->thread, next->begin + (next->end - next->begin) / 2);
    else
        workspace_say(pane->workspace, "This stream has no further operation");
}

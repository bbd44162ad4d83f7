/* The MPI call at the timeline's cursor: its details, and the moves from it to another. */
#include <inttypes.h>
#include <string.h>

#include "db/query/mpi/calls.h"
#include "db/report/report.h"
#include "viewer/panes/timeline.h"

enum { MOST_EXPLAINED = 200 };

static bool find_call(const struct timeline_pane *pane, struct mpi_call *call)
{
    const struct window cell = viewport_cell(&pane->port, 0, viewport_column(&pane->port));
    return mpi_call_near(pane->workspace->whole, timeline_pane_thread(pane), pane->port.time,
                         (struct range){ cell.from, cell.to }, call);
}

static void say_times(struct buffer *out, const struct mpi_call *call)
{
    char length[FORMAT_SIZE], begin[FORMAT_SIZE];
    buffer_printf(out, "%s from %s s", format_duration(length, call->first.time),
                  timeline_pane_time(begin, call->first.begin, 1));
}

void timeline_pane_draw_call(struct timeline_pane *pane, struct area area)
{
    struct profile *profile = pane->workspace->whole;
    struct pen first = pen_at(area, 0, STYLE_PLAIN), second = pen_at(area, 1, STYLE_PLAIN);
    struct mpi_call call;
    if (!find_call(pane, &call)) {
        pen_write(&first, STYLE_DIM, " no MPI call here; c goes to the next, C to the previous");
        return;
    }
    struct buffer place = { 0 }, times = { 0 }, wait = { 0 }, message = { 0 };
    say_times(&times, &call);
    mpi_call_place(profile, &call, &place);
    const uint64_t row =
        mpi_waits_are_at_hand(profile) ? mpi_call_wait(profile, &call, &wait) : call.rows.start;
    mpi_call_message(profile, row, &message);
    if (call.rows.end - call.rows.start > 1)
        buffer_printf(&message, "; %" PRIu64 " more (x)", call.rows.end - call.rows.start - 1);
    pen_printf(&first, STYLE_PLAIN, " %s: ", buffer_text(&times));
    pen_write(&first, STYLE_STRONG, buffer_text(&place));
    pen_printf(&second, STYLE_WARM, " %s%s", buffer_text(&wait), wait.size ? "; " : "");
    pen_write(&second, STYLE_PLAIN, buffer_text(&message));
    buffer_free(&place);
    buffer_free(&times);
    buffer_free(&wait);
    buffer_free(&message);
}

static void say(struct buffer *out, const char *lead, struct buffer *text, unsigned width)
{
    if (text->size)
        report_paragraph(out, lead, buffer_text(text), width);
    buffer_free(text);
}

void timeline_pane_explain_call(struct timeline_pane *pane, struct buffer *out, unsigned width)
{
    struct profile *profile = pane->workspace->whole;
    struct buffer text = { 0 };
    struct mpi_call call;
    char end[FORMAT_SIZE];
    if (!find_call(pane, &call))
        return;
    mpi_call_place(profile, &call, &text);
    say(out, "call       ", &text, width);
    say_times(&text, &call);
    buffer_printf(&text, " to %s s", timeline_pane_time(end, call.first.end, 1));
    say(out, "took       ", &text, width);
    mpi_call_wait(profile, &call, &text);
    say(out, "waited     ", &text, width);
    for (uint64_t row = call.rows.start; row < call.rows.end; row++) {
        const bool is_last = row - call.rows.start == MOST_EXPLAINED;
        if (is_last)
            buffer_printf(&text, "and %" PRIu64 " more", call.rows.end - row);
        else
            mpi_call_message(profile, row, &text);
        say(out, row == call.rows.start ? "messages   " : "           ", &text, width);
        if (is_last)
            break;
    }
    buffer_printf(out, "\n");
}

void timeline_pane_follow_call(struct timeline_pane *pane, enum action action)
{
    struct profile *profile = pane->workspace->whole;
    struct mpi_call from, to;
    struct error err;
    if (!mpi_has_calls(profile))
        workspace_say(pane->workspace, "This run has no single MPI calls; measure it with -e mpit");
    else if (action != ACT_PARTNER &&
             !mpi_call_beside(profile, timeline_pane_thread(pane), pane->port.time,
                              action == ACT_NEXT_CALL ? 1 : -1, &to))
        workspace_say(pane->workspace, "This thread has no further MPI call");
    else if (action == ACT_PARTNER && !find_call(pane, &from))
        workspace_say(pane->workspace, "No MPI call is at the cursor; c goes to the next");
    else if (action == ACT_PARTNER && !mpi_call_partner(profile, &from, &to, &err))
        workspace_say(pane->workspace, "No partner: %.*s", (int)strcspn(err.text, "\n"), err.text);
    else
        timeline_pane_go_to(pane, to.first.thread,
                            to.first.begin + (to.first.end - to.first.begin) / 2);
}

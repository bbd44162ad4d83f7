#include "db/report/summary_page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/query/format.h"
#include "db/report/report.h"

enum { PAGE_HEIGHT = 23, NARROWEST = 30, FEWEST_LOOPS = 3, TALL = 36 };

#define LEAST_SHOWN 0.005
#define EVEN 0.9    /* a load balance that needs no cause */
#define TELLING 0.3 /* of the time, in one activity that is not computing */

struct writer {
    struct summary_page *page;
    struct view *view;
    struct row *const *rows;
    size_t count, width; /* without the lead */
    struct buffer text;
};

static const struct item *item_at(const struct writer *writer, size_t index)
{
    return summary_item(writer->view, writer->rows[index]);
}

static const struct item *find(const struct writer *writer, enum section section, const char *name)
{
    for (size_t i = 0; i < writer->count; i++)
        if (item_at(writer, i)->section == section &&
            (!name || strcmp(item_at(writer, i)->name, name) == 0))
            return item_at(writer, i);
    return NULL;
}

static struct summary_line *add_line(struct writer *writer, const char *lead, const char *text,
                                     size_t length)
{
    struct summary_page *page = writer->page;
    struct buffer fitted = { 0 };
    char *whole = memory_printf("%.*s", (int)length, text);
    text_fit(&fitted, whole, writer->width, CUT_END);
    page->lines = memory_grow(page->lines, &page->capacity, page->count + 1, sizeof *page->lines);
    page->lines[page->count] =
        (struct summary_line){ arena_string(&page->arena, lead, strlen(lead)),
                               .text =
                                   arena_string(&page->arena, buffer_text(&fitted), fitted.size) };
    buffer_free(&fitted);
    free(whole);
    return &page->lines[page->count++];
}

/* Uses up the text, in at most so many lines. Returns the first, which moves with the next. */
static struct summary_line *put(struct writer *writer, const char *lead, size_t most)
{
    const size_t first = writer->page->count;
    const char *text = buffer_text(&writer->text);
    for (size_t line = 1; line < most && text_width(text) > writer->width; line++, lead = "") {
        size_t end = strnlen(text, writer->width);
        while (end && text[end] != ' ')
            end--;
        if (!end)
            break;
        add_line(writer, lead, text, end);
        text += end + strspn(text + end, " ");
    }
    add_line(writer, lead, text, strlen(text));
    writer->text.size = 0;
    return &writer->page->lines[first];
}

static void put_cell(struct writer *writer, const char *before, const struct cell *cell,
                     const char *after)
{
    char text[FORMAT_SIZE];
    buffer_printf(&writer->text, "%s%s%s", before,
                  cell->type == CELL_NUMBER ? text_count(text, cell->number)
                                            : format_cell(text, cell),
                  after);
}

static void put_run(struct writer *writer)
{
    const struct overview *overview = profile_overview(writer->view->profile);
    const struct item *duration = find(writer, SECTION_RUN, "duration");
    char date[32] = "";
    struct tm local;
    buffer_printf(&writer->text, "%s", find(writer, SECTION_RUN, "command")->detail);
    put(writer, "ran", 1)->is_strong = true;
    if (duration)
        put_cell(writer, "for ", &duration->value, " ");
    put_cell(writer, "on ", &find(writer, SECTION_RUN, "ranks")->value,
             overview->ranks == 1 ? " rank" : " ranks");
    put_cell(writer, " and ", &find(writer, SECTION_RUN, "threads")->value,
             overview->threads == 1 ? " thread" : " threads");
    if (overview_has_date(overview) &&
        localtime_r(&(time_t){ (time_t)(overview->start / NS_PER_S) }, &local))
        strftime(date, sizeof date, ", %Y-%m-%d %H:%M", &local);
    buffer_printf(&writer->text, "%s", date);
    put(writer, "", 1);
    for (size_t i = 0; i < writer->count; i++) {
        if (item_at(writer, i)->section == SECTION_NOW) {
            buffer_printf(&writer->text, "%s", item_at(writer, i)->detail);
            put(writer, "seen", 2)->row = writer->rows[i];
        }
    }
}

static void put_time(struct writer *writer)
{
    const struct item *first = find(writer, SECTION_TIME, NULL);
    if (!first)
        return;
    struct cell total = first->value;
    total.number = 0;
    for (const struct item *item = first; item->section == SECTION_TIME; item++) {
        total.number += item->value.number;
        if (item->share.real < LEAST_SHOWN)
            continue;
        buffer_printf(&writer->text, "%s%s", writer->text.size ? ", " : "", item->name);
        put_cell(writer, " ", &item->share, "");
    }
    put(writer, "time", 2)->is_strong = true;
    put_cell(writer, "of ", &total,
             strcmp(total.unit, "s") == 0 || strcmp(total.unit, "us") == 0 ? " of " : " ");
    buffer_printf(&writer->text, "%s%s", first->detail,
                  profile_overview(writer->view->profile)->threads > 1 ? ", summed" : "");
    const struct item *line = find(writer, SECTION_LINE, NULL),
                      *place = line ? line : find(writer, SECTION_LOOP, NULL);
    if (place && fabs(place->share.real * (double)total.number - (double)place->value.number) >
                     LEAST_SHOWN * (double)total.number)
        buffer_printf(&writer->text, "; below, of all %s",
                      profile_overview(writer->view->profile)->metrics[place->metric].name);
    put(writer, "", 1);
}

static void put_places(struct writer *writer, enum section section, const char *lead, size_t most)
{
    for (size_t i = 0, shown = 0; i < writer->count && shown < most; i++) {
        const struct item *item = item_at(writer, i);
        char share[FORMAT_SIZE];
        if (item->section != section || (shown && item->share.real < LEAST_SHOWN))
            continue;
        buffer_printf(&writer->text, "%-6s %s in ", format_cell(share, &item->share), item->name);
        const size_t used = text_width(buffer_text(&writer->text)) + strlen(item->detail) + 3;
        format_name(&writer->text, item->title,
                    used + NARROWEST / 2 < writer->width ? writer->width - used : NARROWEST / 2);
        buffer_printf(&writer->text, *item->detail ? " (%s)" : "%s", item->detail);
        put(writer, shown++ ? "" : lead, 1)->row = writer->rows[i];
    }
}

static void put_efficiencies(struct writer *writer)
{
    const struct item *all = find(writer, SECTION_EFFICIENCY, NULL),
                      *mpi = find(writer, SECTION_EFFICIENCY, "MPI efficiency");
    if (!all)
        return;
    put_cell(writer, "efficiency ", &all[0].share, "");
    if (*all->detail) {
        buffer_printf(&writer->text, "; %s", all->detail);
    } else {
        put_cell(writer, " = load balance ", &all[1].share, " x ");
        buffer_printf(&writer->text, "%s", all[2].title);
        put_cell(writer, " ", &all[2].share, "");
    }
    if (mpi) {
        put_cell(writer, " = MPI ", &mpi[0].share, "");
        put_cell(writer, " x threads ", &mpi[1].share, "");
    }
    put(writer, "POP", 2);
}

static void put_trust(struct writer *writer)
{
    const struct item *samples = find(writer, SECTION_TRUST, "samples"),
                      *error = find(writer, SECTION_TRUST, "error of a share"),
                      *selected = find(writer, SECTION_TRUST, "selected samples"),
                      *measuring = find(writer, SECTION_TRUST, "measuring"),
                      *note = find(writer, SECTION_TRUST, "note");
    const size_t notes = profile_overview(writer->view->profile)->note_count;
    if (selected) {
        put_cell(writer, "about ", &selected->value, " of the run's ");
        put_cell(writer, "", &samples->value, " samples");
    } else if (samples) {
        put_cell(writer, "", &samples->value,
                 samples->value.number == 1 ? " sample, " : " samples, ");
        put_cell(writer, "", &samples[1].share, " with complete stacks");
        if (samples[2].value.number)
            put_cell(writer, ", ", &samples[2].value, " lost");
    }
    if (error && *error->detail)
        buffer_printf(&writer->text, "%s%s", samples ? "; " : "", error->detail);
    else if (error)
        put_cell(writer, samples ? "; shares good to " : "shares good to about ", &error->share,
                 "");
    const size_t before = writer->page->count;
    if (writer->text.size)
        put(writer, "trust", 1);
    if (measuring) {
        put_cell(writer, "measuring itself took ", &measuring->share, " of the ");
        buffer_printf(&writer->text, "%s, so the run was slower", measuring->detail);
        put(writer, writer->page->count > before ? "" : "trust", 1);
    }
    if (!note)
        return;
    if (notes > 1)
        buffer_printf(&writer->text, "%zu notes, first: ", notes);
    buffer_printf(&writer->text, "%s", note->detail);
    put(writer, writer->page->count > before ? "" : "trust", 2);
}

static void put_finding(struct writer *writer, size_t index, size_t number)
{
    const struct item *item = item_at(writer, index);
    char *lead = memory_printf("%zu.", number);
    buffer_printf(&writer->text, "%s", item->title);
    if (item->line && !format_names_place(item->title, item->file, item->line))
        buffer_printf(&writer->text, ", %s:%u", path_base(item->file), (unsigned)item->line);
    struct summary_line *line = put(writer, lead, 2);
    line->row = writer->rows[index];
    line->is_strong = true;
    if (item->value.type) {
        put_cell(writer, "Could save ", &item->value, "");
        put_cell(writer, " (", &item->share, "). ");
    }
    buffer_printf(&writer->text, "%s", item->detail);
    put(writer, "", 2);
    free(lead);
}

/* Finding no cause is not the same as finding all well. */
static void put_no_finding(struct writer *writer)
{
    const struct item *largest = NULL, *error = find(writer, SECTION_TRUST, "error of a share"),
                      *balance = find(writer, SECTION_EFFICIENCY, "load balance");
    for (size_t i = 0; i < writer->count; i++) {
        const struct item *item = item_at(writer, i);
        if (item->section == SECTION_TIME && item != find(writer, SECTION_TIME, NULL) &&
            strcmp(item->name, "GPU") != 0 && strcmp(item->name, "measuring") != 0 &&
            item->share.real > (largest ? largest->share.real : TELLING))
            largest = item;
    }
    if (find(writer, SECTION_NOW, NULL)) {
        buffer_printf(&writer->text, "The job had not reached its end: see its stacks, above.");
    } else if (error && *error->detail) {
        buffer_printf(&writer->text,
                      "There %s too few samples to find faults by. Measure a longer run, or at a "
                      "higher rate.",
                      find(writer, SECTION_TRUST, "samples") ? "are" : "may be");
    } else if (largest) {
        put_cell(writer, "No cause is known, but ", &largest->share, " of the time is ");
        buffer_printf(&writer->text, "%s%s.", strcmp(largest->name, "blocked") == 0 ? "" : "in ",
                      largest->name);
    } else if (balance && balance->share.real < EVEN) {
        put_cell(writer, "No cause is known, but the load balance is ", &balance->share, ".");
    } else {
        buffer_printf(&writer->text,
                      "No finding: no fault that this data can show takes 5%% of the run.");
    }
    put(writer, "", 2)->is_strong = largest;
}

static void put_findings(struct writer *writer, size_t height)
{
    size_t shown = 0, left_out = 0;
    add_line(writer, "", "", 0);
    for (size_t i = 0; i < writer->count; i++) {
        const size_t before = writer->page->count;
        if (item_at(writer, i)->section != SECTION_FINDING)
            continue;
        put_finding(writer, i, shown + 1);
        if (left_out || (shown && writer->page->count + 1 > height)) {
            writer->page->count = before;
            left_out++;
        }
        shown += !left_out;
    }
    if (!shown)
        put_no_finding(writer);
    if (left_out)
        buffer_printf(&writer->text, "%zu further finding%s in CSV. ", left_out,
                      text_plural(left_out));
    for (size_t i = 0, told = 0; i < writer->count; i++) {
        const struct item *item = item_at(writer, i);
        if (item->section != SECTION_ADVICE)
            continue;
        const bool is_first = !told++;
        if (strchr(item->name, ' ')) /* no collector, whose name is one word */
            buffer_printf(&writer->text, "%s%s", is_first ? "" : "; ", item->detail);
        else
            buffer_printf(&writer->text, "%s -e %s tells %s", is_first ? cli_measure : ";",
                          item->name, item->detail);
    }
    if (writer->text.size)
        put(writer, "more", height > writer->page->count ? height - writer->page->count : 1);
}

void summary_page_create(struct summary_page *page, struct view *view, unsigned width,
                         size_t height)
{
    struct writer writer = { page, view,
                             .width = width > NARROWEST + SUMMARY_LEAD ? width - SUMMARY_LEAD
                                                                       : NARROWEST };
    *page = (struct summary_page){ 0 };
    writer.rows = view_children(view, view->root, &writer.count);
    put_run(&writer);
    put_time(&writer);
    put_places(&writer, SECTION_LINE, "line", 1);
    put_places(&writer, SECTION_LOOP, "loops", height >= TALL ? SIZE_MAX : FEWEST_LOOPS);
    put_efficiencies(&writer);
    put_trust(&writer);
    put_findings(&writer, height);
    buffer_free(&writer.text);
}

void summary_page_free(struct summary_page *page)
{
    free(page->lines);
    arena_free(&page->arena);
    *page = (struct summary_page){ 0 };
}

void report_summary(struct buffer *out, struct view *view, const struct text_layout *layout)
{
    struct summary_page page;
    summary_page_create(&page, view, layout->width, PAGE_HEIGHT - !!*layout->selection);
    for (const struct summary_line *line = page.lines; line < page.lines + page.count; line++)
        buffer_printf(out, "%-*s%s\n", *line->text ? SUMMARY_LEAD : 0, line->lead, line->text);
    summary_page_free(&page);
}

void explain_summary(struct buffer *out, const struct item *item, unsigned width)
{
    static const char *const parts[][2] = {
        { "time   ",
          "Each sample goes to the outermost call on its path that names an activity; all else is "
          "computing. Threads that only wait are left out." },
        { "loops  ", "The computing in a loop's own lines and in what is inlined there, as a share "
                     "of all CPU time." },
        { "line   ", "The program's own costliest line, with the system's libraries and headers "
                     "that it calls, if it has twice the time of any loop; or else one that spends "
                     "a tenth of the time in those." },
        { "POP    ",
          "Useful time is that outside MPI, OpenMP's runtime and waits. Efficiency is its mean "
          "over the "
          "threads, as a share of the run's length; load balance is the mean as a share of the "
          "most; "
          "communication is the most as a share of the run's length. That reads \"time at work\" "
          "where the rest is mostly not MPI, but waits or the lack of a core. Above 80% is good." },
        { "trust  ", "Sampling moves a share by no more than that many points, 19 times in 20." },
        { "1.     ", "A finding's saving is how much shorter the run could be without that fault "
                     "alone. Savings "
                     "overlap, so they do not add up." },
    };
    if (item) {
        char *place = memory_printf("%s:%u", item->file, (unsigned)item->line);
        const char *const texts[] = { item->section == SECTION_LOOP || item->section == SECTION_LINE
                                          ? item->name
                                          : "",
                                      item->title, item->detail, item->line ? place : "" };
        for (size_t i = 0; i < LENGTH(texts); i++)
            if (*texts[i])
                report_paragraph(out, "", texts[i], width);
        buffer_printf(out, "\n");
        free(place);
    }
    for (size_t i = 0; i < LENGTH(parts); i++)
        report_paragraph(out, parts[i][0], parts[i][1], width);
}

#include "db/report/mpip/page.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "config.h"
#include "db/report/report.h"

enum { RULE_WIDTH = 75 };

static void put_rule(struct buffer *out, int from)
{
    for (int column = from; column < RULE_WIDTH; column++)
        buffer_add(out, "-", 1);
    buffer_add(out, "\n", 1);
}

void mpip_heading(const struct mpip_page *page, const char *format, ...)
{
    char title[2 * RULE_WIDTH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(title, sizeof title, format, arguments);
    va_end(arguments);
    put_rule(page->out, 0);
    buffer_printf(page->out, "@--- %s ", title);
    put_rule(page->out, (int)(strlen("@---  ") + strlen(title)));
    put_rule(page->out, 0);
}

void mpip_number(const struct mpip_page *page, int width, int digits, double number)
{
    buffer_printf(page->out, page->flags.fixed_point ? " %*.*f" : " %*.*g", width, digits, number);
}

void mpip_percent(const struct mpip_page *page, int width, uint64_t part, uint64_t whole)
{
    buffer_printf(page->out, " %*.2f", width, whole ? 100.0 * (double)part / (double)whole : 0);
}

void mpip_text(const struct mpip_page *page, int width, const char *text)
{
    const size_t before = page->out->size;
    text_clean(page->out, text);
    const size_t used = page->out->size - before;
    buffer_printf(page->out, "%*s", used < (size_t)width ? width - (int)used : 0, "");
}

const char *mpip_call_name(const struct mpip_page *page, uint32_t call)
{
    const char *name = database_string(page->job->db, call);
    return strncmp(name, "MPI_", strlen("MPI_")) == 0 ? name + strlen("MPI_") : name;
}

uint64_t mpip_all_bytes(const struct mpip_page *page, enum mpip_size_kind kind)
{
    uint64_t all = 0;
    for (size_t i = 0; i < page->summary.site_count; i++)
        all += mpip_size_kind(page->summary.sites[i].action) == kind
                   ? page->summary.sites[i].sum.sizes.sum
                   : 0;
    return all;
}

static void put_fact(const struct mpip_page *page, const char *name, const char *text)
{
    buffer_printf(page->out, "@ %-25s: ", name);
    mpip_text(page, 0, text);
    buffer_add(page->out, "\n", 1);
}

static void put_time(const struct mpip_page *page, const char *name, uint64_t time)
{
    char text[64] = "";
    struct tm parts;
    if (localtime_r(&(time_t){ (time_t)(time / NS_PER_S) }, &parts))
        strftime(text, sizeof text, "%Y %m %d %T", &parts);
    put_fact(page, name, text);
}

static void put_header(const struct mpip_page *page, const char *words, bool is_concise)
{
    const struct overview *overview = profile_overview(page->profile);
    struct database *db = page->job->db;
    const struct thread first = database_thread(db, page->summary.ranks->thread);
    buffer_printf(page->out, "@ mpiP\n@ Command : ");
    mpip_text(page, 0, overview->command);
    buffer_printf(page->out, " \n");
    put_fact(page, "Version", "3.5.0");
    put_fact(page, "MPIP Build date", PACKAGE_NAME " " PACKAGE_VERSION);
    put_time(page, "Start time", overview->start);
    put_time(page, "Stop time", overview->start + overview->duration);
    put_fact(page, "Timer Used", "clock_gettime");
    put_fact(page, "MPIP env var", *words ? words : "[null]");
    buffer_printf(page->out, "@ %-25s: %" PRId32 "\n@ %-25s: %" PRIu32 "\n", "Collector Rank",
                  first.rank, "Collector PID", first.pid);
    put_fact(page, "Final Output Dir", page->flags.folder);
    put_fact(page, "Report generation", "Single collector task");
    for (size_t i = 0; !is_concise && i < page->summary.rank_count; i++) {
        const struct mpi_rank *rank = &page->summary.ranks[i];
        char *text = memory_printf("%" PRIu32 " %s", rank->rank,
                                   database_string(db, database_thread(db, rank->thread).host));
        put_fact(page, "MPI Task Assignment", text);
        free(text);
    }
    for (size_t i = 0; i < overview->note_count; i++)
        put_fact(page, "Note", overview->notes[i]);
    if (*page->flags.fault)
        put_fact(page, "Ignored in MPIP", page->flags.fault);
    buffer_add(page->out, "\n", 1);
}

static void put_report(const struct mpip_page *page, const char *words, bool is_concise)
{
    put_header(page, words, is_concise);
    mpip_tasks(page, is_concise);
    if (page->flags.depth && !is_concise)
        mpip_callsites(page);
    mpip_aggregates(page);
    if (page->flags.depth && is_concise)
        mpip_callsites(page);
    if (page->flags.details)
        mpip_details(page, is_concise);
    if (page->flags.pairs)
        mpip_pairs(page);
    mpip_heading(page, "End of Report");
}

/* By name and then by place, so that ids stay the same from run to run. */
static int compare_sites(const void *left, const void *right, void *opaque)
{
    const struct mpip_page *page = opaque;
    struct database *db = page->job->db;
    struct mpi_frame a = ((const struct mpi_site *)left)->outermost,
                     b = ((const struct mpi_site *)right)->outermost;
    int order = strcmp(database_string(db, a.call), database_string(db, b.call));
    while (!order && a.callee_plus_one && b.callee_plus_one) {
        order = strcmp(database_string(db, a.file), database_string(db, b.file));
        order = order                  ? order
                : a.line != b.line     ? COMPARE(a.line, b.line)
                : a.offset != b.offset ? COMPARE(a.offset, b.offset)
                                       : COMPARE(a.function, b.function);
        a = mpi_frame_of(&page->places, a.callee_plus_one - 1);
        b = mpi_frame_of(&page->places, b.callee_plus_one - 1);
    }
    return order ? order : COMPARE(a.callee_plus_one, b.callee_plus_one);
}

/* A mistake that the run was made with must not cost it its report. */
static bool check_words(const char *words, const char *measured, struct error *err)
{
    struct mpip_flags added;
    const size_t length = strlen(measured);
    const bool extends = strncmp(words, measured, length) == 0 && strchr(" ", words[length]);
    mpip_flags_parse(&added, extends ? words + length : words);
    return !*added.fault ||
           error_set(err, MPIP_VARIABLE ": '%s' is not understood; db(1) lists the flags",
                     added.fault);
}

static bool read_flags(struct mpip_page *page, const char *measured, struct error *err)
{
    const char *given = getenv(MPIP_VARIABLE), *words = given ? given : measured;
    const uint64_t depth = database_cell(page->job->db, &page->job->spans, 0, SPAN_DEPTH);
    mpip_flags_parse(&page->flags, measured);
    const uint64_t large = page->flags.large;
    mpip_flags_parse(&page->flags, words);
    page->has_large = page->flags.large != UINT64_MAX;
    if (!check_words(words, measured, err))
        return false;
    if (page->has_large && page->flags.large != large)
        return error_set(err, MPIP_VARIABLE ": -m counts while the program runs, so it must be as "
                                            "it was then\nmpi-sizes has the sizes of all messages");
    return !depth || page->flags.depth <= depth ||
           error_set(err,
                     MPIP_VARIABLE ": -k %u asks for more callers than the %" PRIu64
                                   " that the run kept\nmeasure it with -e mpip",
                     page->flags.depth, depth);
}

bool report_mpip(struct buffer *out, struct profile *profile, struct error *err)
{
    struct mpip_page page = { out, profile, .job = mpi_job_of(profile) };
    const char *words = database_string(
        page.job->db, (uint32_t)database_cell(page.job->db, &page.job->spans, 0, SPAN_FLAGS));
    if (!read_flags(&page, words, err))
        return false;
    if (profile_has_time(profile))
        return error_set(err,
                         "mpiP's report is of the whole run; mpi-sites can be of a time range");

    struct arena arena = { 0 };
    page.places = (struct mpi_places){ .job = page.job, .depth = page.flags.depth };
    page.summary = mpi_summarise(profile, &page.places, &arena);
    qsort_r(page.summary.sites, page.summary.site_count, sizeof *page.summary.sites, compare_sites,
            &page);
    if (page.summary.rank_count && page.flags.concise)
        put_report(&page, words, true);
    if (page.summary.rank_count && page.flags.verbose)
        put_report(&page, words, false);
    mpi_places_free(&page.places);
    arena_free(&arena);
    return page.summary.rank_count ||
           error_set(err, "none of the selected threads is of an MPI rank");
}

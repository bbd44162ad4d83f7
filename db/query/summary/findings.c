#include "db/query/summary/findings.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/number.h"
#include "db/query/code.h"
#include "db/query/collected.h"
#include "db/query/period.h"
#include "db/query/rows.h"
#include "db/query/subject.h"

enum { WIDEST_FUNCTION = 40 };

/* A run that is over at once is all start-up. */
#define LEAST_SAVING_S 0.01

struct item *inquiry_add(struct inquiry *inquiry, enum section section, const char *name)
{
    const struct item item = { section, name, "", "", .file = "", .metric = inquiry->survey.busy };
    buffer_add(&inquiry->items, &item, sizeof item);
    return (struct item *)(inquiry->items.bytes + inquiry->items.size) - 1;
}

static struct cell cell_of(const struct inquiry *inquiry, double amount)
{
    const struct survey *survey = &inquiry->survey;
    return survey->has_samples ? amount_cell(inquiry->view, survey->metric, to_u64(amount))
                               : time_cell(to_u64(amount));
}

/* The costliest context of a function of the system; 0 for any other scope. */
static uint32_t system_call_of(const struct survey *survey, uint32_t number)
{
    const struct scope scope = database_scope(survey->db, number);
    return scope.module && scope.kind == KIND_FUNCTION && collected_is_systems(survey->db, &scope)
               ? subject_costliest_context(survey->profile, survey->busy, number)
               : 0;
}

/* Returns the function of that place, or 0. */
static uint32_t place_at(struct inquiry *inquiry, struct item *finding, uint32_t context)
{
    const struct origin origin = collected_origin(inquiry->survey.db, context);
    finding->file = database_string(inquiry->survey.db, origin.file);
    finding->line = origin.line;
    return origin.function;
}

struct item *inquiry_find(struct inquiry *inquiry, const char *name, double saving,
                          const char *view, struct subject subject)
{
    const struct survey *survey = &inquiry->survey;
    const struct scope scope = database_scope(survey->db, subject.scope);
    struct item *item = inquiry_add(inquiry, SECTION_FINDING, name);
    saving = fmin(saving, (double)survey->elapsed - (double)survey->activities[MEASURING] /
                                                        inquiry_count_workers(survey));
    if (saving > 0) {
        item->value = cell_of(inquiry, saving);
        item->share = share_cell(to_u64(saving), survey->elapsed);
    }
    item->view = view;
    item->subject = subject;
    item->file = database_string(survey->db, scope.file);
    item->line = scope.line;
    return item;
}

struct item *inquiry_find_in(struct inquiry *inquiry, const char *name, double saving,
                             const char *view, uint32_t function, const char **in)
{
    struct item *item = inquiry_find(inquiry, name, saving, view,
                                     (struct subject){ .function = function, .scope = function });
    const uint32_t call = system_call_of(&inquiry->survey, function);
    const uint32_t caller = call ? place_at(inquiry, item, call) : 0;
    *in = function ? inquiry_text(inquiry, " in %s",
                                  inquiry_function(inquiry, caller ? caller : function))
                   : "";
    return item;
}

const char *inquiry_text(struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    const char *kept = view_keep(inquiry->view, text);
    free(text);
    return kept;
}

const char *inquiry_cell(struct inquiry *inquiry, struct cell cell)
{
    char text[FORMAT_SIZE];
    if (cell.type == CELL_AMOUNT && strcmp(cell.unit, "B") == 0)
        return view_keep(inquiry->view, format_with_unit(text, cell.number, "B"));
    return view_keep(inquiry->view, cell.type == CELL_TEXT ? cell.text : format_cell(text, &cell));
}

const char *inquiry_amount(struct inquiry *inquiry, double amount)
{
    return inquiry_cell(inquiry, cell_of(inquiry, amount));
}

const char *inquiry_function(struct inquiry *inquiry, uint32_t scope)
{
    struct buffer name = { 0 };
    struct database *db = inquiry->survey.db;
    format_name(&name, scope_name(db, scope), WIDEST_FUNCTION);
    const char *kept = view_keep(inquiry->view, buffer_text(&name));
    buffer_free(&name);
    return kept;
}

bool inquiry_is_notable(const struct inquiry *inquiry, double saving, double among)
{
    const struct survey *survey = &inquiry->survey;
    if (among > 0 && survey_has_few_samples(survey))
        return false;
    return survey->elapsed && saving >= NOTABLE_SHARE * (double)survey->elapsed &&
           saving >= LEAST_SAVING_S * survey->second &&
           saving > DEVIATIONS * sqrt(among * survey->period);
}

struct consulted inquiry_consult(struct inquiry *inquiry, const char *view)
{
    struct consulted consulted = { .view = view_create(view_type_named(view),
                                                       inquiry->survey.profile) };
    consulted.rows = view_children(consulted.view, consulted.view->root, &consulted.count);
    consulted.count = *consulted.view->failure.text ? 0 : consulted.count;
    return consulted;
}

struct cell consulted_cell(const struct consulted *consulted, size_t row, const char *column)
{
    size_t number = 0;
    while (number < consulted->view->column_count &&
           strcmp(consulted->view->columns[number], column) != 0)
        number++;
    assert(number < consulted->view->column_count);
    struct cell cell = view_cell(consulted->view, consulted->rows[row], number);
    cell.text = cell.type == CELL_TEXT ? cell.text : "";
    return cell;
}

struct timed_ranks inquiry_timed_ranks(struct inquiry *inquiry)
{
    const struct consulted rows = inquiry_consult(inquiry, "mpi-ranks");
    struct timed_ranks ranks = { .count = rows.count };
    for (size_t i = 0; i < rows.count; i++) {
        const uint64_t own = consulted_cell(&rows, i, "app_s").number,
                       mpi = consulted_cell(&rows, i, "mpi_s").number,
                       outside = mpi < own ? own - mpi : 0;
        ranks.all += own;
        ranks.in_mpi += own - outside;
        ranks.longest = own > ranks.longest ? own : ranks.longest;
        if (outside > ranks.most) {
            ranks.most = outside;
            ranks.busiest = consulted_cell(&rows, i, "rank").number;
        }
    }
    view_destroy(rows.view);
    return ranks;
}

double inquiry_time(const struct inquiry *inquiry, struct cell cell)
{
    return (double)cell.number / pow(10, cell.decimals) * inquiry->survey.second;
}

const char *inquiry_place_at(struct inquiry *inquiry, struct item *finding, uint32_t context)
{
    const uint32_t function = place_at(inquiry, finding, context);
    return function ? inquiry_function(inquiry, function) : "an unknown function";
}

double inquiry_count_workers(const struct survey *survey)
{
    const uint64_t threads = profile_overview(survey->profile)->threads;
    double count = 0;
    for (uint32_t i = 0; i < threads; i++)
        count += survey->has_samples
                     ? survey->threads[i].counts
                     : profile_has_thread(survey->profile, i) && survey->workers.first[i] == i;
    if (survey->has_samples)
        count = fmin(count, (double)survey->total / (double)survey->elapsed);
    return fmax(1, count);
}

/* The finding of a hot loop that is not vectorised. */
#include "db/query/collected.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

#define HOT_SHARE 0.25     /* of all time, in one loop */
#define VECTOR_SAVING 0.25 /* of that loop's time: a guess, and low, since many cannot be */

void find_scalar_loop(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    for (const struct surveyed_loop *loop = survey->loops;
         loop < survey->loops + survey->loop_count; loop++) {
        const struct context context = database_context(survey->db, loop->context);
        const struct scope scope = database_scope(survey->db, context.scope),
                           function = database_scope(survey->db, scope.function);
        const double saving = VECTOR_SAVING * (double)loop->cost / inquiry_count_workers(survey);
        if (scope.widths != WIDTH_SCALAR ||
            (double)loop->cost < HOT_SHARE * (double)survey->total ||
            loop->cost < loop->inclusive - loop->inclusive / 10 ||
            collected_is_systems(survey->db, &function) ||
            !inquiry_is_notable(inquiry, saving, saving * saving / (double)loop->cost))
            continue;
        struct subject subject = subject_of_context(survey->profile, loop->context);
        struct item *item = inquiry_find(inquiry, "scalar loop", saving, "loops", subject);
        item->title = inquiry_text(inquiry, "Hot loop not vectorised in %s",
                                   inquiry_function(inquiry, scope.function));
        item->detail = inquiry_text(
            inquiry, "It takes %s. The saving is a guess, and needs independent iterations.",
            inquiry_amount(inquiry, (double)loop->cost));
        return;
    }
}

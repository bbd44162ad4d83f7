#include "db/query/stretches.h"

#include "db/store/database.h"

struct stretches stretches_of(struct profile *profile, uint32_t thread, uint64_t from, uint64_t to)
{
    struct database *db = profile_database(profile);
    const struct range trace = database_trace(db, thread);
    if (trace.start == trace.end)
        return (struct stretches){ 0 };
    const uint64_t born = database_trace_times(db, thread).start;
    const bool of_states = database_overview(db)->trace_kind == TRACE_OF_STATES;
    const uint64_t row =
        database_trace_search(db, (struct range){ trace.start + 1, trace.end }, from + 1);
    return (struct stretches){
        .to = born > from ? born : from,
        .db = db,
        .row = row,
        .end_row = trace.end,
        .limit = to,
        .of_states = of_states,
        .state =
            of_states
                ? (uint32_t)*database_trace_run(db, (struct range){ row - 1, row }, false).symbols
                : 0
    };
}

size_t stretches_take(struct stretches *s, struct stretch *out, size_t most)
{
    if (s->row >= s->end_row || s->to >= s->limit)
        return 0;
    const struct trace_run run =
        database_trace_run(s->db, (struct range){ s->row, s->end_row }, true);
    size_t count = 0;
    for (; count < most && count < run.count && s->to < s->limit; count++) {
        const uint64_t time = run.times[count];
        s->from = s->to;
        s->to = time > s->limit ? s->limit : time > s->from ? time : s->from;
        out[count] = (struct stretch){ s->from, s->to,
                                       s->of_states ? s->state : (uint32_t)run.symbols[count] };
        s->state = (uint32_t)run.symbols[count];
    }
    s->row += count;
    return count;
}

bool stretches_next(struct stretches *s)
{
    struct stretch stretch;
    if (!stretches_take(s, &stretch, 1))
        return false;
    s->context = database_symbol_context(s->db, stretch.symbol);
    return true;
}

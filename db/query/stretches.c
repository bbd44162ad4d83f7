#include "db/query/stretches.h"

#include "db/store/database.h"

struct stretches stretches_of(struct profile *profile, uint32_t thread, uint64_t from, uint64_t to)
{
    struct database *db = profile_database(profile);
    struct range trace = database_trace(db, thread);
    if (trace.start == trace.end)
        return (struct stretches){ 0 };
    const uint64_t born = database_trace_record(db, trace.start++).time;
    return (struct stretches){ .to = born > from ? born : from,
                               .db = db,
                               .row = database_trace_search(db, trace, from + 1),
                               .end_row = trace.end,
                               .limit = to,
                               .of_states = database_overview(db)->trace_kind == TRACE_OF_STATES };
}

bool stretches_next(struct stretches *s)
{
    if (s->row >= s->end_row || s->to >= s->limit)
        return false;
    const struct trace_record record = database_trace_record(s->db, s->row);
    s->context = s->of_states ? database_trace_record(s->db, s->row - 1).context : record.context;
    s->from = s->to;
    s->to = record.time > s->limit ? s->limit : record.time > s->from ? record.time : s->from;
    s->row++;
    return true;
}

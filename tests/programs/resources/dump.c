/* Prints all that the library says of a database, a line for each item. */
#include <inttypes.h>
#include <stdio.h>
#include <tview/database.h>

static void dump_thread(struct tview_database *db, uint32_t t)
{
    struct tview_value value;
    struct tview_record record;
    struct tview_track_info track;
    for (uint64_t i = 0; tview_value(db, t, i, &value); i++)
        printf("value\t%u\t%u\t%u\t%" PRIu64 "\n", t, value.context, value.metric, value.amount);
    for (uint64_t i = 0; tview_record(db, t, i, &record); i++)
        printf("record\t%u\t%u\t%u\t%" PRIu64 "\n", t, record.context, record.metric,
               record.amount);
    for (uint32_t k = 0; tview_track(db, t, k, &track); k++)
        for (uint64_t i = 0, time, amount; tview_point(db, t, k, i, &time, &amount); i++)
            printf("point\t%s\t%" PRIu64 "\t%" PRIu64 "\n", track.name, time, amount);
}

int main(int count, char **arguments)
{
    char error[512];
    struct tview_database *db =
        tview_open(arguments[1], count > 2 ? 99 : TVIEW_DATABASE_VERSION, error, sizeof error);
    struct tview_metric_info metric;
    struct tview_context context;
    struct tview_thread thread;
    struct tview_table_info table;
    struct tview_column column;
    struct tview_cell cell;
    if (!db)
        return fprintf(stderr, "%s\n", error) > 0;
    for (uint32_t i = 0; tview_note(db, i); i++)
        printf("note\t%s\n", tview_note(db, i));
    for (uint32_t i = 0; tview_metric(db, i, &metric); i++)
        printf("metric\t%s\t%u\t%" PRIu64 "\n", metric.name, metric.decimals, metric.total);
    for (uint32_t i = 0; tview_context(db, i, &context); i++)
        printf("context\t%u\t%d\t%s\t%" PRIu64 "\n", context.parent, context.kind, context.name,
               tview_inclusive(db, i, 0));
    for (uint32_t i = 0; tview_thread(db, i, &thread); i++) {
        printf("thread\t%s\t%u\t%u\n", thread.host, thread.pid, thread.number);
        dump_thread(db, i);
    }
    for (uint32_t i = 0; tview_table(db, i, &table); i++)
        for (uint32_t c = 0; tview_column(db, i, c, &column); c++)
            for (uint64_t row = 0; tview_cell(db, i, row, c, &cell); row++)
                printf("cell\t%s\t%s\t%s\t%" PRIu64 "\n", table.name, column.name, cell.text,
                       cell.number);
    const int status = tview_damage(db) && fprintf(stderr, "%s\n", tview_damage(db));
    tview_close(db);
    return status;
}

/* Prints all that the library says of a database, a line for each item. */
#include <inttypes.h>
#include <stdio.h>
#include <tview/database.h>

static void dump_thread(struct tview_database *db, uint32_t t)
{
    struct tview_db_value value;
    struct tview_db_record record;
    struct tview_db_track track;
    struct tview_db_point point;
    for (uint64_t i = 0; tview_db_get_value(db, t, i, &value); i++)
        printf("value\t%u\t%u\t%u\t%" PRIu64 "\n", t, value.context, value.metric, value.amount);
    for (uint64_t i = 0; tview_db_get_record(db, t, i, &record); i++)
        printf("record\t%u\t%u\t%u\t%" PRIu64 "\n", t, record.context, record.metric,
               record.amount);
    for (uint32_t k = 0; tview_db_get_track(db, t, k, &track); k++)
        for (uint64_t i = 0; tview_db_get_point(db, t, k, i, &point); i++)
            printf("point\t%s\t%" PRIu64 "\t%" PRIu64 "\n", track.name, point.time, point.value);
}

int main(int count, char **arguments)
{
    char error[512];
    struct tview_database *db =
        tview_db_open(arguments[1], count > 2 ? 99 : TVIEW_DATABASE_VERSION, error, sizeof error);
    struct tview_db_metric metric;
    struct tview_db_context context;
    struct tview_db_thread thread;
    struct tview_db_table table;
    struct tview_db_column column;
    struct tview_db_cell cell;
    if (!db)
        return fprintf(stderr, "%s\n", error) > 0;
    for (uint32_t i = 0; tview_db_get_note(db, i); i++)
        printf("note\t%s\n", tview_db_get_note(db, i));
    for (uint32_t i = 0; tview_db_get_metric(db, i, &metric); i++)
        printf("metric\t%s\t%u\t%" PRIu64 "\n", metric.name, metric.decimals, metric.total);
    uint64_t inclusive;
    for (uint32_t i = 0;
         tview_db_get_context(db, i, &context) && tview_db_get_inclusive(db, i, 0, &inclusive); i++)
        printf("context\t%u\t%d\t%s\t%" PRIu64 "\n", context.parent, context.kind, context.name,
               inclusive);
    static uint64_t amounts[1024];
    tview_db_get_by_thread(db, 0, 0, amounts);
    for (uint32_t i = 0; tview_db_get_thread(db, i, &thread); i++) {
        printf("thread\t%s\t%u\t%u\t%" PRIu64 "\n", thread.host, thread.pid, thread.number,
               amounts[i]);
        dump_thread(db, i);
    }
    for (uint32_t i = 0; tview_db_get_table(db, i, &table); i++)
        for (uint32_t c = 0; tview_db_get_column(db, i, c, &column); c++)
            for (uint64_t row = 0; tview_db_get_cell(db, i, row, c, &cell); row++)
                printf("cell\t%s\t%s\t%s\t%" PRIu64 "\n", table.name, column.name, cell.text,
                       cell.number);
    const int status = tview_db_damage(db) && fprintf(stderr, "%s\n", tview_db_damage(db));
    tview_db_close(db);
    return status;
}

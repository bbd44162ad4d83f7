#include "measure/runtime/table.h"

#include "common/varint.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/thread.h"

static const struct tview_table *tables[LOG_MAX_TABLES];
static uint32_t table_count;

uint32_t table_declare(const struct tview_table *table)
{
    tables[table_count] = table;
    return table_count++;
}

const struct tview_table *table_numbered(uint32_t number)
{
    return number < table_count ? tables[number] : NULL;
}

static size_t count_fields(const struct tview_table *table)
{
    size_t count = 0;
    while (count < LOG_MAX_FIELDS && table->fields[count].name)
        count++;
    return count;
}

void tables_define(struct thread *thread)
{
    for (uint32_t number = 0; number < table_count; number++) {
        const struct tview_table *table = tables[number];
        const size_t count = count_fields(table);
        uint64_t numbers[2 + 2 * LOG_MAX_FIELDS] = { number, count };
        const char *strings[3 + 2 * LOG_MAX_FIELDS] = { table->name, table->description };
        for (size_t i = 0; i < count; i++) {
            numbers[2 + 2 * i] = table->fields[i].type;
            numbers[3 + 2 * i] = table->fields[i].decimals;
            strings[2 + 2 * i] = table->fields[i].name;
            strings[3 + 2 * i] = table->fields[i].unit ? table->fields[i].unit : "";
        }
        stream_define(&thread->stream, LOG_TABLE, numbers, 2 + 2 * count, strings);
        if (table->is_drawn)
            stream_define(&thread->stream, LOG_DRAWN, numbers, 1, NULL);
        for (size_t i = 0; i < count; i++)
            if (table->fields[i].metric)
                stream_define(&thread->stream, LOG_FEED,
                              (uint64_t[]){ number, i, table->fields[i].metric - 1 }, 3, NULL);
    }
}

void table_add_row(struct thread *thread, uint32_t table, const union cell *cells)
{
    uint64_t numbers[1 + LOG_MAX_FIELDS] = { thread->number };
    const char *strings[1 + LOG_MAX_FIELDS] = { NULL };
    size_t number_count = 1, string_count = 0;
    for (size_t i = 0, count = count_fields(tables[table]); i < count; i++) {
        const enum log_field type = tables[table]->fields[i].type;
        if (type == LOG_FIELD_NODE && cells[i].number == STREAM_NO_NODE)
            return; /* the log has stopped, and says so */
        if (type == LOG_FIELD_TEXT)
            strings[string_count++] = cells[i].text;
        else
            numbers[number_count++] = cells[i].number;
    }
    if (!log_is_stopped())
        stream_row(&thread->stream, table, numbers, number_count, strings);
}

void table_define_name(struct thread *thread, uint32_t number, const char *text)
{
    stream_define(&thread->stream, LOG_NAME, (uint64_t[]){ number }, 1,
                  (const char *[]){ text, NULL });
}

/* For work on a stream inside thread_work. */
struct errand {
    struct stream *stream;
    const void *bytes;
    size_t size;
    void *result;
};

static void add_tally(void *opaque)
{
    struct errand *errand = opaque;
    errand->result = stream_tally(errand->stream, errand->bytes, errand->size);
}

uint64_t *table_add_tally(struct thread *thread, uint32_t table, const uint64_t *cells)
{
    const size_t count = count_fields(tables[table]);
    struct {
        struct log_tally head;
        uint64_t cells[LOG_MAX_FIELDS];
    } row = { .head = { (uint16_t)table, (uint16_t)count, thread->number } };
    memcpy(row.cells, cells, count * sizeof *cells);
    struct errand errand = { &thread->stream, &row, sizeof row.head + count * sizeof *cells, NULL };
    thread_work(thread, add_tally, &errand);
    return errand.result ? (uint64_t *)((struct log_tally *)errand.result + 1) : NULL;
}

static void make_event_room(void *opaque)
{
    struct errand *errand = opaque;
    errand->result =
        stream_make_event_room(errand->stream, errand->size) ? errand->stream->events : NULL;
}

void table_add_event(struct thread *thread, uint32_t table, const uint64_t *cells, size_t count)
{
    enum { SIZE_BYTES = 2, LONGEST = (LOG_MAX_FIELDS + 3) * VARINT_MAX };
    struct log_extent *extent = thread->stream.events;
    if (!extent || sizeof *extent + extent->committed + LONGEST > extent->size) {
        struct errand errand = { &thread->stream, NULL, LONGEST, NULL };
        if (!log_is_stopped())
            thread_work(thread, make_event_room, &errand);
        if (!(extent = errand.result))
            return;
    }
    uint8_t *const start = (uint8_t *)(extent + 1);
    uint8_t *const fields = varint_put(start + extent->committed, table) + SIZE_BYTES;
    uint8_t *out = varint_put(fields, thread->number);
    for (size_t i = 0; i < count; i++)
        out = varint_put(out, cells[i]);
    fields[-2] = (uint8_t)((out - fields) | 0x80); /* a varint of two bytes, whatever the size */
    fields[-1] = (uint8_t)((out - fields) >> 7);
    __atomic_store_n(&extent->committed, (uint32_t)(out - start), __ATOMIC_RELEASE);
}

static void add_mark(void *opaque)
{
    const struct errand *errand = opaque;
    stream_mark(errand->stream, errand->bytes);
}

void table_add_mark(struct thread *thread, const struct log_mark *mark)
{
    thread_work(thread, add_mark, &(struct errand){ .stream = &thread->stream, .bytes = mark });
}

#include "measure/runtime/table.h"

#include "measure/runtime/log_file.h"
#include "measure/runtime/thread.h"

static const struct table *tables[LOG_MAX_TABLES];
static uint32_t table_count;

uint32_t table_declare(const struct table *table)
{
    tables[table_count] = table;
    return table_count++;
}

static size_t count_fields(const struct table *table)
{
    size_t count = 0;
    while (count < LOG_MAX_FIELDS && table->fields[count].name)
        count++;
    return count;
}

void tables_define(struct thread *thread)
{
    for (uint32_t number = 0; number < table_count; number++) {
        const struct table *table = tables[number];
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

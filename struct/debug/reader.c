/* One thread's open units, and which of them is the current one. */
#include "struct/debug/reader.h"

#include <stdlib.h>

#include "common/memory.h"

/* After LTO or dwz many units refer to the same few others, which are worth keeping open. */
enum { MOST_OPEN_UNITS = 256 };

struct debug_reader *debug_reader_create(struct debug_info *info)
{
    struct debug_reader *reader = memory_new(1, sizeof *reader);
    reader->info = info;
    reader->units = memory_new(info->unit_count, sizeof *reader->units);
    reader->identified.key_size = reader->origins.key_size = sizeof(uint64_t);
    return reader;
}

static void close_unit(struct debug_reader *reader, uint32_t number)
{
    reader->open_count -= reader->units[number] != NULL;
    unit_close(reader->units[number]);
    reader->units[number] = NULL;
}

static void close_all(struct debug_reader *reader)
{
    for (uint32_t i = 0; reader->open_count; i++)
        close_unit(reader, i);
}

void debug_reader_destroy(struct debug_reader *reader)
{
    if (!reader)
        return;
    close_all(reader);
    free(reader->units);
    free(reader->rows.items);
    free(reader->copies);
    free(reader->identities);
    free(reader->homes);
    key_table_free(&reader->origins);
    key_table_free(&reader->identified);
    free(reader);
}

struct open_unit *reader_unit(struct debug_reader *reader, uint32_t number)
{
    if (!reader->units[number]) {
        reader->units[number] = unit_open(reader->info, number);
        reader->open_count++;
        unit_follow_split(reader->units[number]);
    }
    return reader->units[number];
}

struct entry reader_entry(struct debug_reader *reader, uint64_t id)
{
    return id ? entry_at(reader_unit(reader, unit_of_entry(id)), id & UINT32_MAX)
              : (struct entry){ 0 };
}

bool reader_enter(struct debug_reader *reader, uint64_t address)
{
    const uint32_t number = debug_unit_at(reader->info, address);
    if (number == NO_UNIT || (reader->unit && reader->unit->number == number))
        return number != NO_UNIT;
    if (reader->unit)
        close_unit(reader, reader->unit->number);
    if (reader->open_count > MOST_OPEN_UNITS)
        close_all(reader);
    reader->unit = reader_unit(reader, number);
    reader->has_rows = reader->has_copies = false;
    reader->copy_count = 0;
    key_table_free(&reader->identified);
    key_table_free(&reader->origins);
    return true;
}

#include "db/store/column_reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/cursor.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"
#include "db/store/chunk.h"

enum { MAGIC_SIZE = 8, CACHED_ROWS = 12 * 1024 * 1024 };

struct column_file {
    char *path;
    struct mapped_file map;
    ZSTD_DCtx *decompressor;
    struct column *columns;
    size_t column_count;
    size_t cached_rows;
    bool damaged;
    struct error damage;
};

struct entry {
    uint64_t first_row, first_value, offset;
    uint32_t size, checksum;
};

static struct entry entry_at(const struct column *column, size_t chunk)
{
    if (chunk == column->chunk_count)
        return (struct entry){ .first_row = column->rows };
    struct cursor in = cursor_over(column->entries + chunk * CHUNK_ENTRY_SIZE, CHUNK_ENTRY_SIZE);
    struct entry entry;
    entry.first_row = cursor_fixed(&in, 8);
    entry.first_value = cursor_fixed(&in, 8);
    entry.offset = cursor_fixed(&in, 8);
    entry.size = (uint32_t)cursor_fixed(&in, 4);
    entry.checksum = (uint32_t)cursor_fixed(&in, 4);
    return entry;
}

static bool read_column(struct column *column, struct cursor *index)
{
    column->name = cursor_string(index);
    column->coding = (unsigned)cursor_varint(index);
    column->rows = cursor_varint(index);
    const uint64_t chunks = cursor_varint(index);
    if (chunks > cursor_left(index) / CHUNK_ENTRY_SIZE || column->rows > chunks * CHUNK_ROWS)
        return false;
    column->chunk_count = chunks;
    column->entries = cursor_take(index, chunks * CHUNK_ENTRY_SIZE);
    return !index->failed && column->coding <= CODING_ALL;
}

/* Returns what is wrong, or NULL. */
static const char *read_index(struct column_file *file)
{
    const uint8_t *bytes = file->map.bytes;
    const size_t size = file->map.size;
    if (size < MAGIC_SIZE + COLUMNS_FOOTER_SIZE || memcmp(bytes, COLUMNS_MAGIC, MAGIC_SIZE) != 0)
        return "it does not start as a file of columns";
    if (memcmp(bytes + size - MAGIC_SIZE, COLUMNS_MAGIC, MAGIC_SIZE) != 0)
        return "its end is missing";
    const size_t end = size - COLUMNS_FOOTER_SIZE;
    struct cursor footer = cursor_over(bytes + end, COLUMNS_FOOTER_SIZE);
    const uint64_t start = cursor_fixed(&footer, 8), checksum = cursor_fixed(&footer, 8);
    if (start > end || hash_bytes(bytes + start, end - start, 0) != checksum)
        return "its index fails its checksum";
    struct cursor index = cursor_over(bytes + start, end - start);
    const uint64_t count = cursor_varint(&index);
    if (count > cursor_left(&index) / 4)
        return "its index is malformed";
    file->columns = memory_new(count, sizeof *file->columns);
    for (; file->column_count < count; file->column_count++) {
        file->columns[file->column_count].file = file;
        if (!read_column(&file->columns[file->column_count], &index))
            return "its index is malformed";
    }
    return NULL;
}

struct column_file *column_file_open(const char *path, struct error *err)
{
    struct column_file *file = memory_new(1, sizeof *file);
    file->path = memory_string(path);
    if (!(file->decompressor = ZSTD_createDCtx()))
        memory_exhausted();
    if (file_map(&file->map, path, err)) {
        const char *fault = read_index(file);
        if (!fault)
            return file;
        error_format(err, "%s: is damaged: %s", path, fault);
    }
    error_append(err, "; copy or build the database again");
    column_file_close(file);
    return NULL;
}

static void drop_chunks(struct column_file *file)
{
    for (size_t i = 0; i < file->column_count; i++) {
        struct column *column = &file->columns[i];
        for (size_t chunk = 0; column->chunks && chunk < column->chunk_count; chunk++)
            free(column->chunks[chunk]);
        free(column->chunks);
        column->chunks = NULL;
        column->current_rows = 0;
    }
    file->cached_rows = 0;
}

void column_file_close(struct column_file *file)
{
    if (!file)
        return;
    drop_chunks(file);
    ZSTD_freeDCtx(file->decompressor);
    file_unmap(&file->map);
    free(file->columns);
    free(file->path);
    free(file);
}

struct column *column_file_find(struct column_file *file, const char *name)
{
    for (size_t i = 0; i < file->column_count; i++)
        if (strcmp(file->columns[i].name, name) == 0)
            return &file->columns[i];
    return NULL;
}

size_t column_file_size(const struct column_file *file)
{
    return file->map.size;
}

const struct error *column_file_damage(const struct column_file *file)
{
    return file->damaged ? &file->damage : NULL;
}

void column_reject(const struct column *column, uint64_t row, const char *cause)
{
    struct column_file *file = column->file;
    if (!file->damaged)
        error_format(&file->damage,
                     "%s: is damaged at row %" PRIu64
                     " of %s: %s; copy or build the database again",
                     file->path, row, column->name, cause);
    file->damaged = true;
}

/* The last chunk that starts at or before `row`. */
static size_t chunk_of(const struct column *column, uint64_t row)
{
    size_t low = 0, high = column->chunk_count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(entry_at(column, middle).first_row <= row ? &low : &high) = middle;
    }
    return low;
}

static uint64_t *decode(const struct column *column, const struct entry *entry, size_t rows)
{
    struct column_file *file = column->file;
    struct cursor in = cursor_over(file->map.bytes, file->map.size);
    cursor_take(&in, entry->offset);
    const uint8_t *bytes = cursor_take(&in, entry->size);
    if (in.failed || (uint32_t)hash_bytes(bytes, entry->size, 0) != entry->checksum) {
        column_reject(column, entry->first_row, "a chunk fails its checksum");
        return NULL;
    }
    uint64_t *values = memory_new(rows, sizeof *values);
    values[0] = entry->first_value;
    if (chunk_decode(values, rows, column->coding, bytes, entry->size, file->decompressor))
        return values;
    column_reject(column, entry->first_row, "a chunk is malformed");
    free(values);
    return NULL;
}

uint64_t column_fetch(struct column *column, uint64_t row)
{
    struct column_file *file = column->file;
    if (row >= column->rows)
        column_reject(column, row, "there is no such row");
    if (file->damaged)
        return 0;
    const size_t chunk = chunk_of(column, row);
    const struct entry entry = entry_at(column, chunk);
    const uint64_t rows = entry_at(column, chunk + 1).first_row - entry.first_row;
    if (rows > CHUNK_ROWS || row - entry.first_row >= rows) {
        column_reject(column, row, "the index is out of order");
        return 0;
    }
    if (file->cached_rows > CACHED_ROWS)
        drop_chunks(file);
    if (!column->chunks)
        column->chunks = memory_new(column->chunk_count, sizeof *column->chunks);
    if (!column->chunks[chunk]) {
        if (!(column->chunks[chunk] = decode(column, &entry, rows)))
            return 0;
        file->cached_rows += rows;
    }
    column->current = column->chunks[chunk];
    column->current_start = entry.first_row;
    column->current_rows = rows;
    return column->current[row - entry.first_row];
}

uint64_t column_search(struct column *column, uint64_t from, uint64_t to, uint64_t value)
{
    if (from >= to || to > column->rows)
        return to;
    /* The index has each chunk's first value, so only one chunk has to be decoded. */
    size_t low = chunk_of(column, from), high = chunk_of(column, to - 1) + 1;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        const struct entry entry = entry_at(column, middle);
        *(entry.first_value < value ? &from : &to) = entry.first_row;
        *(entry.first_value < value ? &low : &high) = middle;
    }
    while (from < to) {
        const uint64_t middle = from + (to - from) / 2;
        if (column_get(column, middle) < value)
            from = middle + 1;
        else
            to = middle;
    }
    return to;
}

void column_file_verify(struct column_file *file)
{
    for (size_t i = 0; i < file->column_count; i++)
        for (size_t chunk = 0; chunk < file->columns[i].chunk_count; chunk++)
            column_fetch(&file->columns[i], entry_at(&file->columns[i], chunk).first_row);
}

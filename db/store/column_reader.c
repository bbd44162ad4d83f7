#include "db/store/column_reader.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/cursor.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/intern.h"
#include "common/memory.h"

enum { MAGIC_SIZE = 8, CACHED_ROWS = 4 * 1024 * 1024 };

struct column_file {
    char *path;
    struct column_file *original; /* of a twin, which borrows its descriptor and its map */
    int fd;
    struct mapped_file map; /* for the index alone: mapped pages would count as memory in use */
    struct buffer stored;
    struct chunk_coder coder;
    struct string_table names;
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

static inline struct entry entry_at(const struct column *column, size_t chunk)
{
    struct entry entry;
    _Static_assert(sizeof entry == CHUNK_ENTRY_SIZE, "it is laid out as the file is");
    if (chunk == column->chunk_count)
        return (struct entry){ .first_row = column->rows };
    memcpy(&entry, column->entries + chunk * sizeof entry, sizeof entry);
    return (struct entry){ le64toh(entry.first_row), le64toh(entry.first_value),
                           le64toh(entry.offset), le32toh(entry.size), le32toh(entry.checksum) };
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
        if (!read_column(&file->columns[file->column_count], &index) ||
            string_table_add(&file->names, file->columns[file->column_count].name) !=
                file->column_count)
            return "its index is malformed";
    }
    return NULL;
}

struct column_file *column_file_open(const char *path, struct error *err)
{
    struct column_file *file = memory_new(1, sizeof *file);
    file->path = memory_string(path);
    if ((file->fd = file_open(path, err)) >= 0 && file_map_open(&file->map, file->fd, path, err)) {
        const char *fault = read_index(file);
        if (!fault)
            return file;
        error_format(err, "%s: is damaged: %s", path, fault);
    }
    error_append(err, "; copy or build the database again");
    column_file_close(file);
    return NULL;
}

struct column_file *column_file_twin(struct column_file *file)
{
    struct column_file *twin = memory_new(1, sizeof *twin);
    *twin = (struct column_file){ memory_string(file->path), file, file->fd, .map = file->map };
    if (!read_index(twin))
        return twin;
    column_file_close(twin);
    return NULL;
}

void column_file_forget(struct column_file *file)
{
    for (size_t i = 0; i < file->column_count; i++) {
        struct column *column = &file->columns[i];
        for (size_t chunk = 0; column->chunks && chunk < column->chunk_count; chunk++)
            free(column->chunks[chunk]);
        free(column->chunks);
        column->chunks = NULL;
        column->current_rows = column->current == column->own ? column->current_rows : 0;
    }
    file->cached_rows = 0;
}

void column_file_close(struct column_file *file)
{
    if (!file)
        return;
    column_file_forget(file);
    for (size_t i = 0; i < file->column_count; i++)
        free(file->columns[i].own);
    if (file->original && file->damaged && !file->original->damaged)
        file->original->damage = file->damage;
    if (file->original)
        file->original->damaged |= file->damaged;
    else
        file_unmap(&file->map);
    if (!file->original && file->fd >= 0)
        close(file->fd);
    chunk_coder_free(&file->coder);
    buffer_free(&file->stored);
    string_table_free(&file->names);
    free(file->columns);
    free(file->path);
    free(file);
}

struct column *column_file_find(struct column_file *file, const char *name)
{
    const uint32_t number = string_table_find(&file->names, name);
    return number == INTERN_MISSING ? NULL : &file->columns[number];
}

struct chunk_coder *column_file_coder(struct column_file *file)
{
    return &file->coder;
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

/* The last chunk that starts at or before `row`. Mostly all are as long as the first. */
static size_t chunk_of(const struct column *column, uint64_t row)
{
    size_t low = 0, high = column->chunk_count;
    const uint64_t length = entry_at(column, 1).first_row, guess = length ? row / length : 0;
    if (guess < high && entry_at(column, guess).first_row <= row &&
        row < entry_at(column, guess + 1).first_row)
        return guess;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(entry_at(column, middle).first_row <= row ? &low : &high) = middle;
    }
    return low;
}

/* False on damage. */
static bool locate(const struct column *column, uint64_t row, size_t *chunk, uint64_t *rows)
{
    if (row >= column->rows)
        column_reject(column, row, "there is no such row");
    if (column->file->damaged)
        return false;
    *chunk = chunk_of(column, row);
    const uint64_t first = entry_at(column, *chunk).first_row;
    *rows = entry_at(column, *chunk + 1).first_row - first;
    if (*rows > CHUNK_ROWS || row - first >= *rows)
        column_reject(column, row, "the index is out of order");
    return !column->file->damaged;
}

static const uint8_t *read_chunk(const struct column *column, const struct entry *entry)
{
    struct column_file *file = column->file;
    const bool is_inside =
        entry->offset <= file->map.size && entry->size <= file->map.size - entry->offset;
    uint8_t *bytes = buffer_room(&file->stored, is_inside ? entry->size : 0);
    if (is_inside && !file_read_at(file->fd, bytes, entry->size, entry->offset))
        column_reject(column, entry->first_row, strerror(errno));
    else if (!is_inside || (uint32_t)hash_bytes(bytes, entry->size, 0) != entry->checksum)
        column_reject(column, entry->first_row, "a chunk fails its checksum");
    return file->damaged ? NULL : bytes;
}

struct stored_chunk column_stored_chunk(struct column *column, uint64_t row)
{
    size_t chunk;
    uint64_t rows;
    if (!locate(column, row, &chunk, &rows))
        return (struct stored_chunk){ 0 };
    const struct entry entry = entry_at(column, chunk);
    return (struct stored_chunk){ entry.first_row, rows, entry.first_value,
                                  read_chunk(column, &entry), entry.size };
}

static bool decode(const struct column *column, const struct entry *entry, uint64_t *values,
                   size_t rows)
{
    const uint8_t *bytes = read_chunk(column, entry);
    values[0] = entry->first_value;
    if (bytes &&
        !chunk_decode(values, rows, column->coding, bytes, entry->size, &column->file->coder))
        column_reject(column, entry->first_row, "a chunk is malformed");
    return !column->file->damaged;
}

/* NULL on damage. */
static const uint64_t *load(struct column *column, size_t chunk, size_t rows)
{
    struct column_file *file = column->file;
    const struct entry entry = entry_at(column, chunk);
    if (column->chunks && column->chunks[chunk])
        return column->chunks[chunk];
    if (column->is_streamed) {
        column->own = memory_resize(column->own, rows, sizeof *column->own);
        return decode(column, &entry, column->own, rows) ? column->own : NULL;
    }
    if (file->cached_rows > CACHED_ROWS)
        column_file_forget(file);
    if (!column->chunks)
        column->chunks = memory_new(column->chunk_count, sizeof *column->chunks);
    file->cached_rows += rows;
    uint64_t *values = column->chunks[chunk] = memory_resize(NULL, rows, sizeof *values);
    return decode(column, &entry, values, rows) ? values : NULL;
}

uint64_t column_fetch(struct column *column, uint64_t row)
{
    size_t chunk;
    uint64_t rows;
    column->current_rows = 0;
    if (!locate(column, row, &chunk, &rows) || !(column->current = load(column, chunk, rows)))
        return 0;
    column->current_start = entry_at(column, chunk).first_row;
    column->current_rows = rows;
    return column->current[row - column->current_start];
}

void column_read(struct column *column, uint64_t first, size_t count, uint64_t *values)
{
    const bool was_streamed = column->is_streamed;
    column->is_streamed = true;
    for (size_t done = 0, more; done < count; done += more) {
        values[done] = column_get(column, first + done);
        const uint64_t within = first + done - column->current_start;
        more = !column->current_rows                          ? 1
               : column->current_rows - within < count - done ? column->current_rows - within
                                                              : count - done;
        if (column->current_rows)
            memcpy(values + done, column->current + within, more * sizeof *values);
    }
    column->is_streamed = was_streamed;
}

/* The index has each chunk's first value, so none has to be decoded. */
void column_narrow(struct column *column, uint64_t *from, uint64_t *to, uint64_t value)
{
    if (*from >= *to || *to > column->rows) {
        *from = *to;
        return;
    }
    size_t low = chunk_of(column, *from), high = chunk_of(column, *to - 1) + 1;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        const struct entry entry = entry_at(column, middle);
        *(entry.first_value < value ? from : to) = entry.first_row;
        *(entry.first_value < value ? &low : &high) = middle;
    }
}

uint64_t column_search(struct column *column, uint64_t from, uint64_t to, uint64_t value)
{
    column_narrow(column, &from, &to, value);
    while (from < to) {
        const uint64_t middle = from + (to - from) / 2;
        if (column_get(column, middle) < value)
            from = middle + 1;
        else
            to = middle;
    }
    return to;
}

void column_file_verify(struct column_file *file, const struct column *opaque)
{
    for (struct column *column = file->columns; column < file->columns + file->column_count;
         column++)
        for (size_t chunk = 0; column != opaque && chunk < column->chunk_count; chunk++)
            column_fetch(column, entry_at(column, chunk).first_row);
}

#include "db/store/column_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/cursor.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/intern.h"
#include "common/memory.h"
#include "common/search.h"
#include "db/store/column_format.h"

enum { CACHED_ROWS = 4 * 1024 * 1024, GAP_PIECE = 64 * 1024 };

struct column_file {
    char *path;
    struct column_file *original; /* of a twin, which borrows its descriptor and its index */
    int fd;
    uint64_t size, index_start;
    struct buffer index; /* a copy, since the file may be overwritten while it is open */
    struct buffer stored;
    struct chunk_coder coder;
    struct string_table names;
    struct column *columns;
    size_t column_count;
    size_t cached_rows;
    bool damaged;
    struct error damage;
};

/* One more marks the end. */
static inline struct chunk_entry entry_at(const struct column *column, size_t chunk)
{
    struct chunk_entry entry;
    if (chunk == column->chunk_count)
        return (struct chunk_entry){ .first_row = column->rows };
    memcpy(&entry, column->entries + chunk * sizeof entry, sizeof entry);
    return chunk_entry_swap(entry);
}

static uint64_t rows_of(const struct column *column, size_t chunk)
{
    return entry_at(column, chunk + 1).first_row - entry_at(column, chunk).first_row;
}

static bool read_column(struct column *column, struct cursor *index)
{
    const uint64_t end = column->file->index_start;
    column->name = cursor_string(index);
    column->coding = cursor_varint(index);
    column->rows = cursor_varint(index);
    const uint64_t chunks = cursor_varint(index);
    if (index->failed || chunks > cursor_left(index) / sizeof(struct chunk_entry))
        return false;
    column->chunk_count = chunks;
    column->entries = cursor_take(index, chunks * sizeof(struct chunk_entry));
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        const struct chunk_entry entry = entry_at(column, chunk);
        const uint64_t rows = rows_of(column, chunk);
        if (!rows || rows > CHUNK_ROWS || entry.size > LARGEST_STORED_CHUNK || entry.offset > end ||
            entry.size > end - entry.offset)
            return false;
        column->repeats += entry.size ? 0 : rows - 1;
    }
    return entry_at(column, 0).first_row == 0;
}

/* These two return what is wrong, or NULL. */
static const char *read_index(struct column_file *file)
{
    struct cursor index = cursor_over(file->index.bytes, file->index.size);
    const uint64_t count = cursor_varint(&index);
    if (count > MAX_COLUMNS)
        return "it has over 131,072 columns, which no database may";
    file->columns = memory_new(count, sizeof *file->columns);
    for (; file->column_count < count; file->column_count++) {
        struct column *column = &file->columns[file->column_count];
        column->file = file;
        if (!read_column(column, &index) ||
            string_table_add(&file->names, column->name) != file->column_count)
            return "its index is malformed";
    }
    return NULL;
}

static const char *copy_index(struct column_file *file, const uint8_t *bytes)
{
    const size_t size = file->size, end = size - COLUMNS_FOOTER_SIZE;
    if (size < COLUMNS_MAGIC_SIZE || memcmp(bytes, COLUMNS_MAGIC, COLUMNS_MAGIC_SIZE) != 0)
        return "it does not start as a file of columns";
    if (size <= COLUMNS_MAGIC_SIZE + COLUMNS_FOOTER_SIZE ||
        memcmp(bytes + size - COLUMNS_MAGIC_SIZE, COLUMNS_MAGIC, COLUMNS_MAGIC_SIZE) != 0)
        return "its end is missing";
    struct cursor footer = cursor_over(bytes + end, COLUMNS_FOOTER_SIZE);
    const uint64_t start = cursor_fixed(&footer, 8), checksum = cursor_fixed(&footer, 8);
    if (start < end && end - start > LARGEST_INDEX)
        return "its index is over 1 GiB, which no database's may be";
    if (start >= end || hash_bytes(bytes + start, end - start, 0) != checksum)
        return "its index fails its checksum";
    file->index_start = start;
    buffer_add(&file->index, bytes + start, end - start);
    return NULL;
}

struct column_file *column_file_open(const char *path, struct error *err)
{
    struct column_file *file = memory_new(1, sizeof *file);
    struct mapped_file map;
    file->path = memory_string(path);
    if ((file->fd = file_open(path, err)) >= 0 && file_map_open(&map, file->fd, path, err)) {
        file->size = map.size;
        const char *fault = copy_index(file, map.bytes);
        file_unmap(&map);
        if (!fault && !(fault = read_index(file)))
            return file;
        error_format(err, "%s: is damaged: %s", path, fault);
    }
    error_append(err, DAMAGE_ADVICE);
    column_file_close(file);
    return NULL;
}

struct column_file *column_file_twin(struct column_file *file)
{
    struct column_file *twin = memory_new(1, sizeof *twin);
    *twin = (struct column_file){
        memory_string(file->path), file, file->fd, file->size, file->index_start,
        .index = file->index
    };
    read_index(twin);
    return twin;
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
        buffer_free(&file->index);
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
    return file->size;
}

const struct error *column_file_damage(const struct column_file *file)
{
    return file->damaged ? &file->damage : NULL;
}

void column_reject(const struct column *column, uint64_t row, const char *cause)
{
    struct column_file *file = column->file;
    if (!file->damaged)
        error_format(&file->damage, "%s: is damaged at row %" PRIu64 " of %s: %s" DAMAGE_ADVICE,
                     file->path, row, column->name, cause);
    file->damaged = true;
}

/* The last chunk that starts at or before `row`. Mostly all are as long as the first. */
static size_t chunk_of(const struct column *column, uint64_t row)
{
    const uint64_t guess = row / rows_of(column, 0);
    if (guess < column->chunk_count && entry_at(column, guess).first_row <= row &&
        row < entry_at(column, guess + 1).first_row)
        return guess;
    struct bisection next = bisection_of(1, column->chunk_count);
    while (next.low < next.high)
        bisection_step(&next, entry_at(column, next.middle).first_row <= row);
    return next.low - 1;
}

/* False on damage. */
static bool locate(const struct column *column, uint64_t row, size_t *chunk, uint64_t *rows)
{
    if (row >= column->rows)
        column_reject(column, row, "there is no such row");
    if (column->file->damaged)
        return false;
    *chunk = chunk_of(column, row);
    *rows = rows_of(column, *chunk);
    return true;
}

/* NULL on damage. */
static const uint8_t *read_chunk(const struct column *column, const struct chunk_entry *entry)
{
    struct column_file *file = column->file;
    uint8_t *bytes = buffer_room(&file->stored, entry->size);
    if (!file_read_at(file->fd, bytes, entry->size, entry->offset))
        column_reject(column, entry->first_row, strerror(errno));
    else if ((uint32_t)hash_bytes(bytes, entry->size, 0) != entry->checksum)
        column_reject(column, entry->first_row, "a chunk fails its checksum");
    return file->damaged ? NULL : bytes;
}

struct stored_chunk column_stored_chunk(struct column *column, uint64_t row)
{
    size_t chunk;
    uint64_t rows;
    if (!locate(column, row, &chunk, &rows))
        return (struct stored_chunk){ 0 };
    const struct chunk_entry entry = entry_at(column, chunk);
    return (struct stored_chunk){ entry.first_row, rows, entry.first_value,
                                  read_chunk(column, &entry), entry.size };
}

static bool decode(const struct column *column, const struct chunk_entry *entry, uint64_t *values,
                   size_t rows)
{
    const uint8_t *bytes = read_chunk(column, entry);
    values[0] = entry->first_value;
    if (bytes &&
        (column->coding > CODING_ALL || !chunk_decode(values, rows, (unsigned)column->coding, bytes,
                                                      entry->size, &column->file->coder)))
        column_reject(column, entry->first_row, "a chunk is malformed");
    return !column->file->damaged;
}

/* NULL on damage. */
static const uint64_t *load(struct column *column, size_t chunk, size_t rows)
{
    struct column_file *file = column->file;
    const struct chunk_entry entry = entry_at(column, chunk);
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
    struct bisection next =
        bisection_of(chunk_of(column, *from) + 1, chunk_of(column, *to - 1) + 1);
    while (next.low < next.high) {
        const struct chunk_entry entry = entry_at(column, next.middle);
        *(entry.first_value < value ? from : to) = entry.first_row;
        bisection_step(&next, entry.first_value < value);
    }
}

uint64_t column_search(struct column *column, uint64_t from, uint64_t to, uint64_t value)
{
    column_narrow(column, &from, &to, value);
    struct bisection at = bisection_of(from, to);
    while (at.low < at.high)
        bisection_step(&at, column_get(column, at.middle) < value);
    return at.low;
}

static void verify_gap(struct column_file *file, uint64_t start, uint64_t end)
{
    uint8_t *bytes = buffer_room(&file->stored, GAP_PIECE);
    const char *fault = start > end ? "two of its parts overlap" : NULL;
    for (uint64_t at = start; !fault && at < end; at += GAP_PIECE) {
        const size_t size = end - at < GAP_PIECE ? end - at : GAP_PIECE;
        if (!file_read_at(file->fd, bytes, size, at))
            fault = strerror(errno);
        else if (bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0)
            fault = "the gap between two chunks is not empty";
    }
    if (fault && !file->damaged)
        error_format(&file->damage, "%s: is damaged after byte %" PRIu64 ": %s" DAMAGE_ADVICE,
                     file->path, start, fault);
    file->damaged |= fault != NULL;
}

static void verify_gaps(struct column_file *file)
{
    struct part {
        uint64_t start, end;
    } *parts = memory_new(file->index.size / sizeof(struct chunk_entry), sizeof *parts);
    size_t count = 0;
    for (size_t i = 0; i < file->column_count; i++) {
        for (size_t chunk = 0; chunk < file->columns[i].chunk_count; chunk++) {
            const struct chunk_entry entry = entry_at(&file->columns[i], chunk);
            if (entry.size)
                parts[count++] = (struct part){ entry.offset, entry.offset + entry.size };
        }
    }
    memory_sort(parts, count, sizeof *parts, compare_keys);
    uint64_t end = COLUMNS_MAGIC_SIZE;
    for (size_t i = 0; i < count && !file->damaged; i++) {
        verify_gap(file, end, parts[i].start);
        end = parts[i].end;
    }
    verify_gap(file, end, file->index_start);
    free(parts);
}

void column_file_verify(struct column_file *file)
{
    verify_gaps(file);
    for (size_t i = 0; i < file->column_count; i++) {
        struct column *column = &file->columns[i];
        for (size_t chunk = 0; chunk < column->chunk_count && !file->damaged; chunk++) {
            const struct chunk_entry entry = entry_at(column, chunk);
            if (column->coding > CODING_ALL || !entry.size)
                read_chunk(column, &entry);
            else
                column_fetch(column, entry.first_row);
        }
    }
}

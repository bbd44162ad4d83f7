/*
 * The leader writes straight into the file. Every other member writes into a nameless one, and
 * copies that in once all sizes are known. Between hosts each part starts at a page, since a
 * network file system may write whole pages back.
 */
#include "db/store/column_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/intern.h"
#include "common/memory.h"
#include "db/store/column_format.h"

enum { FLUSH_SIZE = 1024 * 1024, LARGEST_PAGE = 64 * 1024 };

struct column_writer {
    char *path;
    struct team *team;
    int fd, failure;
    uint64_t size; /* of this member's part, with what is unwritten */
    struct buffer unwritten, chunk;
    struct chunk_coder coder;
    struct string_table names;
    struct new_column **columns;
    size_t column_capacity;
};

static void check(struct column_writer *writer, bool ok)
{
    if (!ok && !writer->failure)
        writer->failure = errno;
}

static void write_out(struct column_writer *writer)
{
    if (!writer->failure)
        check(writer, file_write_all(writer->fd, writer->unwritten.bytes, writer->unwritten.size));
    writer->unwritten.size = 0;
}

static void put(struct column_writer *writer, const void *bytes, size_t size)
{
    buffer_add(&writer->unwritten, bytes, size);
    writer->size += size;
    if (writer->unwritten.size >= FLUSH_SIZE)
        write_out(writer);
}

struct column_writer *column_writer_create(const char *folder, const char *name, struct team *team)
{
    struct column_writer *writer = memory_new(1, sizeof *writer);
    *writer = (struct column_writer){ .path = path_join(folder, name), .team = team };
    writer->fd = team->member ? file_create_nameless(folder, &(struct error){ 0 })
                              : open(writer->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    check(writer, writer->fd >= 0);
    put(writer, COLUMNS_MAGIC, team->member ? 0 : COLUMNS_MAGIC_SIZE);
    return writer;
}

struct new_column *column_writer_add(struct column_writer *writer, const char *name,
                                     unsigned coding, size_t chunk_rows)
{
    const uint32_t number = string_table_add(&writer->names, name);
    writer->columns =
        memory_grow(writer->columns, &writer->column_capacity, number + 1, sizeof *writer->columns);
    if (!writer->columns[number]) {
        writer->columns[number] = memory_new(1, sizeof(struct new_column));
        *writer->columns[number] =
            (struct new_column){ .writer = writer, .coding = coding, .chunk_rows = chunk_rows };
    }
    return writer->columns[number];
}

bool column_writer_has_failed(const struct column_writer *writer)
{
    return writer->failure;
}

void column_append_chunk(struct new_column *column, uint64_t rows, uint64_t first_value,
                         const struct buffer *bytes)
{
    const struct chunk_entry entry = { column->written_rows, first_value, column->writer->size,
                                       (uint32_t)bytes->size,
                                       (uint32_t)hash_bytes(bytes->bytes, bytes->size, 0) };
    buffer_add(&column->entries, &entry, sizeof entry);
    column->written_rows += rows;
    put(column->writer, bytes->bytes, bytes->size);
}

static void flush(struct new_column *column)
{
    struct column_writer *writer = column->writer;
    if (!column->pending_count)
        return;
    const uint64_t first_value = column->pending[0];
    writer->chunk.size = 0;
    writer->coder.favours_reading = column->chunk_rows <= SMALL_CHUNK_ROWS;
    chunk_encode(&writer->chunk, column->pending, column->pending_count, column->coding,
                 &writer->coder);
    column_append_chunk(column, column->pending_count, first_value, &writer->chunk);
    column->pending_count = 0;
}

void column_make_room(struct new_column *column)
{
    if (column->pending_count == column->chunk_rows) {
        flush(column);
        return;
    }
    const size_t larger = 8 * column->pending_capacity + 8;
    column->pending_capacity = larger < column->chunk_rows ? larger : column->chunk_rows;
    column->pending =
        memory_resize(column->pending, column->pending_capacity, sizeof *column->pending);
}

static void shift_entries(struct new_column *column, size_t from, uint64_t rows, uint64_t offset)
{
    for (size_t at = from; at < column->entries.size; at += sizeof(struct chunk_entry)) {
        struct chunk_entry *entry = (struct chunk_entry *)(column->entries.bytes + at);
        entry->first_row += rows;
        entry->offset += offset;
    }
}

static void pack_columns(void *opaque, struct buffer *out)
{
    const struct column_writer *writer = opaque;
    for (uint32_t i = 0; i < writer->names.count; i++) {
        const struct new_column *column = writer->columns[i];
        buffer_string(out, writer->names.texts[i]);
        buffer_varint(out, column->coding);
        buffer_varint(out, column->written_rows);
        buffer_varint(out, column->entries.size);
        buffer_add(out, column->entries.bytes, column->entries.size);
    }
}

static void absorb_columns(void *writer, uint32_t from, struct cursor *in)
{
    (void)from;
    while (cursor_left(in)) {
        const char *name = cursor_string(in);
        struct new_column *column =
            column_writer_add(writer, name, (unsigned)cursor_varint(in), CHUNK_ROWS);
        const uint64_t rows = cursor_varint(in), size = cursor_varint(in);
        buffer_add(&column->entries, cursor_take(in, size), size);
        shift_entries(column, column->entries.size - size, column->written_rows, 0);
        column->written_rows += rows;
    }
}

static void close_file(struct column_writer *writer, int fd, bool durable)
{
    if (durable && !writer->failure)
        check(writer, fdatasync(fd) == 0 || errno == EINVAL);
    check(writer, fd < 0 || close(fd) == 0);
}

static void copy_part(struct column_writer *writer, uint64_t start, bool durable)
{
    const int fd = open(writer->path, O_WRONLY | O_CLOEXEC);
    uint8_t *bytes = buffer_room(&writer->unwritten, FLUSH_SIZE);
    check(writer, fd >= 0 && lseek(fd, (off_t)start, SEEK_SET) >= 0);
    for (uint64_t done = 0; done < writer->size && !writer->failure; done += FLUSH_SIZE) {
        const size_t size = writer->size - done < FLUSH_SIZE ? writer->size - done : FLUSH_SIZE;
        check(writer,
              file_read_at(writer->fd, bytes, size, done) && file_write_all(fd, bytes, size));
    }
    close_file(writer, fd, durable);
}

static void write_index(struct column_writer *writer, uint64_t start)
{
    struct buffer *index = &writer->unwritten;
    buffer_varint(index, writer->names.count);
    for (uint32_t i = 0; i < writer->names.count; i++) {
        const struct new_column *column = writer->columns[i];
        const struct chunk_entry *entries = (const struct chunk_entry *)column->entries.bytes;
        const size_t count = column->entries.size / sizeof *entries;
        buffer_string(index, writer->names.texts[i]);
        buffer_varint(index, column->coding);
        buffer_varint(index, column->written_rows);
        buffer_varint(index, count);
        for (size_t chunk = 0; chunk < count; chunk++) {
            const struct chunk_entry stored = chunk_entry_swap(entries[chunk]);
            buffer_add(index, &stored, sizeof stored);
        }
    }
    const uint64_t checksum = hash_bytes(index->bytes, index->size, 0);
    buffer_fixed(index, start, 8);
    buffer_fixed(index, checksum, 8);
    buffer_add(index, COLUMNS_MAGIC, COLUMNS_MAGIC_SIZE);
    check(writer, lseek(writer->fd, (off_t)start, SEEK_SET) >= 0);
    write_out(writer);
}

static bool all_succeeded(struct column_writer *writer, struct error *err)
{
    return team_agree(writer->team,
                      !writer->failure || error_set(err, "%s: cannot be written: %s", writer->path,
                                                    strerror(writer->failure)),
                      err);
}

bool column_writer_finish(struct column_writer *writer, bool durable, struct error *err)
{
    struct team *team = writer->team;
    for (uint32_t i = 0; i < writer->names.count; i++)
        flush(writer->columns[i]);
    write_out(writer);
    if (!all_succeeded(writer, err))
        return false;
    const uint64_t page = team->shares_memory ? 1 : LARGEST_PAGE;
    uint64_t end;
    const uint64_t start = team_sum_before(team, (writer->size + page - 1) / page * page, &end);
    for (uint32_t i = 0; i < writer->names.count; i++)
        shift_entries(writer->columns[i], 0, 0, start);
    if (team->member)
        copy_part(writer, start, durable);
    else if (durable && team->size > 1) /* while the others copy */
        check(writer, fdatasync(writer->fd) == 0 || errno == EINVAL);
    team_reduce(team, pack_columns, absorb_columns, writer);
    if (!team->member)
        write_index(writer, end);
    close_file(writer, writer->fd, durable && !team->member);
    writer->fd = -1;
    return all_succeeded(writer, err);
}

void column_writer_destroy(struct column_writer *writer)
{
    if (!writer)
        return;
    for (uint32_t i = 0; i < writer->names.count; i++) {
        free(writer->columns[i]->pending);
        buffer_free(&writer->columns[i]->entries);
        free(writer->columns[i]);
    }
    if (writer->fd >= 0)
        close(writer->fd);
    chunk_coder_free(&writer->coder);
    string_table_free(&writer->names);
    buffer_free(&writer->unwritten);
    buffer_free(&writer->chunk);
    free(writer->columns);
    free(writer->path);
    free(writer);
}

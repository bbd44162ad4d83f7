#include "db/store/column_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"

struct new_column {
    struct column_writer *writer;
    char *name;
    unsigned coding;
    uint64_t rows;
    uint64_t *pending;
    size_t pending_count, pending_capacity;
    struct buffer entries;
};

struct column_writer {
    char *path;
    int fd, failure;
    uint64_t offset;
    ZSTD_CCtx *compressor;
    struct buffer chunk;
    struct new_column **columns;
    size_t column_count, column_capacity;
};

static void put(struct column_writer *writer, const void *bytes, size_t size)
{
    if (!writer->failure && !file_write_all(writer->fd, bytes, size))
        writer->failure = errno;
    writer->offset += size;
}

struct column_writer *column_writer_create(const char *path, struct error *err)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        error_format(err, "%s: cannot be created: %s", path, strerror(errno));
        return NULL;
    }
    struct column_writer *writer = memory_new(1, sizeof *writer);
    *writer = (struct column_writer){ .path = memory_string(path),
                                      .fd = fd,
                                      .compressor = ZSTD_createCCtx() };
    if (!writer->compressor)
        memory_exhausted();
    put(writer, COLUMNS_MAGIC, strlen(COLUMNS_MAGIC));
    return writer;
}

struct new_column *column_writer_add(struct column_writer *writer, const char *name,
                                     unsigned coding)
{
    struct new_column *column = memory_new(1, sizeof *column);
    *column =
        (struct new_column){ .writer = writer, .name = memory_string(name), .coding = coding };
    writer->columns = memory_grow(writer->columns, &writer->column_capacity,
                                  writer->column_count + 1, sizeof *writer->columns);
    return writer->columns[writer->column_count++] = column;
}

static void flush(struct new_column *column)
{
    struct column_writer *writer = column->writer;
    if (!column->pending_count)
        return;
    buffer_fixed(&column->entries, column->rows - column->pending_count, 8);
    buffer_fixed(&column->entries, column->pending[0], 8);
    chunk_encode(&writer->chunk, column->pending, column->pending_count, column->coding,
                 writer->compressor);
    buffer_fixed(&column->entries, writer->offset, 8);
    buffer_fixed(&column->entries, writer->chunk.size, 4);
    buffer_fixed(&column->entries, hash_bytes(writer->chunk.bytes, writer->chunk.size, 0), 4);
    put(writer, writer->chunk.bytes, writer->chunk.size);
    column->pending_count = 0;
}

void column_append(struct new_column *column, uint64_t value)
{
    if (column->pending_count == column->pending_capacity)
        column->pending = memory_grow(column->pending, &column->pending_capacity,
                                      column->pending_count + 1, sizeof value);
    column->pending[column->pending_count++] = value;
    column->rows++;
    if (column->pending_count == CHUNK_ROWS)
        flush(column);
}

uint64_t column_appended(const struct new_column *column)
{
    return column->rows;
}

bool column_writer_finish(struct column_writer *writer, bool durable, struct error *err)
{
    struct buffer index = { 0 };
    buffer_varint(&index, writer->column_count);
    for (size_t i = 0; i < writer->column_count; i++) {
        struct new_column *column = writer->columns[i];
        flush(column);
        buffer_add(&index, column->name, strlen(column->name) + 1);
        buffer_varint(&index, column->coding);
        buffer_varint(&index, column->rows);
        buffer_varint(&index, column->entries.size / CHUNK_ENTRY_SIZE);
        buffer_add(&index, column->entries.bytes, column->entries.size);
    }
    const uint64_t checksum = hash_bytes(index.bytes, index.size, 0);
    buffer_fixed(&index, writer->offset, 8);
    buffer_fixed(&index, checksum, 8);
    buffer_add(&index, COLUMNS_MAGIC, strlen(COLUMNS_MAGIC));
    put(writer, index.bytes, index.size);
    buffer_free(&index);
    if (!writer->failure && durable && fdatasync(writer->fd) != 0 && errno != EINVAL)
        writer->failure = errno;
    if (close(writer->fd) != 0 && !writer->failure)
        writer->failure = errno;
    writer->fd = -1;
    return !writer->failure ||
           error_set(err, "%s: cannot be written: %s", writer->path, strerror(writer->failure));
}

void column_writer_destroy(struct column_writer *writer)
{
    if (!writer)
        return;
    for (size_t i = 0; i < writer->column_count; i++) {
        free(writer->columns[i]->name);
        free(writer->columns[i]->pending);
        buffer_free(&writer->columns[i]->entries);
        free(writer->columns[i]);
    }
    if (writer->fd >= 0)
        close(writer->fd);
    ZSTD_freeCCtx(writer->compressor);
    buffer_free(&writer->chunk);
    free(writer->columns);
    free(writer->path);
    free(writer);
}

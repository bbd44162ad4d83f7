/* The frame of a file of columns, for its writer and its reader. docs/formats.md has the layout. */
#ifndef DB_STORE_COLUMN_FORMAT_H
#define DB_STORE_COLUMN_FORMAT_H

#include <endian.h>
#include <stdint.h>

#define COLUMNS_MAGIC "tviewcol"

enum {
    COLUMNS_MAGIC_SIZE = 8,
    COLUMNS_FOOTER_SIZE = 24,
    MAX_COLUMNS = 1 << 17,
    LARGEST_INDEX = 1 << 30,
};

/* What the index says of a chunk. */
struct chunk_entry {
    uint64_t first_row, first_value, offset;
    uint32_t size, checksum;
};

_Static_assert(sizeof(struct chunk_entry) == 32, "the layout is part of the format");

/* From the file's byte order to the machine's, or back. */
static inline struct chunk_entry chunk_entry_swap(struct chunk_entry entry)
{
    return (struct chunk_entry){ le64toh(entry.first_row), le64toh(entry.first_value),
                                 le64toh(entry.offset), le32toh(entry.size),
                                 le32toh(entry.checksum) };
}

#endif

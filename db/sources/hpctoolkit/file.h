/*
 * One of the four files of a version 4 database. Reads do not fail: one that is out of bounds gives
 * zero, and the first such fault is kept. `at` is always the offset of the field that is read.
 */
#ifndef DB_SOURCES_HPCTOOLKIT_FILE_H
#define DB_SOURCES_HPCTOOLKIT_FILE_H

#include "common/file.h"
#include "db/sources/hpctoolkit/format.h"

struct hpc_file {
    char *path;
    struct mapped_file map;
    struct error *err;
    bool failed;
    uint64_t allowance; /* of bytes to read; records that share their data could take for ever */
};

struct hpc_table {
    uint64_t offset, count, stride;
};

/* Checks the version and that the file is whole. Faults go to `err`. Close it in any case. */
bool hpc_open(struct hpc_file *file, const char *folder, struct hpc_file_type type,
              struct error *err);
void hpc_close(struct hpc_file *file);
/* Records a fault, and is false. */
bool hpc_reject(struct hpc_file *file, uint64_t at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

uint64_t hpc_number(struct hpc_file *file, uint64_t at, unsigned size);
double hpc_double(struct hpc_file *file, uint64_t at);
/* Follows a pointer; "" for a null one. */
const char *hpc_string(struct hpc_file *file, uint64_t at);
uint64_t hpc_section(struct hpc_file *file, unsigned section);
/* Follows a pointer to `count` records of `what`. The table is empty after a fault. */
struct hpc_table hpc_table(struct hpc_file *file, uint64_t at, uint64_t count, uint64_t stride,
                           uint64_t least_stride, const char *what);
/* Follows a pointer to one of a table's records, and gives its number. */
bool hpc_member(struct hpc_file *file, uint64_t at, struct hpc_table table, const char *what,
                uint64_t *number);

static inline uint64_t hpc_record(struct hpc_table table, uint64_t number)
{
    return table.offset + number * table.stride;
}

#endif

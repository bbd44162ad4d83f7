#include "db/sources/hpctoolkit/file.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/cursor.h"
#include "db/sources/limits.h"

enum { TAG_AT = 10, VERSION_AT = 14, MOST_READINGS = 8 };

bool hpc_reject(struct hpc_file *file, uint64_t at, const char *format, ...)
{
    if (file->failed)
        return false;
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    file->failed = true;
    return error_set(file->err, "%s: byte %" PRIu64 ": %s\ncopy the file again, or rerun hpcprof",
                     file->path, at, cause);
}

static bool holds(const struct hpc_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->map.size && size <= file->map.size - offset;
}

static bool has_text(const struct hpc_file *file, uint64_t at, const char *text)
{
    return holds(file, at, strlen(text)) && memcmp(file->map.bytes + at, text, strlen(text)) == 0;
}

static bool check_frame(struct hpc_file *file, struct hpc_file_type type)
{
    const size_t size = file->map.size;
    if (size < HPC_HEADER_SIZE)
        return hpc_reject(file, size, "the file is cut short, within its header");
    if (!has_text(file, 0, HPC_MAGIC) || !has_text(file, TAG_AT, type.tag))
        return hpc_reject(file, 0, "it does not start as a %s of version 4 does", type.name);
    const unsigned major = file->map.bytes[VERSION_AT], minor = file->map.bytes[VERSION_AT + 1];
    if (major != HPC_MAJOR_VERSION)
        return error_set(file->err,
                         "%s: byte %d: it has HPCToolkit's format version %u.%u, but only version "
                         "%d can be read\n%s",
                         file->path, VERSION_AT, major, minor, HPC_MAJOR_VERSION,
                         major > HPC_MAJOR_VERSION ? "look for a newer release of this program"
                                                   : "run a current hpcprof on the measurements");
    if (!has_text(file, size - HPC_FOOTER_SIZE, type.footer))
        return hpc_reject(file, size, "the file is cut short: it does not end in '%s'",
                          type.footer);
    for (unsigned i = 0; i < type.sections; i++) {
        const uint64_t at = HPC_HEADER_SIZE + i * HPC_SECTION_SIZE;
        if (!holds(file, hpc_number(file, at + 8, 8), hpc_number(file, at, 8)))
            return hpc_reject(file, at, "section %u lies outside the file", i + 1);
    }
    return !file->failed;
}

bool hpc_open(struct hpc_file *file, const char *folder, struct hpc_file_type type,
              struct error *err)
{
    *file = (struct hpc_file){ .path = path_join(folder, type.name), .err = err };
    if (!file_map(&file->map, file->path, err)) {
        error_append(err, "\ncopy the whole database again");
        return false;
    }
    file->allowance = MOST_READINGS * (uint64_t)file->map.size;
    return check_frame(file, type);
}

void hpc_close(struct hpc_file *file)
{
    file_unmap(&file->map);
    free(file->path);
    file->path = NULL;
}

uint64_t hpc_number(struct hpc_file *file, uint64_t at, unsigned size)
{
    if (!holds(file, at, size))
        return hpc_reject(file, at, "a record lies outside the file");
    struct cursor in = cursor_over(file->map.bytes + at, size);
    return cursor_fixed(&in, size);
}

double hpc_double(struct hpc_file *file, uint64_t at)
{
    const uint64_t bits = hpc_number(file, at, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool spend(struct hpc_file *file, uint64_t at, uint64_t size)
{
    if (size > file->allowance)
        return hpc_reject(file, at, "many records point to the same data");
    file->allowance -= size;
    return true;
}

const char *hpc_string(struct hpc_file *file, uint64_t at)
{
    const uint64_t offset = hpc_number(file, at, 8);
    if (!offset || file->failed)
        return "";
    const uint64_t left = holds(file, offset, 1) ? file->map.size - offset : 0;
    const uint8_t *end =
        left ? memchr(file->map.bytes + offset, 0, left < LONGEST_NAME ? left : LONGEST_NAME)
             : NULL;
    if (!end)
        hpc_reject(file, at, "a text at %" PRIu64 " does not end within %s", offset,
                   left < LONGEST_NAME ? "the file" : "4 MiB");
    return end && spend(file, at, (uint64_t)(end - file->map.bytes) - offset)
               ? (const char *)file->map.bytes + offset
               : "";
}

uint64_t hpc_section(struct hpc_file *file, unsigned section)
{
    return hpc_number(file, HPC_HEADER_SIZE + section * HPC_SECTION_SIZE + 8, 8);
}

struct hpc_table hpc_table(struct hpc_file *file, uint64_t at, uint64_t count, uint64_t stride,
                           uint64_t least_stride, const char *what)
{
    const uint64_t offset = hpc_number(file, at, 8);
    if (!count || file->failed)
        return (struct hpc_table){ 0 };
    if (stride < least_stride)
        hpc_reject(file, at, "%s have %" PRIu64 " bytes each, not at least %" PRIu64, what, stride,
                   least_stride);
    else if (offset < HPC_HEADER_SIZE || count > file->map.size / stride ||
             !holds(file, offset, count * stride))
        hpc_reject(file, at, "%" PRIu64 " %s at %" PRIu64 " lie outside the file's %zu bytes",
                   count, what, offset, file->map.size);
    else if (spend(file, at, count * stride))
        return (struct hpc_table){ offset, count, stride };
    return (struct hpc_table){ 0 };
}

bool hpc_member(struct hpc_file *file, uint64_t at, struct hpc_table table, const char *what,
                uint64_t *number)
{
    const uint64_t offset = hpc_number(file, at, 8), distance = offset - table.offset;
    *number = table.count ? distance / table.stride : 0;
    return (*number < table.count && distance % table.stride == 0) ||
           hpc_reject(file, at, "there is no %s at %" PRIu64, what, offset);
}

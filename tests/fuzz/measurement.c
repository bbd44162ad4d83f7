/*
 * A run's folder. The input is a list of parts, each with a letter for its kind, from which the
 * files are put together with their padding and checksums. A team must read the same as one thread.
 */
#include <stdlib.h>

#include "common/buffer.h"
#include "common/hash.h"
#include "common/log_format.h"
#include "common/memory.h"
#include "common/monitor_format.h"
#include "common/seen_format.h"
#include "db/sources/mirror.h"
#include "tests/fuzz/building.h"

#define LAUNCHER "run/main/"

enum { MOST_PARTS = 128, ZEROS = 0xfe, LARGEST_RECORDS = 1 << 16 };

struct run {
    struct buffer log;
    unsigned log_count;
};

static void add_zeros(struct buffer *out, size_t count)
{
    memset(buffer_room(out, count), 0, count);
    out->size += count;
}

/* ZEROS and a count stand for so many zeros; with a count of 0, for ZEROS itself. */
static void expand(struct buffer *out, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size && out->size < LARGEST_RECORDS; i++) {
        const uint8_t byte = bytes[i], count = byte == ZEROS && i + 1 < size ? bytes[++i] : 0;
        if (count)
            add_zeros(out, count);
        else
            buffer_add(out, &byte, 1);
    }
}

static void write_once(const char *path, const struct buffer *file)
{
    if (!file_exists(path))
        fuzz_write(path, file->bytes, file->size);
}

static void end_log(struct run *run)
{
    char path[32];
    snprintf(path, sizeof path, LAUNCHER "%u" LOG_SUFFIX, run->log_count);
    if (run->log.size)
        write_once(path, &run->log);
    run->log_count += run->log.size > 0;
    run->log.size = 0;
}

/* Its kind, its stream and whether it is sealed come first, in a byte each. */
static void add_extent(struct buffer *log, const uint8_t *bytes, size_t size)
{
    enum { LEAD = 3 };
    if (size < LEAD)
        return;
    struct log_extent extent = { LOG_EXTENT_MAGIC, bytes[0], bytes[1], .sealed = bytes[2] };
    extent.committed = (uint32_t)size - LEAD;
    extent.size = (sizeof extent + extent.committed + LOG_PAGE - 1) / LOG_PAGE * LOG_PAGE;
    extent.checksum = hash_bytes(bytes + LEAD, extent.committed, 0) + (extent.sealed > 1);
    add_zeros(log, -log->size % LOG_PAGE);
    buffer_add(log, &extent, sizeof extent);
    buffer_add(log, bytes + LEAD, extent.committed);
}

static void seal_records(struct buffer *file)
{
    struct monitor_record *records = (struct monitor_record *)file->bytes;
    for (size_t i = 0; i < file->size / sizeof *records; i++)
        if (!records[i].checksum)
            records[i].checksum =
                hash_bytes(&records[i], offsetof(struct monitor_record, checksum), 0);
}

static void add_part(struct run *run, uint8_t kind, const uint8_t *bytes, size_t size)
{
    struct buffer file = { 0 };
    switch (kind) {
    case 'H': /* the header, which begins a log */
        end_log(run);
        expand(&run->log, bytes, size);
        break;
    case 'E':
        add_extent(&run->log, bytes, size);
        break;
    case 'R': /* a page as it is */
        add_zeros(&run->log, -run->log.size % LOG_PAGE);
        buffer_add(&run->log, bytes, size);
        break;
    case 'L':
    case 'T':
        expand(&file, bytes, size);
        write_once(kind == 'L' ? LAUNCHER LAUNCH_FILE : LAUNCHER TOGGLES_FILE, &file);
        break;
    case 'M':
        expand(&file, bytes, size);
        seal_records(&file);
        write_once(LAUNCHER MONITOR_FILE, &file);
        break;
    case 'S':
        buffer_add(&file, &(struct seen_header){ hash_bytes(bytes, size, 0), size },
                   sizeof(struct seen_header));
        buffer_add(&file, bytes, size);
        write_once(LAUNCHER SEEN_FILE, &file);
        break;
    default:
        buffer_add(&file, bytes, size);
        write_once("run/app.struct", &file);
    }
    buffer_free(&file);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    struct fuzz_part parts[MOST_PARTS];
    struct run run = { 0 };
    struct error err;
    FUZZ_EXPECT(file_make_folders(LAUNCHER, &err));
    for (size_t i = 0, count = fuzz_unpack(bytes, size, parts, MOST_PARTS); i < count; i++)
        if (parts[i].size)
            add_part(&run, *parts[i].bytes, parts[i].bytes + 1, parts[i].size - 1);
    end_log(&run);
    buffer_free(&run.log);
    struct database *db = fuzz_build("run", "database", 1);
    if (size % 16 == 0) {
        fuzz_expect_alike(db, fuzz_build("run", "second", 2));
        return;
    }
    database_close(db);
    if (size % 16 == 1) { /* the second update takes other paths */
        FUZZ_EXPECT(file_make_folders("copy", &err) && mirror_update("run", "copy", &err));
        FUZZ_EXPECT(mirror_update("run", "copy", &err));
        database_close(fuzz_build("copy", "second", 1));
    }
}

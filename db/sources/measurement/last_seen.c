#include "db/sources/measurement/last_seen.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/memory.h"
#include "common/seen_format.h"

enum { TRIES = 3, LARGEST_FILE = 1 << 28 };

#define LATELY_NS (UINT64_C(100) * 1000 * 1000)

/* It may be being rewritten. Leaves `bytes` empty if there is none to be had. */
static void read_file(const char *path, struct buffer *bytes)
{
    const int fd = file_open(path, &(struct error){ 0 });
    struct seen_header header;
    struct stat status;
    for (int i = 0; fd >= 0 && !bytes->size && i < TRIES; i++)
        if (file_read_at(fd, &header, sizeof header, 0) && header.size < LARGEST_FILE &&
            fstat(fd, &status) == 0 && header.size <= (uint64_t)status.st_size &&
            file_read_at(fd, buffer_room(bytes, header.size), header.size, sizeof header) &&
            hash_bytes(bytes->bytes, header.size, 0) == header.checksum)
            bytes->size = header.size;
    if (fd >= 0)
        close(fd);
}

/* Its definitions are coded as a stream's are. */
static void read_section(struct last_seen *seen, struct cursor in, struct binaries *binaries,
                         struct merge *merge)
{
    seen->time = cursor_varint(&in) % LATEST_TIME;
    seen->cpu_time = cursor_varint(&in);
    const uint64_t size = cursor_varint(&in);
    struct log_part part = { .kind = LOG_DEFINITIONS, .extent.committed = (uint32_t)size };
    struct log log = { .file = { cursor_take(&in, size), size }, .parts = &part, .part_count = 1 };
    if (in.failed)
        return;
    seen->definitions = memory_new(1, sizeof *seen->definitions);
    definitions_read(seen->definitions, &log, (struct log_stream){ 0, 1 }, binaries, merge);
    for (size_t capacity = 0; cursor_left(&in) && !in.failed;) {
        struct seen_thread thread = { .kernel_id = cursor_varint(&in) };
        thread.state = cursor_varint(&in);
        thread.since = cursor_varint(&in);
        thread.node = cursor_varint(&in);
        thread.node = thread.node < seen->definitions->node_count ? thread.node : 0;
        seen->threads = memory_grow(seen->threads, &capacity, seen->count + 1, sizeof thread);
        seen->threads[seen->count++] = thread;
    }
    memory_sort(seen->threads, seen->count, sizeof *seen->threads, compare_keys);
}

void last_seen_read(struct last_seen *seen, const struct log *log, struct binaries *binaries,
                    struct merge *merge)
{
    *seen = (struct last_seen){ 0 };
    if (log->header.ending != LOG_OPEN)
        return;
    char *path = log_path_beside(log, SEEN_FILE);
    struct buffer bytes = { 0 };
    read_file(path, &bytes);
    for (struct cursor in = team_read(&bytes);
         cursor_left(&in) && !in.failed && !seen->definitions;) {
        const char *name = cursor_string(&in);
        const uint64_t size = cursor_varint(&in);
        const uint8_t *section = cursor_take(&in, size);
        if (!in.failed && strcmp(name, path_base(log->path)) == 0)
            read_section(seen, cursor_over(section, size), binaries, merge);
    }
    buffer_free(&bytes);
    free(path);
}

void last_seen_place(struct last_seen *seen, struct cost_reader *reader)
{
    struct call_paths *paths = reader->paths;
    if (seen->definitions)
        call_paths_add(paths, seen->definitions);
    for (size_t i = 0; i < seen->count; i++)
        if (seen->threads[i].node)
            seen->threads[i].context =
                call_paths_leaf(paths, reader->places, paths->of_node[seen->threads[i].node])
                    .context;
}

static void add_row(struct merge *merge, uint32_t context, const char *state, uint64_t length)
{
    const struct table table = {
        merge_string(merge, SEEN_TABLE),
        merge_string(merge, "where each thread of a process that has not ended was last seen"),
        SEEN_FIELDS,
        { { merge_string(merge, "site"), FIELD_CONTEXT, 0, 0 },
          { merge_string(merge, "state"), FIELD_TEXT, 0, 0 },
          { merge_string(merge, "for_s"), FIELD_AMOUNT, merge_string(merge, "s"), 9 } }
    };
    merge_row(merge, merge_table(merge, &table),
              (uint64_t[]){ context, merge_string(merge, state), length });
}

/* One that wakes now and then, only to sleep again, has not. */
static bool has_resumed(const struct last_seen *seen, const struct feed *feed)
{
    const uint64_t used = feed->log->header.cpu_time - seen->cpu_time;
    return feed->latest_time > seen->time && used > LATELY_NS / 10 &&
           used > (feed->latest_time - seen->time) / 4;
}

/* Without a look, silence means a wait. */
void last_seen_add_row(const struct last_seen *seen, struct feed *feed, uint32_t kernel_id)
{
    const struct seen_thread *thread = seen->count
                                           ? bsearch(&(uint64_t){ kernel_id }, seen->threads,
                                                     seen->count, sizeof *thread, compare_keys)
                                           : NULL;
    const uint64_t end = feed->log->known_until,
                   silence = end > feed->latest_time ? end - feed->latest_time : 0;
    const bool ran_since = feed->latest_node && (thread        ? has_resumed(seen, feed)
                                                 : seen->count ? feed->latest_time > seen->time
                                                               : silence < LATELY_NS);
    if (feed->log->header.ending != LOG_OPEN || feed->definitions.gpu_label ||
        (!thread && !ran_since && (seen->count || feed->thread)))
        return;
    const uint32_t sampled = feed->latest_node ? feed_leaf(feed, feed->latest_node) : 0;
    struct merge *merge = feed->reader->merge;
    if (ran_since || (thread && thread->state == THREAD_RUNS))
        add_row(merge, sampled, "running", 0);
    else if (thread && thread->context)
        add_row(merge, thread->context, thread->state == THREAD_STOPPED ? "stopped" : "blocked",
                seen->time > thread->since ? seen->time - thread->since : 0);
    else if (feed->waiting_node)
        add_row(merge, feed_leaf(feed, feed->waiting_node), "blocked", 0);
    else
        add_row(merge, sampled, SEEN_LOST, silence);
}

void last_seen_free(struct last_seen *seen)
{
    if (seen->definitions)
        definitions_free(seen->definitions);
    free(seen->definitions);
    free(seen->threads);
}

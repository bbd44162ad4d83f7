#include "db/sources/measurement/monitored.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/monitor_format.h"

enum { MOST_DAMAGED = 1000 /* records, after which reading ends */ };

/* By kind, each in order of time, which counts from the log's start. */
struct monitored {
    struct list {
        struct monitor_record *records;
        size_t count, capacity;
    } lists[MONITOR_START + 1];
    struct key_table threads; /* the kernel's ids */
    struct list *affinities;  /* by thread, until they are added */
    size_t affinity_capacity;
};

struct column { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    const char *name;
    enum field_type type;
    const char *unit;
    unsigned decimals;
};

static struct list *list_for(struct monitored *monitored, const struct monitor_record *record)
{
    if (record->kind != MONITOR_AFFINITY)
        return &monitored->lists[record->kind];
    monitored->threads.key_size = sizeof *record->values;
    const uint32_t thread = key_table_add(&monitored->threads, &record->values[AFFINITY_THREAD]);
    monitored->affinities = memory_grow(monitored->affinities, &monitored->affinity_capacity,
                                        thread + 1, sizeof *monitored->affinities);
    return &monitored->affinities[thread];
}

/* Those after an exec are the next image's. */
static void keep(struct monitored *monitored, const struct log *log, struct monitor_record *record)
{
    const struct log_header *header = &log->header;
    if (record->pid != header->pid || record->time < header->start_monotonic || !record->kind ||
        record->kind > MONITOR_START)
        return;
    record->time -= header->start_monotonic;
    record->text[sizeof record->text - 1] = '\0';
    if (record->time > log->known_until && header->ending == LOG_REPLACED_BY_EXEC)
        return;
    record->time = record->time < log->known_until ? record->time : log->known_until;
    struct list *list = list_for(monitored, record);
    list->records = memory_grow(list->records, &list->capacity, list->count + 1, sizeof *record);
    list->records[list->count++] = *record;
}

/* Those from before the start may be of the previous image. One killed early has only a start. */
static void count_from_start(struct monitored *monitored, const struct log *log)
{
    struct list *list = &monitored->lists[MONITOR_PROCESS],
                *starts = &monitored->lists[MONITOR_START];
    if (!starts->count)
        return;
    const struct monitor_record start = *starts->records;
    struct list kept = { memory_new(list->count + 1, sizeof start), 1, list->count + 1 };
    *kept.records = start;
    for (size_t i = 0; i < list->count; i++)
        if (list->records[i].time >= start.time)
            kept.records[kept.count++] = list->records[i];
    for (uint64_t i = 0; i < kept.count; i++)
        for (size_t v = USE_CPU; v <= USE_SWITCHES; v++) {
            uint64_t *value = &kept.records[i].values[v];
            *value = *value > start.values[v] ? *value - start.values[v] : 0;
        }
    if (kept.count == 1)
        kept.records->values[USE_CPU] = log->header.cpu_time;
    free(list->records);
    *list = kept;
}

struct monitored *monitored_read(const struct log *log, struct merge *merge)
{
    char *path = log_path_beside(log, MONITOR_FILE);
    struct mapped_file file = { 0 };
    struct monitored *monitored = file_exists(path) && file_map(&file, path, &(struct error){ 0 })
                                      ? memory_new(1, sizeof *monitored)
                                      : NULL;
    size_t damaged = 0;
    uint32_t first_pid = 0;
    for (size_t at = 0;
         monitored && damaged < MOST_DAMAGED && at + sizeof(struct monitor_record) <= file.size;
         at += sizeof(struct monitor_record)) {
        struct monitor_record record;
        memcpy(&record, file.bytes + at, sizeof record);
        first_pid = at ? first_pid : record.pid;
        if (record.kind && record.pid != log->header.pid && first_pid != log->header.pid)
            continue; /* one log checks them all */
        if (record.checksum == hash_bytes(&record, offsetof(struct monitor_record, checksum), 0))
            keep(monitored, log, &record);
        else
            damaged++;
    }
    if (damaged || (!monitored && file_exists(path)))
        merge_note(merge, "%s is damaged, so some of sysmon's figures are missing", path);
    if (monitored)
        count_from_start(monitored, log);
    file_unmap(&file);
    free(path);
    return monitored;
}

void monitored_free(struct monitored *monitored)
{
    if (!monitored)
        return;
    for (size_t i = 0; i < LENGTH(monitored->lists); i++)
        free(monitored->lists[i].records);
    for (size_t i = 0; i < monitored->threads.count; i++)
        free(monitored->affinities[i].records);
    free(monitored->affinities);
    key_table_free(&monitored->threads);
    free(monitored);
}

static void add_row(struct merge *merge, const char *name, const char *description,
                    const struct column *columns, size_t count, const uint64_t *cells)
{
    struct table table = { merge_string(merge, name), merge_string(merge, description),
                           .field_count = (uint32_t)count };
    for (size_t i = 0; i < count; i++)
        table.fields[i] =
            (struct field){ merge_string(merge, columns[i].name), columns[i].type,
                            merge_string(merge, columns[i].unit), columns[i].decimals };
    merge_row(merge, merge_table(merge, &table), cells);
}

static void find_most(const struct list *list, uint64_t most[USE_VALUES])
{
    for (size_t i = 0; i < list->count; i++)
        for (size_t v = 0; v < USE_VALUES; v++)
            most[v] = list->records[i].values[v] > most[v] ? list->records[i].values[v] : most[v];
}

static void add_process(const struct list *list, struct merge *merge)
{
    static const struct column columns[USE_VALUES] = {
        { "last_resident", FIELD_AMOUNT, "B", 0 }, { "cpu_s", FIELD_AMOUNT, "s", 9 },
        { "bytes_read", FIELD_AMOUNT, "B", 0 },    { "bytes_written", FIELD_AMOUNT, "B", 0 },
        { "faults", FIELD_AMOUNT, "", 0 },         { "switches", FIELD_AMOUNT, "", 0 },
        { "peak_resident", FIELD_AMOUNT, "B", 0 },
    };
    uint64_t cells[USE_VALUES] = { 0 };
    find_most(list, cells);
    cells[USE_RESIDENT] = list->records[list->count - 1].values[USE_RESIDENT];
    add_row(merge, PROCESSES_TABLE, "what each process used", columns, LENGTH(columns), cells);
}

static void add_host(const struct list *list, struct merge *merge)
{
    static const struct column columns[] = {
        { "least_available", FIELD_AMOUNT, "B", 0 },
        { "peak_load", FIELD_AMOUNT, "", 2 },
        { "memory", FIELD_AMOUNT, "B", 0 },
        { "cpus", FIELD_AMOUNT, "", 0 },
    };
    uint64_t cells[USE_VALUES] = { 0 };
    find_most(list, cells);
    for (size_t i = 0; i < list->count; i++)
        if (list->records[i].values[HOST_AVAILABLE] < cells[HOST_AVAILABLE])
            cells[HOST_AVAILABLE] = list->records[i].values[HOST_AVAILABLE];
    add_row(merge, HOSTS_TABLE, "the host of each launcher's program", columns, LENGTH(columns),
            cells);
}

/* Each record has the totals so far. */
static void add_others(const struct list *list, struct merge *merge)
{
    static const struct column columns[OTHERS_FIELDS] = {
        { "name", FIELD_TEXT, "", 0 },         { "user", FIELD_TEXT, "", 0 },
        { "other_pid", FIELD_INDEX, "", 0 },   { "cpu_s", FIELD_AMOUNT, "s", 9 },
        { "watched_s", FIELD_AMOUNT, "s", 9 }, { "peak_resident", FIELD_AMOUNT, "B", 0 },
    };
    struct key_table pids = { .key_size = sizeof(uint64_t) };
    for (size_t i = list->count; i-- > 0;) {
        struct monitor_record record = list->records[i];
        const uint32_t known = pids.count;
        char *name = record.text;
        const char *user = strsep(&name, " ");
        if (key_table_add(&pids, &record.values[OTHER_PID]) == known)
            add_row(merge, OTHERS_TABLE, "the other busy processes of each host", columns,
                    LENGTH(columns),
                    (uint64_t[]){ merge_string(merge, name ? name : ""), merge_string(merge, user),
                                  record.values[OTHER_PID] + 1, record.values[USE_CPU],
                                  record.values[OTHER_WATCHED], record.values[USE_PEAK] });
    }
    key_table_free(&pids);
}

void monitored_add_affinities(struct monitored *monitored, struct feed *feed, uint32_t kernel_id)
{
    static const struct column columns[] = { { "time_s", FIELD_TIME, "", 0 },
                                             { "cpus", FIELD_TEXT, "", 0 } };
    struct merge *merge = feed->reader->merge;
    const uint32_t thread = monitored && monitored->threads.count
                                ? key_table_find(&monitored->threads, &(uint64_t){ kernel_id })
                                : INTERN_MISSING;
    if (thread == INTERN_MISSING)
        return;
    struct list *list = &monitored->affinities[thread];
    for (size_t i = 0; i < list->count; i++)
        add_row(merge, AFFINITY_TABLE, AFFINITY_DESCRIPTION, columns, LENGTH(columns),
                (uint64_t[]){ feed_exact_time(feed, list->records[i].time),
                              merge_string(merge, list->records[i].text) });
    list->count = 0;
}

void monitored_add_rows(const struct monitored *monitored, struct merge *merge)
{
    if (!monitored)
        return;
    const struct list *lists = monitored->lists;
    if (lists[MONITOR_PROCESS].count)
        add_process(&lists[MONITOR_PROCESS], merge);
    if (lists[MONITOR_HOST].count)
        add_host(&lists[MONITOR_HOST], merge);
    add_others(&lists[MONITOR_OTHER], merge);
}

/* The sum over a process's threads falls when one ends, so a count keeps its highest value. */
void monitored_add_tracks(const struct monitored *monitored, struct feed *feed)
{
    static const struct {
        enum monitor_kind kind;
        unsigned value;
        const char *name, *unit;
        unsigned decimals;
        bool is_count;
    } tracks[] = {
        { MONITOR_PROCESS, USE_RESIDENT, RESIDENT_TRACK, "B", 0, false },
        { MONITOR_PROCESS, USE_CPU, "CPU use", "s", 9, true },
        { MONITOR_PROCESS, USE_READ, "input", "B", 0, true },
        { MONITOR_PROCESS, USE_WRITTEN, "output", "B", 0, true },
        { MONITOR_PROCESS, USE_FAULTS, "page faults", "", 0, true },
        { MONITOR_PROCESS, USE_SWITCHES, "context switches", "", 0, true },
        { MONITOR_HOST, HOST_AVAILABLE, "host's free memory", "B", 0, false },
        { MONITOR_HOST, HOST_LOAD, "host's load", "", 2, false },
    };
    struct merge *merge = feed->reader->merge;
    for (size_t t = 0; monitored && t < LENGTH(tracks); t++) {
        const struct list *list = &monitored->lists[tracks[t].kind];
        struct point *points = memory_new(list->count, sizeof *points), before = { 0, 0 };
        for (size_t i = 0; i < list->count; i++) {
            const uint64_t time = feed_time(feed, list->records[i].time),
                           value = list->records[i].values[tracks[t].value];
            before = points[i] =
                (struct point){ time > before.time ? time : before.time,
                                tracks[t].is_count && value < before.value ? before.value : value };
        }
        if (list->count)
            merge_track(merge,
                        &(struct track){ merge_string(merge, tracks[t].name),
                                         merge_string(merge, tracks[t].unit), tracks[t].decimals,
                                         tracks[t].is_count },
                        points, list->count);
        free(points);
    }
}

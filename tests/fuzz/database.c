/*
 * A database's bytes. An input is a choice of what to ask, the manifest and the columns. Checksums
 * are resealed, and most mutations are of a chunk's decoded values. All damage that a report or the
 * library meets, the check must find too.
 */
#include <stdlib.h>
#include <string.h>

#include "common/cursor.h"
#include "common/hash.h"
#include "common/memory.h"
#include "db/export/export.h"
#include "db/library/database.h"
#include "db/query/subject.h"
#include "db/query/timeline.h"
#include "db/report/report.h"
#include "db/report/request.h"
#include "db/store/column_format.h"
#include "db/store/database.h"
#include "db/store/trace_block.h"
#include "tests/fuzz/support.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);

enum { CHOICE, MANIFEST, COLUMNS, PARTS };
enum { MOST_CHUNKS = 1024, MOST_ROWS = 2000 };

/* The chunks that an index lists, as far as they lie before it. */
struct layout {
    uint8_t *bytes;
    size_t index_start, index_end, count;
    struct chunk {
        const char *name;
        uint64_t coding, rows;
        struct chunk_entry entry;
        size_t place; /* of the entry */
    } chunks[MOST_CHUNKS];
};

static bool read_layout(struct layout *layout, uint8_t *bytes, size_t size)
{
    if (size < COLUMNS_FOOTER_SIZE)
        return false;
    const size_t end = layout->index_end = size - COLUMNS_FOOTER_SIZE;
    struct cursor in = cursor_over(bytes + end, COLUMNS_FOOTER_SIZE);
    const uint64_t start = layout->index_start = cursor_fixed(&in, 8);
    if (start > end)
        return false;
    layout->bytes = bytes;
    layout->count = 0;
    in = cursor_over(bytes + start, end - start);
    for (cursor_varint(&in); cursor_left(&in);) {
        struct chunk chunk = { .name = cursor_string(&in) };
        chunk.coding = cursor_varint(&in);
        const uint64_t rows = cursor_varint(&in);
        for (uint64_t left = cursor_varint(&in); left && layout->count < MOST_CHUNKS; left--) {
            chunk.place = (size_t)(in.at - bytes);
            cursor_take(&in, sizeof chunk.entry);
            if (in.failed)
                break;
            memcpy(&chunk.entry, bytes + chunk.place, sizeof chunk.entry);
            chunk.entry = chunk_entry_swap(chunk.entry);
            struct cursor next = in;
            chunk.rows = (left > 1 ? cursor_fixed(&next, 8) : rows) - chunk.entry.first_row;
            if (chunk.entry.offset <= start && chunk.entry.size <= start - chunk.entry.offset)
                layout->chunks[layout->count++] = chunk;
        }
    }
    return true;
}

static void put_entry(struct layout *layout, const struct chunk *chunk)
{
    const struct chunk_entry stored = chunk_entry_swap(chunk->entry);
    memcpy(layout->bytes + chunk->place, &stored, sizeof stored);
}

static void put_number(uint8_t *at, uint64_t number)
{
    memcpy(at, &(uint64_t){ htole64(number) }, sizeof number);
}

static void reseal(uint8_t *bytes, size_t size, struct fuzz_part manifest)
{
    static struct layout layout;
    if (!read_layout(&layout, bytes, size))
        return;
    for (struct chunk *chunk = layout.chunks; chunk < layout.chunks + layout.count; chunk++) {
        chunk->entry.checksum =
            (uint32_t)hash_bytes(bytes + chunk->entry.offset, chunk->entry.size, 0);
        if (strcmp(chunk->name, "manifest.checksum") == 0)
            chunk->entry.first_value = hash_bytes(manifest.bytes, manifest.size, 0);
        put_entry(&layout, chunk);
    }
    put_number(bytes + layout.index_end + 8,
               hash_bytes(bytes + layout.index_start, layout.index_end - layout.index_start, 0));
}

static size_t pick(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}

static void change_values(uint64_t *values, size_t count, unsigned *seed)
{
    const size_t at = pick(seed, count), length = pick(seed, 4) ? 1 : 1 + pick(seed, count - at);
    const uint64_t other = values[pick(seed, count)], power = UINT64_C(1) << pick(seed, 64);
    const uint64_t choices[] = { 0,          other,      other,          values[at] + 1,
                                 UINT64_MAX, power,      values[at] - 1, pick(seed, 64),
                                 power - 1,  UINT32_MAX, INT32_MAX,      values[at] ^ power };
    const uint64_t value = choices[pick(seed, LENGTH(choices))], step = value - values[at];
    const bool shifts = pick(seed, 2);
    for (size_t i = at; i < at + length; i++)
        values[i] = shifts ? values[i] + step : value;
}

/* Gives the chunk's new bytes, and changes its first value. */
static bool change_chunk(const struct layout *layout, struct chunk *chunk, struct buffer *out,
                         unsigned *seed)
{
    static struct trace_block block;
    static struct chunk_coder coder;
    uint64_t *const fields[] = { block.times, block.symbols, block.metrics, block.weights };
    const uint8_t *bytes = layout->bytes + chunk->entry.offset;
    const bool is_trace = chunk->coding == CODING_TRACE;
    const unsigned coding = chunk->coding & CODING_ALL;
    block.count = chunk->rows;
    block.times[0] = chunk->entry.first_value;
    if (!block.count || block.count > CHUNK_ROWS ||
        !(is_trace
              ? trace_block_decode(&block, bytes, chunk->entry.size, true, &coder)
              : chunk_decode(block.times, block.count, coding, bytes, chunk->entry.size, &coder)))
        return false;
    change_values(fields[is_trace ? pick(seed, LENGTH(fields)) : 0], block.count, seed);
    chunk->entry.first_value = block.times[0];
    if (is_trace)
        trace_block_encode(out, &block, &coder);
    else
        chunk_encode(out, block.times, block.count, coding, &coder);
    return true;
}

/* Returns the new size. */
static size_t mutate_columns(uint8_t *bytes, size_t size, size_t most, unsigned *seed)
{
    static struct layout layout;
    static struct buffer coded;
    if (!read_layout(&layout, bytes, size) || !layout.count)
        return size;
    struct chunk *chunk = &layout.chunks[pick(seed, layout.count)];
    const struct chunk_entry old = chunk->entry;
    coded.size = 0;
    if (!change_chunk(&layout, chunk, &coded, seed) || size - old.size + coded.size > most)
        return size;
    const size_t growth = coded.size - old.size, end = old.offset + old.size;
    chunk->entry.size = (uint32_t)coded.size;
    for (struct chunk *each = layout.chunks; each < layout.chunks + layout.count; each++) {
        each->entry.offset += each != chunk && each->entry.offset >= end ? growth : 0;
        put_entry(&layout, each);
    }
    put_number(bytes + layout.index_end, layout.index_start + growth);
    memmove(bytes + old.offset + coded.size, bytes + end, size - end);
    memcpy(bytes + old.offset, buffer_text(&coded), coded.size);
    return size + growth;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    struct fuzz_part parts[PARTS];
    const size_t way = pick(&seed, 16);
    if (fuzz_unpack(bytes, size, parts, PARTS) < PARTS || !way)
        return LLVMFuzzerMutate(bytes, size, most);
    if (way <= 4) { /* in place, so that the parts stay where they are */
        const struct fuzz_part part = parts[way % PARTS];
        const size_t start = pick(&seed, part.size + 1), left = part.size - start;
        if (left)
            LLVMFuzzerMutate(bytes + (part.bytes - bytes) + start, left < 8 ? left : 8,
                             left < 8 ? left : 8);
        return size;
    }
    const size_t start = (size_t)(parts[COLUMNS].bytes - bytes);
    return start + mutate_columns(bytes + start, size - start, most - start, &seed);
}

static void walk_thread(struct tview_database *db, uint32_t thread, const struct tview_db_run *run)
{
    struct tview_db_value value;
    struct tview_db_record record;
    struct tview_db_track track;
    for (uint64_t i = 0; i < MOST_ROWS && tview_db_get_value(db, thread, i, &value); i++)
        FUZZ_EXPECT(value.context < run->contexts && value.metric < run->metrics);
    for (uint64_t i = 0; i < MOST_ROWS && tview_db_get_record(db, thread, i, &record); i++)
        FUZZ_EXPECT((record.context < run->contexts || record.context == TVIEW_DB_IDLE) &&
                    record.metric < run->metrics);
    for (uint32_t i = 0; i < MOST_ROWS && tview_db_get_track(db, thread, i, &track); i++)
        tview_db_get_point(db, thread, i, track.points - 1, &(struct tview_db_point){ 0 });
}

static void walk_tables(struct tview_database *db, const struct tview_db_run *run)
{
    struct tview_db_table table;
    struct tview_db_column column;
    struct tview_db_cell cell;
    for (uint32_t t = 0; tview_db_get_table(db, t, &table); t++)
        for (uint32_t c = 0; tview_db_get_column(db, t, c, &column); c++)
            for (uint64_t row = 0; row < 8 && tview_db_get_cell(db, t, row, c, &cell); row++)
                FUZZ_EXPECT(cell.thread < run->threads &&
                            (column.type != TVIEW_DB_CELL_CONTEXT || cell.number < run->contexts));
}

/* Returns whether it met damage. */
static bool walk_library(void)
{
    struct tview_database *db = tview_db_open(".", TVIEW_DATABASE_VERSION, NULL, 0);
    struct tview_db_run run;
    struct tview_db_context context;
    struct tview_db_thread thread;
    tview_db_get_run(db, &run);
    uint64_t *amounts = memory_new(run.threads, sizeof *amounts);
    for (uint32_t i = 0; i < MOST_ROWS && tview_db_get_context(db, i, &context); i++) {
        FUZZ_EXPECT(context.parent < i + !i && i < context.end && context.end <= run.contexts);
        tview_db_get_inclusive(db, i, i % run.metrics, amounts);
        tview_db_get_by_thread(db, i, i % run.metrics, amounts);
    }
    for (uint32_t i = 0; i < MOST_ROWS && tview_db_get_thread(db, i, &thread); i++)
        walk_thread(db, i, &run);
    walk_tables(db, &run);
    const bool is_damaged = tview_db_damage(db);
    tview_db_close(db);
    free(amounts);
    return is_damaged;
}

struct choice {
    uint8_t lens, format, part;
};

/* Of what need not all be asked of one input, a quarter. */
static bool is_chosen(struct choice choice, size_t number)
{
    return (choice.part + number) % 4 == 0;
}

static void report(struct profile *profile, const struct lens *lens, const struct view_type *type,
                   struct choice choice)
{
    static const char *const formats[] = { "text", "csv", "text", "json" };
    const struct overview *overview = profile_overview(profile);
    const char *table = view_table_name(profile, choice.format / 4 % 8);
    struct request request = { .type = type };
    struct buffer out = { 0 };
    struct error err;
    request_set(&request, ASK_FORMAT, "%s", formats[choice.format % LENGTH(formats)]);
    request_set(&request, ASK_METRIC, "%s",
                overview->metrics[choice.part / 4 % overview->metric_count].name);
    request_set(&request, ASK_PAIR, "0-1:0-2");
    if (table)
        request_set(&request, ASK_TABLE, "%s", table);
    if (type->needs_function)
        request_set(&request, ASK_FUNCTION, "*");
    if (type->shape != SHAPE_TABLE && choice.format & 128)
        request_set(&request, ASK_STATS, "%s", "");
    request_run(&request, profile, lens, 100, &out, &err);
    request_free(&request);
    buffer_free(&out);
}

/* What the viewer asks of the row under its cursor. */
static void explain(struct profile *profile, const struct view_type *type)
{
    struct view *view = view_create(type, profile);
    struct buffer out = { 0 };
    size_t count;
    struct row *const *rows = view_children(view, view->root, &count);
    for (size_t i = 0; i < count && i < 3 && !profile_damage(profile); i++) {
        const struct subject subject = subject_of_row(view, rows[i]);
        FUZZ_EXPECT(subject.context < profile_overview(profile)->contexts &&
                    subject.thread_plus_one <= profile_overview(profile)->threads);
        (type->shape == SHAPE_TABLE ? explain_table_row : explain_row)(&out, view, rows[i], 80);
    }
    buffer_free(&out);
    view_destroy(view);
}

static void paint(struct profile *profile, struct choice choice)
{
    struct timeline *timeline =
        timeline_create(profile, (struct lane_choice){ .all_threads = choice.format & 1 });
    struct window window = { .lane_count = timeline_lanes(timeline)->count,
                             .depth = timeline_telling_depth(timeline) };
    struct picture picture = { 0 };
    profile_time_range(profile, &window.from, &window.to);
    for (int kind = PICTURE_LANES;
         kind <= PICTURE_SUMMARY && window.lane_count && window.from < window.to; kind++)
        timeline_sketch(timeline, kind, &window, kind == PICTURE_LANES ? 1 : 4, 10, &picture);
    picture_free(&picture);
    timeline_destroy(timeline);
}

static void ask_views(struct profile *profile, const struct lens *lens, struct choice choice)
{
    struct buffer out = { 0 };
    info_text(&out, profile, 80);
    info_json(&out, profile);
    buffer_free(&out);
    for (size_t i = 0; i < view_type_count && !profile_damage(profile); i++) {
        if (view_types[i]->shape != SHAPE_TABLE && !is_chosen(choice, i))
            continue;
        if (choice.format % 4 == 2 && !view_types[i]->needs_function)
            explain(profile, view_types[i]);
        else
            report(profile, lens, view_types[i], choice);
    }
    if (profile_overview(profile)->trace_records && !profile_damage(profile))
        paint(profile, choice);
}

static void compare(struct profile *original, const struct lens *lens, struct choice choice)
{
    struct error err;
    struct profile *both = comparison_open((struct profile *[]){ original, original },
                                           (char *[]){ "before", "after" }, 2, lens, &err);
    for (size_t i = 0; both && i < view_type_count; i++)
        if (view_type_compares(view_types[i]) && is_chosen(choice, i))
            report(both, &(struct lens){ 0 }, view_types[i], choice);
    profile_close(both);
}

static struct lens choose_lens(struct choice choice)
{
    static const struct {
        enum setting_kind kind;
        const char *value;
    } settings[] = { { SET_TIME, "0.01:" }, { SET_FILTER, "self:*a*" }, { SET_RANK, "0-1" },
                     { SET_TIME, ":0.05" }, { SET_BY, "thread" },       { SET_THREAD, "0" } };
    struct lens lens = { 0 };
    struct error err;
    for (size_t i = 0; i < LENGTH(settings); i++)
        if (choice.lens >> i & 1)
            FUZZ_EXPECT(lens_add(&lens, settings[i].kind, settings[i].value, &err));
    return lens;
}

static void ask(struct profile *original, struct choice choice)
{
    struct error err;
    struct lens lens = choose_lens(choice);
    if (choice.lens & 128)
        profile_show_all_metrics(original);
    struct profile *filtered = lens_filter(&lens, original);
    struct profile *profile = lens_select(&lens, filtered, &(struct lens_fault){ 0 }, &err);
    if (profile)
        ask_views(profile, &lens, choice);
    if (profile && choice.lens & 64)
        export_write(&(struct export){ .profile = profile, .selection = "" },
                     exporters[choice.part % exporter_count], "export", &err);
    if (choice.part & 128)
        compare(original, &lens, choice);
    profile_close(profile);
    profile_close(filtered);
    lens_free(&lens);
}

static void expect_check_to_fail(void)
{
    struct error err;
    struct database *db = database_open(".", &err);
    database_check(db);
    FUZZ_EXPECT(database_damage(db) && strstr(database_damage(db)->text, "columns.bin"));
    database_close(db);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    struct fuzz_part parts[PARTS];
    struct choice choice;
    struct error err;
    if (fuzz_unpack(bytes, size, parts, PARTS) < PARTS || parts[CHOICE].size < sizeof choice)
        return;
    memcpy(&choice, bytes, sizeof choice);
    uint8_t *columns =
        memcpy(memory_new(parts[COLUMNS].size, 1), parts[COLUMNS].bytes, parts[COLUMNS].size);
    reseal(columns, parts[COLUMNS].size, parts[MANIFEST]);
    fuzz_write("manifest.xml", parts[MANIFEST].bytes, parts[MANIFEST].size);
    fuzz_write("columns.bin", columns, parts[COLUMNS].size);
    free(columns);
    struct profile *profile = profile_open(".", &err);
    if (!profile) {
        FUZZ_EXPECT(strstr(err.text, "manifest.xml") || strstr(err.text, "columns.bin"));
        return;
    }
    ask(profile, choice);
    if (profile_damage(profile) || (is_chosen(choice, 0) && walk_library()))
        expect_check_to_fail();
    else
        profile_check(profile);
    profile_close(profile);
}

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "db/merge/merge_private.h"
#include "db/report/report.h"
#include "db/store/column_format.h"
#include "db/store/column_reader.h"
#include "db/store/column_writer.h"
#include "tests/unit/support.h"

enum { SHAPES = 6, CODINGS = CODING_ALL + 1, ROWS = 2 * CHUNK_ROWS + 1, GAP = 20 };

static uint64_t make_value(int shape, uint64_t previous, uint64_t *seed)
{
    switch (shape) {
    case 0:
        return 42;
    case 1:
        return previous + random_below(seed, 3);
    case 2:
        return random_next(seed);
    case 3:
        return UINT64_MAX - random_below(seed, 400);
    case 4:
        return previous + UINT64_C(1000) * random_below(seed, 50) - 20000;
    default:
        return random_below(seed, 100) ? 7 : random_next(seed);
    }
}

static void columns_give_back_what_was_written(void **state)
{
    (void)state;
    struct scratch scratch = scratch_create();
    struct error err;
    char *path = path_join(scratch.folder, "test.bin");
    static uint64_t values[SHAPES][ROWS];
    uint64_t seed = 2;
    struct column_writer *writer = column_writer_create(scratch.folder, "test.bin", &TEAM_OF_ONE);
    for (int i = 0; i < SHAPES * CODINGS; i++) {
        uint64_t *shape = values[i / CODINGS];
        struct new_column *column =
            column_writer_add(writer, (char[]){ (char)('A' + i), 0 }, (unsigned)i % CODINGS,
                              i % 3 ? CHUNK_ROWS : 1000);
        for (size_t row = 0; row < ROWS; row++) {
            if (i % CODINGS == 0)
                shape[row] = make_value(i / CODINGS, row ? shape[row - 1] : 0, &seed);
            column_append(column, shape[row]);
        }
    }
    assert_true(column_writer_finish(writer, false, &err));
    column_writer_destroy(writer);

    struct column_file *file = column_file_open(path, &err);
    for (int i = 0; i < SHAPES * CODINGS; i++) {
        struct column *column = column_file_find(file, (char[]){ (char)('A' + i), 0 });
        assert_int_equal(column->rows, ROWS);
        for (size_t row = ROWS; row-- > 0;)
            assert_int_equal(column_get(column, row), values[i / CODINGS][row]);
    }
    struct column *rising = column_file_find(file, (char[]){ 'A' + CODINGS + CODING_DELTA, 0 });
    for (int round = 0; round < 300; round++) {
        const uint64_t from = random_below(&seed, ROWS), wanted = random_below(&seed, ROWS + 500);
        const uint64_t to = from + random_below(&seed, ROWS + 1 - (uint32_t)from);
        uint64_t expected = from;
        while (expected < to && values[1][expected] < wanted)
            expected++;
        assert_int_equal(column_search(rising, from, to, wanted), expected);
    }
    assert_null(column_file_damage(file));
    column_get(rising, ROWS);
    assert_non_null(column_file_damage(file));
    column_file_close(file);
    free(path);
    scratch_destroy(&scratch);
}

/* Adds the same threads and contexts in an order that depends on `backwards`. */
static struct scratch small_database(bool backwards)
{
    static const char *const names[] = { "main", "solve", "read", "pack" };
    struct scratch scratch = scratch_create();
    const uint32_t label = merge_string(scratch.merge, "events");
    const uint32_t table = merge_table(
        scratch.merge,
        &(struct table){
            label, 0, 2, { { label, .type = FIELD_TIME }, { label, .type = FIELD_CONTEXT } } });
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t rank = backwards ? 2 - i : i;
        merge_begin_thread(scratch.merge, &(struct thread){ .rank = (int32_t)rank });
        merge_trace(scratch.merge, &(struct trace_record){ .context = TRACE_IDLE });
        for (uint32_t n = 1; n < 9; n++) {
            uint32_t context = 0;
            for (uint32_t depth = 0; depth <= n % 3; depth++)
                context = scratch_call(&scratch, context, names[(rank + n * depth) % 4], "a.c");
            merge_trace(scratch.merge, &(struct trace_record){ n * 10, context, 0, n + rank });
            merge_row(scratch.merge, table, (uint64_t[]){ n * 10, context });
        }
        merge_end_thread(scratch.merge);
        merge_track(scratch.merge, &(struct track){ .name = label },
                    (struct point[]){ { 5, rank }, { 50, 9 } }, 2);
    }
    profile_close(scratch_open(&scratch));
    return scratch;
}

static struct buffer contents(const char *folder, const char *name)
{
    struct error err;
    struct mapped_file file;
    struct buffer bytes = { 0 };
    char *path = path_join(folder, name);
    assert_true(file_map(&file, path, &err));
    buffer_add(&bytes, file.bytes, file.size);
    file_unmap(&file);
    free(path);
    return bytes;
}

static void the_order_of_input_does_not_matter(void **state)
{
    (void)state;
    struct scratch one = small_database(false), other = small_database(true);
    struct buffer a = contents(one.folder, "columns.bin"),
                  b = contents(other.folder, "columns.bin");
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.bytes, b.bytes, a.size);
    buffer_free(&a);
    buffer_free(&b);
    scratch_destroy(&one);
    scratch_destroy(&other);
}

/* All views as CSV, or NULL with `err` set. `noticed` tells whether the full check finds damage. */
static char *all_reports(const char *folder, struct error *err, bool *noticed)
{
    struct profile *profile = profile_open(folder, err);
    *noticed = true;
    if (!profile)
        return NULL;
    struct buffer out = { 0 };
    for (size_t i = 0; i < view_type_count; i++) {
        struct view *view = view_create(view_types[i], profile);
        report_csv(&out, view);
        view_destroy(view);
    }
    info_json(&out, profile);
    const bool failed = profile_damage(profile);
    if (failed) {
        *err = *profile_damage(profile);
        buffer_free(&out);
    }
    profile_check(profile);
    *noticed = profile_damage(profile);
    profile_close(profile);
    return failed ? NULL : buffer_text(&out);
}

static void expect_right_or_named(const char *folder, const char *path, const char *right)
{
    struct error err;
    bool noticed;
    char *answer = all_reports(folder, &err, &noticed);
    if (answer)
        assert_string_equal(answer, right);
    else
        assert_non_null(strstr(err.text, path));
    assert_true(noticed);
    free(answer);
}

/* Flips a bit of each byte, or all eight where no checksum covers it. Then cuts at each length. */
static void damage_every_byte(const char *folder, const char *name, const char *right,
                              size_t gap_start)
{
    struct buffer bytes = contents(folder, name);
    char *path = path_join(folder, name);
    const int fd = open(path, O_WRONLY);
    for (size_t at = 0; at < bytes.size; at++) {
        const bool is_bare = at < COLUMNS_MAGIC_SIZE || at - gap_start < GAP ||
                             at >= bytes.size - COLUMNS_FOOTER_SIZE;
        for (size_t bit = at; bit < at + (is_bare ? 8 : 1); bit++) {
            const uint8_t flipped = bytes.bytes[at] ^ 1 << bit % 8;
            assert_int_equal(pwrite(fd, &flipped, 1, (off_t)at), 1);
            expect_right_or_named(folder, path, right);
        }
        assert_int_equal(pwrite(fd, &bytes.bytes[at], 1, (off_t)at), 1);
    }
    for (size_t size = bytes.size; size-- > 0;) {
        assert_int_equal(ftruncate(fd, (off_t)size), 0);
        expect_right_or_named(folder, path, right);
    }
    assert_true(file_write_all(fd, bytes.bytes, bytes.size));
    close(fd);
    free(path);
    buffer_free(&bytes);
}

/* Puts one before the index, as a build by MPI ranks does. Returns where. */
static size_t insert_gap(const char *folder)
{
    struct error err;
    struct buffer old = contents(folder, "columns.bin"), new = { 0 };
    const size_t end = old.size - COLUMNS_FOOTER_SIZE;
    struct cursor footer = cursor_over(old.bytes + end, COLUMNS_FOOTER_SIZE);
    const size_t start = cursor_fixed(&footer, 8);
    buffer_add(&new, old.bytes, start);
    buffer_add(&new, (uint8_t[GAP]){ 0 }, GAP);
    buffer_add(&new, old.bytes + start, end - start);
    buffer_fixed(&new, start + GAP, 8);
    buffer_add(&new, footer.at, cursor_left(&footer));
    char *path = path_join(folder, "columns.bin");
    assert_true(file_replace(path, new.bytes, new.size, &err));
    free(path);
    buffer_free(&old);
    buffer_free(&new);
    return start;
}

static void damage_never_gives_a_wrong_number(void **state)
{
    (void)state;
    struct scratch scratch = small_database(false);
    const size_t gap_start = insert_gap(scratch.folder);
    struct error err;
    bool noticed;
    char *right = all_reports(scratch.folder, &err, &noticed);
    assert_false(noticed);
    damage_every_byte(scratch.folder, "manifest.xml", right, 0);
    damage_every_byte(scratch.folder, "columns.bin", right, gap_start);
    free(right);
    scratch_destroy(&scratch);
}

static void what_could_not_be_read_is_cut_or_not_written(void **state)
{
    (void)state;
    enum { LONG = 9 * 1024 * 1024, METRICS = 2500 };
    char *text = memset(memory_new(LONG + 1, 1), 'x', LONG);
    struct error err;
    for (unsigned count = 1; count <= METRICS; count += METRICS - 1) {
        struct scratch scratch = scratch_create();
        for (unsigned i = 0; i < count; i++)
            merge_metric(scratch.merge,
                         &(struct metric){ text + LONG - 1 - i, "", text, .total = 0 });
        merge_begin_thread(scratch.merge, &(struct thread){ 0 });
        merge_end_thread(scratch.merge);
        if (count == 1) {
            struct profile *profile = scratch_open(&scratch);
            assert_string_equal(profile_overview(profile)->metrics[1].description + 4093, "x..");
            profile_close(profile);
        } else {
            assert_false(merge_write(scratch.merge, false, &err));
            assert_non_null(strstr(err.text, "8 MiB"));
        }
        scratch_destroy(&scratch);
    }
    free(text);
}

static void too_many_rows_are_refused_before_any_is_written(void **state)
{
    (void)state;
    struct scratch scratch = scratch_create();
    const uint32_t label = merge_string(scratch.merge, "events");
    const uint32_t table =
        merge_table(scratch.merge, &(struct table){ label, 0, 1, { { .name = label } } });
    merge_begin_thread(scratch.merge, &(struct thread){ 0 });
    merge_row(scratch.merge, table, &(uint64_t){ 1 });
    merge_end_thread(scratch.merge);
    scratch.merge->row_counts[table] += MAX_TABLE_ROWS; /* to add them would take a minute */
    struct error err;
    assert_false(merge_write(scratch.merge, false, &err));
    assert_non_null(strstr(err.text, "2,147,483,648 rows in one table"));
    char *columns = path_join(scratch.folder, "columns.bin");
    assert_int_not_equal(access(columns, F_OK), 0);
    free(columns);
    scratch_destroy(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_give_back_what_was_written),
        cmocka_unit_test(the_order_of_input_does_not_matter),
        cmocka_unit_test(damage_never_gives_a_wrong_number),
        cmocka_unit_test(too_many_rows_are_refused_before_any_is_written),
        cmocka_unit_test(what_could_not_be_read_is_cut_or_not_written)
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

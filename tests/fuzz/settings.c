/*
 * A file of settings, and what prompts take: ranks, threads, a time, and the keys of a search.
 * What is read is written and read again alike. Applied to a small run, it gives the right total.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/pattern.h"
#include "common/text.h"
#include "db/merge/merge.h"
#include "db/query/lens_file.h"
#include "db/query/view.h"
#include "tests/fuzz/support.h"
#include "viewer/prompt.h"

enum { SETTINGS, RANKS, THREADS, TIME, KEYS, PARTS };
enum { THREAD_COUNT = 6, STEP_NS = 1000 };

/* Each is called by the one at half its position. */
static const char *const names[] = { "main",  "solve<int>(char*)", "force",  "MPI_Wait", "exp [m]",
                                     "größe", "odd\n\033[",        "\\x41 ?" };

static struct thread thread_of(uint32_t number)
{
    return (struct thread){ .rank = (int32_t)number / 2, .pid = 7, .number = number % 2 };
}

static uint64_t weight_of(uint32_t thread, size_t name)
{
    return (uint64_t)(name + 1) << 8 * thread;
}

static struct profile *open_run(void)
{
    static struct team alone = { .size = 1, .shares_memory = true };
    struct error err;
    uint32_t contexts[LENGTH(names)] = { 0 };
    FUZZ_EXPECT(file_make_folders(".run", &err));
    struct merge *merge = merge_create(".run", &alone, &err);
    merge_metric(merge, &(struct metric){ "cpu time", "s", "", .decimals = 9 });
    merge_metric(merge, &(struct metric){ " odd\\x41 =$1 ", "", "", .decimals = 0 });
    merge_span(merge, 0, LENGTH(names) * STEP_NS, "run");
    for (size_t i = 0; i < LENGTH(names); i++) {
        const struct scope scope = { .kind = KIND_FUNCTION, .name = merge_string(merge, names[i]) };
        contexts[i] =
            merge_context(merge, &(struct context){ .parent = contexts[i / 2],
                                                    .kind = KIND_FUNCTION,
                                                    .scope = merge_scope(merge, &scope) });
    }
    for (uint32_t number = 0; number < THREAD_COUNT; number++) {
        const struct thread thread = thread_of(number);
        merge_begin_thread(merge, &thread);
        merge_trace(merge, &(struct trace_record){ .context = TRACE_IDLE });
        for (size_t i = 0; i < LENGTH(names); i++)
            merge_trace(merge, &(struct trace_record){ (i + 1) * STEP_NS, contexts[i], 0,
                                                       weight_of(number, i) });
        merge_end_thread(merge);
    }
    FUZZ_EXPECT(merge_write(merge, false, &err));
    merge_destroy(merge);
    struct profile *profile = profile_open(".run", &err);
    FUZZ_EXPECT(profile);
    return profile;
}

static void expect_clean_lines(const char *path)
{
    struct mapped_file file;
    struct buffer clean = { 0 };
    FUZZ_EXPECT(file_map(&file, path, &(struct error){ 0 }));
    char *text = fuzz_text(file.bytes, file.size);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); clean.size = 0) {
        text_clean(&clean, line);
        FUZZ_EXPECT(strcmp(buffer_text(&clean), line) == 0);
    }
    free(text);
    buffer_free(&clean);
    file_unmap(&file);
}

static void write_and_read(const struct lens *lens, const struct overview *overview)
{
    struct lens again = { 0 }, named = { 0 };
    struct error err;
    if (!lens_file_write(lens, &(struct overview){ 0 }, "again", &err)) {
        FUZZ_EXPECT(strstr(err.text, "KiB") && !file_exists("again")); /* escapes take room */
        return;
    }
    expect_clean_lines("again");
    FUZZ_EXPECT(lens_file_read(&again, "again", &err) && again.count == lens->count);
    for (size_t i = 0; i < lens->count; i++) {
        const struct setting *a = &lens->settings[i], *b = &again.settings[i];
        FUZZ_EXPECT(a->kind == b->kind && a->is_off == b->is_off &&
                    strcmp(a->value, b->value) == 0);
    }
    if (lens_find(lens, SET_FORMULA, NULL) < lens->count)
        FUZZ_EXPECT(!lens_file_write(lens, overview, "again", &err) ||
                    lens_file_read(&named, "again", &err));
    lens_free(&again);
    lens_free(&named);
}

/* Of the threads that it has. */
static uint64_t true_total(const struct profile *profile)
{
    uint64_t total = 0;
    for (uint32_t thread = 0; thread < THREAD_COUNT; thread++)
        for (size_t i = 0; profile_has_thread(profile, thread) && i < LENGTH(names); i++)
            total += weight_of(thread, i);
    return total;
}

static void look_at(struct profile *profile, const struct lens *lens)
{
    struct view *view = view_create_with(view_type_named("top-down"), profile,
                                         &(struct view_options){ .lens = lens });
    struct walk walk = walk_start(view, view->root);
    for (struct row *row; (row = walk_next(&walk)); walk_descend(&walk, row)) {
        view_hot_child(view, row);
        for (uint32_t i = 0; i < view->derived_count; i++)
            FUZZ_EXPECT(!isinf(
                view_value(view, row, (struct sort){ .key = SORT_DERIVED, .index = i }).real));
    }
    const uint64_t total = view->root->values[value_index(0, INCLUSIVE)];
    FUZZ_EXPECT(profile_has_time(profile) ? total <= true_total(profile)
                                          : total == true_total(profile));
    FUZZ_EXPECT(profile_population(profile)->count <= THREAD_COUNT && !profile_damage(profile));
    walk_end(&walk);
    view_destroy(view);
}

static void apply(struct lens *lens, struct profile *run)
{
    struct error err = { "" };
    struct lens_fault fault;
    struct buffer words = { 0 };
    struct profile *filtered = lens_filter(lens, run),
                   *profile = lens_select(lens, filtered, &fault, &err);
    FUZZ_EXPECT(profile || (*err.text && !fault.formula));
    if (profile)
        look_at(profile, lens);
    lens_describe(lens, &words);
    lens_options(lens, true, &words);
    free(lens_remap(lens, "/src/a.c"));
    buffer_free(&words);
    profile_close(profile);
    profile_close(filtered);
}

static bool search(void *state, const struct prompt *prompt, size_t *position, struct error *err)
{
    (void)state, (void)err;
    struct pattern pattern;
    char *glob = glob_for(prompt->text);
    *position = 0;
    pattern_init(&pattern, prompt->text);
    FUZZ_EXPECT(pattern_likeness(&pattern, prompt->text) == LIKE_ITSELF &&
                pattern_matches(&pattern, prompt->text) && glob_matches(glob, prompt->text));
    for (size_t i = 0; i < LENGTH(names); i++)
        pattern_likeness(&pattern, names[i]);
    pattern_free(&pattern);
    free(glob);
    return false;
}

static void type(struct fuzz_part keys)
{
    struct prompt prompt = { 0 };
    prompt_open(&prompt, &(struct question){ .label = "/", .answer = search }, "", "");
    for (size_t i = 0; i < keys.size && keys.bytes[i] != '\r'; i++)
        prompt_key(&prompt, keys.bytes[i]);
    prompt_key(&prompt, '\r');
    prompt_free(&prompt);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    static struct profile *run;
    run = run ? run : open_run();
    struct fuzz_part parts[PARTS] = { 0 };
    struct lens lens = { 0 };
    struct error err;
    fuzz_unpack(bytes, size, parts, PARTS);
    fuzz_write("settings", parts[SETTINGS].bytes, parts[SETTINGS].size);
    if (lens_file_read(&lens, "settings", &err))
        write_and_read(&lens, profile_overview(run));
    else
        FUZZ_EXPECT(strncmp(err.text, "settings: ", strlen("settings: ")) == 0);
    for (size_t part = RANKS; part <= TIME; part++) {
        char *value = fuzz_text(parts[part].bytes, parts[part].size);
        lens_add(&lens, SET_RANK + (part - RANKS), value, &err);
        free(value);
    }
    apply(&lens, run);
    lens_free(&lens);
    type(parts[KEYS]);
}

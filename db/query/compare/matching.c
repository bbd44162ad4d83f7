#include "db/query/compare/matching.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/omp_format.h"
#include "db/query/compare/line_map.h"
#include "db/store/database.h"

static struct database *database_of(const struct matching *matching, uint32_t run)
{
    return profile_database(matching->profiles[run]);
}

uint32_t matching_file(struct matching *matching, uint32_t run, uint32_t file, bool is_apart)
{
    struct database *db = database_of(matching, run);
    char *name =
        memory_printf(is_apart && file ? "%s@%c" : "%s", database_string(db, file), 'A' + run);
    const uint32_t string = merge_string(matching->merge, name), known = matching->copied.count;
    struct buffer text = { 0 };
    bool is_newer;
    free(name);
    if (key_table_add(&matching->copied, &string) == known &&
        database_source(db, file, &text, &is_newer)) {
        char *path = memory_printf("%s/source-%" PRIu32, matching->folder, string);
        if (file_create(path, text.bytes, text.size, false, &(struct error){ 0 }))
            merge_source_file(matching->merge, string, path, false);
        free(path);
    }
    buffer_free(&text);
    return string;
}

struct line_map matching_lines(struct matching *matching, uint32_t run, uint32_t file,
                               uint32_t other_run, uint32_t other_file)
{
    const uint32_t known = matching->pairs.count,
                   pair = key_table_add(&matching->pairs,
                                        (uint32_t[]){ run, file, other_run, other_file });
    struct buffer texts[2] = { 0 };
    bool is_newer[2];
    matching->maps =
        memory_grow(matching->maps, &matching->map_capacity, pair + 1, sizeof *matching->maps);
    if (pair == known &&
        database_source(database_of(matching, run), file, &texts[0], &is_newer[0]) &&
        database_source(database_of(matching, other_run), other_file, &texts[1], &is_newer[1]) &&
        !is_newer[0] && !is_newer[1])
        matching->maps[pair] = line_map_create(&texts[0], &texts[1]);
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
    return matching->maps[pair];
}

/* Without what a compiler adds to a copy, and without the line by which a region is named. */
static void put_plain_name(struct buffer *out, const char *name, uint32_t line)
{
    static const char *const endings[] = { " [clone ", ".constprop.", ".isra.",     ".part.",
                                           ".cold",    ".llvm.",      ".lto_priv.", ".localalias" };
    size_t length = strlen(name);
    for (size_t i = 0; i < LENGTH(endings); i++) {
        const char *ending = strstr(name, endings[i]);
        length = ending && (size_t)(ending - name) < length ? (size_t)(ending - name) : length;
    }
    const char *place = strstr(name, " at ");
    char suffix[16];
    snprintf(suffix, sizeof suffix, ":%" PRIu32, line);
    if (place && path_has_suffix(name, suffix))
        length = strlen(name) - strlen(suffix);
    out->size = 0;
    for (size_t i = 0; i < length; i++) {
        buffer_add(out, name + i, 1);
        i += name[i] == '@' && name[i + 1 + strspn(name + i + 1, "0123456789")] == '}'
                 ? strspn(name + i + 1, "0123456789")
                 : 0;
    }
}

/* An inlined copy of a static function has no parameters in its name. */
static void cut_parameters(struct buffer *name)
{
    const char *text = buffer_text(name), *end = strrchr(text, ')');
    for (size_t depth = 0; end && end > text; end--) {
        depth += *end == ')' ? 1 : *end == '(' ? SIZE_MAX : 0;
        if (!depth) {
            name->size = (size_t)(end - text);
            return;
        }
    }
}

/* What it takes to tell the functions of one name apart, in any run. */
struct namesakes {
    bool by_parameters, by_file, by_module, by_line;
    uint32_t run_plus_one, first; /* the latest run that has the name, and its first such scope */
    uint32_t whole_plus_one;      /* the latest name that had parameters */
    uint32_t last_run, last_file; /* the first that was met */
};

struct names {
    struct string_table texts, full_texts;
    struct namesakes *list;
    size_t capacity;
    bool joins_regions; /* each is then known by its file and line alone */
    uint32_t *of_scope[MOST_COMPARED], *wholes[MOST_COMPARED];
};

static bool has_followed_regions(struct database *db)
{
    const char *kind = omp_frame_names[REGION_PARALLEL];
    for (uint32_t i = 1; i < database_scope_count(db); i++)
        if (strncmp(database_string(db, database_scope(db, i).name), kind, strlen(kind)) == 0)
            return true;
    return false;
}

/* Whether some runs name regions as omptp does, and others only for the compiler's functions. */
static bool mixes_region_names(const struct matching *matching)
{
    uint32_t count = 0;
    for (uint32_t run = 0; run < matching->count; run++)
        count += has_followed_regions(database_of(matching, run));
    return count && count < matching->count;
}

static void survey_names(struct matching *matching, uint32_t run, struct names *names)
{
    struct database *db = database_of(matching, run);
    struct buffer name = { 0 };
    names->wholes[run] = memory_new(database_scope_count(db), sizeof(uint32_t));
    names->of_scope[run] = memory_new(database_scope_count(db), sizeof(uint32_t));
    for (uint32_t i = 1; i < database_scope_count(db); i++) {
        const struct scope scope = database_scope(db, i);
        if (scope.kind != KIND_FUNCTION)
            continue;
        put_plain_name(&name, database_string(db, scope.name), scope.line);
        if (names->joins_regions && path_has_suffix(buffer_text(&name), "{OpenMP region@}")) {
            name.size = 0;
            buffer_printf(&name, "%s at %s", omp_frame_names[REGION_PARALLEL],
                          path_base(database_string(db, scope.file)));
        }
        const uint32_t whole = names->wholes[run][i] =
            string_table_add(&names->full_texts, buffer_text(&name));
        cut_parameters(&name);
        const uint32_t number = names->of_scope[run][i] =
            string_table_add(&names->texts, buffer_text(&name));
        names->list = memory_grow(names->list, &names->capacity, number + 1, sizeof *names->list);
        struct namesakes *all = &names->list[number];
        if (!all->run_plus_one)
            *all = (struct namesakes){ .last_run = run, .last_file = scope.file };
        if (all->run_plus_one != run + 1)
            all->first = i;
        all->run_plus_one = run + 1;
        const struct scope first = database_scope(db, all->first);
        const bool has_parameters = strcmp(names->full_texts.texts[whole], buffer_text(&name)) != 0;
        all->by_parameters |=
            has_parameters && all->whole_plus_one && all->whole_plus_one != whole + 1;
        all->whole_plus_one = has_parameters ? whole + 1 : all->whole_plus_one;
        if (names->wholes[run][all->first] != whole)
            continue;
        if (strcmp(path_base(database_string(db, first.file)),
                   path_base(database_string(db, scope.file))) != 0)
            all->by_file = true;
        else if (first.module != scope.module)
            all->by_module = true;
        else if (first.line != scope.line)
            all->by_line = true;
    }
    buffer_free(&name);
}

static uint32_t copy_string(struct matching *matching, struct database *db, uint32_t string)
{
    return merge_string(matching->merge, database_string(db, string));
}

static uint32_t find_function(struct matching *matching, uint32_t run, const struct scope *scope,
                              uint32_t name, const struct namesakes *all)
{
    struct database *db = database_of(matching, run);
    const struct line_map map =
        all->by_line && run != all->last_run
            ? matching_lines(matching, run, scope->file, all->last_run, all->last_file)
            : (struct line_map){ 0 };
    const uint32_t line = scope->line <= map.count && map.lines ? map.lines[scope->line] : 0;
    return key_table_add(
        &matching->function_keys,
        (uint32_t[]){
            name,
            all->by_file
                ? merge_string(matching->merge, path_base(database_string(db, scope->file)))
                : 0,
            all->by_module ? copy_string(matching, db, database_module(db, scope->module).name) : 0,
            !all->by_line ? 0
            : line        ? line
                          : scope->line });
}

static void add_functions(struct matching *matching, uint32_t run, const struct names *names)
{
    struct database *db = database_of(matching, run);
    for (uint32_t i = 1; names->list && i < database_scope_count(db); i++) {
        struct scope scope = database_scope(db, i);
        if (scope.kind != KIND_FUNCTION)
            continue;
        const uint32_t name = names->of_scope[run][i],
                       number = matching->function_of[run][i] = find_function(
                           matching, run, &scope,
                           names->list[name].by_parameters ? ~names->wholes[run][i] : name,
                           &names->list[name]);
        matching->functions = memory_grow(matching->functions, &matching->function_capacity,
                                          number + 1, sizeof *matching->functions);
        struct common_function *function = &matching->functions[number];
        if (!function->scope) {
            const struct module module = database_module(db, scope.module);
            scope.name = copy_string(matching, db, scope.name);
            scope.file = matching_file(matching, run, scope.file, false);
            scope.module = merge_module(
                matching->merge, &(struct module){ copy_string(matching, db, module.name),
                                                   copy_string(matching, db, module.path), 0 });
            *function = (struct common_function){ merge_scope(matching->merge, &scope), run,
                                                  .original = i };
        }
        matching->scopes[run][i] = function->scope;
    }
}

void matching_run(struct matching *matching)
{
    struct names names = { .joins_regions = mixes_region_names(matching) };
    matching->function_keys.key_size = matching->pairs.key_size = 4 * sizeof(uint32_t);
    matching->copied.key_size = sizeof(uint32_t);
    for (uint32_t run = matching->count; run-- > 0;)
        survey_names(matching, run, &names);
    for (uint32_t run = matching->count; run-- > 0;) {
        const uint32_t count = database_scope_count(database_of(matching, run));
        matching->scopes[run] = memory_new(count, sizeof(uint32_t));
        matching->function_of[run] = memory_new(count, sizeof(uint32_t));
        add_functions(matching, run, &names);
        matching_add_pieces(matching, run);
        free(names.of_scope[run]);
        free(names.wholes[run]);
    }
    string_table_free(&names.texts);
    string_table_free(&names.full_texts);
    free(names.list);
}

void matching_free(struct matching *matching)
{
    for (uint32_t run = 0; run < matching->count; run++) {
        free(matching->scopes[run]);
        free(matching->function_of[run]);
    }
    for (uint32_t i = 0; i < matching->function_keys.count; i++)
        buffer_free(&matching->functions[i].loops);
    for (uint32_t i = 0; i < matching->pairs.count; i++)
        free(matching->maps[i].lines);
    free(matching->functions);
    free(matching->maps);
    key_table_free(&matching->function_keys);
    key_table_free(&matching->pairs);
    key_table_free(&matching->copied);
}

#include "db/query/compare/matching.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/omp_format.h"
#include "common/spelling.h"
#include "db/query/compare/line_map.h"
#include "db/query/compare/namesakes.h"
#include "db/store/database.h"

static struct database *database_of(const struct matching *matching, uint32_t run)
{
    return profile_database(matching->profiles[run]);
}

const char *matching_build(const struct matching *matching, uint32_t run, uint32_t function)
{
    struct database *db = database_of(matching, run);
    return database_string(db, database_module(db, database_scope(db, function).module).id);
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

/* `.cold` ends a name, and `.part.` has a number: other languages have such words between dots. */
static const char *find_ending(const char *name, const char *ending)
{
    const size_t length = strlen(ending);
    for (const char *at = name; (at = strstr(at, ending)); at++)
        if (*ending == ' ' ||
            (ending[length - 1] == '.'
                 ? isdigit((unsigned char)at[length])
                 : !at[length] || at[length] == ' ' ||
                       (at[length] == '.' && isdigit((unsigned char)at[length + 1]))))
            return at;
    return NULL;
}

/* Without what a compiler adds to a copy, and without the line by which a region is named. */
static size_t plain_length(const char *name, uint32_t line)
{
    static const char *const endings[] = { " [clone ", ".constprop.", ".isra.",     ".part.",
                                           ".cold",    ".llvm.",      ".lto_priv.", ".localalias" };
    size_t length = strlen(name);
    for (size_t i = 0; i < LENGTH(endings); i++) {
        const char *ending = find_ending(name, endings[i]);
        length = ending && (size_t)(ending - name) < length ? (size_t)(ending - name) : length;
    }
    const char *place = strstr(name, " at ");
    char suffix[16];
    snprintf(suffix, sizeof suffix, ":%" PRIu32, line);
    return place && path_has_suffix(name, suffix) ? strlen(name) - strlen(suffix) : length;
}

/*
 * What it takes to tell the functions of one name apart, in any run. A name without parameters, as
 * a static function has where it is inlined, stands for all its overloads.
 */
struct distinction {
    bool by_parameters, by_file, by_module, by_line;
    uint32_t whole_plus_one; /* the latest name that had parameters */
};

struct names {
    struct string_table texts; /* with and without parameters */
    struct distinction *list;  /* by text */
    size_t capacity;
    bool joins_regions; /* each is then known by its file and line alone */
    uint32_t *of_scope[MOST_COMPARED], *wholes[MOST_COMPARED];
    struct file_names files[MOST_COMPARED];
    struct key_table groups;                /* name, file and module */
    struct buffer namesakes[MOST_COMPARED]; /* struct namesake */
    uint32_t namesake_count;
};

static void list_files(struct database *db, struct file_names *names)
{
    names->files = memory_new(database_scope_count(db), sizeof *names->files);
    for (uint32_t i = 1; i < database_scope_count(db); i++) {
        const struct scope scope = database_scope(db, i);
        if (scope.kind == KIND_FUNCTION)
            names->files[string_table_add(&names->bases,
                                          path_base(database_string(db, scope.file)))] = scope.file;
    }
}

/* The name as no edit elsewhere changes it. Returns how many places were taken out of it. */
static size_t put_plain_name(struct buffer *out, struct database *db, const struct scope *scope,
                             const struct names *names, uint32_t run, struct name_place *places)
{
    const char *name = database_string(db, scope->name);
    out->size = 0;
    const size_t count = namesakes_cut_places(out, name, plain_length(name, scope->line),
                                              scope->file, &names->files[run], places);
    if (!names->joins_regions || !path_has_suffix(buffer_text(out), "{OpenMP region@}"))
        return count;
    out->size = 0;
    buffer_printf(out, "%s at %s", omp_frame_names[REGION_PARALLEL],
                  path_base(database_string(db, scope->file)));
    memset(places, 0, count * sizeof *places);
    return 0;
}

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

/* The functions of one run, by a name and as much of a place as the first word of the key says. */
struct sightings {
    struct key_table keys;
    uint32_t *firsts; /* by key: the value that it was first seen with, or VARIOUS */
    size_t capacity;
};

enum { VARIOUS = INT32_MAX };

struct sighting {
    enum { OF_FILE, OF_MODULE, OF_LINE, OF_WHOLE } subject;
    uint32_t name, file, module, line;
};

/* Returns whether it has been seen with another value. */
static bool varies(struct sightings *seen, struct sighting key, uint32_t value)
{
    const uint32_t known = seen->keys.count, number = key_table_add(&seen->keys, &key);
    seen->firsts = memory_grow(seen->firsts, &seen->capacity, number + 1, sizeof *seen->firsts);
    seen->firsts[number] = number == known || seen->firsts[number] == value ? value : VARIOUS;
    return seen->firsts[number] == VARIOUS;
}

static uint32_t survey_name(struct names *names, struct sightings *seen, const char *text,
                            uint32_t file, const struct scope *scope)
{
    const uint32_t name = string_table_add(&names->texts, text);
    names->list = memory_grow(names->list, &names->capacity, name + 1, sizeof *names->list);
    struct distinction *all = &names->list[name];
    all->by_file |= varies(seen, (struct sighting){ OF_FILE, name, 0, 0, 0 }, file);
    all->by_module |= varies(seen, (struct sighting){ OF_MODULE, name, file, 0, 0 }, scope->module);
    all->by_line |=
        varies(seen, (struct sighting){ OF_LINE, name, file, scope->module, 0 }, scope->line);
    return name;
}

/* An inlined copy belongs to the overload that is in its place. */
static void complete_names(struct database *db, uint32_t run, struct names *names,
                           const struct sightings *seen)
{
    for (uint32_t i = 1; i < database_scope_count(db); i++) {
        const struct scope scope = database_scope(db, i);
        if (scope.kind != KIND_FUNCTION || !scope.line)
            continue;
        const uint32_t number =
            key_table_find(&seen->keys, &(struct sighting){ OF_WHOLE, names->wholes[run][i],
                                                            scope.file, scope.module, scope.line });
        if (number != INTERN_MISSING && seen->firsts && seen->firsts[number] != VARIOUS)
            names->wholes[run][i] = seen->firsts[number];
    }
}

static void survey_names(struct matching *matching, uint32_t run, struct names *names)
{
    struct database *db = database_of(matching, run);
    struct sightings seen = { .keys.key_size = sizeof(struct sighting) };
    struct buffer text = { 0 };
    list_files(db, &names->files[run]);
    names->wholes[run] = memory_new(database_scope_count(db), sizeof(uint32_t));
    names->of_scope[run] = memory_new(database_scope_count(db), sizeof(uint32_t));
    for (uint32_t i = 1; i < database_scope_count(db); i++) {
        const struct scope scope = database_scope(db, i);
        if (scope.kind != KIND_FUNCTION)
            continue;
        const uint32_t file =
            string_table_find(&names->files[run].bases, path_base(database_string(db, scope.file)));
        put_plain_name(&text, db, &scope, names, run, (struct name_place[MOST_PLACES]){ 0 });
        const uint32_t whole = names->wholes[run][i] =
            survey_name(names, &seen, buffer_text(&text), file, &scope);
        text.size = spelling_before_parameters(buffer_text(&text));
        const uint32_t name = names->of_scope[run][i] =
            survey_name(names, &seen, buffer_text(&text), file, &scope);
        if (name == whole)
            continue;
        struct distinction *all = &names->list[name];
        all->by_parameters |= all->whole_plus_one && all->whole_plus_one != whole + 1;
        all->whole_plus_one = whole + 1;
        varies(&seen, (struct sighting){ OF_WHOLE, name, scope.file, scope.module, scope.line },
               whole);
    }
    complete_names(db, run, names, &seen);
    key_table_free(&seen.keys);
    free(seen.firsts);
    buffer_free(&text);
}

/* With its parameters only if they are needed. */
static uint32_t name_of(const struct names *names, uint32_t run, uint32_t function)
{
    const uint32_t name = names->of_scope[run][function];
    return names->list[name].by_parameters ? names->wholes[run][function] : name;
}

static uint32_t copy_string(struct matching *matching, struct database *db, uint32_t string)
{
    return merge_string(matching->merge, database_string(db, string));
}

static uint32_t find_group(struct matching *matching, uint32_t run, uint32_t function,
                           struct names *names)
{
    struct database *db = database_of(matching, run);
    const struct scope scope = database_scope(db, function);
    const uint32_t name = name_of(names, run, function);
    const struct distinction *all = &names->list[name];
    return key_table_add(
        &names->groups,
        (uint32_t[]){
            name,
            all->by_file ? merge_string(matching->merge, path_base(database_string(db, scope.file)))
                         : 0,
            all->by_module ? copy_string(matching, db, database_module(db, scope.module).name)
                           : 0 });
}

static void find_functions(struct matching *matching, uint32_t run, struct names *names)
{
    struct database *db = database_of(matching, run);
    struct buffer name = { 0 }, *list = &names->namesakes[run];
    for (uint32_t i = 1; names->list && i < database_scope_count(db); i++) {
        const struct scope scope = database_scope(db, i);
        if (scope.kind != KIND_FUNCTION)
            continue;
        struct namesake own = { find_group(matching, run, i, names), .scope = i };
        size_t count = put_plain_name(&name, db, &scope, names, run, own.places);
        if (names->list[name_of(names, run, i)].by_line)
            own.places[count++] = (struct name_place){ scope.file, .line = scope.line };
        if (count)
            buffer_add(list, &own, sizeof own);
        else
            matching->function_of[run][i] =
                key_table_add(&matching->function_keys, (uint32_t[]){ own.group, 0 });
    }
    buffer_free(&name);
    namesakes_pair(matching, names->namesakes, run, &names->namesake_count);
    const struct namesake *all = (const struct namesake *)list->bytes;
    for (size_t i = 0; i < list->size / sizeof *all; i++)
        matching->function_of[run][all[i].scope] =
            key_table_add(&matching->function_keys, (uint32_t[]){ all[i].group, all[i].number });
}

static void add_functions(struct matching *matching, uint32_t run)
{
    struct database *db = database_of(matching, run);
    for (uint32_t i = 1; i < database_scope_count(db); i++) {
        struct scope scope = database_scope(db, i);
        if (scope.kind != KIND_FUNCTION)
            continue;
        struct common_function *function = &matching->functions[matching->function_of[run][i]];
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
    struct names names = { .joins_regions = mixes_region_names(matching),
                           .groups.key_size = 3 * sizeof(uint32_t) };
    matching->function_keys.key_size = 2 * sizeof(uint32_t);
    matching->pairs.key_size = 4 * sizeof(uint32_t);
    matching->copied.key_size = sizeof(uint32_t);
    for (uint32_t run = matching->count; run-- > 0;)
        survey_names(matching, run, &names);
    for (uint32_t run = matching->count; run-- > 0;) {
        const uint32_t count = database_scope_count(database_of(matching, run));
        matching->scopes[run] = memory_new(count, sizeof(uint32_t));
        matching->function_of[run] = memory_new(count, sizeof(uint32_t));
        find_functions(matching, run, &names);
        free(names.of_scope[run]);
        free(names.wholes[run]);
        free(names.files[run].files);
        string_table_free(&names.files[run].bases);
    }
    for (uint32_t run = 0; run < matching->count; run++)
        buffer_free(&names.namesakes[run]);
    key_table_free(&names.groups);
    string_table_free(&names.texts);
    free(names.list);
    matching_pair_leftovers(matching);
    matching->functions = memory_new(matching->function_keys.count, sizeof *matching->functions);
    for (uint32_t run = matching->count; run-- > 0;) {
        add_functions(matching, run);
        matching_add_pieces(matching, run);
    }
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

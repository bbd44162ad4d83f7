#include "db/sources/hpctoolkit/experiment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/xml_reader.h"
#include "db/sources/hpctoolkit/copies.h"
#include "db/sources/limits.h"

#define NOT_READ UINT32_MAX
#define SIX_DIGITS 1.1e-5 /* what a value and its children's may be off by, together */

enum listing { METRICS, MODULES, FILES, PROCEDURES, TABLES };
enum { NAMES_IN_NOTE = 6 };

/* From the ids of a table to metrics of the tree, or to modules and strings of the merge. */
struct dictionary {
    struct string_table ids;
    uint32_t *meanings;
    size_t capacity;
};

struct reader {
    struct experiment *experiment;
    struct hpc_tree *tree;
    struct merge *merge;
    struct xml_reader *xml;
    struct copies copies;
    struct dictionary tables[TABLES];
    struct string_table metric_names; /* numbered as the tree's metrics */
    struct string_table unread;       /* names of metrics */
    bool has_root, has_profile, has_trace;
    size_t skipped_depth; /* inside an element that is not read */
    struct level {
        uint32_t node;
        uint32_t file; /* of the lines in it */
    } * levels;
    size_t depth, level_capacity;
};

static const char *attribute(const struct reader *reader, const char *name)
{
    return xml_attribute(reader->xml, name);
}

static bool is(const char *text, const char *wanted)
{
    return strcmp(text, wanted) == 0;
}

static void define(struct reader *reader, enum listing table, uint32_t meaning)
{
    struct dictionary *dictionary = &reader->tables[table];
    const uint32_t number = string_table_add(&dictionary->ids, attribute(reader, "i"));
    dictionary->meanings =
        memory_grow(dictionary->meanings, &dictionary->capacity, number + 1, sizeof meaning);
    dictionary->meanings[number] = meaning;
}

static uint32_t meaning_of(struct reader *reader, enum listing table, const char *name)
{
    if (table == MODULES)
        return site_module(reader->merge, name);
    if (table == FILES && (strstr(name, "<unknown file>") || is(name, "~unknown-file~")))
        return 0;
    return merge_string(reader->merge, name);
}

/* An attribute holds an id of the table, or in a file without that table, the name itself. */
static uint32_t look_up(struct reader *reader, enum listing table, const char *attribute_name)
{
    static const char *const nouns[] = { "metric", "module", "file", "procedure" };
    const struct dictionary *dictionary = &reader->tables[table];
    const char *text = attribute(reader, attribute_name);
    const uint32_t number = string_table_find(&dictionary->ids, text);
    if (number != INTERN_MISSING)
        return dictionary->meanings[number];
    if (table != METRICS && (!dictionary->ids.count || !*text || text[strspn(text, "0123456789")]))
        return meaning_of(reader, table, text);
    xml_reject(reader->xml, "there is no %s with the id '%.40s'", nouns[table], text);
    return table == METRICS ? NOT_READ : 0;
}

/* Means, extremes and formulas do not add up along calls. */
static bool is_statistic(const struct reader *reader, const char *name)
{
    static const char *const marks[] = { ":Mean",   ":Min",     ":Max",   ":StdDev",  ":CfVar",
                                         ":%CfVar", ":RStdDev", ":accum", ":num-src", "-sources" };
    for (size_t i = 0; i < LENGTH(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return is(attribute(reader, "v"), "derived");
}

/* The caller frees it. */
static char *metric_name(const struct reader *reader)
{
    char *name = memory_string(attribute(reader, "n"));
    if (path_has_suffix(name, " (I)") || path_has_suffix(name, " (E)"))
        name[strlen(name) - strlen(" (I)")] = '\0';
    return name;
}

static uint32_t add_metric(struct reader *reader, const char *name, uint32_t passes)
{
    const char *description = attribute(reader, "md");
    if (reader->tree->metric_count == MAX_METRICS)
        xml_reject(reader->xml, "there are more than %d metrics", MAX_METRICS);
    if (strlen(name) > LONGEST_METRIC_NAME)
        xml_reject(reader->xml, "a metric's name is longer than %d bytes", LONGEST_METRIC_NAME);
    /* A second metric of one name only keeps the numbers in step. */
    char *key = string_table_find(&reader->metric_names, name) == INTERN_MISSING
                    ? memory_string(name)
                    : memory_printf("\n%zu", reader->tree->metric_count);
    string_table_add(&reader->metric_names, key);
    free(key);
    return hpc_tree_add_metric(
        reader->tree,
        &(struct hpc_metric){ name, *description ? description : "from an HPCToolkit database",
                              .passes = passes, .rounding = SIX_DIGITS });
}

static void read_metric(struct reader *reader)
{
    char *name = metric_name(reader);
    const char *type = attribute(reader, "t"), *kind = attribute(reader, "v");
    const bool is_raw = !*kind || is(kind, "raw"); /* as measured, with nothing added up yet */
    uint32_t metric = NOT_READ;
    if (is_statistic(reader, name) || (!is_raw && !is(type, "inclusive"))) {
        if (!is(type, "exclusive") || !*attribute(reader, "partner"))
            string_table_add(&reader->unread, name);
    } else if (!is(type, "exclusive") || !*attribute(reader, "partner")) {
        metric = add_metric(reader, name,
                            is(type, "inclusive") && !is_raw ? PASSES_ALWAYS : PASSES_NEVER);
    }
    define(reader, METRICS, metric);
    free(name);
}

static void read_column(struct reader *reader)
{
    struct experiment *experiment = reader->experiment;
    struct thread_column column;
    if (!is(attribute(reader, "t"), "inclusive") &&
        !path_has_suffix(attribute(reader, "n"), " (I)"))
        return;
    if (!cli_number(attribute(reader, "db-id"), 0, UINT32_MAX, &column.position)) {
        xml_reject(reader->xml, "a MetricDB has no valid db-id");
        return;
    }
    char *glob = memory_string(attribute(reader, "db-glob")); /* as in 2.*.metric-db */
    glob[strcspn(glob, "*?[")] = '\0';
    column.prefix = merge_string(reader->merge, glob);
    free(glob);
    char *name = metric_name(reader), *summed = memory_printf("%s:Sum", name);
    column.metric = string_table_find(&reader->metric_names, summed);
    if (column.metric == INTERN_MISSING)
        column.metric = string_table_find(&reader->metric_names, name);
    if (column.metric == INTERN_MISSING)
        column.metric = add_metric(reader, name, PASSES_ALWAYS);
    for (size_t i = 0; i < experiment->column_count; i++)
        if (experiment->columns[i].metric == column.metric ||
            (experiment->columns[i].position == column.position &&
             experiment->columns[i].prefix == column.prefix))
            xml_reject(reader->xml, "two MetricDB elements have the same name or db-id");
    experiment->columns = memory_grow(experiment->columns, &experiment->column_capacity,
                                      experiment->column_count + 1, sizeof column);
    experiment->columns[experiment->column_count++] = column;
    free(summed);
    free(name);
}

static void read_value(struct reader *reader)
{
    const char *text = attribute(reader, "v");
    char *end;
    const struct hpc_value value = { reader->levels[reader->depth - 1].node,
                                     look_up(reader, METRICS, "n"), strtod(text, &end) };
    if (value.metric == NOT_READ)
        return;
    if (reader->depth <= 2) /* only sums reach the outermost frames, whatever the table says */
        reader->tree->metrics[value.metric].passes = PASSES_ALWAYS;
    if (!*text || *end || !isfinite(value.value))
        xml_reject(reader->xml, "the value '%.40s' is not a number", text);
    else
        hpc_tree_add_value(reader->tree, value);
}

static void descend(struct reader *reader, struct level level)
{
    reader->levels =
        memory_grow(reader->levels, &reader->level_capacity, reader->depth + 1, sizeof level);
    reader->levels[reader->depth++] = level;
}

/* A nameless inlined procedure only says that the lines in it are of another file. */
static struct site place_procedure(struct reader *reader, struct site site, struct scope code,
                                   bool is_frame)
{
    code.name = look_up(reader, PROCEDURES, "n");
    code.module = look_up(reader, MODULES, "lm");
    if (!is_frame && (!code.name || is(merge_text(reader->merge, code.name), "<inline>")))
        return site_line(reader->merge, site, code.file, code.line);
    if (!code.name)
        code.name = merge_string(reader->merge, UNKNOWN_FUNCTION);
    if (!is_frame && !code.module)
        code.module = site.module;
    return site_call(reader->merge, site, is_frame ? KIND_FUNCTION : KIND_INLINE, code);
}

static void read_node(struct reader *reader, const char *element)
{
    const struct level outer = reader->levels[reader->depth - 1];
    const char *address = attribute(reader, "v");
    const bool is_frame = is(element, "PF");
    const struct scope code = {
        .file = *attribute(reader, "f") || is_frame ? look_up(reader, FILES, "f") : outer.file,
        .line = (uint32_t)strtoul(attribute(reader, "l"), NULL, 10),
        .address = strtoull(address + strspn(address, "{["), NULL, 16),
    };
    struct hpc_node node = { .parent = outer.node,
                             .passes = PASSES_ALWAYS,
                             .id = (uint32_t)strtoul(attribute(reader, "i"), NULL, 10),
                             .site = reader->tree->nodes[outer.node].site };
    if (is(element, "L"))
        node.site = site_loop(reader->merge, node.site, code.file, code.line, code.address);
    else if (is(element, "S") || is(element, "C"))
        node.site = site_line(reader->merge, node.site, code.file, code.line);
    else
        node.site = place_procedure(reader, node.site, code, is_frame);
    descend(reader, (struct level){ hpc_tree_add_node(reader->tree, &node), code.file });
}

static void skip(struct reader *reader, const char *what)
{
    merge_note(reader->merge, "experiment.xml holds %s, which was not read", what);
    reader->skipped_depth = 1;
}

static void start_data(struct reader *reader, const char *element)
{
    static const char *const nodes[] = { "PF", "Pr", "A", "L", "C", "S" };
    for (size_t i = 0; i < LENGTH(nodes); i++) {
        if (is(element, nodes[i])) {
            read_node(reader, element);
            return;
        }
    }
    if (is(element, "M"))
        read_value(reader);
    else
        merge_note(reader->merge, "experiment.xml holds <%.40s> elements, which were not read",
                   element);
    reader->skipped_depth = 1;
}

static void start_root(struct reader *reader, const char *element)
{
    const char *version = attribute(reader, "version");
    reader->has_root = true;
    if (!is(element, "HPCToolkitExperiment"))
        xml_reject(reader->xml, "<%.40s> is not the experiment.xml of an HPCToolkit database",
                   element);
    else if (strtol(version, NULL, 10) > 2)
        xml_reject(reader->xml,
                   "it has format version %.20s, but only those up to 2 can be read\n"
                   "run a current hpcprof on the measurements",
                   version);
}

static void start_header(struct reader *reader, const char *element)
{
    const char *name = attribute(reader, "n");
    if (is(element, "Header")) {
        reader->experiment->title = merge_string(reader->merge, name);
    } else if (is(element, "Metric")) {
        read_metric(reader);
    } else if (is(element, "MetricDB")) {
        read_column(reader);
    } else if (is(element, "LoadModule") || is(element, "Procedure")) {
        const enum listing table = *element == 'L' ? MODULES : PROCEDURES;
        define(reader, table, meaning_of(reader, table, name));
    } else if (is(element, "File")) {
        const uint32_t file = meaning_of(reader, FILES, name);
        define(reader, FILES, file);
        if (file && reader->copies.folder)
            copies_add(&reader->copies, file, name);
    } else if (is(element, "TraceDB")) {
        reader->has_trace = true;
        skip(reader, "a trace");
    } else if (is(element, "SecFlatProfile")) {
        skip(reader, "a flat profile");
    } else if (is(element, "SecCallPathProfile") && reader->has_profile) {
        skip(reader, "more than one profile of call paths");
    } else if (is(element, "SecCallPathProfileData")) {
        reader->has_profile = true;
        descend(reader, (struct level){ 0 });
    }
}

static void on_start(void *opaque, struct xml_reader *xml, const char *element)
{
    struct reader *reader = opaque;
    reader->xml = xml;
    if (reader->skipped_depth)
        reader->skipped_depth++;
    else if (!reader->has_root)
        start_root(reader, element);
    else if (reader->depth)
        start_data(reader, element);
    else
        start_header(reader, element);
}

static void on_end(void *opaque, const char *element)
{
    (void)element;
    struct reader *reader = opaque;
    if (reader->skipped_depth)
        reader->skipped_depth--;
    else if (reader->depth)
        reader->depth--;
}

static bool read_elements(struct reader *reader, struct stream *stream, const char *name,
                          struct error *err)
{
    static const struct xml_rules rules = { .levels = DEEPEST_PATH,
                                            .most_attributes = 256,
                                            .longest_tag_kib = LONGEST_NAME / 1024,
                                            .allows_document_type = true };
    struct xml_reader *xml =
        xml_reader_create(&rules, (struct xml_handler){ on_start, on_end, reader });
    size_t size;
    const char *block;
    while ((block = stream_block(stream, &size)) && xml_reader_feed(xml, block, size))
        stream_weigh(stream, xml_element_count(xml));
    const struct xml_outcome end = xml_reader_finish(xml);
    if (stream_failure(stream) && !block)
        return error_set(err, "%s", stream_failure(stream)->text);
    return !*end.fault || error_set(err, "%s: line %d: %s%s", name, end.line, end.fault,
                                    end.is_malformed ? "\ncopy the file again" : "");
}

static void add_notes(const struct reader *reader)
{
    struct buffer names = { 0 };
    for (uint32_t i = 0; i < reader->unread.count && i < NAMES_IN_NOTE; i++)
        buffer_printf(&names, "%s'%.100s'", i ? ", " : "", reader->unread.texts[i]);
    if (reader->unread.count > NAMES_IN_NOTE)
        buffer_printf(&names, " and %u more", reader->unread.count - NAMES_IN_NOTE);
    if (names.size)
        merge_note(reader->merge, "metrics that do not add up along calls were not read: %s",
                   buffer_text(&names));
    buffer_free(&names);
    if (!reader->has_trace)
        merge_note(reader->merge, "the database has no trace, so there is no timeline");
    copies_note(&reader->copies);
}

bool experiment_read(struct experiment *experiment, struct merge *merge, struct stream *stream,
                     const char *name, const char *folder, struct error *err)
{
    *experiment = (struct experiment){ 0 };
    hpc_tree_init(&experiment->tree, merge);
    struct reader reader = { .experiment = experiment,
                             .tree = &experiment->tree,
                             .merge = merge,
                             .copies = { merge, folder, 0 } };
    const bool ok =
        read_elements(&reader, stream, name, err) &&
        (reader.has_profile ||
         error_set(err, "%s: has no profile of call paths; a flat one is not read", name));
    add_notes(&reader);
    for (int i = 0; i < TABLES; i++) {
        string_table_free(&reader.tables[i].ids);
        free(reader.tables[i].meanings);
    }
    string_table_free(&reader.metric_names);
    string_table_free(&reader.unread);
    free(reader.levels);
    return ok;
}

void experiment_free(struct experiment *experiment)
{
    hpc_tree_free(&experiment->tree);
    free(experiment->columns);
}

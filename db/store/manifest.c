#include "db/store/manifest.h"

#include <inttypes.h>
#include <libxml/tree.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/xml_reader.h"
#include "db/store/column_reader.h"
#include "db/store/schema.h"

#define ROOT_ELEMENT "tview-database"

enum { LARGEST_MANIFEST = 8 * 1024 * 1024, MOST_ELEMENTS = 16384 };

static const struct {
    const char *name;
    size_t offset;
} counts[] = {
    { "start", offsetof(struct overview, start) },
    { "duration", offsetof(struct overview, duration) },
    { "ranks", offsetof(struct overview, ranks) },
    { "threads", offsetof(struct overview, threads) },
    { "contexts", offsetof(struct overview, contexts) },
    { "samples", offsetof(struct overview, samples) },
    { "partial-stacks", offsetof(struct overview, partial_stacks) },
    { "lost-samples", offsetof(struct overview, lost_samples) },
    { "trace-records", offsetof(struct overview, trace_records) },
    { "trace-kind", offsetof(struct overview, trace_kind) },
    { "hidden-metrics", offsetof(struct overview, hidden_metrics) },
    { "has-gaps", offsetof(struct overview, has_gaps) },
};

static void set_text(xmlNode *element, const char *name, const char *text)
{
    struct buffer clean = { 0 };
    text_clean(&clean, text);
    if (!element || !xmlNewProp(element, BAD_CAST name, BAD_CAST buffer_text(&clean)))
        memory_exhausted();
    buffer_free(&clean);
}

static void set_number(xmlNode *element, const char *name, uint64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    set_text(element, name, digits);
}

void manifest_format(struct buffer *out, const struct overview *overview)
{
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    xmlNode *root = xmlNewNode(NULL, BAD_CAST ROOT_ELEMENT);
    xmlDocSetRootElement(document, root);
    set_number(root, "version", DATABASE_VERSION);
    xmlNode *run = xmlNewChild(root, NULL, BAD_CAST "run", NULL);
    set_text(run, "command", overview->command);
    set_text(run, "origin", overview->origin);
    for (size_t i = 0; i < LENGTH(counts); i++)
        set_number(run, counts[i].name,
                   *(const uint64_t *)((const char *)overview + counts[i].offset));
    for (size_t i = 0; i < overview->metric_count; i++) {
        const struct metric *metric = &overview->metrics[i];
        xmlNode *element = xmlNewChild(root, NULL, BAD_CAST "metric", NULL);
        set_text(element, "name", metric->name);
        set_text(element, "unit", metric->unit);
        set_number(element, "decimals", metric->decimals);
        set_number(element, "total", metric->total);
        set_text(element, "description", metric->description);
        if (metric->is_untraced)
            set_number(element, "untraced", 1);
        if (metric->run_set)
            set_number(element, "run-set", metric->run_set);
        if (metric->counts_samples) {
            set_number(element, "samples", metric->samples);
            set_number(element, "sampled", metric->sampled);
        }
    }
    for (size_t i = 0; i < overview->note_count; i++)
        set_text(xmlNewChild(root, NULL, BAD_CAST "note", NULL), "text", overview->notes[i]);
    xmlChar *text = NULL;
    int size = 0;
    xmlDocDumpFormatMemoryEnc(document, &text, &size, "UTF-8", 1);
    if (!text)
        memory_exhausted();
    buffer_add(out, text, (size_t)size);
    xmlFree(text);
    xmlFreeDoc(document);
}

struct parser {
    struct overview *overview;
    struct arena *arena;
    struct xml_reader *xml;
    struct buffer metrics, notes;
    const char *bad_attribute;
};

static const char *get_text(struct parser *parser, const char *name)
{
    if (!xml_has_attribute(parser->xml, name))
        parser->bad_attribute = name;
    const char *value = xml_attribute(parser->xml, name);
    return arena_string(parser->arena, value, strlen(value));
}

static uint64_t get_number(struct parser *parser, const char *name, uint64_t most)
{
    uint64_t number;
    if (cli_number(xml_attribute(parser->xml, name), 0, most, &number))
        return number;
    parser->bad_attribute = name;
    return 0;
}

static void read_run(struct parser *parser)
{
    struct overview *overview = parser->overview;
    overview->command = get_text(parser, "command");
    overview->origin = get_text(parser, "origin");
    for (size_t i = 0; i < LENGTH(counts); i++)
        *(uint64_t *)((char *)overview + counts[i].offset) =
            get_number(parser, counts[i].name, UINT64_MAX);
}

static void read_metric(struct parser *parser)
{
    struct metric metric = { 0 };
    metric.name = get_text(parser, "name");
    metric.unit = get_text(parser, "unit");
    metric.description = get_text(parser, "description");
    metric.decimals = (unsigned)get_number(parser, "decimals", MAX_DECIMALS);
    metric.total = get_number(parser, "total", UINT64_MAX);
    metric.is_untraced =
        xml_has_attribute(parser->xml, "untraced") && get_number(parser, "untraced", 1);
    if (xml_has_attribute(parser->xml, "run-set"))
        metric.run_set = (uint32_t)get_number(parser, "run-set", UINT32_MAX);
    if ((metric.counts_samples = xml_has_attribute(parser->xml, "samples"))) {
        metric.samples = get_number(parser, "samples", UINT64_MAX);
        metric.sampled = get_number(parser, "sampled", UINT64_MAX);
    }
    buffer_add(&parser->metrics, &metric, sizeof metric);
    parser->overview->metric_count++;
}

static void read_note(struct parser *parser)
{
    const char *text = get_text(parser, "text");
    buffer_add(&parser->notes, &text, sizeof text);
    parser->overview->note_count++;
}

static void read_root(struct parser *parser, const char *name)
{
    if (strcmp(name, ROOT_ELEMENT) != 0) {
        xml_reject(parser->xml, "its root is not <" ROOT_ELEMENT ">");
        return;
    }
    parser->overview->format_version = (unsigned)get_number(parser, "version", INT32_MAX);
    if (parser->overview->format_version > DATABASE_VERSION)
        xml_stop(parser->xml);
}

static void on_element(void *state, struct xml_reader *xml, const char *name)
{
    if (xml_element_count(xml) == MOST_ELEMENTS)
        xml_reject(xml, "it has more than %d elements", MOST_ELEMENTS);
    else if (xml_depth(xml) == 0)
        read_root(state, name);
    else if (xml_depth(xml) > 1)
        return;
    else if (strcmp(name, "run") == 0)
        read_run(state);
    else if (strcmp(name, "metric") == 0)
        read_metric(state);
    else if (strcmp(name, "note") == 0)
        read_note(state);
}

/* Empties the list. */
static void *move_to_arena(struct arena *arena, struct buffer *list)
{
    void *items = memcpy(arena_new(arena, list->size), buffer_text(list), list->size);
    buffer_free(list);
    return items;
}

/* The name of what cannot be right, or NULL. */
static const char *find_nonsense(const struct overview *overview)
{
    const size_t shown = overview->metric_count - overview->hidden_metrics;
    if (!overview->command || !overview->metric_count)
        return overview->command ? "metric" : "run";
    if (overview->hidden_metrics >= overview->metric_count)
        return "hidden-metrics";
    for (size_t i = shown; i < overview->metric_count; i++)
        if (overview->metrics[i].total)
            return "hidden-metrics";
    return !overview->format_version                                 ? "version"
           : overview->start > INT64_MAX                             ? "start"
           : overview->duration > INT64_MAX                          ? "duration"
           : !overview->ranks || overview->ranks > overview->threads ? "ranks"
           : overview->trace_kind > TRACE_OF_STATES                  ? "trace-kind"
           : overview->has_gaps > 1                                  ? "has-gaps"
                                                                     : NULL;
}

bool manifest_parse(struct overview *overview, struct arena *arena, const void *bytes, size_t size,
                    const char *path, struct error *err)
{
    *overview = (struct overview){ 0 };
    if (size > LARGEST_MANIFEST)
        return error_set(err, "%s: has over 8 MiB, but a database's manifest holds at most that",
                         path);
    static const struct xml_rules rules = { .levels = 250,
                                            .most_attributes = 64,
                                            .longest_tag_kib = LARGEST_MANIFEST / 1024 };
    struct parser parser = { .overview = overview, .arena = arena };
    parser.xml =
        xml_reader_create(&rules, (struct xml_handler){ .start = on_element, .state = &parser });
    xml_reader_feed(parser.xml, bytes, size);
    const struct xml_outcome end = xml_reader_finish(parser.xml);
    overview->metrics = move_to_arena(arena, &parser.metrics);
    overview->notes = move_to_arena(arena, &parser.notes);
    if (*end.fault)
        return error_set(err,
                         "%s: is damaged, or no manifest of a database: line %d: %s" DAMAGE_ADVICE,
                         path, end.line, end.fault);
    if (overview->format_version > DATABASE_VERSION)
        return error_set(err,
                         "%s: has database format %u, but this installation reads up to %d; "
                         "install a newer release",
                         path, overview->format_version, DATABASE_VERSION);
    const char *bad = parser.bad_attribute ? parser.bad_attribute : find_nonsense(overview);
    return !bad ||
           error_set(err, "%s: is damaged: '%s' is missing or invalid" DAMAGE_ADVICE, path, bad);
}

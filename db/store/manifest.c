#include "db/store/manifest.h"

#include <inttypes.h>
#include <libxml/parser.h>
#include <libxml/tree.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/store/column_reader.h"
#include "db/store/schema.h"

#define ROOT_ELEMENT "tview-database"

enum { LARGEST_MANIFEST = 8 * 1024 * 1024, MOST_TAGS = 16384, MOST_ATTRIBUTES = 64 };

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
    struct arena *arena;
    const char *bad_attribute;
};

static bool is_named(const xmlNode *element, const char *name)
{
    return element && xmlStrEqual(element->name, BAD_CAST name);
}

static const char *get_text(struct parser *parser, const xmlNode *element, const char *name)
{
    char *value = (char *)xmlGetNoNsProp(element, BAD_CAST name);
    if (!value) {
        parser->bad_attribute = name;
        return "";
    }
    const char *text = arena_string(parser->arena, value, strlen(value));
    xmlFree(value);
    return text;
}

static uint64_t get_number(struct parser *parser, const xmlNode *element, const char *name,
                           uint64_t most)
{
    uint64_t number;
    if (cli_number(get_text(parser, element, name), 0, most, &number))
        return number;
    parser->bad_attribute = name;
    return 0;
}

static void read_element(struct parser *parser, const xmlNode *element, struct overview *overview)
{
    if (is_named(element, "run")) {
        overview->command = get_text(parser, element, "command");
        overview->origin = get_text(parser, element, "origin");
        for (size_t i = 0; i < LENGTH(counts); i++)
            *(uint64_t *)((char *)overview + counts[i].offset) =
                get_number(parser, element, counts[i].name, UINT64_MAX);
    } else if (is_named(element, "metric")) {
        struct metric *metric = &overview->metrics[overview->metric_count++];
        metric->name = get_text(parser, element, "name");
        metric->unit = get_text(parser, element, "unit");
        metric->description = get_text(parser, element, "description");
        metric->decimals = (unsigned)get_number(parser, element, "decimals", MAX_DECIMALS);
        metric->total = get_number(parser, element, "total", UINT64_MAX);
        metric->is_untraced =
            xmlHasProp(element, BAD_CAST "untraced") && get_number(parser, element, "untraced", 1);
        if ((metric->counts_samples = xmlHasProp(element, BAD_CAST "samples"))) {
            metric->samples = get_number(parser, element, "samples", UINT64_MAX);
            metric->sampled = get_number(parser, element, "sampled", UINT64_MAX);
        }
    } else if (is_named(element, "note")) {
        overview->notes[overview->note_count++] = get_text(parser, element, "text");
    }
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
                                                                     : NULL;
}

static bool read_document(struct overview *overview, struct arena *arena, xmlNode *root,
                          const char *path, struct error *err)
{
    struct parser parser = { arena, NULL };
    overview->format_version = (unsigned)get_number(&parser, root, "version", INT32_MAX);
    if (overview->format_version > DATABASE_VERSION)
        return error_set(err,
                         "%s: has database format %u, but this installation reads up to %d; "
                         "install a newer release",
                         path, overview->format_version, DATABASE_VERSION);
    const size_t most = xmlChildElementCount(root);
    overview->metrics = arena_new(arena, most * sizeof *overview->metrics);
    overview->notes = arena_new(arena, most * sizeof *overview->notes);
    for (xmlNode *child = xmlFirstElementChild(root); child; child = xmlNextElementSibling(child))
        read_element(&parser, child, overview);
    const char *bad = parser.bad_attribute ? parser.bad_attribute : find_nonsense(overview);
    return !bad ||
           error_set(err, "%s: is damaged: '%s' is missing or invalid" DAMAGE_ADVICE, path, bad);
}

/* libxml2 takes quadratic time over an element's attributes, and much memory for each element. */
static bool is_modest(const char *text, size_t size)
{
    size_t tags = 0, attributes = 0;
    char quote = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<') {
            tags++;
            attributes = 0;
            quote = 0;
        } else if (quote) {
            quote = text[i] == quote ? 0 : quote;
        } else if (text[i] == '"' || text[i] == '\'') {
            quote = text[i];
            attributes++;
        }
        if (tags > MOST_TAGS || attributes > MOST_ATTRIBUTES || !text[i])
            return false;
    }
    return !memmem(text, size, "<!DOCTYPE", strlen("<!DOCTYPE"));
}

bool manifest_parse(struct overview *overview, struct arena *arena, const void *bytes, size_t size,
                    const char *path, struct error *err)
{
    *overview = (struct overview){ 0 };
    if (size > LARGEST_MANIFEST)
        return error_set(err, "%s: has over 8 MiB, but a database's manifest holds at most that",
                         path);
    xmlDoc *document = is_modest(bytes, size)
                           ? xmlReadMemory(bytes, (int)size, NULL, "UTF-8",
                                           XML_PARSE_NONET | XML_PARSE_NOERROR |
                                               XML_PARSE_NOWARNING | XML_PARSE_IGNORE_ENC)
                           : NULL;
    xmlNode *root = document ? xmlDocGetRootElement(document) : NULL;
    const bool ok =
        is_named(root, ROOT_ELEMENT)
            ? read_document(overview, arena, root, path, err)
            : error_set(err, "%s: is damaged, or no manifest of a database" DAMAGE_ADVICE, path);
    xmlFreeDoc(document);
    return ok;
}

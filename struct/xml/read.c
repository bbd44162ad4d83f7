/* Reads a structure file as a stream, and trusts nothing in it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/xml_reader.h"
#include "struct/names.h"
#include "struct/xml/xml.h"

enum { LARGEST_FILE_GIB = 16 }; /* so that scopes and spans can be numbered in 32 bits */
enum { ELEMENT_LEVELS = 250, BLOCK_SIZE = 16 * 1024 };

struct reader {
    bool wants_body;
    uint64_t version; /* 0 until the root has been seen */
    struct xml_reader *xml;
    struct outline *outline;
    struct names names;
    const char **files; /* by id; the first is "" */
    size_t file_count, file_capacity, scope_capacity, span_capacity, warning_capacity;
    /* The scope that the open element at each depth is, or OUTLINE_NO_PARENT. */
    uint32_t open[ELEMENT_LEVELS];
};

static bool damaged(struct reader *r, const char *fault)
{
    xml_reject(r->xml, "%s", fault);
    return false;
}

static const char *attribute(struct reader *r, const char *name)
{
    return xml_attribute(r->xml, name);
}

/* Reads at least one digit from `*text` on. */
static bool take_number(const char **text, unsigned base, uint64_t most, uint64_t *number)
{
    const char *start = *text;
    for (*number = 0;; ++*text) {
        const char c = **text;
        const unsigned digit = c >= '0' && c <= '9' ? c - '0' : c >= 'a' ? c - 'a' + 10 : 16;
        if (digit >= base)
            return *text > start;
        if (digit > most || *number > (most - digit) / base)
            return false;
        *number = *number * base + digit;
    }
}

static bool read_number(struct reader *r, const char *name, unsigned base, uint64_t most,
                        uint64_t *number)
{
    const char *text = attribute(r, name);
    *number = 0;
    return !*text || (take_number(&text, base, most, number) && !*text);
}

static bool read_line(struct reader *r, const char *name, uint32_t *line)
{
    uint64_t number;
    const bool ok = read_number(r, name, 10, UINT32_MAX, &number);
    *line = (uint32_t)number;
    return ok || damaged(r, "a line is not a number");
}

static bool read_file(struct reader *r, const char *name, const char **file)
{
    uint64_t id;
    if (!read_number(r, name, 10, r->file_count - 1, &id))
        return damaged(r, "a file is not declared");
    *file = r->files[id];
    return true;
}

static void add_file(struct reader *r, const char *path)
{
    r->files = memory_grow(r->files, &r->file_capacity, r->file_count + 1, sizeof *r->files);
    r->files[r->file_count++] = names_keep(&r->names, path);
}

static bool declare_file(struct reader *r)
{
    uint64_t id;
    if (!read_number(r, "id", 10, UINT32_MAX, &id) || id != r->file_count)
        return damaged(r, "files are not numbered in order");
    add_file(r, attribute(r, "path"));
    return true;
}

static bool read_warning(struct reader *r)
{
    struct outline *outline = r->outline;
    outline->warnings = memory_grow(outline->warnings, &r->warning_capacity,
                                    outline->warning_count + 1, sizeof *outline->warnings);
    outline->warnings[outline->warning_count++] = names_keep(&r->names, attribute(r, "text"));
    return true;
}

static bool read_scope(struct reader *r, enum outline_kind kind, unsigned depth)
{
    struct outline_scope scope = { .kind = kind, .parent = r->open[depth - 1] };
    if (kind == OUTLINE_FUNCTION ? depth != 1 : scope.parent == OUTLINE_NO_PARENT)
        return damaged(r, "a function, inlined call or loop is out of place");
    scope.name = names_keep(&r->names, attribute(r, "name"));
    if ((kind == OUTLINE_LOOP) != !*scope.name)
        return damaged(r, "a function has no name, or a loop has one");
    if (!*attribute(r, "address") || !read_number(r, "address", 16, UINT64_MAX, &scope.address))
        return damaged(r, "an address is missing or not a number");
    if (!read_file(r, "file", &scope.file) || !read_line(r, "line", &scope.line))
        return false;
    scope.call_file = r->files[0];
    if (kind == OUTLINE_INLINE && (!read_file(r, "call-file", &scope.call_file) ||
                                   !read_line(r, "call-line", &scope.call_line)))
        return false;
    uint64_t bits = 0;
    if (kind == OUTLINE_LOOP && !read_number(r, "vector-bits", 10, UINT16_MAX, &bits))
        return damaged(r, "the width of a loop's vectors is not a number");
    scope.vector_bits = (uint16_t)bits;
    struct outline *outline = r->outline;
    outline->scopes =
        memory_grow(outline->scopes, &r->scope_capacity, outline->scope_count + 1, sizeof scope);
    r->open[depth] = outline->scope_count;
    outline->scopes[outline->scope_count++] = scope;
    return true;
}

static bool read_code(struct reader *r, uint32_t scope)
{
    struct outline *outline = r->outline;
    struct outline_span span = { .scope = scope };
    if (scope == OUTLINE_NO_PARENT)
        return damaged(r, "code is outside any function");
    if (!read_file(r, "file", &span.file))
        return false;
    for (const char *text = attribute(r, "spans"); *(text += strspn(text, " "));) {
        uint64_t size, line;
        if (!take_number(&text, 16, UINT64_MAX, &span.start) || *text++ != '+' ||
            !take_number(&text, 16, UINT64_MAX - span.start, &size) || !size || *text++ != ':' ||
            !take_number(&text, 10, UINT32_MAX, &line) || (*text && *text != ' '))
            return damaged(r, "a span is not START+SIZE:LINE");
        span.end = span.start + size;
        span.line = (uint32_t)line;
        outline->spans =
            memory_grow(outline->spans, &r->span_capacity, outline->span_count + 1, sizeof span);
        outline->spans[outline->span_count++] = span;
    }
    return true;
}

static bool read_root(struct reader *r, const char *name)
{
    uint64_t version, sources;
    if (strcmp(name, "structure") != 0 || !read_number(r, "version", 10, UINT64_MAX, &version))
        return false;
    r->version = version;
    if (!version || version > XML_FORMAT_VERSION)
        return false;
    const char *id = attribute(r, "id");
    const size_t length = strspn(id, "0123456789abcdefhs-");
    if (!length || id[length] || length >= MODULE_ID_SIZE)
        return damaged(r, "it does not say which binary it describes");
    memcpy(r->outline->id, id, length + 1);
    r->outline->path = names_keep(&r->names, attribute(r, "path"));
    r->outline->has_debug_info = strcmp(attribute(r, "debug-info"), "yes") == 0;
    if (!read_number(r, "sources", 10, UINT32_MAX, &sources))
        return damaged(r, "the count of source files is not a number");
    r->outline->source_count = (uint32_t)sources;
    add_file(r, "");
    return r->wants_body;
}

static bool read_element(struct reader *r, const char *name)
{
    const unsigned depth = xml_depth(r->xml);
    r->open[depth] = OUTLINE_NO_PARENT;
    if (!depth)
        return read_root(r, name);
    if (strcmp(name, "code") == 0)
        return read_code(r, r->open[depth - 1]);
    for (size_t kind = 0; kind < LENGTH(outline_kinds); kind++)
        if (strcmp(name, outline_kinds[kind]) == 0)
            return read_scope(r, (enum outline_kind)kind, depth);
    if (depth == 1 && strcmp(name, "file") == 0)
        return declare_file(r);
    if (depth == 1 && strcmp(name, "warning") == 0)
        return read_warning(r);
    return damaged(r, "an element is unknown");
}

static void on_element(void *state, struct xml_reader *xml, const char *name)
{
    if (!read_element(state, name))
        xml_stop(xml);
}

static struct xml_outcome read_elements(struct reader *r, int fd)
{
    static const struct xml_rules rules = { .levels = ELEMENT_LEVELS,
                                            .most_attributes = 64,
                                            .longest_tag_kib = 128 };
    r->xml = xml_reader_create(&rules, (struct xml_handler){ .start = on_element, .state = r });
    char block[BLOCK_SIZE];
    ssize_t size;
    do
        size = read(fd, block, sizeof block);
    while (size > 0 && xml_reader_feed(r->xml, block, (size_t)size));
    if (size < 0)
        xml_reject(r->xml, "it cannot be read");
    return xml_reader_finish(r->xml);
}

/* False if any overlap. */
static bool sort_spans(struct outline *outline)
{
    memory_sort(outline->spans, outline->span_count, sizeof *outline->spans, compare_keys);
    for (size_t i = 1; i < outline->span_count; i++)
        if (outline->spans[i].start < outline->spans[i - 1].end)
            return false;
    return true;
}

static bool read_document(struct reader *r, int fd, const char *path, struct error *err)
{
    struct stat status;
    if (r->wants_body && fstat(fd, &status) == 0 && status.st_size > (off_t)LARGEST_FILE_GIB << 30)
        return error_set(err,
                         "%s: is larger than %d GiB, the limit for a structure file\nremove it",
                         path, LARGEST_FILE_GIB);
    const struct xml_outcome end = read_elements(r, fd);
    const char *fault = *end.fault ? end.fault : NULL;
    if (!r->version)
        return error_set(err, "%s: is not a structure file%s%s\nmake one with '%s BINARY'", path,
                         fault ? ": " : "", fault ? fault : "", cli_struct);
    if (r->version > XML_FORMAT_VERSION)
        return error_set(err,
                         "%s: is a structure file of format version %" PRIu64
                         ", but this release reads only up to version %d\n"
                         "use a newer release, or remove the file and run '%s' again",
                         path, r->version, XML_FORMAT_VERSION, cli_struct);
    if (!fault && !sort_spans(r->outline))
        fault = "spans overlap";
    return !fault ||
           error_set(err, "%s: line %d: damaged structure file: %s\nrun '%s' on the binary again",
                     path, end.line, fault, cli_struct);
}

static struct outline *read_outline(const char *path, bool whole, bool *too_new, struct error *err)
{
    *too_new = false;
    const int fd = file_open(path, err);
    if (fd < 0)
        return NULL;
    struct outline *outline = memory_new(1, sizeof *outline);
    struct reader r = {
        .wants_body = whole,
        .outline = outline,
        .names = { &outline->strings, PTHREAD_MUTEX_INITIALIZER },
    };
    if (!read_document(&r, fd, path, err)) {
        outline_destroy(outline);
        outline = NULL;
    }
    *too_new = r.version > XML_FORMAT_VERSION;
    free(r.files);
    close(fd);
    return outline;
}

struct outline *outline_read(const char *path, struct error *err)
{
    bool too_new;
    return read_outline(path, true, &too_new, err);
}

struct outline *xml_read_heading(const char *path, bool *too_new, struct error *err)
{
    return read_outline(path, false, too_new, err);
}

bool outline_file_id(const char *path, char id[MODULE_ID_SIZE], struct error *err)
{
    bool too_new;
    struct outline *heading = xml_read_heading(path, &too_new, err);
    if (!heading)
        return false;
    memcpy(id, heading->id, MODULE_ID_SIZE);
    outline_destroy(heading);
    return true;
}

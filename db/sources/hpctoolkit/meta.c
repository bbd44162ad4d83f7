#include "db/sources/hpctoolkit/meta.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/sources/hpctoolkit/copies.h"
#include "db/sources/limits.h"

/* The modules, files or functions, each with what it has become in the merge. */
struct named {
    struct hpc_table table;
    struct scope *scopes;
};

struct reader {
    struct meta *meta;
    struct hpc_file *file;
    struct merge *merge;
    struct named modules, files, functions;
    bool has_inferred_entries;
    struct family {
        uint32_t parent, depth;
        uint64_t at, end;
    } * pending;
    size_t pending_count, pending_capacity;
};

/* How well a scope's values tell the costs. The unlisted contexts count only in sums. */
static int scope_merit(struct hpc_file *file, uint64_t scope)
{
    const uint64_t type = hpc_number(file, scope + 8, 1);
    return type == HPC_EXECUTION ? 3 : type == HPC_TRANSITIVE ? 2 : type == HPC_POINT;
}

static uint32_t scope_passes(struct hpc_file *file, uint64_t scope)
{
    const uint64_t type = hpc_number(file, scope + 8, 1);
    return type == HPC_EXECUTION    ? PASSES_ALWAYS
           : type == HPC_TRANSITIVE ? 1U << hpc_number(file, scope + 9, 1) % 16
                                    : PASSES_NEVER;
}

static void mark_statistics(struct meta *meta, struct hpc_table statistics, uint64_t scope,
                            uint32_t meaning)
{
    struct hpc_file *file = &meta->file;
    for (uint64_t i = 0; i < statistics.count; i++) {
        const uint64_t at = hpc_record(statistics, i), formula = hpc_number(file, at + 8, 8);
        const bool is_sum = hpc_number(file, at, 8) == scope &&
                            hpc_number(file, at + 16, 1) == HPC_COMBINE_SUM &&
                            hpc_number(file, formula, 3) == ('$' | '$' << 8);
        meta->in_sums[hpc_number(file, at + 18, 2)] = is_sum ? meaning : META_NOT_NEEDED;
        if (is_sum)
            meaning = META_NOT_NEEDED;
    }
}

/* Gives back its own name and unit to a metric that we exported. The caller frees the result. */
static char *restore_name(struct meta *meta, struct hpc_metric *metric)
{
    char start[48];
    const int length =
        snprintf(start, sizeof start, HPC_RENAMED "%zu in ", meta->tree.metric_count);
    const char *found = meta->renamings;
    if (!found || strncmp(found, start, (size_t)length) != 0)
        return NULL;
    meta->renamings = strstr(found + 1, HPC_RENAMED);
    char *unit = memory_printf("%.*s", (int)strcspn(found + length, "\n"), found + length);
    if (strlen(unit) > LONGEST_METRIC_NAME)
        return unit;
    char *name = strstr(unit, " was: ");
    if (name) {
        *name = '\0';
        metric->name = name + strlen(" was: ");
    }
    metric->unit = unit;
    return unit;
}

static void read_metric(struct meta *meta, uint64_t section, uint64_t at, struct hpc_table scopes)
{
    struct hpc_file *file = &meta->file;
    const char *name = hpc_string(file, at);
    const struct hpc_table instances =
        hpc_table(file, at + 8, hpc_number(file, at + 24, 2), hpc_number(file, section + 13, 1),
                  HPC_INSTANCE_SIZE, "scopes of a metric");
    const struct hpc_table statistics =
        hpc_table(file, at + 16, hpc_number(file, at + 26, 2), hpc_number(file, section + 14, 1),
                  HPC_STATISTIC_SIZE, "statistics");
    uint64_t best = 0, best_id = 0, number;
    if (strlen(name) > LONGEST_METRIC_NAME)
        hpc_reject(file, at, "a metric's name is longer than %d bytes", LONGEST_METRIC_NAME);
    for (uint64_t i = 0; i < instances.count; i++) {
        const uint64_t instance = hpc_record(instances, i), id = hpc_number(file, instance + 8, 2);
        if (!hpc_member(file, instance, scopes, "scope", &number))
            return;
        if (meta->in_thread[id])
            hpc_reject(file, instance + 8, "two metrics have the id %" PRIu64, id);
        meta->in_thread[id] = META_NOT_NEEDED;
        if (scope_merit(file, hpc_record(scopes, number)) > (best ? scope_merit(file, best) : 0)) {
            best = hpc_record(scopes, number);
            best_id = id;
        }
    }
    struct hpc_metric metric = { name, "from an HPCToolkit database",
                                 .passes = best ? scope_passes(file, best) : 0 };
    char *texts = restore_name(meta, &metric);
    if (best)
        meta->in_thread[best_id] = META_FIRST + hpc_tree_add_metric(&meta->tree, &metric);
    else
        merge_note(meta->tree.merge,
                   "the metric '%s' was not read: the database does not say how it adds up", name);
    free(texts);
    mark_statistics(meta, statistics, best, best ? meta->in_thread[best_id] : META_NOT_NEEDED);
}

static void read_metrics(struct meta *meta)
{
    struct hpc_file *file = &meta->file;
    const uint64_t at = hpc_section(file, HPC_METRICS);
    const struct hpc_table metrics =
        hpc_table(file, at, hpc_number(file, at + 8, 4), hpc_number(file, at + 12, 1),
                  HPC_METRIC_SIZE, "metrics");
    const struct hpc_table scopes =
        hpc_table(file, at + 16, hpc_number(file, at + 24, 2), hpc_number(file, at + 26, 1),
                  HPC_SCOPE_SIZE, "scopes");
    if (metrics.count > MAX_METRICS)
        hpc_reject(file, at + 8, "there are %" PRIu64 " metrics, but at most %d can be read",
                   metrics.count, MAX_METRICS);
    for (uint64_t i = 0; i < metrics.count && !file->failed; i++)
        read_metric(meta, at, hpc_record(metrics, i), scopes);
}

/* Only that of our own exports tells anything. */
static void read_description(struct reader *reader)
{
    const char *text = hpc_string(reader->file, hpc_section(reader->file, HPC_GENERAL) + 8);
    if (strncmp(text, HPC_OUR_MARK, strlen(HPC_OUR_MARK)) != 0)
        return;
    reader->meta->renamings = strstr(text, HPC_RENAMED);
    reader->has_inferred_entries = strstr(text, HPC_INFERRED_ENTRIES) != NULL;
    const char *selection = strstr(text, HPC_SELECTION);
    if (selection) {
        selection += strlen(HPC_SELECTION);
        merge_note(reader->merge, "this is a part of a profile, exported with %.*s",
                   (int)strcspn(selection, "\n"), selection);
    }
}

static void read_kinds(struct meta *meta)
{
    struct hpc_file *file = &meta->file;
    const uint64_t at = hpc_section(file, HPC_ID_NAMES);
    const struct hpc_table names = hpc_table(file, at, hpc_number(file, at + 8, 1), 8, 8, "names");
    for (uint64_t i = 0; i < names.count; i++)
        meta->kinds[i] = hpc_string(file, hpc_record(names, i));
}

static struct named named_table(struct hpc_file *file, unsigned section, uint64_t least,
                                const char *what)
{
    const uint64_t at = hpc_section(file, section);
    const struct hpc_table table =
        hpc_table(file, at, hpc_number(file, at + 8, 4), hpc_number(file, at + 12, 2), least, what);
    return (struct named){ table, memory_new(table.count, sizeof(struct scope)) };
}

/* Zeroed for a null pointer. */
static struct scope follow(struct hpc_file *file, uint64_t at, const struct named *named,
                           const char *what)
{
    uint64_t number;
    return hpc_number(file, at, 8) && hpc_member(file, at, named->table, what, &number)
               ? named->scopes[number]
               : (struct scope){ 0 };
}

static void read_files(struct reader *reader, const char *folder)
{
    struct hpc_file *file = reader->file;
    struct copies copies = { reader->merge, folder, 0 };
    size_t missing = 0;
    reader->files = named_table(file, HPC_FILES, HPC_PATH_SIZE, "source files");
    for (uint64_t i = 0; i < reader->files.table.count; i++) {
        const uint64_t at = hpc_record(reader->files.table, i);
        const char *path = hpc_string(file, at + 8);
        const bool is_copied = hpc_number(file, at, 4) & HPC_IS_COPIED;
        const bool has_prefix = is_copied && strncmp(path, HPC_COPIES "/", sizeof HPC_COPIES) == 0;
        const uint32_t name =
            merge_string(reader->merge, has_prefix ? path + strlen(HPC_COPIES) : path);
        reader->files.scopes[i].file = name;
        missing += is_copied && !copies_add(&copies, name, path);
    }
    copies_note(&copies);
    if (copies.found && missing)
        merge_note(reader->merge, "%zu of the database's copies of source files are gone", missing);
}

/* As `measure` names code without a symbol. */
static uint32_t name_by_address(struct reader *reader, struct scope module, uint64_t address)
{
    if (!module.module)
        return merge_string(reader->merge, UNKNOWN_FUNCTION);
    char *name =
        memory_printf("%.255s+0x%" PRIx64, merge_text(reader->merge, module.name), address);
    const uint32_t string = merge_string(reader->merge, name);
    free(name);
    return string;
}

static void read_code(struct reader *reader)
{
    struct hpc_file *file = reader->file;
    reader->modules = named_table(file, HPC_MODULES, HPC_PATH_SIZE, "modules");
    for (uint64_t i = 0; i < reader->modules.table.count; i++) {
        const char *path = hpc_string(file, hpc_record(reader->modules.table, i) + 8);
        reader->modules.scopes[i].module = site_module(reader->merge, path);
        reader->modules.scopes[i].name = merge_string(reader->merge, path_base(path));
    }
    reader->functions = named_table(file, HPC_FUNCTIONS, HPC_FUNCTION_SIZE, "functions");
    for (uint64_t i = 0; i < reader->functions.table.count; i++) {
        const uint64_t at = hpc_record(reader->functions.table, i);
        const struct scope module = follow(file, at + 8, &reader->modules, "module");
        struct scope *function = &reader->functions.scopes[i];
        *function = (struct scope){ .name = merge_string(reader->merge, hpc_string(file, at)),
                                    .module = module.module,
                                    .address = hpc_number(file, at + 16, 8),
                                    .file = follow(file, at + 24, &reader->files, "file").file,
                                    .line = (uint32_t)hpc_number(file, at + 32, 4) };
        if (!function->name)
            function->name = name_by_address(reader, module, function->address);
    }
}

/* What a context's flexible part holds. */
struct details {
    struct scope function, module;
    uint32_t file, line;
    uint64_t address;
};

static struct details read_details(struct reader *reader, uint64_t context)
{
    struct hpc_file *file = reader->file;
    const uint64_t flags = hpc_number(file, context + 20, 1);
    struct details details = { 0 };
    uint64_t at = context + HPC_CONTEXT_SIZE;
    if (flags & HPC_HAS_FUNCTION) {
        details.function = follow(file, at, &reader->functions, "function");
        at += 8;
    }
    if (flags & HPC_HAS_LINE) {
        details.file = follow(file, at, &reader->files, "file").file;
        details.line = (uint32_t)hpc_number(file, at + 8, 4);
        at += 16;
    }
    if (flags & HPC_HAS_POINT) {
        details.module = follow(file, at, &reader->modules, "module");
        details.address = hpc_number(file, at + 8, 8);
        at += 16;
    }
    if (at > context + HPC_CONTEXT_SIZE + 8 * hpc_number(file, context + 23, 1))
        hpc_reject(file, context + 20, "a context is too short for the fields that it declares");
    return details;
}

/* Anything can be called, so a call need not lead to a function that is known. */
static struct site place_context(struct reader *reader, uint64_t context, struct site site)
{
    struct merge *merge = reader->merge;
    const uint64_t relation = hpc_number(reader->file, context + 21, 1);
    const uint64_t type = hpc_number(reader->file, context + 22, 1);
    struct details details = read_details(reader, context);
    if (relation == HPC_CALLED || relation == HPC_INLINED || type == HPC_FUNCTION) {
        if (!details.function.name)
            details.function =
                (struct scope){ .name = name_by_address(reader, details.module, details.address),
                                .file = details.file,
                                .module = details.module.module,
                                .address = details.address };
        if (relation != HPC_CALLED && !details.function.module)
            details.function.module = site.module;
        site = site_call(merge, site, relation == HPC_CALLED ? KIND_FUNCTION : KIND_INLINE,
                         details.function);
    }
    if (type == HPC_LOOP)
        return site_loop(merge, site, details.file, details.line, details.address);
    if (type == HPC_LINE)
        return site_line(merge, site, details.file, details.line);
    if (type == HPC_INSTRUCTION)
        return site_instruction(merge, site, details.module.module, details.address);
    return site;
}

/* Entry points and contexts both start with their children and their id. */
static void add_node(struct reader *reader, uint64_t at, struct hpc_node node, uint32_t depth)
{
    struct hpc_file *file = reader->file;
    struct meta *meta = reader->meta;
    node.id = (uint32_t)hpc_number(file, at + 16, 4);
    if (key_table_add(&meta->node_ids, &node.id) < meta->tree.node_count) {
        hpc_reject(file, at,
                   "context %" PRIu32 " comes twice, so the tree has a cycle or shares ids",
                   node.id);
        return;
    }
    if (depth > DEEPEST_PATH)
        hpc_reject(file, at, "contexts are nested more than %d deep", DEEPEST_PATH);
    const struct hpc_table children =
        hpc_table(file, at + 8, hpc_number(file, at, 8), 1, 1, "bytes of contexts");
    reader->pending = memory_grow(reader->pending, &reader->pending_capacity,
                                  reader->pending_count + 1, sizeof *reader->pending);
    reader->pending[reader->pending_count++] =
        (struct family){ hpc_tree_add_node(&meta->tree, &node), depth, children.offset,
                         children.offset + children.count };
}

static void read_entries(struct reader *reader)
{
    static const char *const frames[] = HPC_ENTRY_FRAMES;
    struct hpc_file *file = reader->file;
    const uint64_t section = hpc_section(file, HPC_CONTEXTS);
    const struct hpc_table entries =
        hpc_table(file, section, hpc_number(file, section + 8, 2),
                  hpc_number(file, section + 10, 1), HPC_ENTRY_SIZE, "entry points");
    bool has_other_threads = false; /* or "main thread" would tell nothing */
    for (uint64_t i = 0; i < entries.count; i++)
        has_other_threads |= hpc_number(file, hpc_record(entries, i) + 20, 2) > HPC_MAIN_THREAD;
    for (uint64_t i = 0; i < entries.count && !file->failed; i++) {
        const uint64_t at = hpc_record(entries, i), type = hpc_number(file, at + 20, 2);
        struct hpc_node node = { .passes = PASSES_ALWAYS };
        char *name = type < LENGTH(frames) ? memory_string(frames[type])
                                           : memory_printf("<%.255s>", hpc_string(file, at + 24));
        const bool is_thread = type == HPC_MAIN_THREAD || type == HPC_APPLICATION_THREAD;
        if (!is_thread || (has_other_threads && !reader->has_inferred_entries))
            node.site = site_call_named(reader->merge, node.site, name);
        free(name);
        add_node(reader, at, node, 0);
    }
}

static void read_contexts(struct reader *reader)
{
    struct hpc_file *file = reader->file;
    while (reader->pending_count && !file->failed) {
        struct family *family = &reader->pending[reader->pending_count - 1];
        const uint64_t at = family->at;
        if (at == family->end) {
            reader->pending_count--;
            continue;
        }
        family->at += HPC_CONTEXT_SIZE + 8 * hpc_number(file, at + 23, 1);
        if (family->at > family->end)
            hpc_reject(file, at, "a context reaches past the end of its parent's children");
        const struct site outer = reader->meta->tree.nodes[family->parent].site;
        add_node(
            reader, at,
            (struct hpc_node){ .parent = family->parent,
                               .passes = PASSES_ALWAYS | (uint32_t)hpc_number(file, at + 24, 2),
                               .site = place_context(reader, at, outer) },
            family->depth + 1);
    }
}

struct meta *meta_read(struct merge *merge, const char *folder, struct error *err)
{
    struct meta *meta = memory_new(1, sizeof *meta);
    struct reader reader = { .meta = meta, .file = &meta->file, .merge = merge };
    hpc_tree_init(&meta->tree, merge);
    meta->node_ids.key_size = sizeof(uint32_t);
    key_table_add(&meta->node_ids, &(uint32_t){ 0 });
    const bool is_open = hpc_open(&meta->file, folder, HPC_META, err);
    if (is_open) {
        meta->title = hpc_string(&meta->file, hpc_section(&meta->file, HPC_GENERAL));
        read_description(&reader);
        read_kinds(meta);
        read_metrics(meta);
        read_files(&reader, folder);
        read_code(&reader);
        read_entries(&reader);
        read_contexts(&reader);
    }
    free(reader.modules.scopes);
    free(reader.files.scopes);
    free(reader.functions.scopes);
    free(reader.pending);
    if (is_open && !meta->file.failed)
        return meta;
    meta_destroy(meta);
    return NULL;
}

void meta_destroy(struct meta *meta)
{
    if (!meta)
        return;
    hpc_close(&meta->file);
    hpc_tree_free(&meta->tree);
    key_table_free(&meta->node_ids);
    free(meta);
}

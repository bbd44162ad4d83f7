/* The sections of meta.db that describe code, each after those that it points into. */
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/export/export.h"
#include "db/export/hpctoolkit/parts.h"

enum { TABLE_HEADER_SIZE = 16, ENTRY_TYPES = HPC_APPLICATION_THREAD + 1, PASSES_IN_FUNCTION = 1 };

/* The modules, files or functions that some node needs. */
struct code_table {
    struct key_table keys;
    struct text {
        uint64_t position;
        bool is_copied;
    } * texts;
    uint64_t start, stride;
};

struct code {
    struct parts *parts;
    struct database *db;
    struct layout *layout;
    struct code_table modules, files, functions;
    uint64_t entry_names[ENTRY_TYPES];
};

/* A file, or without one the module that stands in for it. */
struct file_key {
    uint32_t file, module;
};

/* The address of a key's record. Before the table is written, this only lists the key. */
static uint64_t address_of(struct code_table *table, const void *key)
{
    return table->start + key_table_add(&table->keys, key) * table->stride;
}

static uint64_t module_address(struct code *code, uint32_t module)
{
    return module ? address_of(&code->modules, &module) : 0;
}

static uint64_t file_address(struct code *code, uint32_t file, uint32_t module)
{
    return address_of(&code->files, &(struct file_key){ file, file ? 0 : module });
}

struct fields {
    unsigned flags, count;
    uint64_t words[4];
};

static struct fields fields_of(struct code *code, const struct node *node)
{
    const struct scope scope = database_scope(code->db, node->scope);
    if (node->type == HPC_LINE)
        return (struct fields){ HPC_HAS_LINE,
                                2,
                                { file_address(code, node->file, node->module), node->line } };
    const uint64_t module = module_address(code, scope.module);
    if (node->type == HPC_FUNCTION) {
        if (scope.file)
            file_address(code, scope.file, 0);
        return (
            struct fields){ HPC_HAS_FUNCTION, 1, { address_of(&code->functions, &node->scope) } };
    }
    const bool has_point = scope.module && !scope.line && scope.address;
    return (struct fields){ HPC_HAS_LINE | (has_point ? HPC_HAS_POINT : 0),
                            has_point ? 4 : 2,
                            { file_address(code, scope.file, scope.module), scope.line, module,
                              scope.address } };
}

/* Where a source file's copy goes within the database. No path leads out of it. */
static void put_copy_path(struct buffer *out, const char *path)
{
    struct buffer clean = { 0 };
    text_clean(&clean, path);
    buffer_printf(out, HPC_COPIES);
    for (char *rest = buffer_text(&clean), *part; (part = strsep(&rest, "/"));)
        if (*part && strcmp(part, ".") != 0)
            buffer_printf(out, "/%s", strcmp(part, "..") == 0 ? "__" : part);
    buffer_free(&clean);
}

static bool save_copy(struct code *code, const char *name, const struct buffer *text,
                      struct error *err)
{
    char *path = path_join(code->parts->folder, name);
    char *folder = memory_printf("%.*s", (int)(path_base(path) - path), path);
    const bool ok =
        file_make_folders(folder, err) && file_replace(path, text->bytes, text->size, err);
    free(folder);
    free(path);
    return ok;
}

static bool put_file_name(struct code *code, struct file_key key, struct text *text,
                          struct error *err)
{
    struct buffer name = { 0 }, content = { 0 };
    const char *path = database_string(code->db, key.file);
    text->is_copied = key.file && database_source(code->db, key.file, &content, &(bool){ false });
    if (text->is_copied)
        put_copy_path(&name, path);
    else if (key.file)
        buffer_printf(&name, "%s", path);
    else
        buffer_printf(&name, "[%s]",
                      database_string(code->db, database_module(code->db, key.module).name));
    text->position = layout_string(code->layout, buffer_text(&name));
    const bool ok = !text->is_copied || save_copy(code, buffer_text(&name), &content, err);
    buffer_free(&name);
    buffer_free(&content);
    return ok;
}

static uint32_t key_of(const struct code_table *table, uint32_t number)
{
    return ((const uint32_t *)table->keys.keys)[number];
}

static bool put_strings(struct code *code, struct error *err)
{
    static const char *const entries[] = { "unknown entry", "main thread", "application thread" };
    struct database *db = code->db;
    struct code_table *const tables[] = { &code->modules, &code->files, &code->functions };
    for (size_t i = 0; i < LENGTH(tables); i++)
        tables[i]->texts = memory_new(tables[i]->keys.count, sizeof(struct text));
    layout_begin_section(code->layout, HPC_STRINGS);
    for (int type = 0; type < ENTRY_TYPES; type++)
        code->entry_names[type] = layout_string(code->layout, entries[type]);
    for (uint32_t i = 0; i < code->modules.keys.count; i++)
        code->modules.texts[i].position = layout_string(
            code->layout, database_string(db, database_module(db, key_of(&code->modules, i)).path));
    for (uint32_t i = 0; i < code->functions.keys.count; i++) {
        const uint32_t scope = key_of(&code->functions, i);
        code->functions.texts[i].position =
            layout_string(code->layout, scope ? database_string(db, database_scope(db, scope).name)
                                              : FILTERED_OUT);
    }
    const struct file_key *files = code->files.keys.keys;
    bool ok = true;
    for (uint32_t i = 0; ok && i < code->files.keys.count; i++)
        ok = put_file_name(code, files[i], &code->files.texts[i], err);
    layout_end_section(code->layout);
    return ok;
}

static void begin_table(struct layout *layout, unsigned section, struct code_table *table,
                        unsigned stride)
{
    layout_begin_section(layout, section);
    table->start = layout_position(layout) + TABLE_HEADER_SIZE;
    table->stride = stride;
    layout_number(layout, table->start, 8);
    layout_number(layout, table->keys.count, 4);
    layout_number(layout, stride, 4);
}

static void put_paths(struct layout *layout, unsigned section, struct code_table *table)
{
    begin_table(layout, section, table, HPC_PATH_SIZE);
    for (uint32_t i = 0; i < table->keys.count; i++) {
        layout_number(layout, table->texts[i].is_copied ? HPC_IS_COPIED : 0, 8);
        layout_number(layout, table->texts[i].position, 8);
    }
    layout_end_section(layout);
}

static void put_functions(struct code *code)
{
    struct layout *layout = code->layout;
    begin_table(layout, HPC_FUNCTIONS, &code->functions, HPC_FUNCTION_SIZE);
    for (uint32_t i = 0; i < code->functions.keys.count; i++) {
        const struct scope scope = database_scope(code->db, key_of(&code->functions, i));
        layout_number(layout, code->functions.texts[i].position, 8);
        layout_number(layout, module_address(code, scope.module), 8);
        layout_number(layout, scope.address, 8);
        layout_number(layout, scope.file ? file_address(code, scope.file, 0) : 0, 8);
        layout_number(layout, scope.line, 8);
    }
    layout_end_section(layout);
}

/* Where the records of a node's children lie. */
struct family {
    uint64_t start, size;
};

static void put_node(struct code *code, uint32_t number, struct family children)
{
    struct layout *layout = code->layout;
    const struct node node = nodes_get(&code->parts->nodes, number);
    layout_number(layout, children.size, 8);
    layout_number(layout, children.size ? children.start : 0, 8);
    layout_number(layout, number, 4);
    if (!node.parent) {
        layout_number(layout, node.relation, 4);
        layout_number(layout, code->entry_names[node.relation], 8);
        return;
    }
    const struct fields fields = fields_of(code, &node);
    layout_number(layout, fields.flags, 1);
    layout_number(layout, node.relation, 1);
    layout_number(layout, node.type, 1);
    layout_number(layout, fields.count, 1);
    layout_number(layout, node.relation == HPC_ENCLOSED ? PASSES_IN_FUNCTION : 0, 8);
    for (unsigned i = 0; i < fields.count; i++)
        layout_number(layout, fields.words[i], 8);
}

static int compare_parents(const void *left, const void *right, void *nodes)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = COMPARE(nodes_get(nodes, a).parent, nodes_get(nodes, b).parent);
    return order ? order : COMPARE(a, b);
}

static void put_contexts(struct code *code, struct family *families)
{
    struct nodes *nodes = &code->parts->nodes;
    const uint32_t count = nodes->table.count;
    uint32_t *order = memory_new(count, sizeof *order);
    layout_begin_section(code->layout, HPC_CONTEXTS);
    families[0].start = layout_position(code->layout) + TABLE_HEADER_SIZE;
    for (uint32_t i = 1; i < count; i++) {
        families[i].start = families[i - 1].start + families[i - 1].size;
        order[i] = i;
    }
    qsort_r(order + 1, count - 1, sizeof *order, compare_parents, nodes);
    layout_number(code->layout, families[0].start, 8);
    layout_number(code->layout, families[0].size / HPC_ENTRY_SIZE, 2);
    layout_number(code->layout, HPC_ENTRY_SIZE, 6);
    for (uint32_t i = 1; i < count; i++)
        put_node(code, order[i], families[order[i]]);
    layout_end_section(code->layout);
    free(order);
}

bool write_code(struct parts *parts, struct layout *layout, struct error *err)
{
    struct code code = { parts,
                         parts->db,
                         layout,
                         .modules.keys.key_size = sizeof(uint32_t),
                         .files.keys.key_size = sizeof(struct file_key),
                         .functions.keys.key_size = sizeof(uint32_t) };
    struct family *families = memory_new(parts->nodes.table.count, sizeof *families);
    for (uint32_t i = 1; i < parts->nodes.table.count; i++) {
        const struct node node = nodes_get(&parts->nodes, i);
        families[node.parent].size +=
            node.parent ? HPC_CONTEXT_SIZE + 8 * fields_of(&code, &node).count : HPC_ENTRY_SIZE;
    }
    const bool ok = put_strings(&code, err);
    put_paths(layout, HPC_MODULES, &code.modules);
    put_paths(layout, HPC_FILES, &code.files);
    put_functions(&code);
    put_contexts(&code, families);
    struct code_table *const tables[] = { &code.modules, &code.files, &code.functions };
    for (size_t i = 0; i < LENGTH(tables); i++) {
        key_table_free(&tables[i]->keys);
        free(tables[i]->texts);
    }
    free(families);
    return ok;
}

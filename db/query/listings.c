/* A function's source and machine code, as tables. */
#include <inttypes.h>

#include "common/file.h"
#include "db/query/assembly.h"
#include "db/query/rows.h"
#include "db/query/source.h"

static void load_source(struct view *view, struct row *root)
{
    (void)root;
    const struct scope function = database_scope(view->db, view->options.function);
    const char *path = database_string(view->db, function.file);
    struct source_text *source = source_open(view->profile, function.file, view->options.lens);
    if (source)
        source_add_costs(source, view->profile, view->sort.metric, TO_THE_END);
    if (!source)
        error_format(&view->failure,
                     *path ? "%s: the database has no copy, and it is not here; try --remap OLD=NEW"
                           : "%sno source file is known for that function; compile it with -g",
                     path);
    for (uint32_t i = 0; source && i < source->line_count; i++) {
        struct cell *cells = table_add(view)->detail;
        cells[0] = number_cell(i + 1);
        if (source->costs[i])
            cells[1] = amount_cell(view, view->sort.metric, source->costs[i]);
        view->text.size = 0;
        source_expand_tabs(&view->text, source->lines[i]);
        cells[2] = text_cell(view_keep(view, buffer_text(&view->text)));
    }
    view->warning = source ? source->warning : NULL;
    source_close(source);
}

const struct view_type source_view = {
    .name = "source",
    .summary = "a function's source file, with the cost of each line",
    .shape = SHAPE_TABLE,
    .needs_function = true,
    .columns = "line cost text",
    .load = load_source,
};

static void load_assembly(struct view *view, struct row *root)
{
    (void)root;
    struct assembly assembly = { 0 };
    if (!assembly_update(&assembly, view->profile, view->options.function, view->sort.metric,
                         view->options.lens))
        view->failure = assembly.failure;
    for (size_t i = 0; !*view->failure.text && i < assembly.listing.count; i++) {
        const struct listed_instruction *listed = &assembly.listing.instructions[i];
        struct cell *cells = table_add(view)->detail;
        view->text.size = 0;
        buffer_printf(&view->text, "0x%" PRIx64, listed->address);
        cells[0] = text_cell(view_keep(view, buffer_text(&view->text)));
        if (assembly.costs[i])
            cells[1] = amount_cell(view, view->sort.metric, assembly.costs[i]);
        cells[2] = text_cell(view_keep(view, path_base(listed->file)));
        if (listed->line)
            cells[3] = number_cell(listed->line);
        cells[4] = text_cell(view_keep(view, listed->text));
    }
    view->warning = assembly.warning;
    assembly_free(&assembly);
}

const struct view_type assembly_view = {
    .name = "assembly",
    .summary = "a function's machine code, with the cost of each instruction",
    .shape = SHAPE_TABLE,
    .needs_function = true,
    .columns = "address cost file line instruction",
    .load = load_assembly,
};

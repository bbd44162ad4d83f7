/* Folded stacks, as flamegraph.pl, inferno and speedscope read them. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "db/export/export.h"
#include "db/query/call_tree.h"
#include "db/query/format.h"

/* The format has no escapes. A `;` would start a frame, and `# ` at the start a comment. */
static void put_frame(struct buffer *stack, const char *name)
{
    const size_t start = stack->size;
    if (!start && *name == '#' && (name[1] == ' ' || !name[1])) {
        buffer_printf(stack, "\\x23");
        name++;
    }
    text_clean(stack, name);
    for (size_t i = start; i < stack->size; i++)
        if (stack->bytes[i] == ';')
            stack->bytes[i] = ':';
}

/* Most readers take only whole counts, so a time is given in the database's smallest unit. */
static unsigned choose_decimals(struct export *export)
{
    const struct metric *metric = export_metric(export);
    char unit[FORMAT_SIZE];
    if (!metric->decimals || strcmp(metric->unit, "s") != 0)
        return metric->decimals;
    error_format(&export->remark, "a count of 1 is %s s of %s", format_exact(unit, metric, 1),
                 metric->name);
    return 0;
}

static void write_folded(struct export *export, struct output *out)
{
    struct call_tree tree;
    call_tree_create(&tree, export->profile, export->metric, export->with_loops);
    const struct metric scale = { .decimals = choose_decimals(export) };
    size_t *ends = memory_new(tree.count, sizeof *ends); /* of the stack's text, by depth */
    struct buffer stack = { 0 };
    char count[FORMAT_SIZE];
    if (tree.nodes->own)
        buffer_printf(&out->pending, FILTERED_OUT " %s\n",
                      format_exact(count, &scale, tree.nodes->own));
    for (const struct call_node *node = tree.nodes + 1; node < tree.nodes + tree.count; node++) {
        stack.size = ends[node->depth - 1];
        buffer_printf(&stack, "%s", node->depth > 1 ? ";" : "");
        put_frame(&stack, node->name);
        ends[node->depth] = stack.size;
        if (node->own)
            buffer_printf(&out->pending, "%s %s\n", buffer_text(&stack),
                          format_exact(count, &scale, node->own));
        output_drain(out);
    }
    buffer_free(&stack);
    free(ends);
    call_tree_free(&tree);
}

const struct exporter folded_exporter = {
    .name = "folded",
    .summary = "a line for each call path, for flamegraph.pl or speedscope",
    .has_one_metric = true,
    .can_show_loops = true,
    .write = write_folded,
};

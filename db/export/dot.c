/* The call graph, in the language of Graphviz. */
#include <math.h>
#include <string.h>

#include "common/text.h"
#include "db/export/export.h"
#include "db/query/call_graph.h"

/* A call is kept down to a fraction of the least share, so that few functions lose all callers. */
enum { LONGEST_LABEL = 60, LONGEST_TIP = 1000, CALLS_FINER = 5 };

/* For inside a quoted string, in which Graphviz still expands backslashes and XML's entities. */
static void put_text(struct buffer *out, const char *text, size_t count)
{
    struct buffer clipped = { 0 };
    text_clip(&clipped, text, count);
    for (const char *c = buffer_text(&clipped); *c; c++) {
        if (*c == '&')
            buffer_printf(out, "&amp;");
        else
            buffer_printf(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    }
    buffer_free(&clipped);
}

static double share_of(const struct export *export, uint64_t cost)
{
    return (double)cost / (double)profile_total(export->profile, export->metric);
}

/* Shaded by exclusive cost, which is where the work is done. */
static void put_function(const struct export *export, struct buffer *out, uint32_t number,
                         const struct graph_function *function)
{
    buffer_printf(out, "  f%u [label=\"", (unsigned)number);
    put_text(out, function->name, LONGEST_LABEL);
    if (*function->module && !strstr(function->name, function->module)) {
        buffer_printf(out, "\\n");
        put_text(out, function->module, LONGEST_LABEL);
    }
    buffer_printf(out, "\\n");
    export_cost(export, function->inclusive, out);
    if (function->exclusive) {
        buffer_printf(out, "\\nown ");
        export_cost(export, function->exclusive, out);
    }
    buffer_printf(out, "\", tooltip=\"");
    put_text(out, function->name, LONGEST_TIP);
    buffer_printf(out, "\", fillcolor=\"0.05 %.3f 1\"];\n",
                  0.8 * sqrt(share_of(export, function->exclusive)));
}

static void put_call(const struct export *export, struct buffer *out, const struct graph_call *call)
{
    const double share = share_of(export, call->inclusive);
    buffer_printf(out, "  f%u -> f%u [label=\" ", (unsigned)call->caller, (unsigned)call->callee);
    export_cost(export, call->inclusive, out);
    buffer_printf(out, "\", weight=%ld, penwidth=%.2f%s];\n", 1 + lround(99 * share),
                  0.6 + 5 * share, call->is_real ? "" : ", style=dashed");
}

static void write_dot(struct export *export, struct output *out)
{
    struct call_graph graph;
    struct buffer title = { 0 };
    call_graph_create(&graph, export->profile, export->metric);
    export_title(export, &title);
    buffer_printf(&out->pending, "digraph calls {\n  graph [label=\"");
    put_text(&out->pending, buffer_text(&title), LONGEST_TIP);
    if (export->least_percent > 0)
        buffer_printf(&out->pending, "\\nFunctions under %g%% and calls under %g%% are left out.",
                      export->least_percent, export->least_percent / CALLS_FINER);
    buffer_printf(&out->pending,
                  "\", labelloc=t, fontname=Helvetica];\n"
                  "  node [shape=box, style=\"filled,rounded\", fontname=Helvetica, fontsize=11];\n"
                  "  edge [color=\"#555555\", fontname=Helvetica, fontsize=10];\n");
    for (uint32_t i = 0; i < graph.function_count; i++) {
        if (export_keeps(export, graph.functions[i].inclusive))
            put_function(export, &out->pending, i, &graph.functions[i]);
        output_drain(out);
    }
    for (const struct graph_call *call = graph.calls; call < graph.calls + graph.call_count;
         call++) {
        if (call->inclusive &&
            share_of(export, call->inclusive) * 100 * CALLS_FINER >= export->least_percent &&
            export_keeps(export, graph.functions[call->caller].inclusive) &&
            export_keeps(export, graph.functions[call->callee].inclusive))
            put_call(export, &out->pending, call);
        output_drain(out);
    }
    buffer_printf(&out->pending, "}\n");
    buffer_free(&title);
    call_graph_free(&graph);
}

const struct exporter dot_exporter = {
    .name = "dot",
    .summary = "the call graph for Graphviz: pipe it into 'dot -Tsvg'",
    .has_one_metric = true,
    .least_percent = 1,
    .write = write_dot,
};

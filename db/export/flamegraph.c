/* A flame graph in one SVG file. It is a whole picture without its script, which zooms and finds.
 */
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/text.h"
#include "db/export/export.h"
#include "db/query/call_tree.h"

enum { WIDTH = 1200, MARGIN = 10, ROW = 17, TOP = 52, BOTTOM = 28, LONGEST_NAME = 1000 };

#define CHARACTER_WIDTH 7.25 /* of the 12-pixel monospace font */

/* A frame's `data-span` is its left edge and width, as shares of the whole, and its depth. */
static const char script[] =
    "const byId = id => document.getElementById(id);\n"
    "const frames = Array.from(document.querySelectorAll('.frame'), group => {\n"
    "  const [left, width, depth] = group.dataset.span.split(' ').map(Number);\n"
    "  const [title, box, label] = group.children;\n"
    "  const name = title.textContent.slice(0, title.textContent.lastIndexOf(' ('));\n"
    "  return {group, title, box, label, name, left, width, depth};\n"
    "});\n"
    "function zoom(top) {\n"
    "  for (const f of frames) {\n"
    "    const from = Math.max(f.left, top.left);\n"
    "    const to = Math.min(f.left + f.width, top.left + top.width);\n"
    "    const shown = to - from > Math.min(f.width, top.width) / 2;\n"
    "    f.group.style.display = shown ? '' : 'none';\n"
    "    if (!shown) continue;\n"
    "    const x = margin + (from - top.left) / top.width * span;\n"
    "    const width = (to - from) / top.width * span;\n"
    "    const room = Math.floor((width - 6) / character), letters = Array.from(f.name);\n"
    "    f.group.style.opacity = f.depth < top.depth ? 0.55 : 1;\n"
    "    f.box.setAttribute('x', x);\n"
    "    f.box.setAttribute('width', width);\n"
    "    f.label.setAttribute('x', x + 3);\n"
    "    f.label.textContent = room >= letters.length ? f.name\n"
    "      : room < 4 ? '' : letters.slice(0, room - 2).join('') + '..';\n"
    "  }\n"
    "}\n"
    "function find(text) {\n"
    "  let share = 0, end = 0;\n"
    "  for (const f of frames) {\n"
    "    const found = !!text && f.depth > 0 && "
    "f.name.toLowerCase().includes(text.toLowerCase());\n"
    "    f.box.style.fill = found ? '#d070f0' : '';\n"
    "    if (found && f.left + f.width / 2 > end) { share += f.width; end = f.left + f.width; }\n"
    "  }\n"
    "  byId('find').textContent = text ? `${text}: ${bound}${(share * 100).toFixed(1)}%` : "
    "'Find';\n"
    "}\n"
    "const ask = () => find(prompt('Find the frames whose name holds:', ''));\n"
    "for (const f of frames) {\n"
    "  f.group.onclick = () => zoom(f);\n"
    "  f.group.onmouseover = () => { byId('detail').textContent = f.title.textContent; };\n"
    "}\n"
    "byId('find').textContent = 'Find';\n"
    "byId('find').onclick = ask;\n"
    "byId('detail').textContent = 'Click a frame to zoom, and the lowest to see all. / finds.';\n"
    "addEventListener('keydown', event => {\n"
    "  if (event.key == '/') { event.preventDefault(); ask(); }\n"
    "  if (event.key == 'Escape') { zoom(frames[0]); find(''); }\n"
    "});\n";

static void put_clipped(struct buffer *out, const char *text, size_t count)
{
    struct buffer clipped = { 0 };
    text_clip(&clipped, text, count);
    text_xml(out, buffer_text(&clipped));
    buffer_free(&clipped);
}

/* Warm for functions and green for loops; a name has the same colour in every graph. */
static unsigned colour_of(const struct call_node *node)
{
    const uint64_t hash = hash_text(node->name, 0);
    const unsigned a = hash % 32, b = (hash >> 8) % 100, c = (hash >> 16) % 50;
    if (node->kind == KIND_ROOT)
        return 0xd0d0d0;
    return node->kind == KIND_LOOP ? (130 + c) << 16 | (200 + a) << 8 | (130 + c)
                                   : (224 + a) << 16 | (120 + b) << 8 | (60 + c);
}

static void put_frame(struct export *export, struct buffer *out, const struct call_node *node,
                      uint64_t before, uint64_t height)
{
    const double total = (double)profile_total(export->profile, export->metric);
    const double left = (double)before / total, share = (double)node->inclusive / total;
    const double x = MARGIN + left * (WIDTH - 2 * MARGIN), width = share * (WIDTH - 2 * MARGIN);
    const double y = (double)(height - BOTTOM - (node->depth + UINT64_C(1)) * ROW);
    const long room = to_i64((width - 6) / CHARACTER_WIDTH);
    buffer_printf(out, "<g class=\"frame\" data-span=\"%.12g %.12g %u\"><title>", left, share,
                  (unsigned)node->depth);
    put_clipped(out, node->name, LONGEST_NAME);
    buffer_printf(out, " (");
    struct buffer cost = { 0 };
    export_cost(export, node->inclusive, &cost);
    text_xml(out, buffer_text(&cost));
    buffer_free(&cost);
    buffer_printf(out,
                  ")</title><rect x=\"%.2f\" y=\"%.0f\" width=\"%.2f\" height=\"%d\" rx=\"2\" "
                  "fill=\"#%06x\"/><text x=\"%.2f\" y=\"%.0f\">",
                  x, y, width, ROW - 1, colour_of(node), x + 3, y + 12);
    if (room >= 4 || (long)strlen(node->name) <= room)
        put_clipped(out, node->name, (size_t)room);
    buffer_printf(out, "</text></g>\n");
}

static void put_head(struct export *export, struct buffer *out, uint64_t height, bool left_out)
{
    struct buffer title = { 0 };
    export_title(export, &title);
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
                  "viewBox=\"0 0 %d %.0f\" font-family=\"monospace\" font-size=\"12\">\n"
                  "<style>.frame, #find { cursor: pointer } .frame:hover rect { stroke: #000 }"
                  "</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                  "<text x=\"%d\" y=\"22\" font-size=\"14\" font-weight=\"bold\">",
                  WIDTH, (double)height, WIDTH, (double)height, MARGIN);
    text_xml(out, buffer_text(&title));
    buffer_printf(out, "</text>\n");
    if (left_out)
        buffer_printf(
            out, "<text x=\"%d\" y=\"40\" fill=\"#666\">Frames under %g%% are left out.</text>\n",
            MARGIN, export->least_percent);
    buffer_printf(out,
                  "<text id=\"find\" x=\"%d\" y=\"40\" text-anchor=\"end\" fill=\"#06c\"/>\n"
                  "<text id=\"detail\" x=\"%d\" y=\"%.0f\"/>\n",
                  WIDTH - MARGIN, MARGIN, (double)(height - MARGIN));
    buffer_free(&title);
}

static void write_flamegraph(struct export *export, struct output *out)
{
    struct call_tree tree;
    call_tree_create(&tree, export->profile, export->metric, export->with_loops);
    uint32_t deepest = 0;
    bool left_out = false;
    for (const struct call_node *node = tree.nodes; node < tree.nodes + tree.count; node++) {
        if (!export_keeps(export, node->inclusive))
            left_out |= node->inclusive > 0;
        else if (node->depth > deepest)
            deepest = node->depth;
    }
    const uint64_t height = TOP + (deepest + UINT64_C(1)) * ROW + BOTTOM;
    put_head(export, &out->pending, height, left_out);
    uint64_t *next = memory_new(tree.count + UINT64_C(1), sizeof *next); /* left edge, by depth */
    for (const struct call_node *node = tree.nodes; node < tree.nodes + tree.count; node++) {
        if (export_keeps(export, node->inclusive))
            put_frame(export, &out->pending, node, next[node->depth], height);
        next[node->depth + 1] = next[node->depth];
        next[node->depth] += node->inclusive;
        output_drain(out);
    }
    buffer_printf(&out->pending,
                  "<script><![CDATA[\nconst margin = %d, span = %d, character = %g, bound = "
                  "'%s';\n%s]]></script>\n"
                  "</svg>\n",
                  MARGIN, WIDTH - 2 * MARGIN, CHARACTER_WIDTH, left_out ? "at least " : "", script);
    free(next);
    call_tree_free(&tree);
}

const struct exporter flamegraph_exporter = {
    .name = "flamegraph",
    .summary = "a flame graph in one SVG file, to zoom and search in a browser",
    .has_one_metric = true,
    .can_show_loops = true,
    .least_percent = 0.02,
    .write = write_flamegraph,
};

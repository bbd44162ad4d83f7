#include "viewer/panes/heat_map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/format.h"
#include "db/query/mpi/job.h"
#include "db/report/report.h"
#include "viewer/pane.h"

enum { SHADES = 4, NARROW_CELL = 2, WIDE_CELL = AMOUNT_WIDTH + 2, ENTER_ZOOMS = 2 };

static const struct metric quantities[MPI_QUANTITIES] = {
    [OF_BYTES] = { .name = "bytes", .unit = "B" },
    [OF_MESSAGES] = { .name = "messages", .unit = "" },
    [OF_TIME] = { .name = "MPI time", .unit = "s", .decimals = 9 },
};

static uint32_t step_of(const struct heat_map *map)
{
    const uint32_t widest = map->widest_step > 1 ? map->widest_step : 1;
    return map->step && map->step < widest ? map->step : widest;
}

static uint32_t last_rank(const struct heat_map *map, uint64_t end)
{
    return (end < map->ranks ? (uint32_t)end : map->ranks) - 1;
}

struct pair_block heat_map_block(const struct heat_map *map)
{
    const uint32_t step = step_of(map), source = map->sources.cursor / step * step,
                   destination = map->destinations.cursor / step * step;
    return (struct pair_block){ source, last_rank(map, (uint64_t)source + step), destination,
                                last_rank(map, (uint64_t)destination + step) };
}

static void name_ranks(struct buffer *out, uint32_t first, uint32_t last)
{
    buffer_printf(out, "%" PRIu32, first);
    if (last > first)
        buffer_printf(out, "-%" PRIu32, last);
}

void heat_map_name(struct buffer *out, const struct pair_block *block)
{
    name_ranks(out, block->first_source, block->last_source);
    buffer_printf(out, " to ");
    name_ranks(out, block->first_destination, block->last_destination);
}

/* Among the cells of the present size that make up `block`. */
static void go_to_hottest(struct heat_map *map, struct pair_block block)
{
    const struct mpi_pair hottest =
        mpi_pairs_hottest(map->pairs, map->pair_count, &block, step_of(map), map->quantity);
    if (hottest.amounts[map->quantity]) {
        map->sources.cursor = hottest.source;
        map->destinations.cursor = hottest.destination;
    }
}

static struct pair_block all_ranks(const struct heat_map *map)
{
    return (struct pair_block){ 0, map->ranks - 1, 0, map->ranks - 1 };
}

static void load(struct heat_map *map)
{
    struct profile *profile = map->workspace->profile;
    free(map->pairs);
    *map->failure.text = '\0';
    map->pair_count = 0;
    map->pairs = mpi_job_check(profile, NEEDS_PEERS, &map->failure)
                     ? mpi_pairs(profile, &map->pair_count)
                     : NULL;
    map->ranks = mpi_job_of(profile)->size ? mpi_job_of(profile)->size : 1;
    map->version = map->workspace->version;
}

void heat_map_free(struct heat_map *map)
{
    free(map->pairs);
}

static uint32_t cells_for(const struct heat_map *map, uint32_t step)
{
    return (map->ranks - 1) / step + 1;
}

/* A cursor that has left the sight by more than a cell comes back in the middle. */
static void fit_axis(const struct heat_map *map, struct heat_axis *axis, int room)
{
    const uint32_t all = cells_for(map, step_of(map)), cursor = axis->cursor / step_of(map);
    axis->count = all < (uint32_t)room ? all : (uint32_t)room;
    if (cursor + 1 == axis->first || cursor == axis->first + axis->count)
        axis->first = cursor < axis->first ? cursor : axis->first + 1;
    else if (cursor - axis->first >= axis->count)
        axis->first = cursor > axis->count / 2 ? cursor - axis->count / 2 : 0;
    axis->first = axis->first < all - axis->count ? axis->first : all - axis->count;
}

static void fit(struct heat_map *map)
{
    const int rows = map->cells.height > 0 ? map->cells.height : 1,
              width = map->cells.width > NARROW_CELL ? map->cells.width : NARROW_CELL;
    const int room = rows < width / NARROW_CELL ? rows : width / NARROW_CELL;
    for (map->widest_step = 1; (uint64_t)map->widest_step * (uint64_t)room < map->ranks;)
        map->widest_step *= 2;
    const uint32_t cells = cells_for(map, step_of(map));
    const int most = cells > 1 ? width / (int)cells : width;
    map->cell_width = most > WIDE_CELL ? WIDE_CELL : most > NARROW_CELL ? most : NARROW_CELL;
    fit_axis(map, &map->sources, rows);
    fit_axis(map, &map->destinations, width / map->cell_width);
}

/* From 0 to before SHADES, for an amount above zero. */
static unsigned shade_of(uint64_t amount, uint64_t most)
{
    return most ? (unsigned)((__uint128_t)(amount - 1) * SHADES / most) : 0;
}

static enum style style_of(unsigned shade)
{
    return (enum style[SHADES]){ STYLE_LOOP, STYLE_PLAIN, STYLE_WARM, STYLE_HOT }[shade];
}

/* The cursor has brackets, so that it also shows without colour. */
static void draw_cell(const struct heat_map *map, struct pen *pen, uint64_t amount, uint64_t most,
                      bool is_cursor)
{
    const unsigned shade = amount ? shade_of(amount, most) : 0;
    const enum style style = is_cursor ? STYLE_CURSOR : amount ? style_of(shade) : STYLE_DIM;
    char text[FORMAT_SIZE];
    if (map->cell_width == WIDE_CELL) {
        pen_printf(pen, style, "%c%*s%c", is_cursor ? '[' : ' ', AMOUNT_WIDTH,
                   amount ? format_amount(text, &quantities[map->quantity], amount) : ".",
                   is_cursor ? ']' : ' ');
        return;
    }
    for (int x = 0; x < map->cell_width; x++)
        pen_write(pen, style,
                  is_cursor && (!x || x + 1 == map->cell_width) ? (x ? "]" : "[")
                  : amount                                      ? draw_glyph(GLYPH_SHADE + shade)
                  : x == (map->cell_width - 1) / 2              ? "."
                                                                : " ");
}

static void draw_destinations(const struct heat_map *map, struct area area, int label_width)
{
    const uint32_t every = (uint32_t)((label_width + map->cell_width) / map->cell_width);
    struct pen pen = pen_at(area, 0, STYLE_PLAIN);
    pen_write(&pen, STYLE_DIM, "   to");
    for (uint32_t column = 0; column < map->destinations.count; column++) {
        const uint32_t cell = map->destinations.first + column;
        pen.x = map->cells.x + (int)column * map->cell_width;
        if (cell % every == 0 && pen_room(&pen) >= label_width)
            pen_printf(&pen, STYLE_DIM, "%*" PRIu32,
                       map->cell_width == WIDE_CELL ? WIDE_CELL - 1 : 0, cell * step_of(map));
    }
}

/* Returns the largest amount in sight. */
static uint64_t draw_cells(const struct heat_map *map, struct area labels)
{
    const struct heat_axis *rows = &map->sources, *columns = &map->destinations;
    const uint32_t step = step_of(map);
    struct mpi_pair *cells = mpi_pairs_grid(
        map->pairs, map->pair_count,
        &(struct pair_block){ rows->first * step, UINT32_MAX, columns->first * step, UINT32_MAX },
        step, rows->count, columns->count);
    uint64_t most = 0;
    for (size_t i = 0; i < (size_t)rows->count * columns->count; i++)
        most = cells[i].amounts[map->quantity] > most ? cells[i].amounts[map->quantity] : most;
    for (uint32_t row = 0; row < rows->count; row++) {
        const bool has_cursor = rows->first + row == rows->cursor / step;
        struct pen label = pen_at(labels, (int)row, STYLE_PLAIN),
                   pen = pen_at(map->cells, (int)row, STYLE_PLAIN);
        pen_printf(&label, has_cursor ? STYLE_STRONG : STYLE_DIM, "%s%*" PRIu32,
                   row ? "     " : " from", labels.width - 6, (rows->first + row) * step);
        for (uint32_t column = 0; column < columns->count; column++)
            draw_cell(map, &pen, cells[row * columns->count + column].amounts[map->quantity], most,
                      has_cursor && columns->first + column == columns->cursor / step);
    }
    free(cells);
    return most;
}

static void draw_scale(const struct heat_map *map, struct area area, uint64_t most)
{
    char text[FORMAT_SIZE];
    struct pen pen = pen_at(area, 0, STYLE_PLAIN);
    pen_printf(&pen, STYLE_STRONG, " %s", quantities[map->quantity].name);
    if (map->cell_width < WIDE_CELL && most) {
        pen_write(&pen, STYLE_DIM, " up to");
        for (unsigned shade = 0; shade < SHADES; shade++) {
            const uint64_t end =
                (uint64_t)(((__uint128_t)most * (shade + 1) + SHADES - 1) / SHADES);
            if (shade_of(end, most) != shade)
                continue;
            pen_printf(&pen, style_of(shade), " %s", draw_glyph(GLYPH_SHADE + shade));
            pen_printf(&pen, STYLE_DIM, " %s",
                       format_amount(text, &quantities[map->quantity], end));
        }
    }
    if (step_of(map) > 1)
        pen_printf(&pen, STYLE_DIM, "   a cell is %" PRIu32 " x %" PRIu32 " ranks", step_of(map),
                   step_of(map));
}

static struct mpi_pair sum_at_cursor(const struct heat_map *map)
{
    const struct pair_block block = heat_map_block(map);
    struct mpi_pair *cell = mpi_pairs_grid(map->pairs, map->pair_count, &block, step_of(map), 1, 1);
    const struct mpi_pair sum = *cell;
    free(cell);
    return sum;
}

static void draw_details(const struct heat_map *map, struct area area)
{
    const struct pair_block block = heat_map_block(map);
    const struct mpi_pair sum = sum_at_cursor(map);
    char count[TEXT_COUNT_SIZE], bytes[TEXT_COUNT_SIZE], time[FORMAT_SIZE];
    struct buffer name = { 0 };
    struct pen pen = pen_at(area, 0, STYLE_PLAIN);
    heat_map_name(&name, &block);
    pen_printf(&pen, STYLE_STRONG, " %s:", buffer_text(&name));
    pen_printf(&pen, STYLE_PLAIN, " %s message%s, %s bytes, %s in MPI",
               text_count(count, sum.amounts[OF_MESSAGES]), text_plural(sum.amounts[OF_MESSAGES]),
               text_count(bytes, sum.amounts[OF_BYTES]),
               format_duration(time, sum.amounts[OF_TIME]));
    buffer_free(&name);
}

void heat_map_draw(struct heat_map *map, struct workspace *workspace, struct area area)
{
    const bool is_new = !map->workspace;
    map->workspace = workspace;
    if (map->version != workspace->version)
        load(map);
    const int label_width = snprintf(NULL, 0, "%" PRIu32, map->ranks - 1);
    map->cells = area;
    const struct area scale = area_take_top(&map->cells, 1), top = area_take_top(&map->cells, 1),
                      details = area_take_bottom(&map->cells, 1),
                      labels = area_take_left(&map->cells, label_width + 7);
    fit(map);
    if (is_new)
        go_to_hottest(map, all_ranks(map));
    if (*map->failure.text) {
        pane_draw_failure(area, &map->failure);
    } else if (!map->pair_count) {
        pane_draw_excuse(area, "No rank sent a message to another.",
                         "Collective operations are not among the pairs; the sites have them.");
    } else {
        draw_destinations(map, top, label_width);
        draw_scale(map, scale, draw_cells(map, labels));
        draw_details(map, details);
    }
}

static void move(const struct heat_map *map, struct heat_axis *axis, long cells)
{
    const long cell = (long)(axis->cursor / step_of(map)) + cells,
               last = (long)cells_for(map, step_of(map)) - 1;
    if (cells)
        axis->cursor = (uint32_t)(cell < 0 ? 0 : cell > last ? last : cell) * step_of(map);
}

/* The cursor follows the traffic, so that zooming on ends at a pair that has some. */
static bool zoom_in(struct heat_map *map, unsigned halvings)
{
    const struct pair_block block = heat_map_block(map);
    const uint32_t step = step_of(map);
    if (step == 1)
        return false;
    map->step = step >> halvings ? step >> halvings : 1;
    map->sources.first = map->destinations.first = UINT32_MAX / 2;
    go_to_hottest(map, block);
    return true;
}

bool heat_map_act(struct heat_map *map, enum action action)
{
    const bool is_zoomed = step_of(map) < map->widest_step;
    switch (action) {
    case ACT_ENTER:
    case ACT_ZOOM_IN:
        return zoom_in(map, action == ACT_ENTER ? ENTER_ZOOMS : 1);
    case ACT_ZOOM_OUT:
        map->step = is_zoomed ? 2 * step_of(map) : 0;
        map->sources.first = map->destinations.first = UINT32_MAX / 2;
        break;
    case ACT_BACK:
    case ACT_WHOLE_RUN:
        map->step = 0;
        return is_zoomed;
    case ACT_HOT_PATH:
        go_to_hottest(map, all_ranks(map));
        break;
    case ACT_BARS:
        map->quantity = (map->quantity + 1) % MPI_QUANTITIES;
        break;
    case ACT_LEFT:
    case ACT_RIGHT:
        move(map, &map->destinations, action == ACT_LEFT ? -1 : 1);
        break;
    default: {
        const long rows = action_rows(action, map->sources.count, map->ranks);
        move(map, &map->sources, rows);
        if (labs(rows) > 1) /* most traffic lies along the diagonal */
            move(map, &map->destinations, rows);
    }
    }
    return true;
}

void heat_map_click(struct heat_map *map, struct mouse mouse)
{
    const uint32_t row = (uint32_t)(mouse.y - map->cells.y),
                   column = (uint32_t)((mouse.x - map->cells.x) / map->cell_width);
    if (!area_holds(map->cells, mouse.y, mouse.x) || row >= map->sources.count ||
        column >= map->destinations.count)
        return;
    map->sources.cursor = (map->sources.first + row) * step_of(map);
    map->destinations.cursor = (map->destinations.first + column) * step_of(map);
    if (mouse.action >= MOUSE_WHEEL_UP)
        heat_map_act(map, mouse.action == MOUSE_WHEEL_UP ? ACT_ZOOM_IN : ACT_ZOOM_OUT);
}

bool heat_map_search(struct heat_map *map, const struct pattern *pattern)
{
    char *text = strchr(pattern->text, ':') ? memory_string(pattern->text)
                                            : memory_printf("%s:%s", pattern->text, pattern->text);
    struct pair_block block;
    const bool found = request_parse_pair(text, &block) && block.first_source < map->ranks &&
                       block.first_destination < map->ranks;
    if (found) {
        map->sources.cursor = block.first_source;
        map->destinations.cursor = block.first_destination;
        map->step = 1;
    }
    free(text);
    return found;
}

void heat_map_bookmark(struct heat_map *map, bool returns)
{
    struct heat_axis *const axes[] = { &map->sources, &map->destinations };
    for (size_t i = 0; i < 2; i++) {
        axes[i]->cursor = returns ? axes[i]->bookmark : axes[i]->cursor;
        axes[i]->bookmark = axes[i]->cursor;
    }
}

void heat_map_explain(const struct heat_map *map, struct buffer *out, unsigned width)
{
    const struct pair_block block = heat_map_block(map);
    const struct mpi_pair sum = sum_at_cursor(map);
    char text[FORMAT_SIZE];
    buffer_printf(out, "From ");
    heat_map_name(out, &block);
    buffer_printf(out, "\n\n");
    for (size_t i = 0; i < MPI_QUANTITIES; i++)
        buffer_printf(out, "%-10s%s %s\n", quantities[i].name,
                      format_exact(text, &quantities[i], sum.amounts[i]), quantities[i].unit);
    buffer_printf(out, "\n");
    report_paragraph(out, "",
                     "These are point-to-point and one-sided messages. The time is that of both "
                     "ends in the calls that started or completed them; a call with several "
                     "messages gives each an equal part.",
                     width);
}

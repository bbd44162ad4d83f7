/* The traffic between ranks: a row for each source and a column for each destination. */
#ifndef VIEWER_PANES_HEAT_MAP_H
#define VIEWER_PANES_HEAT_MAP_H

#include "db/query/mpi/pairs.h"
#include "viewer/workspace.h"

/* Start zeroed. */
struct heat_map {
    struct workspace *workspace;
    unsigned version; /* of the workspace's profile; 0 if it is spoilt */
    struct error failure;
    struct mpi_pair *pairs;
    size_t pair_count;
    uint32_t ranks;

    enum mpi_quantity quantity;
    uint32_t step;        /* ranks along a cell's side, a power of two; 0 to show all of them */
    uint32_t widest_step; /* at which all fit */
    struct heat_axis {
        uint32_t cursor, bookmark; /* ranks */
        uint32_t first, count;     /* cells in sight */
    } sources, destinations;
    struct area cells;
    int cell_width;
};

void heat_map_draw(struct heat_map *map, struct workspace *workspace, struct area area);
void heat_map_free(struct heat_map *map);
/* The ranks of the cell at the cursor. */
struct pair_block heat_map_block(const struct heat_map *map);
/* Appends them in words, as in "0-7 to 8-15". */
void heat_map_name(struct buffer *out, const struct pair_block *block);

/* As a pane's. False if there is no further zoom for ACT_ENTER or ACT_BACK. */
bool heat_map_act(struct heat_map *map, enum action action);
void heat_map_click(struct heat_map *map, struct mouse mouse);
/* For SOURCE:DESTINATION, or one rank. */
bool heat_map_search(struct heat_map *map, const struct pattern *pattern);
void heat_map_bookmark(struct heat_map *map, bool returns);
void heat_map_explain(const struct heat_map *map, struct buffer *out, unsigned width);

#endif

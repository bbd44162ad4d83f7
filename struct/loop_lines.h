/* Infers the line of the statement that each loop came from. */
#ifndef STRUCT_LOOP_LINES_H
#define STRUCT_LOOP_LINES_H

#include "struct/placement.h"

/*
 * Sets the places of `placement->loops`, whose contexts are known. `blocks` leads from each loop
 * to the blocks that are in none of its inner loops, in order of address. With `again`, each loop's
 * line is judged against the place that its parent has on entry, instead of the one found here.
 */
void loop_lines_find(const struct flow *flow, const struct function_source *source,
                     const struct digraph *blocks, struct placement *placement, bool again);

#endif

/* Makes the statements that loops were matched with agree with how the source nests them. */
#ifndef STRUCT_LOOP_NESTING_H
#define STRUCT_LOOP_NESTING_H

#include "struct/placement.h"

/* Corrects the statements and lines of `placement`. */
void loop_nesting_repair(const struct flow *flow, const struct function_source *source,
                         struct sources *sources, struct placement *placement);
/*
 * For each edge of the graph: does it close an inner statement's loop that shares its header with
 * an outer one? NULL if none does. The caller frees the result.
 */
bool *loop_nesting_inner_edges(const struct flow *flow, const struct function_source *source,
                               struct sources *sources, struct placement *placement);

#endif

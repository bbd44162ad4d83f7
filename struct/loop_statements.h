/* Moves loops to the lines of their statements, where DWARF does not tell and the source does. */
#ifndef STRUCT_LOOP_STATEMENTS_H
#define STRUCT_LOOP_STATEMENTS_H

#include "struct/placement.h"

/*
 * Corrects `placement->loops`, which have the places that DWARF gives, and sets
 * `placement->statements`. Returns whether any loop moved.
 */
bool loop_statements_find(const struct flow *flow, const struct function_source *source,
                          struct sources *sources, struct placement *placement);

#endif

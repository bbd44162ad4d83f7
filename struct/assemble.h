/* Puts the functions that were analysed one by one together, in order of address. */
#ifndef STRUCT_ASSEMBLE_H
#define STRUCT_ASSEMBLE_H

#include "struct/nest.h"

/*
 * Fills the outline's scopes and spans, and frees the `nests`, of which there is one for each
 * piece. Those of cold parts and unwanted functions are empty. `unknown` takes the place of NULL
 * strings.
 */
void assemble_outline(struct outline *outline, const struct function_table *functions,
                      struct nest *nests, const char *unknown, unsigned jobs);

#endif

/*
 * Tells which calls never return. What follows such a call is unrelated code, and an edge to it
 * would make a loop that does not exist.
 */
#ifndef STRUCT_FLOW_RETURNS_H
#define STRUCT_FLOW_RETURNS_H

#include "struct/flow/code.h"
#include "struct/functions.h"

/* Remembers its answers. Several threads may use it at once. */
struct returns;

struct returns *returns_create(const struct function_table *table);
void returns_destroy(struct returns *returns);
/* True if in doubt. */
bool returns_from(struct returns *returns, const struct instruction *call);
/* Is the callee imported, and does some function end with a call of it? */
bool returns_not_elsewhere(const struct returns *returns, const struct instruction *call);
/* Does the callee end the program on some of its paths, as error() does for some arguments? */
bool returns_only_sometimes(const struct returns *returns, const struct instruction *call);

#endif

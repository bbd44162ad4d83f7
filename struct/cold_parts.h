/* Joins each cold part, which the compiler has moved out of a function, to that function. */
#ifndef STRUCT_COLD_PARTS_H
#define STRUCT_COLD_PARTS_H

#include "struct/elf/frames.h"
#include "struct/functions.h"

/* Sets `hot` and `cold` of the table's pieces. `frames` are in the order of the file. */
void cold_parts_join(struct function_table *table, const struct frame *frames, size_t count);

#endif

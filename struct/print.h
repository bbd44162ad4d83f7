/* An outline as text for people and as CSV for scripts. Both append to `out`. */
#ifndef STRUCT_PRINT_H
#define STRUCT_PRINT_H

#include "common/buffer.h"
#include "struct/outline.h"

void print_text(const struct outline *outline, struct buffer *out);
void print_csv_header(struct buffer *out);
void print_csv(const struct outline *outline, struct buffer *out);

#endif

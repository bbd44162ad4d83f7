/* Records which source files an outline was made with, as a comment after its XML. */
#ifndef STRUCT_SOURCE_MARKS_H
#define STRUCT_SOURCE_MARKS_H

#include "common/buffer.h"
#include "struct/outline.h"

void source_marks_write(const struct outline *outline, const char *binary, struct buffer *xml);
/* Of an outline that was read from `path`: false if a source file has changed or turned up. */
bool source_marks_hold(const struct outline *outline, const char *binary, const char *path);

#endif

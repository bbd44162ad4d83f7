/* Says what an analysis could not find out, and what would help. */
#ifndef STRUCT_WARNINGS_H
#define STRUCT_WARNINGS_H

#include "struct/debug/debug.h"
#include "struct/outline.h"

/* `debug` may be NULL, and so may the path of a debug file that was another build's. */
void warnings_add(struct outline *outline, struct names *names, const struct binary *binary,
                  const struct debug_info *debug, const char *stale_debug_file);

#endif

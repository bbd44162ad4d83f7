/* Keeps the outlines of whole binaries in the user's cache. Safe between concurrent runs. */
#ifndef STRUCT_CACHE_H
#define STRUCT_CACHE_H

#include "struct/outline.h"

/*
 * outline_analyse for all functions, through the cache; `*hit` says whether it was there.
 * A cache that cannot be read or written is no failure.
 */
struct outline *cache_analyse(const struct outline_request *request, bool *hit, struct error *err);

#endif

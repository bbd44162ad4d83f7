/* Finds each sampled binary or its structure file, and outlines it. The leader notes failures. */
#ifndef DB_SOURCES_MEASUREMENT_OUTLINES_H
#define DB_SOURCES_MEASUREMENT_OUTLINES_H

#include "db/sources/measurement/binaries.h"

void outlines_make(struct binaries *binaries, const struct string_table *runs,
                   const struct source_options *options, struct merge *merge);

#endif

/* The trace of a thread that has only events, which come in any order and may overlap. */
#ifndef DB_SOURCES_MEASUREMENT_OVERLAPS_H
#define DB_SOURCES_MEASUREMENT_OVERLAPS_H

#include "db/sources/measurement/rows.h"

/* Adds all its rows. Events that run at once take turns, and each keeps its cost in that time. */
void overlaps_add(struct feed *feed, struct rows *rows);

#endif

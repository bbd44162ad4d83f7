/* The table of the regions that a program or a collector has named, as its view reads it. */
#ifndef COMMON_REGION_FORMAT_H
#define COMMON_REGION_FORMAT_H

#define NAMED_REGIONS_TABLE "named-regions"

enum { NAMED_PLACE, NAMED_CALLS, NAMED_TIME, NAMED_LEAST, NAMED_MOST, NAMED_FIELDS };

#endif

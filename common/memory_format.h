/* The table that mem declares, as the views read it. docs/resources.md explains it. */
#ifndef COMMON_MEMORY_FORMAT_H
#define COMMON_MEMORY_FORMAT_H

#define MEM_TABLE "mem-sites"
#define MEM_SAMPLED_TABLE "mem-estimates"
#define MEM_TRACK "heap"

enum { MEM_SITE, MEM_CALLS, MEM_BYTES, MEM_PEAK, MEM_LIVE_BLOCKS, MEM_LIVE, MEM_FIELDS };

#endif

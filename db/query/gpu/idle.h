/* What a process's CPU threads ran while its GPU had nothing to do. */
#ifndef DB_QUERY_GPU_IDLE_H
#define DB_QUERY_GPU_IDLE_H

#include "db/query/gpu/operations.h"
#include "db/query/tally.h"

/*
 * Adds the time within `gaps`, which are in order, of the process's threads that give a GPU work,
 * or of all if that is not known. Items are the innermost frames, or TRACE_IDLE; groups their
 * scopes.
 */
void gpu_tally_cpu(struct profile *profile, struct range process, const struct range *gaps,
                   size_t gap_count, struct tally *frames);
/* The frame with the most time in the function that has the most; with the time of that function.
 */
struct tally_entry gpu_busiest_frame(const struct tally *frames, uint64_t *total);

#endif

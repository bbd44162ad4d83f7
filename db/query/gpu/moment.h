/* Single operations and pauses of a GPU's stream, for the timeline. */
#ifndef DB_QUERY_GPU_MOMENT_H
#define DB_QUERY_GPU_MOMENT_H

#include "db/query/gpu/operations.h"

struct gpu_moment {
    uint32_t thread;
    struct range times;
    const struct gpu_event *operation; /* NULL if the stream is idle */
};

bool gpu_is_stream(struct profile *profile, uint32_t thread);
/* The operation at `time`, or else the longest of the first few `within`, or else the pause. */
struct gpu_moment gpu_moment_near(struct profile *profile, uint32_t thread, uint64_t time,
                                  struct range within);
/* The next (1) or the previous (-1) one that `time` is not in, or NULL. */
const struct gpu_event *gpu_operation_beside(struct profile *profile, uint32_t thread,
                                             uint64_t time, int direction);

/* Each appends words on one line. */
void gpu_moment_name(struct profile *profile, const struct gpu_moment *moment, struct buffer *out);
/* Of an operation its sizes; of a pause what the CPU ran. */
void gpu_moment_details(struct profile *profile, const struct gpu_moment *moment,
                        struct buffer *out);

#endif

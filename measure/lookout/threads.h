/* What the threads of one process are doing, as its section of the file of stacks. */
#ifndef MEASURE_LOOKOUT_THREADS_H
#define MEASURE_LOOKOUT_THREADS_H

#include "common/buffer.h"
#include "common/intern.h"
#include "common/log_format.h"

/* Start zeroed. A thread that has not run since the last look keeps its nodes. */
struct watched_threads {
    uint64_t process_start;
    struct key_table ids, nodes;
    struct watched_thread {
        uint64_t switches, cpu_time, since;
        uint32_t node;
        bool is_stopped;
    } * list;
    size_t capacity;
    struct string_table modules; /* their ids */
    struct buffer definitions;
};

/* Replaces `section`; or is false, if the process is gone. */
bool threads_look(struct watched_threads *threads, const struct log_header *log,
                  struct buffer *section);
void threads_free(struct watched_threads *threads);

#endif

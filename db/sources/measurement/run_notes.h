/* What the launch records and the logs' headers say about how far a run can be trusted. */
#ifndef DB_SOURCES_MEASUREMENT_RUN_NOTES_H
#define DB_SOURCES_MEASUREMENT_RUN_NOTES_H

#include "common/log_reader.h"
#include "common/run_folder.h"
#include "db/merge/merge.h"

/* What the launchers saw their programs use, in ns; 0 unless all of them saw theirs end. */
struct usage {
    uint64_t user, system;
};

/* What is needed of every log before any is read. */
struct process {
    const char *path;
    uint64_t size;
    int32_t rank;
    uint32_t pid, rank_count, stop_cause;
    uint64_t job, start_real, start_monotonic, cpu_time;
    uint64_t known_until; /* the launcher may know of a later time than the log does */
    uint64_t mark_count;
    bool is_traced, was_paused, holds_gpu_records;
    uint32_t has_calls, wants_calls;
    uint64_t lost_gpu_records;
    char host[72], program[65];
    char ending[64]; /* "" if it was a good one */
};

struct process process_of(const struct log *log);

/*
 * Collective. Adds the notes of the launch records in a list that ends in "". Fails, on this member
 * alone, only for one that is too new.
 */
bool run_notes_add_launches(struct merge *merge, struct cursor *paths, struct team *team,
                            struct usage *usage, struct buffer *starts, struct error *err);
/* Adds the commands and times that were kept in `starts`. */
void run_notes_add_starts(struct merge *merge, const struct buffer *starts);
/* Of all the run's processes. */
void run_notes_add_processes(struct merge *merge, const struct process *processes, size_t count);
/* Also keeps the cause in `first`, if that is still empty. */
void run_notes_skip(struct merge *merge, const struct error *cause, struct error *first);

#endif

/*
 * A run's folder. Inside it each `measure` process claims a folder of its own, which holds its
 * launch record and the logs of all that it started.
 */
#ifndef MEASURE_RUN_H
#define MEASURE_RUN_H

#include "common/error.h"
#include "common/log_format.h"
#include "measure/shared/rank.h"

struct run {
    char *path;        /* of the run, as the user would write it */
    char *folder;      /* of this launcher; absolute */
    bool is_separated; /* one of several ranks, but it could not find the others */
    bool lacks_room;   /* why run_create failed */
    bool is_remote;    /* on a network file system */
    bool has_vdso;
    int record_fd;
    struct log_launch record;
};

/* `notes` has one a line. On failure nothing is left behind, and `run` needs no run_close. */
bool run_create(struct run *run, const char *output, const struct rank *rank, char *const *command,
                const char *notes, struct error *err);
/* Rewrites the launch record with a new heartbeat, and makes the logs visible to other hosts. */
void run_update(struct run *run);
/* For a program that is its own launcher: says that no heartbeat will come, and closes the record.
 */
void run_leave(struct run *run);
/* Removes what run_create made, when the program could not be started. */
void run_discard(struct run *run);
void run_close(struct run *run);

#endif

/* What the command does with each argument: analyse it, put the result somewhere, and say so. */
#ifndef STRUCT_DESCRIBE_H
#define STRUCT_DESCRIBE_H

#include "struct/print.h"

struct job {
    const char *output;            /* NULL: named after each binary; "-": stdout */
    const struct printer *printer; /* NULL for XML */
    unsigned jobs;
    bool no_cache;

    struct buffer shared; /* what goes to one output for all binaries */
    size_t described;
    const char *run; /* the argument that named a run, if one did */
};

bool job_to_stdout(const struct job *job);
/* Both report their failures on stderr, and then return false. */
bool describe_binary(struct job *job, const char *path);
/* Every module of a run. Their structure files go into its folder. */
bool describe_run(struct job *job, const char *path);

#endif

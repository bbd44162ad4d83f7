/* The memory and the modules of another process, which is only read. */
#ifndef MEASURE_LOOKOUT_REMOTE_H
#define MEASURE_LOOKOUT_REMOTE_H

#include <sys/types.h>

#include "common/module_id.h"

struct remote_module {
    uintptr_t start, end; /* of its code */
    uintptr_t first;      /* where its file's first byte is */
    char *path;
    /* Once it has been found by an address: */
    bool is_read;
    uintptr_t bias, frame_index;
    char id[MODULE_ID_SIZE];
};

struct remote;

/* With the modules that it has now. */
struct remote *remote_open(pid_t pid);
void remote_close(struct remote *remote);

/* What it has read it remembers, until it is told to forget. */
bool remote_read(struct remote *remote, void *bytes, uintptr_t address, size_t size);
void remote_forget(struct remote *remote);
/* NULL outside the code of every file. */
const struct remote_module *remote_module_at(struct remote *remote, uintptr_t address);

#endif

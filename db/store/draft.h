/* A database is written in a folder beside its final name, and renamed when it is whole. */
#ifndef DB_STORE_DRAFT_H
#define DB_STORE_DRAFT_H

#include "common/error.h"

struct draft {
    char *folder; /* where to write */
    char *target;
    bool replaced; /* after publishing: the previous database is now TARGET.old */
};

/*
 * Refuses at once a target that could not be replaced later. The draft is removed if the process is
 * interrupted or exits; only one may exist at a time. Those that killed processes of this host left
 * go too.
 */
bool draft_create(struct draft *draft, const char *target, struct error *err);
bool draft_publish(struct draft *draft, struct error *err);
/* Removes the folder unless it was published. Accepts a zeroed draft. */
void draft_destroy(struct draft *draft);

#endif

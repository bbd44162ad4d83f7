/*
 * Our contexts as HPCToolkit arranges them: below entry points, with each call under the line that
 * makes it, and without instructions. A node's number is its id, and the root is 0.
 */
#ifndef DB_EXPORT_HPCTOOLKIT_NODES_H
#define DB_EXPORT_HPCTOOLKIT_NODES_H

#include "common/intern.h"
#include "db/store/database.h"

struct node {
    uint32_t parent;   /* a lower number; the root for an entry point */
    uint32_t relation; /* for an entry point, its type */
    uint32_t type;
    uint32_t scope;      /* of a function or a loop; 0 for the function FILTERED_OUT */
    uint32_t file, line; /* of a line */
    uint32_t module;     /* of a line that is not known, which gets the file [MODULE] */
};

struct nodes {
    struct database *db;
    struct key_table table;
    uint32_t *own, *leaves;    /* by context */
    bool has_inferred_entries; /* "application thread" is not a frame of the profile */
};

void nodes_create(struct nodes *nodes, struct database *db);
void nodes_free(struct nodes *nodes);
struct node nodes_get(const struct nodes *nodes, uint32_t number);
/* The node that takes a context's cost. It may be a new one. */
uint32_t nodes_leaf(struct nodes *nodes, uint32_t context);

#endif

/* meta.db: the metrics and the tree of contexts. */
#ifndef DB_SOURCES_HPCTOOLKIT_META_H
#define DB_SOURCES_HPCTOOLKIT_META_H

#include "db/sources/hpctoolkit/file.h"
#include "db/sources/hpctoolkit/tree.h"

enum { META_IDS = 1 << 16, META_KINDS = 256 };

/* What an id among the values stands for: one of these, or META_FIRST + a metric of the tree. */
enum { META_UNLISTED, META_NOT_NEEDED, META_FIRST };

struct meta {
    struct hpc_file file;
    struct hpc_tree tree;
    struct key_table node_ids; /* numbered as the tree's nodes */
    const char *title;
    const char *renamings;         /* the unread ones in the description, if we wrote it; or NULL */
    const char *kinds[META_KINDS]; /* of a thread's ids; NULL if unlisted */
    uint32_t in_thread[META_IDS], in_sums[META_IDS]; /* by a value's id */
};

struct meta *meta_read(struct merge *merge, const char *folder, struct error *err);
void meta_destroy(struct meta *meta);

#endif

/* The blocks that are allocated, by address. The allocator's own pointers are never changed. */
#ifndef MEASURE_PLUGINS_MEM_BLOCKS_H
#define MEASURE_PLUGINS_MEM_BLOCKS_H

#include "measure/plugins/mem/account.h"

/* One that had its address, and so was freed unseen, is released. */
void blocks_add(const struct block *block);
/* False if it is not known. */
bool blocks_take(const void *address, struct block *block);
/* In the child of a fork. */
void blocks_forget(void);
void blocks_unlock(void);

#endif

/* The bytes that call paths have allocated, hold now, and held at the high-water mark. */
#ifndef MEASURE_PLUGINS_MEM_ACCOUNT_H
#define MEASURE_PLUGINS_MEM_ACCOUNT_H

#include "measure/plugins/wrapping.h"

/* What one allocation stands for. */
struct block {
    uintptr_t address;
    struct site *site;
    uint64_t bytes, count;
};

/* It points into a page that a fork wipes, since the rows are the parent's. */
extern volatile bool *account_is_on;

const char *account_start(bool is_sampled);
void account_forget(void);

/* Charges a block to the thread's call path and sets its site, or returns false. */
bool account_add(struct block *block, uint64_t function, const void *caller);
void account_release(const struct block *block);
/* Undoes that. */
void account_restore(const struct block *block);
bool account_has_blocks(void);
/* Puts the heap's size on its track. */
void account_mark(void);

#endif

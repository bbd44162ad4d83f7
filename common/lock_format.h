/* The tables that pthreads declares, as the views read them. docs/resources.md explains them. */
#ifndef COMMON_LOCK_FORMAT_H
#define COMMON_LOCK_FORMAT_H

#define LOCK_WAITS_TABLE "lock-waits"
#define LOCK_UNFINISHED_TABLE "lock-unfinished" /* has a begin too */
#define LOCK_CALLS_TABLE "lock-calls"

enum {
    LOCK_SITE,
    LOCK_VARIABLE,
    LOCK_ADDRESS, /* as text, if it is no static variable */
    LOCK_KIND,
    LOCK_WAITS,
    LOCK_WAIT,       /* for a lock */
    LOCK_OTHER_WAIT, /* for a condition, a barrier or a thread */
    LOCK_HOLDS,      /* that others waited for */
    LOCK_BLAME,
    LOCK_FIELDS,
    LOCK_BEGIN = LOCK_FIELDS,
};

enum { LOCK_CALL_SITE, LOCK_CALL_COUNT };

#endif

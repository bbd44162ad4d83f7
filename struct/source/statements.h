/*
 * The loop statements of source files, found by a lexical pass. Nothing is preprocessed, so a loop
 * that a macro makes is not seen. A file that does not add up has no statements.
 */
#ifndef STRUCT_SOURCE_STATEMENTS_H
#define STRUCT_SOURCE_STATEMENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_STATEMENT UINT32_MAX

/* Its lines are in the order begin <= keyword <= head_end <= end. */
struct statement {
    uint64_t begin;    /* of its OpenMP directive, or else `keyword` */
    uint32_t keyword;  /* `for`, `while` or `do` */
    uint32_t head_end; /* the last of what follows the keyword and is not the body */
    uint32_t tail;     /* the first of a closing `while (...)` or `end do`, or 0 */
    uint32_t end;      /* 0 if it is no loop after all: `do ... while (0)` */
    uint32_t parent;   /* an earlier statement, or NO_STATEMENT */
    uint32_t collapse; /* how many statements, from this one inwards, OpenMP makes one loop of */
    bool untested;     /* its head has no condition */
    bool parallel;     /* it has an OpenMP directive */
    bool chunked;      /* and a schedule that needs a second loop, over chunks */
};

struct statements {
    struct statement *items; /* in order of `begin` */
    size_t count, capacity;
};

/* Scans each file once, when it is first asked for. Any number of threads may share it. */
struct sources;

/* Files that changed after the file at `binary` did are ignored. */
struct sources *sources_create(const char *binary);
void sources_destroy(struct sources *sources);

enum source_state { SOURCE_MISSING, SOURCE_NEWER, SOURCE_USABLE };

enum source_state sources_state(const struct sources *sources, const char *path);
/* Of the text of a file that is not SOURCE_MISSING. */
uint64_t source_hash(const char *path);
/* Belongs to `sources`. Empty if the file cannot be used. Equal paths must be equal pointers. */
struct statements sources_statements(struct sources *sources, const char *path);

/* The innermost statement that holds `line`, or NULL. */
const struct statement *statement_at(const struct statements *all, uint32_t line);
/* The next one outwards, or NULL. */
const struct statement *statement_around(const struct statements *all,
                                         const struct statement *inner);

#endif

/* A formula is a list of operations on a stack: what its parser and its evaluator share. */
#ifndef DB_QUERY_OPERATION_H
#define DB_QUERY_OPERATION_H

#include "db/query/formula.h"

enum { LONGEST_FORMULA = 1000, ANY_COUNT = LONGEST_FORMULA };

struct function {
    const char *name;
    unsigned least, most; /* arguments */
    unsigned precedence;  /* of an operator; 0 for a function that is called by name */
    double (*apply)(const double *x, size_t count);
};

struct operation {
    enum { PUSH_NUMBER, PUSH_ROW, PUSH_ROOT, APPLY } type;
    double number;
    uint32_t metric;
    enum { OWN_COST, ALWAYS_INCLUSIVE, ALWAYS_EXCLUSIVE } cost;
    const struct function *function;
    size_t count; /* of arguments */
};

/* Ends with one that has no name. Of operators that start alike, the longer comes first. */
extern const struct function formula_functions[];
extern const struct function formula_negation;

#endif

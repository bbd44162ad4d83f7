#include "db/query/operation.h"

#include <math.h>

#define FUNCTION(name, result)                                                                     \
    static double name(const double *x, size_t count)                                              \
    {                                                                                              \
        (void)x, (void)count;                                                                      \
        return result;                                                                             \
    }

/* clang-format off */
FUNCTION(add, x[0] + x[1])
FUNCTION(subtract, x[0] - x[1])
FUNCTION(multiply, x[0] * x[1])
FUNCTION(divide, x[1] != 0 ? x[0] / x[1] : NAN)
FUNCTION(power, pow(x[0], x[1]))
FUNCTION(negate, -x[0])
FUNCTION(less, x[0] < x[1])
FUNCTION(at_most, x[0] <= x[1])
FUNCTION(more, x[0] > x[1])
FUNCTION(at_least, x[0] >= x[1])
FUNCTION(equal, x[0] == x[1])
FUNCTION(unequal, x[0] != x[1])
FUNCTION(absolute, fabs(x[0]))
FUNCTION(up, ceil(x[0]))
FUNCTION(down, floor(x[0]))
FUNCTION(nearest, round(x[0]))
FUNCTION(sign, (x[0] > 0) - (x[0] < 0))
FUNCTION(root, sqrt(x[0]))
FUNCTION(exponential, exp(x[0]))
FUNCTION(euler, M_E)
FUNCTION(natural_log, log(x[0]))
FUNCTION(binary_log, log2(x[0]))
FUNCTION(any_log, count == 1 ? log10(x[0]) : log(x[0]) / log(x[1]))
FUNCTION(modulo, fmod(x[0], x[1]))
FUNCTION(factorial, tgamma(x[0] + 1))
FUNCTION(combinations, round(exp(lgamma(x[0] + 1) - lgamma(x[1] + 1) - lgamma(x[0] - x[1] + 1))))
FUNCTION(choose, isnan(x[0]) ? NAN : x[0] != 0 ? x[1] : count > 2 ? x[2] : 0)
/* clang-format on */

static double sum(const double *x, size_t count)
{
    double total = 0;
    while (count)
        total += x[--count];
    return total;
}

static double average(const double *x, size_t count)
{
    return sum(x, count) / (double)count;
}

static double deviation(const double *x, size_t count)
{
    const double mean = average(x, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (x[i] - mean) * (x[i] - mean);
    return sqrt(squares / (double)count);
}

static double least(const double *x, size_t count)
{
    double result = x[0];
    while (--count)
        result = fmin(result, x[count]);
    return result;
}

static double most(const double *x, size_t count)
{
    double result = x[0];
    while (--count)
        result = fmax(result, x[count]);
    return result;
}

const struct function formula_negation = { "-", 1, 1, 4, negate };

const struct function formula_functions[] = {
    { "<=", 2, 2, 1, at_most },
    { ">=", 2, 2, 1, at_least },
    { "==", 2, 2, 1, equal },
    { "!=", 2, 2, 1, unequal },
    { "<", 2, 2, 1, less },
    { ">", 2, 2, 1, more },
    { "+", 2, 2, 2, add },
    { "-", 2, 2, 2, subtract },
    { "*", 2, 2, 3, multiply },
    { "/", 2, 2, 3, divide },
    { "^", 2, 2, 5, power },
    { "min", 1, ANY_COUNT, 0, least },
    { "max", 1, ANY_COUNT, 0, most },
    { "sum", 1, ANY_COUNT, 0, sum },
    { "avg", 1, ANY_COUNT, 0, average },
    { "stdev", 1, ANY_COUNT, 0, deviation },
    { "abs", 1, 1, 0, absolute },
    { "ceil", 1, 1, 0, up },
    { "floor", 1, 1, 0, down },
    { "round", 1, 1, 0, nearest },
    { "sign", 1, 1, 0, sign },
    { "sqrt", 1, 1, 0, root },
    { "exp", 1, 1, 0, exponential },
    { "e", 0, 0, 0, euler },
    { "ln", 1, 1, 0, natural_log },
    { "lg", 1, 1, 0, binary_log },
    { "log", 1, 2, 0, any_log },
    { "pow", 2, 2, 0, power },
    { "mod", 2, 2, 0, modulo },
    { "fact", 1, 1, 0, factorial },
    { "combin", 2, 2, 0, combinations },
    { "if", 2, 3, 0, choose },
    { NULL, 0, 0, 0, NULL },
};

/* What has no value spoils all that uses it, but for the branch that `if` does not take. */
static double apply(const struct operation *operation, const double *x)
{
    for (size_t i = 0; i < operation->count; i++)
        if (isnan(x[i]) && operation->function->apply != choose)
            return NAN;
    const double result = operation->function->apply(x, operation->count);
    return isfinite(result) ? result : NAN;
}

double derived_value(const struct derived *derived, const struct metric *metrics,
                     const uint64_t *row, const uint64_t *root_values, enum cost cost)
{
    double stack[LONGEST_FORMULA];
    size_t depth = 0;
    stack[0] = NAN;
    for (size_t i = 0; i < derived->operation_count; i++) {
        const struct operation *step = &derived->operations[i];
        double value = step->number;
        if (step->type == APPLY) {
            value = apply(step, stack + (depth -= step->count));
        } else if (step->type != PUSH_NUMBER) {
            const enum cost which = step->cost == OWN_COST           ? cost
                                    : step->cost == ALWAYS_INCLUSIVE ? INCLUSIVE
                                                                     : EXCLUSIVE;
            const uint64_t amount = step->type == PUSH_ROOT
                                        ? root_values[value_index(step->metric, INCLUSIVE)]
                                        : row[value_index(step->metric, which)];
            if (metrics[step->metric].unavailable)
                return NAN;
            value = (double)amount / pow(10, metrics[step->metric].decimals);
        }
        stack[depth++] = value;
    }
    return stack[0] + 0.0; /* never -0 */
}

#include "measure/papi_formula.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { STACK_SIZE = 32, CONSTANT = MAX_TERMS, LARGEST_CONSTANT = 1 << 12 };

/* The factor of each counter, and a constant. */
struct linear {
    int64_t of[MAX_TERMS + 1];
};

static bool is_constant(const struct linear *value)
{
    return memcmp(value->of, &(struct linear){ 0 }, MAX_TERMS * sizeof *value->of) == 0;
}

static bool combine(struct linear *a, const struct linear *b, char operation)
{
    if (operation == '*' && !is_constant(a) && !is_constant(b))
        return false;
    const struct linear left = *a, *scaled = is_constant(b) ? &left : b;
    const int64_t scale = (is_constant(b) ? b : &left)->of[CONSTANT];
    bool small = true;
    for (int i = 0; i <= CONSTANT; i++) {
        a->of[i] = operation == '*'   ? scaled->of[i] * scale
                   : operation == '+' ? left.of[i] + b->of[i]
                                      : left.of[i] - b->of[i];
        small = small && llabs(a->of[i]) <= LARGEST_CONSTANT;
    }
    return small;
}

/* As in `N0|N1|4|*|+|`. */
static bool evaluate(struct linear *result, const char *text, uint32_t counters)
{
    struct linear stack[STACK_SIZE];
    size_t depth = 0;
    for (char *end; *(text += strspn(text, "| ")); text = end) {
        const bool is_counter = *text == 'N';
        end = (char *)text + 1;
        if (isdigit((unsigned char)text[is_counter])) {
            const long number = strtol(text + is_counter, &end, 10);
            if (depth == STACK_SIZE || number >= (is_counter ? counters : LARGEST_CONSTANT))
                return false;
            stack[depth] = (struct linear){ 0 };
            stack[depth++].of[is_counter ? number : CONSTANT] = is_counter ? 1 : number;
        } else if (depth < 2 || !strchr("+-*", *text) ||
                   !combine(&stack[depth - 2], &stack[depth - 1], *text)) {
            return false;
        } else {
            depth--;
        }
    }
    if (depth == 1)
        *result = stack[0];
    return depth == 1 && !result->of[CONSTANT];
}

bool papi_formula_apply(struct encoding *encoding, const char *derived, const char *postfix)
{
    const bool subtracts = strcmp(derived, "DERIVED_SUB") == 0;
    struct linear sum = { 0 };
    if (strcmp(derived, "DERIVED_POSTFIX") == 0 || strcmp(derived, "DERIVED_INFIX") == 0) {
        if (!evaluate(&sum, postfix, encoding->term_count))
            return false;
    } else if (subtracts || strcmp(derived, "DERIVED_ADD") == 0 ||
               (encoding->term_count == 1 && !strstr(derived, "_PS"))) {
        for (uint32_t i = 0; i < encoding->term_count; i++)
            sum.of[i] = i && subtracts ? -1 : 1;
    } else {
        return false;
    }
    for (uint32_t i = 0; i < encoding->term_count; i++)
        encoding->terms[i].factor = sum.of[i];
    return true;
}

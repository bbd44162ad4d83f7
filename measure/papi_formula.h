/* The formulas by which PAPI computes a preset from several counters. */
#ifndef MEASURE_PAPI_FORMULA_H
#define MEASURE_PAPI_FORMULA_H

#include "measure/shared/encoding.h"

/*
 * Sets the factors of the encoding's terms from the `derived` and `postfix` of PAPI's event info.
 * False unless the event is a sum of whole multiples of its counters.
 */
bool papi_formula_apply(struct encoding *encoding, const char *derived, const char *postfix);

#endif

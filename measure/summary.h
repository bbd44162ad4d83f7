/* What measure says when the program has ended. */
#ifndef MEASURE_SUMMARY_H
#define MEASURE_SUMMARY_H

#include "measure/events.h"
#include "measure/run.h"

/*
 * Warns of anything that was lost. With `announce`, also says where the data is, the rate that was
 * achieved and the next command.
 */
void summary_print(const struct run *run, const struct events *events, bool announce);

#endif

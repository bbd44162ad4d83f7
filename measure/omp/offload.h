/*
 * The calls into LLVM's library for target regions. It reports to a tool only if it can load the
 * runtime by the name "libomp.so", which distributions keep off the loader's path. An empty library
 * of that name that depends on the runtime makes up for it.
 */
#ifndef MEASURE_OMP_OFFLOAD_H
#define MEASURE_OMP_OFFLOAD_H

/* Leaves a note if that library is there, and cannot report. */
void offload_check(void);

#endif

/* What OMPT does not tell, and the calls into LLVM's and Intel's runtimes do. */
#ifndef MEASURE_OMP_OMPT_H
#define MEASURE_OMP_OMPT_H

/* The thread is about to open a region with that body. */
void ompt_expect_region(const void *body);
/* The next task that it makes is of a `nowait` construct. */
void ompt_expect_target_task(void);

#endif

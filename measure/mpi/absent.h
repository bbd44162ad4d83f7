/*
 * There is a wrapper for every function of MPI 4, but a library may lack some, and a program may
 * have none. A program that tests for a function must get the answer that it gets without us.
 */
#ifndef MEASURE_MPI_ABSENT_H
#define MEASURE_MPI_ABSENT_H

/* Clears the weak references that the loader has bound to a wrapper with nothing behind it. */
void absent_unbind(void);
/* Ends the process, as the loader does when a function is called that it cannot find. */
_Noreturn void absent_fail(const char *name);

#endif

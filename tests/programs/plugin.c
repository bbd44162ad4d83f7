/* A library whose working function is named by -DNAME. */
#include "work.h"

#ifndef NAME
#define NAME unnamed
#endif

void run(double seconds);

NOINLINE static void NAME(double seconds)
{
    spin(seconds);
}

void run(double seconds)
{
    NAME(seconds);
    sink++;
}

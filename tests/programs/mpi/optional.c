/* Says which of two MPI functions there are, as a library does that can work without them. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>

extern int MPI_Barrier(void) __attribute__((weak));
extern int MPI_Isendrecv(void) __attribute__((weak));

int main(void)
{
    printf("%d %d %d %d\n", MPI_Barrier != NULL, MPI_Isendrecv != NULL,
           dlsym(RTLD_DEFAULT, "MPI_Barrier") != NULL,
           dlsym(RTLD_DEFAULT, "MPI_Isendrecv") != NULL);
    return 0;
}

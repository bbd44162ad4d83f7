/*
 * Holds a value in errno and rounds upward through long loops; samples and wrappers must leave
 * errno, the rounding mode and the FP flags alone.
 */
#include <errno.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static double add_small_steps(long steps)
{
    volatile double sum = 1.0;
    while (steps-- > 0)
        sum += 0x1p-60;
    return sum;
}

int main(void)
{
    volatile int *error = &errno;
    int errno_changes = 0, rounding_changes = 0, flag_changes = 0;
    fesetround(FE_UPWARD);
    for (int round = 0; round < 1500; round++) {
        void *volatile block = malloc(100);
        feclearexcept(FE_ALL_EXCEPT);
        if (write(-1, "", 1) != -1)
            return 1;
        free(block);
        rounding_changes += add_small_steps(100000) != 1.0 + 100000 * 0x1p-52;
        rounding_changes += fegetround() != FE_UPWARD;
        flag_changes += fetestexcept(FE_ALL_EXCEPT) != FE_INEXACT;
        errno_changes += *error != EBADF;
    }
    printf("changes: errno %d, rounding %d, flags %d\n", errno_changes, rounding_changes,
           flag_changes);
    return 0;
}

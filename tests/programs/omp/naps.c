/* Nearly all samples fall in and around the barriers, since the work between them is sleep. */
#include <unistd.h>

int main(void)
{
#pragma omp parallel num_threads(2)
    for (int round = 0; round < 1500; round++) {
        usleep(200);
#pragma omp barrier
    }
    return 0;
}

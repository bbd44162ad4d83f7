/* Two threads take turns in a critical section, in which they sleep. */
#include <unistd.h>

int main(void)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 5; i++) {
#pragma omp critical
        usleep(20000);
        usleep(1000);
    }
    return 0;
}

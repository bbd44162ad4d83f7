/* Does next to nothing but enter and leave a critical section. */
int main(void)
{
    long count = 0;
#pragma omp parallel num_threads(1)
    for (int i = 0; i < 2000000; i++) {
#pragma omp critical
        count++;
    }
    return !count;
}

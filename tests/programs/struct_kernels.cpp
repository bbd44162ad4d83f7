// Two kernels that one template runs, and whose lambdas GCC spells alike.
template <typename Body> static inline __attribute__((always_inline)) void each(int n, Body body)
{
    for (int i = 0; i < n; i++)
        body(i);
}

void kernels(double *a, int n)
{
    each(n, [=](int i) { a[i + 1] += a[i]; });
    each(n, [=](int i) { a[i] *= 3; });
}

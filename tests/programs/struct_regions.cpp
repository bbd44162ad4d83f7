// OpenMP regions whose functions are known. It is compiled but never run.
void use(long value);

namespace solver
{
void relax(long n)
{
#pragma omp parallel for /* relax */
    for (long i = 0; i < n; i++)
        use(i);
#pragma omp parallel /* outer */
    {
        use(n);
#pragma omp task /* task */
        use(n + 1);
    }
}
} // namespace solver

extern "C" void plain(long n)
{
#pragma omp parallel /* plain */
    use(n);
}

/* OpenMP loops. The comment after a loop statement gives its depth among loops. */
double a[500][500], b[500][500], c[500][500];
long fetch(void);

void product(int n)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)         /* depth 1 */
        for (int j = 0; j < n; j++)     /* depth 2 */
            for (int k = 0; k < n; k++) /* depth 3 */
                c[i][j] += a[i][k] * b[k][j];
}

void siblings(int n)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) { /* depth 1 */
        double x = i;
        for (int j = 0; j < 3 * n; j++) /* depth 2 */
            x = x * 1.0000001 + .5;
        for (int j = 0; j < n; j++) /* depth 2 */
            x = x * 1.0000002 + .5;
        a[0][i] = x;
    }
}

void schedules(int n)
{
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < n; i++) /* depth 1 */
        a[0][i] = (double)fetch();
#pragma omp parallel for schedule(static, 4)
    for (int i = 0; i < n; i++)     /* depth 1 */
        for (int j = 0; j < n; j++) /* depth 2 */
            a[i][j] = (double)fetch();
}

void collapsed(int n)
{
#pragma omp parallel for collapse(2)
    for (int i = 0; i < n; i++) /* depth 1 */
        for (int j = 0; j < n; j++)
            a[i][j] = (double)fetch();
}

void region(int n)
{
#pragma omp parallel
    {
        for (int step = 0; step < n; step++) { /* depth 1 */
#pragma omp for
            for (int i = 0; i < n; i++) /* depth 2 */
                a[0][i] += b[0][i];
        }
#pragma omp for nowait
        for (int i = 0; i < n; i++)     /* depth 1 */
            for (int j = 0; j < n; j++) /* depth 2 */
                c[i][j] = (double)fetch();
    }
}

void orphan(int n)
{
#pragma omp for
    for (int i = 0; i < n; i++) /* depth 1 */
        a[1][i] = (double)fetch();
}

/*
 * Loops that compilers vectorise, and scalar ones that use vector registers all the same. It is
 * compiled but never run. Each statement in a loop is marked with the depth of that loop.
 */
#include <math.h>

void use(double value);

void axpy(double *out, const double *in, double factor, int n)
{
    use(factor);
    for (int i = 0; i < n; i++) {
        out[i] += factor * in[i]; /* depth 1 */
    }
    use(out[0]);
}

void stencil(float *restrict out, const float *restrict in, int rows, int columns)
{
    for (int r = 1; r < rows; r++) {
        use(r); /* depth 1 */
        for (int c = 1; c < columns; c++) {
            const float near = in[r * columns + c - 1] + in[r * columns + c + 1]; /* depth 2 */
            out[r * columns + c] = 0.25F * near + in[(r - 1) * columns + c];      /* depth 2 */
        }
    }
}

int sum(const int *in, int n)
{
    int total = 0;
    for (int i = 0; i < n; i++)
        total += in[i] * in[i]; /* depth 1 */
    return total;
}

void row_sums(int *restrict out, const int *restrict in, long rows, long columns)
{
    for (long r = 0; r < rows; r++) {
        int total = 0;
        for (long c = 0; c < columns; c++)
            total += in[r * columns + c] >> 3; /* depth 2 */
        out[r] = total;                        /* depth 1 */
    }
}

void fill(double *out, double value, long n)
{
    for (long i = 0; i < n; i++)
        out[i] = value; /* depth 1 */
}

void brighten(unsigned char *restrict out, const unsigned char *restrict in, long n)
{
    for (long i = 0; i < n; i++)
        out[i] = (unsigned char)((in[i] + out[i] + 1) >> 1); /* depth 1 */
}

void widen(double *restrict out, const int *restrict in, long n)
{
    for (long i = 0; i < n; i++)
        out[i] = in[i]; /* depth 1 */
}

double recurrence(double *values, int n)
{
    double x = 1;
    for (int i = 0; i < n; i++) {
        x = -fabs(x * values[i] - 1); /* depth 1 */
        values[i] = x;                /* depth 1 */
    }
    return x;
}

void calls(const int *in, int n)
{
    for (int i = 0; i < n; i++)
        use(in[i]); /* depth 1 */
}

void histogram(long *bins, const unsigned char *in, long n)
{
    for (long i = 0; i < n; i++)
        bins[in[i]]++; /* depth 1 */
}

/* Compilers add the two coordinates at once, but do one pair at a time. */
double forces(double (*restrict force)[2], const double (*restrict at)[2], const int *near, int n)
{
    double energy = 0;
    for (int i = 0; i < n; i++) {
        const int j = near[i];
        const double dx = at[0][0] - at[j][0], dy = at[0][1] - at[j][1];
        const double inverse = 1 / (dx * dx + dy * dy), sixth = inverse * inverse * inverse;
        const double size = sixth * (48 * sixth - 24) * inverse;
        force[j][0] -= dx * size;
        force[j][1] -= dy * size;
        energy += sixth * (4 * sixth - 3) / (energy + 2);
    }
    return energy;
}

void leaves(const int *in, int n)
{
    for (int i = 0; i < n; i++) {
        if (in[i] == 7) {
            use(i); /* depth 1 */
            break;
        }
    }
    use(sqrt(n));
}

/* Without a gather instruction, the elements are loaded one by one. */
void gathers(float *restrict out, const float *restrict in, const int *restrict where, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = in[where[i]] * 3 + out[i];
}

struct node {
    long values[4];
    struct node *next;
};

void clears(struct node *node)
{
    for (; node; node = node->next)
        node->values[0] = node->values[1] = node->values[2] = node->values[3] = 0;
}

/* The two calls become one, which may have either line. */
int merged(const volatile int *stop, int n)
{
    for (int i = 0; i < n; i++) {
        if (*stop) {
            use(1); /* merged */
            return 0;
        }
    }
    use(1);
    return 0;
}

/* Spends its time in a vectorised loop of seven elements, a scalar one, and one that is both. */
#define NOINLINE __attribute__((noinline))

enum { ROUNDS = 20000000, LENGTH = 64 };

static float values[LENGTH + 1], others[LENGTH];

NOINLINE static void scale(float *restrict out, const float *restrict in, int n)
{
    for (int i = 0; i < n; i++) {    /* scale */
        out[i] = in[i] / 3 + out[i]; /* body */
    }
}

NOINLINE static float chain(long n)
{
    float x = 1;
    for (long i = 0; i < n; i++) /* chain */
        x = x * x / 4 + 1;
    return x;
}

static inline void add(float *out, const float *in, int n)
{
    for (int i = 0; i < n; i++) /* shared */
        out[i] += in[i] / 3;
}

NOINLINE static void add_apart(int n)
{
    add(values, others, n);
}

NOINLINE static void add_in_place(int n)
{
    add(values + 1, values, n);
}

int main(void)
{
    const volatile int few = 7, many = LENGTH;
    for (int i = 0; i < ROUNDS; i++)
        scale(values, others, few);
    for (int i = 0; i < ROUNDS / 4; i++)
        add_apart(many);
    for (int i = 0; i < ROUNDS / 40; i++)
        add_in_place(many);
    return chain(ROUNDS) < 0;
}

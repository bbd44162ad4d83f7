/* Much of what struct looks for, in little code. It is C++ too, with more. */

#ifdef __cplusplus
extern "C" {
#endif
void abort(void);
int step(int value);
#ifdef __cplusplus
}
#endif

static inline int sum(const int *values, int count)
{
    int total = 0;
    do
        total += step(values[--count]);
    while (count > 0);
    return total;
}

int interpret(const int *code)
{
    for (int value = 0;;) {
        switch (*code++) {
        case 0:
            return value;
        case 1:
            value += sum(code, value);
            break;
        case 2:
            value = step(value);
            break;
        case 3:
            while (step(value))
                value--;
            break;
        case 4:
            value *= 7;
            break;
        case 5:
            abort();
        }
    }
}

#ifndef __cplusplus
void scale(float *values, int rows)
{
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < 64; j++)
            values[64 * i + j] *= 3;
}
#else
namespace
{
template <class F> void repeat(F action)
{
    for (int i = 0; i < step(i); i++) {
        try {
            action(i);
        } catch (...) {
            step(0);
        }
    }
}
} // namespace

void twice(int by)
{
    repeat([=](int i) { step(i + by); });
    repeat([=](int i) { step(i - by); });
}
#endif

/* Functions with aliases, clones, and names that are not plain text. */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

NOINLINE int __internal_greet(const char *who)
{
    return printf("hello %s\n", who) + 1;
}
extern __typeof__(__internal_greet) greet __attribute__((weak, alias("__internal_greet")));
extern __typeof__(__internal_greet) greet64 __attribute__((alias("__internal_greet")));

static NOINLINE long cloned(long count, long step) /* cloned */
{
    long sum = 0;
    for (long i = 0; i < count; i += step)
        sum += rand();
    return sum;
}

static NOINLINE long first_local(long x)
{
    return x * rand();
}

static NOINLINE long second_local(long x)
{
    while (x % 7)
        x += rand();
    return x;
}

static inline __attribute__((always_inline)) int both_ways(int x) /* both ways */
{
    return x + rand();
}

int (*volatile out_of_line)(int) = both_ways;

int main(int argc, char **argv)
{
    return greet(argv[0]) + cloned(argc, 3) + first_local(argc) + second_local(argc) +
           both_ways(argc);
}

#line 1 "=odd <&\"\t\033[31m\377,.c"
int in_odd_file(void)
{
    return rand() + 1;
}

/* A library with so much thread-local data that each thread allocates it on first use. */
static __thread int counts[16 * 1024];

int touch(void);

int touch(void)
{
    return ++counts[1000];
}

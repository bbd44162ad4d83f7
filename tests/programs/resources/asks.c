/* Calls getppid 3 times in one function and 4 in another, and a child twice. */
#include <sys/wait.h>
#include <unistd.h>

#include "../work.h"

static NOINLINE void first(int times)
{
    while (times--)
        sink += getppid();
}

static NOINLINE void second(void)
{
    for (int i = 0; i < 4; i++)
        sink += getppid() + 1;
}

int main(void)
{
    first(3);
    second();
    if (!fork())
        first(2);
    wait(NULL);
    return 0;
}

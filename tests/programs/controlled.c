/* Resumes and pauses its own measurement. Valid C and C++. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include <tview/measure.h>

#include "work.h"

#define PHASE(name, seconds)                                                                       \
    NOINLINE static void *name(void *text)                                                         \
    {                                                                                              \
        spin(seconds);                                                                             \
        puts(#name);                                                                               \
        return text;                                                                               \
    }

PHASE(before, 0.1)
PHASE(wanted, 0.4)
PHASE(also_wanted, 0.4)
PHASE(after, 0.1)

int main(void)
{
    pthread_t thread;
    before(NULL);
    usleep(100000);
    measure_resume();
    wanted(NULL);
    pthread_create(&thread, NULL, also_wanted, NULL);
    pthread_join(thread, NULL);
    measure_pause();
    after(NULL);
    usleep(100000);
    return 0;
}

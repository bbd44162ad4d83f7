/* Resumes and pauses its own measurement. Valid C and C++. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include <tview/measure.h>

#include "work.h"

#define PHASE(name)                                                                                \
    NOINLINE static void *name(void *text)                                                         \
    {                                                                                              \
        spin(0.1);                                                                                 \
        puts(#name);                                                                               \
        return text;                                                                               \
    }

PHASE(before)
PHASE(wanted)
PHASE(also_wanted)
PHASE(after)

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

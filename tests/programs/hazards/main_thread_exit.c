/*
 * The main thread calls pthread_exit and the last worker ends the process; a profiler must neither
 * keep it alive nor stop measuring, and exit handlers still run.
 */
#include "hazard.h"

static pthread_t main_thread;

static void say_goodbye(void)
{
    compute(0.04);
    puts("exit handler");
}

static void *outlive_main(void *unused)
{
    finish(main_thread);
    compute(0.12);
    puts("worker");
    return unused;
}

int main(void)
{
    main_thread = pthread_self();
    atexit(say_goodbye);
    start(outlive_main, NULL);
    compute(0.04);
    pthread_exit(NULL);
}

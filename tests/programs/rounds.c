/*
 * Usage: rounds COUNT STEP...
 * Repeats the steps, which are its functions. With a negative count, each round is a new thread.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <tview/measure.h>
#include <unistd.h>

#define SPIN_STEPS 20000 /* its spins are brief */
#include "work.h"

enum { PAGES = 20, PAGE_SIZE = 4096 };

static int zeros;
static char *fresh_pages;

static void nap(void)
{
    sink = (uint64_t)nanosleep(&(struct timespec){ 0, 1000 }, NULL);
}

/* The kernel's ticks mostly miss the system time of these. */
static void naps(void)
{
    for (int i = 0; i < 150; i++)
        nap();
}

/* For 10 ms, where no wrapper sees it. */
static void sleeps(void)
{
    const struct timespec time = { 0, 10000000 };
    long number = SYS_nanosleep;
    __asm__ volatile("syscall" : "+a"(number) : "D"(&time), "S"(0) : "rcx", "r11", "memory");
}

/* For 3 ms, in calls that could block but do not. */
static void reads(void)
{
    static char block[1 << 22];
    for (const double end = cpu_seconds() + 0.003; cpu_seconds() < end;)
        sink = (uint64_t)read(zeros, block, sizeof block);
}

static void computes(void)
{
    spin(0.003);
}

static void hurries(void)
{
    spin(0.0003);
}

/* Touches new pages, and then computes for half a millisecond. */
static void faults(void)
{
    for (int i = 0; i < PAGES; i++, fresh_pages += PAGE_SIZE)
        *fresh_pages = 1;
    spin(0.0005);
}

static void faults_and_computes(void)
{
    faults();
    spin(0.003);
}

static void *run_round(void *names)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = { { "nap", nap },
                  { "naps", naps },
                  { "sleeps", sleeps },
                  { "reads", reads },
                  { "computes", computes },
                  { "hurries", hurries },
                  { "faults", faults },
                  { "faults_and_computes", faults_and_computes },
                  { "pause", measure_pause },
                  { "resume", measure_resume } };
    for (char **name = names; *name; name++)
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            if (strcmp(*name, steps[i].name) == 0)
                steps[i].run();
    return NULL;
}

int main(int argc, char **argv)
{
    const long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    const size_t size = (size_t)labs(count) * PAGES * PAGE_SIZE;
    zeros = open("/dev/zero", O_RDONLY);
    fresh_pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zeros < 0 || fresh_pages == MAP_FAILED)
        return 1;
    madvise(fresh_pages, size, MADV_NOHUGEPAGE);
    for (long i = 0; i < labs(count); i++) {
        pthread_t thread;
        if (count > 0)
            run_round(argv + 2);
        else if (pthread_create(&thread, NULL, run_round, argv + 2) || pthread_join(thread, NULL))
            return 1;
    }
    return 0;
}

/*
 * Rounds of brief naps, whose system time the kernel's ticks mostly miss. Straight after them it
 * sleeps where no wrapper sees it. It then touches new pages and computes; with an argument, it
 * first naps once more.
 */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "work.h"

enum { ROUNDS = 40, PAGES = 20, PAGE_SIZE = 4096 };

NOINLINE static void naps(void)
{
    for (int i = 0; i < 150; i++)
        nanosleep(&(struct timespec){ 0, 1000 }, NULL);
}

NOINLINE static void sleeps_unseen(void)
{
    const struct timespec time = { 0, 10000000 };
    long number = SYS_nanosleep;
    __asm__ volatile("syscall" : "+a"(number) : "D"(&time), "S"(0) : "rcx", "r11", "memory");
}

NOINLINE static void computes(volatile char *pages, int naps_first)
{
    if (naps_first)
        nanosleep(&(struct timespec){ 0, 1000 }, NULL);
    for (size_t i = 0; i < PAGES; i++)
        pages[i * PAGE_SIZE] = 1;
    spin(0.003);
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < ROUNDS; i++) {
        char *pages = mmap(NULL, (size_t)PAGES * PAGE_SIZE, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED)
            return 1;
        naps();
        sleeps_unseen();
        computes(pages, argc > 1);
    }
    return 0;
}

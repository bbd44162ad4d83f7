/*
 * Waits in the less common calls and as raw system calls, and makes long transfers that a signal
 * would cut short. Only its own signal may interrupt one, and a sleeper never wakes at exit.
 */
#include "hazard.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <threads.h>

static char block[4 << 20];
static int channel[2];

static void *sleep_forever(void *unused)
{
    pause();
    REQUIRE(!"woken");
    return unused;
}

static void *drain(void *unused)
{
    static char part[1 << 16];
    while (read(channel[0], part, sizeof part) > 0)
        continue;
    return unused;
}

static void wait_in_each(int events)
{
    const struct timespec brief = { 0, 200000 };
    sigset_t all, none;
    int word = 0;
    sigfillset(&all);
    sigemptyset(&none);
    REQUIRE(clock_nanosleep(CLOCK_MONOTONIC, 0, &brief, NULL) == 0);
    REQUIRE(usleep(200) == 0 && thrd_sleep(&brief, NULL) == 0);
    REQUIRE(ppoll(NULL, 0, &brief, &none) == 0);
    REQUIRE(pselect(0, NULL, NULL, NULL, &brief, &none) == 0);
    REQUIRE(epoll_pwait(events, &(struct epoll_event){ 0 }, 1, 1, &none) == 0);
    REQUIRE(sigtimedwait(&all, NULL, &brief) == -1 && errno == EAGAIN);
    REQUIRE(syscall(SYS_nanosleep, &brief, NULL) == 0);
    REQUIRE(syscall(SYS_futex, &word, FUTEX_WAIT, 0, &brief) == -1 && errno == ETIMEDOUT);
}

static void on_alarm(int number)
{
    (void)number;
}

static void be_interrupted(void)
{
    const struct itimerval every = { { 0, 2000 }, { 0, 2000 } };
    sigset_t alarm, none;
    sigemptyset(&none);
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    handle(SIGALRM, on_alarm, 0);
    setitimer(ITIMER_REAL, &every, NULL);
    REQUIRE(read(channel[0], block, 1) == -1 && errno == EINTR);
    REQUIRE(sleep(1000) > 0);
    REQUIRE(sigsuspend(&none) == -1 && errno == EINTR);
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
    handle(SIGALRM, SIG_IGN, 0);
}

int main(void)
{
    const int events = epoll_create1(0), zero = open("/dev/zero", O_RDONLY);
    REQUIRE(pipe(channel) == 0);
    be_interrupted();
    start(sleep_forever, NULL);
    start(drain, NULL);
    for (int round = 0; round < 25; round++) {
        compute(0.004);
        wait_in_each(events);
        REQUIRE(read(zero, block, sizeof block) == sizeof block);
        REQUIRE(write(channel[1], block, sizeof block / 4) == sizeof block / 4);
        REQUIRE(getrandom(block, sizeof block / 8, 0) == sizeof block / 8);
    }
    puts("done");
    return 0;
}

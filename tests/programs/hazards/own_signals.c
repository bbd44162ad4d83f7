/*
 * Uses SIGURG and every real-time signal itself, in the way that its argument names. It must get
 * each one that it sends, with its value, and no other.
 */
#include "hazard.h"

#include <sys/signalfd.h>

enum { ROUNDS = 10 };

static sigset_t ours;
static volatile sig_atomic_t received[NSIG], strays;

static void count(int number, int code, int value)
{
    if (code == SI_QUEUE && value == 1000 + number)
        received[number]++;
    else
        strays++;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    count(number, info->si_code, info->si_value.sival_int);
}

static void install_handlers(void)
{
    const struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
    for (int number = 1; number < NSIG; number++)
        REQUIRE(!sigismember(&ours, number) || sigaction(number, &action, NULL) == 0);
}

static void send_each(void)
{
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&ours, number))
            REQUIRE(sigqueue(getpid(), number, (union sigval){ .sival_int = 1000 + number }) == 0);
}

static void take_by_waiting(void)
{
    siginfo_t info;
    while (sigtimedwait(&ours, &info, &(struct timespec){ 0 }) > 0)
        count(info.si_signo, info.si_code, info.si_value.sival_int);
}

static void take_from_descriptor(void)
{
    struct signalfd_siginfo info;
    const int fd = signalfd(-1, &ours, SFD_NONBLOCK);
    while (read(fd, &info, sizeof info) == sizeof info)
        count((int)info.ssi_signo, info.ssi_code, info.ssi_int);
    close(fd);
}

static void take_by_unblocking(void)
{
    sigprocmask(SIG_UNBLOCK, &ours, NULL);
    sigprocmask(SIG_BLOCK, &ours, NULL);
}

static void exchange(void (*take)(void))
{
    for (int round = 0; round < ROUNDS; round++) {
        compute(0.01);
        send_each();
        compute(0.01);
        if (take)
            take();
    }
}

/* The first image leaves the signals blocked, pending and ignored. */
static void hand_over(char *self)
{
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&ours, number))
            handle(number, SIG_IGN, 0);
    compute(0.1);
    send_each();
    execl("/proc/self/exe", self, "inherit", (char *)NULL);
}

static void inherit(void)
{
    sigset_t blocked, pending;
    struct sigaction action;
    compute(0.1);
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigpending(&pending) == 0);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&ours, number) && sigaction(number, NULL, &action) == 0)
            printf("%d: blocked %d, pending %d, ignored %d\n", number,
                   sigismember(&blocked, number), sigismember(&pending, number),
                   action.sa_handler == SIG_IGN);
    take_by_waiting();
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    const char *way = argv[1];
    sigemptyset(&ours);
    sigaddset(&ours, SIGURG);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&ours, number);
    if (!is(way, "handler") && !is(way, "inherit"))
        sigprocmask(SIG_BLOCK, &ours, NULL);
    if (is(way, "exec"))
        hand_over(argv[0]);
    if (is(way, "handler") || is(way, "unblock"))
        install_handlers();
    if (is(way, "inherit"))
        inherit();
    else
        exchange(is(way, "sigwait")    ? take_by_waiting
                 : is(way, "signalfd") ? take_from_descriptor
                 : is(way, "unblock")  ? take_by_unblocking
                                       : NULL);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&ours, number))
            printf("%d: received %d\n", number, received[number]);
    printf("strays %d\n", strays);
    return 0;
}

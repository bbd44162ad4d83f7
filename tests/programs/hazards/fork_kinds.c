/*
 * Makes children without exec in the way that its argument names. Two children, a thread of each,
 * and the parent afterwards all compute for 0.04 s, each in a function of its own.
 */
#include "hazard.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

static const char *way;
static volatile pid_t forked;

NOINLINE static void *in_thread_of_child(void *unused)
{
    spin(0.04);
    return unused;
}

NOINLINE static void in_child(void)
{
    spin(0.04);
    sink = 1;
}

NOINLINE static void afterwards(void)
{
    spin(0.04);
    sink = 2;
}

static void on_signal(int number)
{
    (void)number;
    forked = fork();
}

static pid_t make_child(void)
{
    if (is(way, "handler")) {
        handle(SIGUSR1, on_signal, 0);
        raise(SIGUSR1);
        return forked;
    }
    /* Neither of these runs the handlers that pthread_atfork registers. */
    if (is(way, "_Fork"))
        return _Fork();
    return is(way, "syscall") ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
}

static void *have_child(void *unused)
{
    const pid_t child = make_child();
    if (child == 0) {
        REQUIRE(!is(way, "daemon") || daemon(0, 1) == 0);
        in_child();
        finish(start(in_thread_of_child, NULL));
        exit(0);
    }
    REQUIRE(exit_status(child) == 0);
    for (int status; wait(&status) > 0;)
        REQUIRE(status == 0);
    return unused;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    way = argv[1];
    for (int i = 0; i < 2; i++)
        is(way, "thread") ? finish(start(have_child, NULL)) : have_child(NULL);
    afterwards();
    puts("done");
    return 0;
}

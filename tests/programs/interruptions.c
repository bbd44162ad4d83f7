/*
 * Behaviours that are each harmless, but meet a profiler in the midst of its work. The argument
 * names one; it ends with status 0 unless it was disturbed.
 */
#include "hazards/hazard.h"

#include <alloca.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define FOUR(code) code code code code
#define SIXTY_FOUR(code) FOUR(FOUR(FOUR(code)))

static void map_a_page(void)
{
    munmap(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}

static void allocate(void)
{
    void *volatile block = malloc(32);
    free(block);
}

static void *wander(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) {
        FOUR(FOUR(SIXTY_FOUR(sink = sink + 1;)))
    }
    return unused;
}

static pid_t fork_and_end(void)
{
    const pid_t child = fork();
    if (!child)
        _exit(0);
    return child;
}

/* The threads' samples are mostly at new addresses, and so take long. */
static void cancels(void)
{
    for (int round = 0; round < 300; round++) {
        const pthread_t thread = start(wander, NULL);
        usleep(1000);
        pthread_cancel(thread);
        REQUIRE(finish(thread) == PTHREAD_CANCELED);
    }
    REQUIRE(exit_status(fork_and_end()) == 0);
}

static pthread_barrier_t all_there;

static void *map_or_allocate(void *maps)
{
    pthread_barrier_wait(&all_there);
    if (maps) {
        SIXTY_FOUR(map_a_page(); sink = sink + 1;)
    } else {
        FOUR(FOUR(SIXTY_FOUR(sink = (uintptr_t)malloc(1);)))
    }
    return NULL;
}

static void maps_in_a_crowd(void)
{
    pthread_t threads[400];
    pthread_barrier_init(&all_there, NULL, COUNT(threads));
    for (int i = 0; i < COUNT(threads); i++)
        threads[i] = start(map_or_allocate, i % 4 ? NULL : threads);
    for (int i = 0; i < COUNT(threads); i++)
        finish(threads[i]);
}

static atomic_int started, reaped;

static void replace_children(int number)
{
    (void)number;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        if (++reaped < 100)
            started += fork_and_end() > 0;
}

static void forks_within_a_fork(void)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    handle(SIGCHLD, replace_children, SA_RESTART);
    for (int i = 0; i < 20; i++)
        started += fork_and_end() > 0;
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigisemptyset(&mask));
    while (reaped < started)
        usleep(1000);
}

static volatile sig_atomic_t is_child, snapshots;

static void take_snapshot(int number)
{
    (void)number;
    const pid_t child = fork();
    is_child = !child;
    REQUIRE(!child || exit_status(child) == 0);
    if (child && ++snapshots < 100)
        setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 200 }, NULL);
}

static void returns_from_a_fork_in_a_handler(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    handle(SIGALRM, take_snapshot, SA_RESTART);
    raise(SIGALRM);
    while (!is_child && snapshots < 100) {
        allocate();
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

static sigjmp_buf coroutines[2], scheduler;
static volatile int current, sums[2];

static void coroutine(int number)
{
    (void)number;
    const volatile int own = current;
    for (volatile int sum = 0;; sums[own] = sum += own + 1) {
        if (sigsetjmp(coroutines[own], 0))
            compute(0.001);
        else if (sum)
            siglongjmp(scheduler, 1);
        else
            return;
    }
}

static void enter_coroutine(int number)
{
    volatile char keeps_frame_clear[64]; /* of the calls that return from the signal */
    keeps_frame_clear[0] = 0;
    coroutine(number + keeps_frame_clear[0]);
    sink++;
}

static void make_coroutine(bool suspends)
{
    const size_t size = (size_t)128 * 1024;
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR2);
    sigprocmask(SIG_BLOCK, &only, &before);
    handle(SIGUSR2, enter_coroutine, SA_ONSTACK);
    REQUIRE(sigaltstack(&(stack_t){ .ss_sp = guarded_stack(size), .ss_size = size }, NULL) == 0);
    raise(SIGUSR2);
    suspends ? sigsuspend(&before) : sigprocmask(SIG_SETMASK, &before, NULL);
    compute(0.01); /* a tick now would land on the handler's frame */
    REQUIRE(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

static void runs_coroutines(bool suspends)
{
    for (current = 0; current < 2; current++)
        make_coroutine(suspends);
    for (volatile int i = 0; i < 40; i++)
        if (!sigsetjmp(scheduler, 0))
            siglongjmp(coroutines[i % 2], 1);
    REQUIRE(sums[0] == 20 && sums[1] == 40);
}

static void makes_coroutines_by_suspending(void)
{
    runs_coroutines(true);
}

static void makes_coroutines_by_unblocking(void)
{
    runs_coroutines(false);
}

static void fill_the_stack(int number)
{
    volatile char most[28 * 1024];
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    for (size_t i = 0; i < sizeof most; i++)
        most[i] = (char)number;
    compute(0.02);
}

static void fills_a_small_signal_stack(void)
{
    const size_t size = (size_t)32 * 1024 + getauxval(AT_MINSIGSTKSZ);
    handle(SIGUSR1, fill_the_stack, SA_ONSTACK);
    REQUIRE(sigaltstack(&(stack_t){ .ss_sp = guarded_stack(size), .ss_size = size }, NULL) == 0);
    compute(0.001);
    raise(SIGUSR1);
}

static volatile sig_atomic_t urgent_signals;

static void count_urgent(int number)
{
    urgent_signals += number == SIGURG;
}

/* It begins as a library of coroutines does, but only wants no signal before it is ready. */
static void sets_a_signal_stack_with_care(void)
{
    const size_t size = (size_t)32 * 1024 + getauxval(AT_MINSIGSTKSZ);
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR1);
    sigprocmask(SIG_BLOCK, &only, &before);
    handle(SIGUSR1, fill_the_stack, SA_ONSTACK);
    handle(SIGURG, count_urgent, 0);
    REQUIRE(sigaltstack(&(stack_t){ .ss_sp = guarded_stack(size), .ss_size = size }, NULL) == 0);
    raise(SIGURG);
    REQUIRE(urgent_signals == 1);
    raise(SIGUSR1);
    sigprocmask(SIG_SETMASK, &before, NULL);
    raise(SIGUSR1);
    raise(SIGURG);
    REQUIRE(urgent_signals == 2);
}

static void use_four_megabytes(int number)
{
    volatile char room[4 << 20];
    for (size_t i = sizeof room; i; i -= 1024)
        room[i - 1] = (char)number;
}

static void keeps_a_large_signal_stack(void)
{
    const size_t size = (size_t)8 << 20;
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR1);
    handle(SIGUSR1, use_four_megabytes, SA_ONSTACK);
    /* The second time it begins as a library of coroutines does. */
    for (int round = 0; round < 2; round++) {
        REQUIRE(sigaltstack(&(stack_t){ .ss_sp = guarded_stack(size), .ss_size = size }, NULL) ==
                0);
        sigprocmask(SIG_BLOCK, &only, round ? NULL : &before);
        for (int i = 0; i < 2; i++) {
            raise(SIGUSR1);
            sigsuspend(&before);
        }
    }
}

NOINLINE static void yield_with_large_frame(void)
{
    volatile char kept[256 * 1024];
    for (size_t i = 0; i < sizeof kept; i++)
        kept[i] = 7;
    if (!sigsetjmp(coroutines[0], 0))
        siglongjmp(scheduler, 1);
    for (size_t i = 0; i < sizeof kept; i++)
        REQUIRE(kept[i] == 7);
    exit(0);
}

static void enter_large_coroutine(int number)
{
    (void)number;
    if (sigsetjmp(coroutines[0], 0))
        yield_with_large_frame();
}

/* The stack is never disabled. */
static void suspends_a_large_coroutine(void)
{
    const size_t size = (size_t)8 << 20;
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR1);
    sigprocmask(SIG_BLOCK, &only, &before);
    handle(SIGUSR1, enter_large_coroutine, SA_ONSTACK);
    REQUIRE(sigaltstack(&(stack_t){ .ss_sp = guarded_stack(size), .ss_size = size }, NULL) == 0);
    raise(SIGUSR1);
    sigsuspend(&before);
    if (!sigsetjmp(scheduler, 0))
        siglongjmp(coroutines[0], 1);
    compute(0.05);
    siglongjmp(coroutines[0], 1);
}

static int nowhere;

static int write_often(void *unused)
{
    for (int i = 0; i < 1000; i++)
        REQUIRE(write(nowhere, "x", 1) == 1 && usleep(0) == 0);
    _exit(unused != NULL);
}

NOINLINE static void afterwards(void)
{
    for (int i = 0; i < 10; i++)
        REQUIRE(write(nowhere, "x", 1) == 1);
    compute(0.3);
    sink++;
}

static void clones(void)
{
    const size_t size = (size_t)256 * 1024;
    nowhere = open("/dev/null", O_WRONLY);
    REQUIRE(write(nowhere, "", 0) == 0);
    REQUIRE(exit_status(clone(write_often, guarded_stack(size) + size, SIGCHLD, NULL)) == 0);
    afterwards();
}

static void open_until_killed(long nanoseconds)
{
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
    int timer;
    char name[32];
    syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer);
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){ .it_value.tv_nsec = nanoseconds },
            NULL);
    for (;;) {
        snprintf(name, sizeof name, "missing/%ju", (uintmax_t)sink++);
        close(open(name, O_RDONLY));
    }
}

static void outlives_killed_children(void)
{
    sigset_t only, found;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR1);
    for (volatile int i = 0; i < 300; i++) {
        const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        if (!child)
            open_until_killed(20000 + i * 997L % 100000); /* NOLINT(clang-analyzer-unix.Vfork) */
        waitpid(child, NULL, 0);
        sigprocmask(SIG_BLOCK, &only, NULL);
        sigprocmask(SIG_UNBLOCK, &only, &found);
        REQUIRE(sigismember(&found, SIGUSR1));
    }
}

/* Both rounds have one stack, so all that is new in the child's is the name. */
static void fails_to_open_here_and_in_a_child(void)
{
    for (volatile int i = 0; i < 2; i++) {
        const pid_t child = i ? vfork() : 0; /* NOLINT(clang-analyzer-security.*) */
        if (child) {
            REQUIRE(exit_status(child) == 0);
            return;
        }
        /* NOLINTNEXTLINE(clang-analyzer-unix.Vfork) */
        REQUIRE(open(i ? "missing/child" : "missing/parent", O_RDONLY) < 0);
        if (i)
            _exit(0);
    }
}

static void recover(int number)
{
    (void)number;
    siglongjmp(scheduler, 1);
}

static void time_out_of(void (*work)(void))
{
    handle(SIGALRM, recover, 0);
    if (sigsetjmp(scheduler, 1))
        return;
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1000 }, NULL);
    for (;;)
        work();
}

static void lock_and_unlock(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

NOINLINE static void after_the_jump(void)
{
    spin(0.02);
}

static void jumps_out_of_calls(void)
{
    for (int i = 0; i < 20; i++) {
        time_out_of(lock_and_unlock);
        const pid_t child = i % 2 ? fork() : 0;
        if (!child)
            after_the_jump();
        if (!child && i % 2)
            _exit(0);
        REQUIRE(!child || exit_status(child) == 0);
    }
}

static void fork_only(void)
{
    fork_and_end();
}

/* Nearly all of a fork's time is in the kernel, so that is where the alarm mostly finds it. */
static void jumps_out_of_fork(void)
{
    static volatile int attempts;
    signal(SIGCHLD, SIG_IGN);
    while (attempts++ < 20)
        time_out_of(fork_only);
}

NOINLINE static char *own_a_mapping(size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sink++;
    return pages;
}

static void fail_to_remap(char *pages, size_t size)
{
    REQUIRE(mremap(pages, size, (size_t)1 << 47, MREMAP_MAYMOVE) == MAP_FAILED);
}

/* Of a whole mapping, of its middle, and of one with holes, which it then frees. */
static void fails_to_remap(void)
{
    const size_t page = 4096;
    char *kept = own_a_mapping(3 * page), *riddled = own_a_mapping(40 * page);
    fail_to_remap(kept, 3 * page);
    fail_to_remap(kept + page, page);
    for (size_t i = 1; i < 40; i += 2)
        munmap(riddled + i * page, page);
    fail_to_remap(riddled, 39 * page);
    for (size_t i = 0; i < 40; i += 2)
        munmap(riddled + i * page, page);
}

static void fails_to_remap_and_rests(void)
{
    const size_t size = 1 << 20;
    char *pages = own_a_mapping(size);
    fail_to_remap(pages, size);
    usleep(20000);
    munmap(pages, size);
}

static void *remap(void *unused)
{
    for (int i = 0; i < 20000; i++) {
        void *pages = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE((pages = mremap(pages, 4096, 8192, MREMAP_MAYMOVE)) != MAP_FAILED);
        if (i % 2)
            munmap(pages, 8192);
    }
    return unused;
}

static void remaps_in_threads(void)
{
    const pthread_t other = start(remap, NULL);
    remap(NULL);
    finish(other);
}

static void *lose_environment(void *pages)
{
    environ = pages;
    close(open("/dev/null", O_RDONLY));
    return NULL;
}

/* As it looks to other threads while setenv moves it. */
static void has_no_environment(void)
{
    char **const kept = environ;
    finish(start(lose_environment, guarded_stack(4096) - 4096));
    environ = kept;
}

static sem_t answered;
static atomic_int epoch, is_done;

static void stand_still(int number)
{
    (void)number;
    const int stopped_in = epoch;
    sem_post(&answered);
    while (epoch == stopped_in)
        usleep(10);
    sem_post(&answered);
}

static void *contend(void *mutex)
{
    while (!is_done) {
        pthread_mutex_lock(mutex);
        sched_yield();
        pthread_mutex_unlock(mutex);
    }
    return NULL;
}

/* As a garbage collector does, which then uses only locks of its own. */
static void stops_the_world(void)
{
    static pthread_mutex_t shared, own[2048];
    pthread_t threads[4];
    sem_init(&answered, 0, 0);
    handle(SIGUSR1, stand_still, SA_RESTART);
    for (int i = 0; i < COUNT(threads); i++)
        threads[i] = start(contend, &shared);
    for (const time_t end = time(NULL) + 2; time(NULL) < end; usleep(100)) {
        for (int i = 0; i < COUNT(threads); i++)
            pthread_kill(threads[i], SIGUSR1);
        for (int i = 0; i < COUNT(threads); i++)
            sem_wait(&answered);
        for (int i = 0; i < COUNT(own); i++) {
            pthread_mutex_lock(&own[i]);
            pthread_mutex_unlock(&own[i]);
        }
        epoch++;
        for (int i = 0; i < COUNT(threads); i++)
            sem_wait(&answered);
    }
    is_done = true;
    for (int i = 0; i < COUNT(threads); i++)
        finish(threads[i]);
}

NOINLINE static void descend(int depth, size_t room)
{
    volatile char *frame = alloca(room);
    *frame = 0;
    map_a_page();
    if (depth)
        descend(depth - 1, 64);
    *frame = 1;
}

static void *overflow_repeatedly(void *unused)
{
    const size_t size = (size_t)64 * 1024;
    REQUIRE(sigaltstack(&(stack_t){ .ss_sp = guarded_stack(size), .ss_size = size }, NULL) == 0);
    for (volatile size_t shift = 1; shift < 10; shift++)
        if (!sigsetjmp(scheduler, 1))
            descend(10000, 16 * shift);
    return unused;
}

static void survives_an_overflow(void)
{
    pthread_attr_t small;
    pthread_t thread;
    map_a_page();
    handle(SIGSEGV, recover, SA_ONSTACK);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)64 * 1024);
    REQUIRE(pthread_create(&thread, &small, overflow_repeatedly, NULL) == 0);
    finish(thread);
}

static void open_regions(int count)
{
    for (int i = 0; i < count; i++) {
#pragma omp parallel num_threads(1)
        sink++;
    }
}

/* The child can open no file. */
static void forks_without_descriptors(void)
{
    open_regions(10);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }) == 0);
    const pid_t child = fork();
    open_regions(child ? 10 : 10000);
    REQUIRE(!child || exit_status(child) == 0);
}

static void blocks_all_behind_libcs_back(void)
{
    const uint64_t all = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    compute(0.3);
}

static void blocks_all_for_a_while(void)
{
    const uint64_t none = 0;
    compute(0.2);
    blocks_all_behind_libcs_back();
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, sizeof none);
    compute(0.2);
}

NOINLINE static void audible(void)
{
    compute(0.08);
    sink++;
}

static void blocks_all_in_turns(void)
{
    const uint64_t all = UINT64_MAX, none = 0;
    for (int i = 0; i < 8; i++) {
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
        compute(0.08);
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, sizeof none);
        audible();
    }
}

/* A child takes half of the CPU, but only while ticks are blocked. */
static void blocks_all_beside_a_rival(void)
{
    const uint64_t all = UINT64_MAX, none = 0;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((unsigned)sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    const pid_t rival = fork();
    compute(rival ? 0.01 : 0.4);
    if (!rival)
        _exit(0);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    compute(0.7);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, sizeof none);
    audible();
    REQUIRE(exit_status(rival) == 0);
}

static void *compute_a_little(void *unused)
{
    compute(0.06);
    return unused;
}

static void runs_threads_in_turn(void)
{
    for (int i = 0; i < 10; i++)
        finish(start(compute_a_little, NULL));
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = { { "cancels", cancels },
                 { "crowd", maps_in_a_crowd },
                 { "nested_fork", forks_within_a_fork },
                 { "snapshots", returns_from_a_fork_in_a_handler },
                 { "coroutines", makes_coroutines_by_suspending },
                 { "unblocked_coroutines", makes_coroutines_by_unblocking },
                 { "large_stack", keeps_a_large_signal_stack },
                 { "small_stack", fills_a_small_signal_stack },
                 { "careful_stack", sets_a_signal_stack_with_care },
                 { "deaf", blocks_all_behind_libcs_back },
                 { "deaf_a_while", blocks_all_for_a_while },
                 { "deaf_in_turns", blocks_all_in_turns },
                 { "deaf_beside_rival", blocks_all_beside_a_rival },
                 { "threads_in_turn", runs_threads_in_turn },
                 { "large_coroutine", suspends_a_large_coroutine },
                 { "clones", clones },
                 { "killed_children", outlives_killed_children },
                 { "named_by_child", fails_to_open_here_and_in_a_child },
                 { "jumps", jumps_out_of_calls },
                 { "jumps_from_fork", jumps_out_of_fork },
                 { "failed_remaps", fails_to_remap },
                 { "failed_remap", fails_to_remap_and_rests },
                 { "remaps", remaps_in_threads },
                 { "environment", has_no_environment },
                 { "stops", stops_the_world },
                 { "overflow", survives_an_overflow },
                 { "no_descriptors", forks_without_descriptors } };
    for (int i = 0; i < COUNT(ways); i++) {
        if (is(ways[i].name, arguments[count - 1])) {
            ways[i].run();
            return 0;
        }
    }
    return 2;
}

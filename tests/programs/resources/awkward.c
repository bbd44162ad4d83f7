/* Uses memory, files and locks in ways that are easy to get wrong; its argument names one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <tview/measure.h>
#include <unistd.h>
#include <wchar.h>

static void *volatile kept;
static int ends[2];
static char bytes[4000];
static const char *operand;
static sigjmp_buf back;
pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static void every(long microseconds, long again, void (*handler)(int))
{
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, again }, { 0, microseconds } }, NULL);
}

static void *read_pipe(void *unused)
{
    return read(ends[0], bytes, 1) ? unused : NULL;
}

static void *wait_for_ever(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cond_wait(&never, &mutex);
    return unused;
}

static void *take(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static pthread_t start(void *(*routine)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    return thread;
}

static void wide(void)
{
    wprintf(L"wide\n");
}

static void pushed_back(void)
{
    FILE *file = fopen("/dev/zero", "r");
    ungetc(fgetc(file) + 1, file);
}

static void quick(void)
{
    puts("quick");
    quick_exit(0);
}

static void unjoined(void)
{
    start(read_pipe);
}

static void map_once(int number)
{
    munmap(mmap(NULL, (size_t)number, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
           (size_t)number);
}

static void maps_in_handler(void)
{
    static void *maps[3000];
    every(50, 50, map_once);
    for (size_t i = 0; i < 3000; i++)
        maps[i] = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < 3000; i++)
        munmap(maps[i * 7 % 3000], 4096);
    every(0, 0, SIG_IGN);
}

static void opens(void)
{
    void *library = dlopen(operand, RTLD_NOW);
    exit(library ? ((int (*)(void))dlsym(library, "run"))() : 2);
}

static void pending_error(void)
{
    kept = dlopen("./absent.so", RTLD_NOW);
    take(NULL);
    map_once(1);
    exit(!dlerror());
}

static void jump(int number)
{
    siglongjmp(back, number);
}

__attribute__((noinline)) static void write_deeper(int fd)
{
    volatile char room[8192] = { 0 };
    if (write(fd, (const char *)room, 1000) < 0)
        abort();
}

static void jumps(void)
{
    const int zero = open("/dev/zero", O_RDONLY), out = creat("out", 0600);
    for (volatile int round = 0; round < 100; round++) {
        if (!sigsetjmp(back, 1))
            for (every(300, 0, jump); read(zero, bytes, 1);)
                continue;
        write_deeper(out);
    }
}

static void wake(int number)
{
    if (write(ends[1], &number, 1) < 0)
        abort();
}

static void interrupted(void)
{
    every(400000, 0, wake);
    read_pipe(NULL);
}

static void hangs(void)
{
    every(300000, 0, SIG_DFL);
    start(take);
    read_pipe(NULL);
}

static void cancels(void)
{
    const pthread_t threads[] = { start(read_pipe), start(wait_for_ever) };
    usleep(200000);
    for (size_t i = 0; i < 2; i++) {
        pthread_cancel(threads[i]);
        pthread_join(threads[i], NULL);
    }
}

static void pauses(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&mutex);
    measure_pause();
    const pthread_t thread = start(take);
    usleep(300000);
    measure_resume();
    usleep(100000);
    pthread_mutex_unlock(&mutex);
    usleep(100000);
    pthread_mutex_unlock(&mutex); /* outer */
    pthread_join(thread, NULL);
}

static void *work_alone(void *unused)
{
    void *volatile block = malloc(10);
    const int fd = open("/dev/null", O_WRONLY);
    for (volatile int i = 0; i < 200000; i++)
        continue;
    free(block);
    return write(fd, "x", 1) == 1 ? unused : NULL;
}

/* Nothing orders the end of one thread before the start of the next. */
static void detaches(void)
{
    for (int i = 0; i < 50; i++) {
        pthread_detach(start(work_alone));
        usleep(4000);
    }
}

/* Each wait is measured for 0.1 s, or for twice that if it ends. */
static void waits_in_pauses(void)
{
    const pthread_t reader = start(read_pipe);
    measure_begin("all");
    usleep(100000);
    measure_pause();
    usleep(400000);
    measure_resume();
    start(wait_for_ever);
    usleep(100000);
    if (write(ends[1], bytes, 1) == 1)
        pthread_join(reader, NULL);
    measure_end();
    measure_pause();
    usleep(400000);
}

static void forks_after_a_pause(void)
{
    measure_pause();
    usleep(100000);
    measure_resume();
    if (!fork())
        exit(read(ends[0], bytes, 1) != 1);
    usleep(300000);
    if (write(ends[1], bytes, 1) == 1)
        wait(NULL);
}

static void prints_in_children(void)
{
    for (int i = 0; i < 4; i++) {
        if (!fork())
            exit(printf("%999d\n", i) < 0);
        wait(NULL);
    }
}

static void trims(void)
{
    enum { SIZE = 1 << 26, PAGE = 4096 };
    char *area = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    usleep(10000);
    munmap(area, PAGE);
    usleep(10000);
    munmap(area + SIZE / 4, SIZE / 2);
    usleep(10000);
    munmap(area, SIZE);
}

static void sockets(void)
{
    struct msghdr message = { .msg_iov = &(struct iovec){ bytes, 300 }, .msg_iovlen = 1 };
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    if (send(ends[0], bytes, 4000, 0) < 0 || sendmsg(ends[0], &message, 0) < 0 ||
        recvmsg(ends[1], &message, 0) < 0 || recv(ends[1], bytes, 4000, 0) < 0)
        abort();
    for (int fd = 3; fd < 2000; fd++)
        close(fd);
}

static void touch(void)
{
    kept = memset(malloc(50 << 20), 1, 50 << 20);
}

static void in_turn(void)
{
    for (int i = 0; i < 4; i++) {
        if (!fork()) {
            touch();
            write_deeper(creat("/dev/null", 0));
            usleep(150000);
            _exit(0);
        }
        wait(NULL);
    }
    touch();
    execlp("true", "true", NULL);
}

int main(int count, char **arguments)
{
#define WAY(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = { WAY(wide),
                 WAY(pushed_back),
                 WAY(quick),
                 WAY(unjoined),
                 WAY(maps_in_handler),
                 WAY(opens),
                 WAY(pending_error),
                 WAY(jumps),
                 WAY(interrupted),
                 WAY(hangs),
                 WAY(cancels),
                 WAY(pauses),
                 WAY(detaches),
                 WAY(sockets),
                 WAY(in_turn),
                 WAY(waits_in_pauses),
                 WAY(prints_in_children),
                 WAY(trims),
                 WAY(forks_after_a_pause) };
    operand = arguments[count - 1];
    kept = malloc(10);
    for (size_t i = 0; pipe(ends) == 0 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(ways[i].name, arguments[1]) == 0) {
            ways[i].run();
            return 0;
        }
    }
    return 2;
}

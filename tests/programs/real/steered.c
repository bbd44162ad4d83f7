/*
 * Does what its arguments say, in order, and prints a line after each:
 *   early:S     compute for S seconds of CPU time
 *   threads:N   compute briefly on N threads at once, which needs new room in the log
 *   child:S     compute in a child
 *   calls:N     make N brief sleeps, each followed by a little computing
 *   memory      add the resident KiB that are writable, and the number of mappings, to the line
 *   wait        print "waiting" and the process id, and read a line
 *   segv, abort end like that
 *   forever     compute, and keep printing the CPU time spent on that and the process id
 */
#include "../hazards/hazard.h"

#include <sys/prctl.h>

static pthread_barrier_t all_started;

NOINLINE static void early(double seconds)
{
    spin(seconds);
    sink = 1;
}

NOINLINE static void late(void)
{
    spin(0.02);
    sink = 2;
}

static void *in_thread(void *unused)
{
    compute(0.004);
    pthread_barrier_wait(&all_started);
    return unused;
}

static void run_threads(int count)
{
    pthread_t threads[256];
    REQUIRE(count <= COUNT(threads) && pthread_barrier_init(&all_started, NULL, count) == 0);
    for (int i = 0; i < count; i++)
        threads[i] = start(in_thread, NULL);
    for (int i = 0; i < count; i++)
        finish(threads[i]);
}

static void run_child(double seconds)
{
    const pid_t child = fork();
    if (child == 0) {
        compute(seconds);
        exit(0);
    }
    REQUIRE(exit_status(child) == 0);
}

static void make_calls(long count)
{
    prctl(PR_SET_TIMERSLACK, 1);
    while (count-- > 0) {
        REQUIRE(usleep(20) == 0);
        steps(10000);
    }
}

/* The kernel maps a library's read-only pages 64 KiB at a time, whenever one is first read. */
static void print_memory(void)
{
    char line[512], access[5] = "";
    long resident = 0, mappings = 0;
    FILE *file = fopen("/proc/self/smaps", "r");
    REQUIRE(file);
    while (fgets(line, sizeof line, file)) {
        sscanf(line, "%*x-%*x %4s", access);
        if (strncmp(line, "Rss:", 4) == 0) {
            resident += access[1] == 'w' ? strtol(line + 4, NULL, 10) : 0;
            mappings++;
        }
    }
    fclose(file);
    printf("%ld %ld ", resident, mappings);
}

static void obey(const char *name, double amount)
{
    char *volatile nowhere = (char *)8;
    if (is(name, "early"))
        early(amount);
    if (is(name, "threads"))
        run_threads((int)amount);
    if (is(name, "child"))
        run_child(amount);
    if (is(name, "calls"))
        make_calls((long)amount);
    if (is(name, "memory"))
        print_memory();
    if (is(name, "wait"))
        REQUIRE(printf("waiting %d\n", getpid()) > 0 && getchar() == '\n');
    if (is(name, "segv"))
        *nowhere = 1;
    if (is(name, "abort"))
        abort();
    for (int round = 1; is(name, "forever"); round++) {
        late();
        printf("late %.2f %d\n", round * 0.02, getpid());
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        const char *name = strsep(&argv[i], ":");
        obey(name, argv[i] ? strtod(argv[i], NULL) : 0);
        puts(name);
    }
    return 0;
}

/* Several threads at once use all that the runtime shares among them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <tview/measure.h>
#include <unistd.h>

#ifdef WITH_CUDA
#include "../cuda/stand_in.h"
#endif

enum { THREADS = 3, GENERATIONS = 3, ROUNDS = 200 };

/* mem's wrappers, as the test has renamed them. */
#pragma weak counted_malloc
#pragma weak counted_realloc
#pragma weak counted_free
#pragma weak counted_mmap
#pragma weak counted_munmap
void *counted_malloc(size_t size);
void *counted_realloc(void *address, size_t size);
void counted_free(void *address);
__typeof__(mmap) counted_mmap;
__typeof__(munmap) counted_munmap;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static atomic_int own_signals;

/* Ticks get through here; see gate.c. */
__attribute__((noinline)) static void compute(void)
{
    for (int i = 0; i < 30000; i++)
        __asm__ volatile("");
}

static void *use_files_and_names(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        measure_begin(name);
        const int fd = open("/dev/null", O_WRONLY);
        if (write(fd, name, 1) == 1)
            close(fd);
        compute();
        measure_end();
    }
    return unused;
}

static void *use_locks(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&lock);
        usleep(1);
        pthread_mutex_unlock(&lock);
        compute();
    }
    return unused;
}

static void *use_mpi(void *tag)
{
    for (int i = 0, got; i < ROUNDS; i++) {
        MPI_Request request;
        MPI_Irecv(&got, 1, MPI_INT, 0, *(int *)tag, MPI_COMM_WORLD, &request);
        MPI_Send(&i, 1, MPI_INT, 0, *(int *)tag, MPI_COMM_WORLD);
        compute();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void *use_pauses(void *tag)
{
    for (int i = 0; !*(int *)tag && i < ROUNDS; i++) {
        measure_pause();
        usleep(1);
        measure_resume();
    }
    use_files_and_names(NULL);
    return use_mpi(tag);
}

/* Each frees blocks that others have allocated. */
static void *use_memory(void *unused)
{
    static void *_Atomic passed;
    for (size_t i = 1; i <= ROUNDS; i++) {
        counted_free(atomic_exchange(&passed, counted_realloc(counted_malloc(i), 1000 * i)));
        void *pages = counted_mmap(NULL, 1000 * i, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        compute();
        counted_munmap(pages, 1000 * i);
    }
    counted_free(atomic_exchange(&passed, NULL));
    return unused;
}

static void count_signal(int number)
{
    (void)number;
    atomic_fetch_add_explicit(&own_signals, 1, memory_order_relaxed);
}

/* Each gets the ticks' signal from a timer of its own, and keeps changing the action for it. */
static void *use_signals(void *tag)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG };
    const struct timespec period = { 0, 200000 };
    timer_t timer;
    event._sigev_un._tid = gettid();
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        const struct sigaction action = { .sa_handler = count_signal,
                                          .sa_flags = i % 2 ? SA_RESTART : (int)SA_RESETHAND };
        sigaction(SIGURG, &action, NULL);
        sigaction(SIGUSR1, &action, NULL);
        compute();
    }
    timer_delete(timer);
    return tag;
}

/* After each dlclose, modules are looked at again. */
static void *use_modules(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        dlclose(dlopen(NULL, RTLD_LAZY));
        compute();
    }
    return unused;
}

#ifdef WITH_CUDA
/* Each also reads the records that others have caused. */
static void *use_gpu(void *tag)
{
    static struct CUfunc_st kernel = { "kernel", 1000, 8, 0 };
    struct CUstream_st stream = { 0, 10 + (uint32_t) * (int *)tag, 0 };
    CUptiResult (*const flush)(uint32_t) =
        dlsym(dlopen(WITH_CUDA, RTLD_LAZY), "cuptiActivityFlushAll");
    cuInit(0);
    for (int i = 0; i < ROUNDS; i++) {
        cuLaunchKernel(&kernel, 1, 1, 1, 1, 1, 1, 0, &stream, NULL, NULL);
        compute();
        cuStreamSynchronize(&stream);
        flush(0);
    }
    return NULL;
}
#endif

static void run_threads(void *(*routine)(void *))
{
    static int tags[THREADS] = { 0, 1, 2 };
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, routine, &tags[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    int given;
    counted_free(counted_malloc(1)); /* as in any process, before it has threads */
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &given);
    for (int i = 0; i < GENERATIONS; i++) {
        run_threads(use_files_and_names);
        run_threads(use_locks);
        run_threads(use_mpi);
        run_threads(use_pauses);
        run_threads(use_memory);
        run_threads(use_signals);
        run_threads(use_modules);
#ifdef WITH_CUDA
        run_threads(use_gpu);
#endif
    }
    for (int i = 0; i < ROUNDS; i++) {
#pragma omp parallel
        {
#pragma omp critical
            usleep(1);
#pragma omp barrier
#pragma omp task
            compute();
#pragma omp taskwait
            usleep(1);
        }
        compute();
    }
    printf("%d\n", own_signals);
    return MPI_Finalize();
}

/* Gives the stand-in GPU work of known sizes and durations. The argument chooses a life. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tview/measure.h>
#include <unistd.h>

#include "../work.h"
#include "stand_in.h"

#define MS UINT64_C(1000000)

static struct CUfunc_st scale = { "_Z5scaleIfEvPT_i", 10 * MS, 24, 512 },
                        reduce = { "reduce", 5 * MS, 40, 0 }, tick = { "tick", 1000, 8, 0 },
                        steps[] = { { "first", 2 * MS, 16, 0 }, { "second", 3 * MS, 16, 0 } };
static struct CUstream_st streams[] = { { 0, 13, 0 }, { 1, 14, 0 } };
static const dim3 one = { 1, 1, 1 };

static NOINLINE void upload(void)
{
    for (int i = 0; i < 3; i++)
        sink += cudaMemcpy(NULL, NULL, 8 * MS, cudaMemcpyHostToDevice); /* upload */
    sink += cudaMemsetAsync(NULL, 0, 16 * MS, NULL);
    sink += cudaMemcpyPeer(NULL, 1, NULL, 0, 4 * MS);
}

static NOINLINE void compute(int times)
{
    for (int i = 0; i < times; i++)
        sink += cudaLaunchKernel(&scale, (dim3){ 64, 2, 1 }, (dim3){ 128, 1, 1 }, 0, 1024, 0);
    sink += cudaDeviceSynchronize(); /* synchronise */
}

static NOINLINE void prepare(void)
{
    spin(0.2);
}

static sem_t launched; /* streams are numbered in the order of their first use */

static NOINLINE void *work_beside(void *stream)
{
    for (int i = 0; i < 4; i++)
        sink += cuLaunchKernel(&reduce, 8, 1, 1, 32, 4, 2, 0, stream, NULL, NULL);
    sem_post(&launched);
    sink += cuStreamSynchronize(stream);
    return NULL;
}

static NOINLINE void replay(void)
{
    for (int i = 0; i < 2; i++)
        sink += cuGraphLaunch(&(struct CUgraphExec_st){ 5, 2, steps }, streams);
    sink += cuStreamSynchronize(streams);
}

static NOINLINE void flood(int times)
{
    for (int i = 0; i < times; i++)
        sink += cudaLaunchKernel(&tick, one, one, NULL, 0, NULL);
    sink += cudaDeviceSynchronize();
}

/* Each has a short kernel within the time of the one before. */
static NOINLINE void churn(void)
{
    for (uint32_t i = 0; i < 1000; i++)
        sink += cudaLaunchKernel(i % 2 ? &tick : &reduce, one, one, NULL, 0,
                                 &(struct CUstream_st){ 0, 100 + i, 0 });
    sink += cudaDeviceSynchronize();
}

static void do_all(void)
{
    pthread_t threads[2];
    upload();
    compute(6);
    prepare();
    sem_init(&launched, 0, 0);
    for (int i = 0; i < 2; i++) {
        pthread_create(&threads[i], NULL, work_beside, &streams[i]);
        sem_wait(&launched);
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    replay();
    sink += cudaMemcpy(NULL, NULL, 5 * MS, cudaMemcpyDeviceToHost);
}

int main(int count, char **arguments)
{
    const char *life = count > 1 ? arguments[1] : "";
    void *memory;
    if (strcmp(life, "never") == 0)
        return prepare(), 0;
    cudaMalloc(&memory, 1);
    if (!*life)
        do_all();
    else
        flood(strcmp(life, "flood") == 0 ? 20000 : 100);
    if (strcmp(life, "fork") == 0 && !fork())
        exit(0);
    wait(NULL);
    if (strcmp(life, "pause") == 0) {
        measure_pause();
        compute(2);
        measure_resume();
        compute(1);
    } else if (strcmp(life, "exit") == 0) {
        cudaLaunchKernel(&(struct CUfunc_st){ "endless", 60000 * MS, 8, 0 }, one, one, NULL, 0, 0);
        exit(3);
    } else if (strcmp(life, "kill") == 0) {
        usleep(600 * 1000);
        compute(1);
        compute(2);
        raise(SIGKILL);
    } else if (strcmp(life, "churn") == 0) {
        churn();
    } else if (strcmp(life, "reset") == 0) {
        cudaDeviceReset();
        _exit(0);
    }
    return 0;
}

// Real kernels and copies of known counts, sizes and durations, timed by CUDA's own events.
#include <cstdio>
#include <cstdlib>
#include <thread>

#define NAMED extern "C" __attribute__((noinline))

static const size_t size = 256 << 20;

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
        std::exit(1);
    }
}

__device__ static unsigned long long now()
{
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__device__ static void spin(unsigned long long nanoseconds)
{
    for (const unsigned long long start = now(); now() - start < nanoseconds;)
        continue;
}

extern "C" __global__ void linger()
{
    spin(20000000);
}

extern "C" __global__ void beside()
{
    spin(2000000);
}

extern "C" __global__ void replayed()
{
    spin(1000000);
}

template <typename Work> static void time_it(const char *name, Work work)
{
    cudaEvent_t begin, end;
    float milliseconds;
    check(cudaEventCreate(&begin));
    check(cudaEventCreate(&end));
    check(cudaEventRecord(begin));
    work();
    check(cudaEventRecord(end));
    check(cudaDeviceSynchronize());
    check(cudaEventElapsedTime(&milliseconds, begin, end));
    std::printf("%s %.9f\n", name, milliseconds / 1e3);
}

NAMED void launch_linger()
{
    for (int i = 0; i < 10; i++)
        linger<<<dim3(4, 2), 64, 1024>>>();
    check(cudaGetLastError());
}

NAMED void launch_beside(cudaStream_t stream)
{
    for (int i = 0; i < 4; i++)
        beside<<<1, 32, 0, stream>>>();
    check(cudaStreamSynchronize(stream));
}

NAMED void launch_replayed(cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 2; i++)
        replayed<<<1, 32, 0, stream>>>();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    for (int i = 0; i < 3; i++)
        check(cudaGraphLaunch(ready, stream));
    check(cudaStreamSynchronize(stream));
}

int main()
{
    void *host, *device;
    cudaStream_t streams[2];
    cudaFuncAttributes attributes;
    check(cudaMallocHost(&host, size));
    check(cudaMalloc(&device, size));
    check(cudaFuncGetAttributes(&attributes, linger)); // loads it, which is not to be timed
    time_it("linger", launch_linger);
    time_it("host to device", [&] {
        for (int i = 0; i < 3; i++)
            check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice));
    });
    time_it("device to host", [&] {
        for (int i = 0; i < 2; i++)
            check(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost));
    });
    check(cudaMemset(device, 0, size));
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreate(&stream));
    std::thread first(launch_beside, streams[0]), second(launch_beside, streams[1]);
    first.join();
    second.join();
    launch_replayed(streams[0]);
}

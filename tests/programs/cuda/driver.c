/* The stand-in for libcuda.so.1, with a few functions of the runtime. NO_GPU makes it fail. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "stand_in.h"

struct driver_hooks driver_hooks;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUstream_st default_stream = { 0, 7, 0 };
static uint64_t all_busy_until;
static _Atomic uint32_t correlations;
static __thread uint32_t correlation, depth;
static __thread CUstream awaited; /* the argument of its latest cuStreamSynchronize */

uint64_t driver_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*start)(void) = library ? (int (*)(void))dlsym(library, "InitializeInjection") : NULL;
    if (start)
        start();
}

CUresult cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (flags || getenv("NO_GPU"))
        return CUDA_ERROR_NO_DEVICE;
    pthread_once(&once, inject);
    return CUDA_SUCCESS;
}

/* A call of the driver has the correlation id of the runtime's call that makes it. */
static void tell(CUpti_CallbackDomain domain, CUpti_CallbackId id, const char *name,
                 CUpti_ApiCallbackSite site)
{
    if (site == CUPTI_API_ENTER && !depth++)
        correlation = ++correlations;
    if (driver_hooks.call)
        driver_hooks.call(
            domain, id,
            &(CUpti_CallbackData){ .callbackSite = site,
                                   .functionName = name,
                                   .functionParams = &awaited,
                                   .functionReturnValue = &(CUresult){ CUDA_SUCCESS },
                                   .context = &(struct CUctx_st){ awaited ? awaited->device : 0 },
                                   .correlationId = correlation });
    depth -= site == CUPTI_API_EXIT;
}

#define CALL(domain, id, work)                                                                     \
    do {                                                                                           \
        tell(domain, id, __func__, CUPTI_API_ENTER);                                               \
        cuInit(0);                                                                                 \
        (work);                                                                                    \
        tell(domain, id, __func__, CUPTI_API_EXIT);                                                \
        return 0;                                                                                  \
    } while (0)
#define DRIVER(name, work) CALL(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, work)
#define RUNTIME(name, work) CALL(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name, work)

static void occupy(CUstream stream, uint64_t length, uint64_t *start, uint64_t *end)
{
    pthread_mutex_lock(&lock);
    const uint64_t now = driver_now();
    *start = stream->busy_until > now ? stream->busy_until : now;
    *end = stream->busy_until = *start + length;
    all_busy_until = *end > all_busy_until ? *end : all_busy_until;
    pthread_mutex_unlock(&lock);
}

#define RUN(record, member, on, length)                                                            \
    do {                                                                                           \
        CUstream own = (on) ? (on) : &default_stream;                                              \
        (record).member.deviceId = own->device;                                                    \
        (record).member.streamId = own->number;                                                    \
        (record).member.correlationId = correlation;                                               \
        uint64_t start, end;                                                                       \
        occupy(own, length, &start, &end);                                                         \
        (record).member.start = start;                                                             \
        (record).member.end = end;                                                                 \
        if (driver_hooks.record)                                                                   \
            driver_hooks.record(&(record), sizeof(record).member, end);                            \
    } while (0)

static void run_kernel(CUfunction kernel, dim3 grid, dim3 block, unsigned shared, CUstream stream,
                       uint32_t graph)
{
    union record record = { .kernel = { .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                        .name = kernel->name,
                                        .registersPerThread = kernel->registers,
                                        .gridX = (int32_t)grid.x,
                                        .gridY = (int32_t)grid.y,
                                        .gridZ = (int32_t)grid.z,
                                        .blockX = (int32_t)block.x,
                                        .blockY = (int32_t)block.y,
                                        .blockZ = (int32_t)block.z,
                                        .staticSharedMemory = kernel->static_shared,
                                        .dynamicSharedMemory = (int32_t)shared,
                                        .graphId = graph } };
    RUN(record, kernel, stream, kernel->nanoseconds);
}

static void run_graph(CUgraphExec graph, CUstream stream)
{
    for (size_t i = 0; i < graph->count; i++)
        run_kernel(&graph->kernels[i], (dim3){ 1, 1, 1 }, (dim3){ 32, 1, 1 }, 0, stream, graph->id);
}

static void wait_until(uint64_t time)
{
    const struct timespec until = { (time_t)(time / 1000000000), (long)(time % 1000000000) };
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != 0)
        continue;
}

static void run_copy(size_t bytes, CUpti_ActivityMemcpyKind kind, CUpti_ActivityMemoryKind from,
                     CUpti_ActivityMemoryKind to)
{
    union record record = { .copy = { .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                      .copyKind = kind,
                                      .srcKind = from,
                                      .dstKind = to,
                                      .bytes = bytes } };
    RUN(record, copy, (CUstream)NULL, bytes / BYTES_PER_NS);
    wait_until(default_stream.busy_until);
}

static void run_peer_copy(size_t bytes)
{
    union record record = { .peer = { .kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                      .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                      .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                      .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                      .bytes = bytes } };
    RUN(record, peer, (CUstream)NULL, bytes / BYTES_PER_NS);
}

static void run_memset(size_t bytes, CUstream stream)
{
    union record record = { .set = { .kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                     .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                     .bytes = bytes } };
    RUN(record, set, stream, bytes / BYTES_PER_NS);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    (void)kernelParams, (void)extra;
    DRIVER(cuLaunchKernel,
           run_kernel(f, (dim3){ gridDimX, gridDimY, gridDimZ },
                      (dim3){ blockDimX, blockDimY, blockDimZ }, sharedMemBytes, hStream, 0));
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    DRIVER(cuGraphLaunch, run_graph(hGraphExec, hStream));
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
{
    (void)dstDevice, (void)srcHost;
    DRIVER(cuMemcpyHtoD_v2,
           run_copy(ByteCount, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                    CUPTI_ACTIVITY_MEMORY_KIND_DEVICE));
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    awaited = hStream;
    DRIVER(cuStreamSynchronize, wait_until(hStream ? hStream->busy_until : all_busy_until));
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    RUNTIME(cudaLaunchKernel_v7000,
            cuLaunchKernel((CUfunction)func, gridDim.x, gridDim.y, gridDim.z, blockDim.x,
                           blockDim.y, blockDim.z, (unsigned)sharedMem, stream, args, NULL));
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    RUNTIME(cudaMemcpy_v3020,
            kind == cudaMemcpyHostToDevice
                ? (void)cuMemcpyHtoD((uintptr_t)dst, src, count)
                : run_copy(count, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                           CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_PINNED));
}

cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t count)
{
    (void)dst, (void)dstDevice, (void)src, (void)srcDevice;
    RUNTIME(cudaMemcpyPeer_v4000, run_peer_copy(count));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    (void)devPtr, (void)value;
    RUNTIME(cudaMemsetAsync_v3020, run_memset(count, stream));
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    (void)size;
    RUNTIME(cudaMalloc_v3020, *devPtr = NULL);
}

cudaError_t cudaDeviceSynchronize(void)
{
    RUNTIME(cudaDeviceSynchronize_v3020, cuStreamSynchronize(NULL));
}

cudaError_t cudaDeviceReset(void)
{
    RUNTIME(cudaDeviceReset_v3020, wait_until(all_busy_until));
}

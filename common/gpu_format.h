/* The tables that the collector for CUDA declares, as the views read them. See docs/cuda.md. */
#ifndef COMMON_GPU_FORMAT_H
#define COMMON_GPU_FORMAT_H

#define GPU_KERNELS_TABLE "gpu-kernels"
#define GPU_COPIES_TABLE "gpu-copies"
#define GPU_CALLS_TABLE "gpu-calls"
#define GPU_WAITS_TABLE "gpu-waits"
#define GPU_GAPS_TABLE "gpu-gaps" /* has only a begin and an end */
#define GPU_IMPORTED_TABLE "gpu"  /* has no count */

/* All begin with these. Calls and waits have the function's name in place of the count. */
enum {
    GPU_PATH,
    GPU_BEGIN,
    GPU_END,
    GPU_TIME,
    GPU_COUNT,
    GPU_FUNCTION = GPU_COUNT,
    GPU_SHARED_FIELDS
};

enum { WAIT_DEVICE = GPU_SHARED_FIELDS, WAIT_STREAM, WAIT_FIELDS };

enum {
    KERNEL_GRID = GPU_SHARED_FIELDS,
    KERNEL_BLOCK,
    KERNEL_REGISTERS,
    KERNEL_STATIC_SHARED,
    KERNEL_DYNAMIC_SHARED,
    KERNEL_LOCAL,
    KERNEL_DEVICE,
    KERNEL_STREAM,
    KERNEL_GRAPH,
    KERNEL_FIELDS,
};

enum {
    COPY_BYTES = GPU_SHARED_FIELDS,
    COPY_BANDWIDTH,
    COPY_FROM,
    COPY_TO,
    COPY_DEVICE,
    COPY_STREAM,
    COPY_GRAPH,
    COPY_FIELDS,
};

/* The stream of the row that has all for which there is no row of their own. */
#define GPU_OTHER_STREAMS UINT32_MAX

/* The names of frames. That of a copy goes on with its direction and a ">". */
#define GPU_COPY_FRAME "<copy "
#define GPU_MEMSET_FRAME "<memset>"

#endif

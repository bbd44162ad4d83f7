/*
 * Stand-ins for NVIDIA's driver and for CUPTI, for machines without a GPU. Their prototypes and
 * records are those of the real headers. A stream is a time until which it is busy.
 */
#ifndef STAND_IN_H
#define STAND_IN_H

#include <cuda_runtime_api.h>
#include <cupti.h>

/* What a handle points to. */
struct CUfunc_st {
    const char *name;
    uint64_t nanoseconds;
    uint16_t registers;
    int32_t static_shared;
};

struct CUctx_st {
    uint32_t device;
};

struct CUstream_st {
    uint32_t device, number;
    uint64_t busy_until;
};

struct CUgraphExec_st {
    uint32_t id;
    size_t count;
    struct CUfunc_st *kernels;
};

/* Copies and memsets move this many bytes in a nanosecond. */
enum { BYTES_PER_NS = 8 };

union record {
    CUpti_Activity any;
    CUpti_ActivityKernel10 kernel;
    CUpti_ActivityMemcpy6 copy;
    CUpti_ActivityMemcpyPtoP4 peer;
    CUpti_ActivityMemset4 set;
};

/* CUPTI fills these in. Times are on CLOCK_MONOTONIC. */
extern struct driver_hooks {
    void (*call)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data);
    void (*record)(union record *record, size_t size, uint64_t end);
} driver_hooks;

uint64_t driver_now(void);

#endif

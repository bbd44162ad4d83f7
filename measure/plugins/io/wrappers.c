/* The wrappers of POSIX's calls. Each takes at most six integers or pointers, and returns one. */
#include "measure/plugins/io/calls.h"

enum shape {
    BUFFER,    /* descriptor, buffer, size */
    BUFFER_AT, /* and an offset */
    VECTOR,    /* descriptor, vector, count */
    VECTOR_AT,
    MESSAGE,
    DESCRIPTOR, /* and it returns an int */
    POSITION,
    PATH,
    PATH_AT,
    STREAM, /* path; it returns a FILE */
};

/* clang-format off */
#define CALLS(X) \
    X(read, READS, BUFFER) X(__read_chk, READS, BUFFER) X(pread, READS, BUFFER_AT) \
    X(pread64, READS, BUFFER_AT) X(__pread_chk, READS, BUFFER_AT) \
    X(__pread64_chk, READS, BUFFER_AT) X(readv, READS, VECTOR) X(preadv, READS, VECTOR_AT) \
    X(preadv64, READS, VECTOR_AT) X(preadv2, READS, VECTOR_AT) X(preadv64v2, READS, VECTOR_AT) \
    X(write, WRITES, BUFFER) X(pwrite, WRITES, BUFFER_AT) X(pwrite64, WRITES, BUFFER_AT) \
    X(writev, WRITES, VECTOR) X(pwritev, WRITES, VECTOR_AT) X(pwritev64, WRITES, VECTOR_AT) \
    X(pwritev2, WRITES, VECTOR_AT) X(pwritev64v2, WRITES, VECTOR_AT) \
    X(recv, READS, BUFFER) X(__recv_chk, READS, BUFFER) X(recvfrom, READS, BUFFER) \
    X(__recvfrom_chk, READS, BUFFER) X(recvmsg, READS, MESSAGE) X(send, WRITES, BUFFER) \
    X(sendto, WRITES, BUFFER) X(sendmsg, WRITES, MESSAGE) \
    X(open, OPENS, PATH) X(open64, OPENS, PATH) X(__open_2, OPENS, PATH) \
    X(__open64_2, OPENS, PATH) X(creat, OPENS, PATH) X(creat64, OPENS, PATH) \
    X(openat, OPENS, PATH_AT) X(openat64, OPENS, PATH_AT) X(__openat_2, OPENS, PATH_AT) \
    X(__openat64_2, OPENS, PATH_AT) X(mkstemp, OPENS, PATH) X(mkstemp64, OPENS, PATH) \
    X(mkostemp, OPENS, PATH) X(mkostemp64, OPENS, PATH) X(fopen, OPENS, STREAM) \
    X(fopen64, OPENS, STREAM) X(close, CLOSES, DESCRIPTOR) X(lseek, SEEKS, POSITION) \
    X(lseek64, SEEKS, POSITION) X(fsync, SYNCS, DESCRIPTOR) X(fdatasync, SYNCS, DESCRIPTOR) \
    X(syncfs, SYNCS, DESCRIPTOR) X(sync_file_range, SYNCS, DESCRIPTOR)

/* X(name, and the positions of: the source, its offset, the target, its offset, the size) */
#define COPIES(X) \
    X(sendfile, 1, 2, 0, -1, 3) X(sendfile64, 1, 2, 0, -1, 3) X(copy_file_range, 0, 1, 2, 3, 4) \
    X(splice, 0, 1, 2, 3, 4)
/* clang-format on */

#ifdef __clang__
#pragma clang diagnostic ignored "-Wbuiltin-requires-header"
#endif

typedef long any_call(long a, ...);

/* libc's headers would clash with these prototypes. */
struct piece {
    void *start;
    size_t size;
};
int fileno_unlocked(void *stream);

static uint64_t add_up(const struct piece *pieces, int count)
{
    uint64_t sum = 0;
    while (count-- > 0)
        sum += pieces[count].size;
    return sum;
}

static inline long follow(struct io_call *call, enum shape shape, any_call *next, const long a[6])
{
    call->fd = (int)a[0];
    call->requested = shape <= BUFFER_AT ? (uint64_t)a[2] : 0;
    const bool counts = io_begin(call);
    const long result = next(a[0], a[1], a[2], a[3], a[4], a[5]);
    if (!counts)
        return result;
    call->result = shape == STREAM ? (result ? fileno_unlocked((void *)result) : -1)
                   : shape >= DESCRIPTOR && shape != POSITION ? (int)result
                                                              : result;
    call->offset = shape == BUFFER_AT || shape == VECTOR_AT ? a[3] : AT_POSITION;
    if (shape == MESSAGE && result >= 0)
        call->requested = (uint64_t)result;
    else if ((shape == VECTOR || shape == VECTOR_AT) && result >= 0)
        call->requested = add_up((const struct piece *)a[1], (int)a[2]);
    if (shape >= PATH) {
        call->fd = (int)call->result;
        call->path = (const char *)a[shape == PATH_AT];
    }
    io_end(call);
    return result;
}

static int64_t offset_before(const long *a, int position, long moved)
{
    return position >= 0 && moved >= 0 && a[position] ? *(const int64_t *)a[position] - moved
                                                      : AT_POSITION;
}

/* It is a write with all the time, and then a read with none. */
static long follow_copy(struct io_call *call, const int at[5], any_call *next, const long a[6])
{
    call->fd = (int)a[at[2]];
    call->requested = (uint64_t)a[at[4]];
    const bool counts = io_begin(call);
    call->result = next(a[0], a[1], a[2], a[3], a[4], a[5]);
    call->offset = offset_before(a, at[3], call->result);
    if (counts)
        io_end(call);
    call->fd = (int)a[at[0]];
    call->kind = READS;
    call->offset = offset_before(a, at[1], call->result);
    if (counts && io_begin(call))
        io_end(call);
    return call->result;
}

#define X(function, ...) static void *_Atomic next_##function;
CALLS(X)
COPIES(X)
#undef X

__attribute__((constructor)) static void find_all(void)
{
#define X(function, ...) wrapping_find(&next_##function, #function);
    CALLS(X)
    COPIES(X)
#undef X
}

#define DEFINE(function, kind, body)                                                               \
    EXPORTED long function(long a, long b, long c, long d, long e, long f);                        \
    long function(long a, long b, long c, long d, long e, long f)                                  \
    {                                                                                              \
        static _Atomic uint64_t name;                                                              \
        any_call *const next = (any_call *)wrapping_next(&next_##function, #function);             \
        struct io_call call = { #function, &name, kind, .caller = CALLER };                        \
        const long arguments[] = { a, b, c, d, e, f };                                             \
        return body;                                                                               \
    }
#define CALL(function, kind, shape) DEFINE(function, kind, follow(&call, shape, next, arguments))
#define COPY(function, ...)                                                                        \
    DEFINE(function, WRITES, follow_copy(&call, (const int[]){ __VA_ARGS__ }, next, arguments))
CALLS(CALL)
COPIES(COPY)

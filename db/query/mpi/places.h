/* Call sites: an MPI function and the first frames above it, whichever rank or path led there. */
#ifndef DB_QUERY_MPI_PLACES_H
#define DB_QUERY_MPI_PLACES_H

#include "common/intern.h"
#include "db/query/mpi/job.h"
#include "db/query/view.h"

/* A site is the number of its outermost frame. */
struct mpi_frame {
    uint32_t callee_plus_one; /* 0 if this is the MPI function, which has only `call` */
    uint32_t call;            /* a string */
    uint32_t function;        /* a scope */
    uint32_t file, line;      /* of its call */
    uint32_t offset;          /* of a call of MPI that has no line, in its module; or 0 */
};

/* Start with `job` and `depth`. Frames of MPI's bindings for other languages do not count. */
struct mpi_places {
    struct mpi_job *job;
    unsigned depth;
    struct key_table frames, contexts;
    uint32_t *sites; /* by the numbers of `contexts` */
    size_t capacity;
};

uint32_t mpi_site_of(struct mpi_places *places, uint32_t call, uint32_t context, uint32_t offset);
void mpi_places_free(struct mpi_places *places);

static inline struct mpi_frame mpi_frame_of(const struct mpi_places *places, uint32_t number)
{
    return ((const struct mpi_frame *)places->frames.keys)[number];
}

/* Those at a depth of one. */
struct mpi_frame mpi_caller_of(struct mpi_job *job, uint32_t call, uint32_t context,
                               uint32_t offset);

/* Appends where a frame with an offset is, as in "app+0x11c4". */
void mpi_name_address(struct buffer *out, struct mpi_job *job, const struct mpi_frame *frame);
const char *mpi_function_name(struct mpi_job *job, uint32_t function);

#endif

/* mpiP's report. Its titles and the widths of its columns are what its users' scripts parse. */
#ifndef DB_REPORT_MPIP_PAGE_H
#define DB_REPORT_MPIP_PAGE_H

#include "common/buffer.h"
#include "common/mpip_flags.h"
#include "db/query/mpi/totals.h"

struct mpip_page {
    struct buffer *out;
    struct profile *profile;
    struct mpi_job *job;
    struct mpip_flags flags;
    bool has_large; /* the run counted them for -m */
    struct mpi_places places;
    struct mpi_summary summary; /* its sites are by name; an id is a position plus one */
};

void mpip_heading(const struct mpip_page *page, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* A space, and a number with so many digits: significant ones, or with -e those after the point. */
void mpip_number(const struct mpip_page *page, int width, int digits, double number);
/* A space, and a percentage. */
void mpip_percent(const struct mpip_page *page, int width, uint64_t part, uint64_t whole);
/* Filled to at least `width`. */
void mpip_text(const struct mpip_page *page, int width, const char *text);
/* Without its MPI_. */
const char *mpip_call_name(const struct mpip_page *page, uint32_t call);

/* The sections. */
void mpip_tasks(const struct mpip_page *page, bool is_concise);
void mpip_callsites(const struct mpip_page *page);
void mpip_aggregates(const struct mpip_page *page);
void mpip_details(const struct mpip_page *page, bool is_concise);
void mpip_pairs(const struct mpip_page *page);

/* What a site's sizes are of. */
enum mpip_size_kind { MPIP_SENT, MPIP_IO, MPIP_RMA, MPIP_SIZE_KINDS };

static inline enum mpip_size_kind mpip_size_kind(enum mpi_action action)
{
    return action == ACTION_FILE                          ? MPIP_IO
           : action == ACTION_PUT || action == ACTION_GET ? MPIP_RMA
                                                          : MPIP_SENT;
}

uint64_t mpip_all_bytes(const struct mpip_page *page, enum mpip_size_kind kind);

#endif

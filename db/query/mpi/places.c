#include "db/query/mpi/places.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "db/query/code.h"

static bool is_in_binding(struct database *db, uint32_t context)
{
    const uint32_t module = database_scope(db, database_context(db, context).scope).module;
    return mpi_is_binding(module_name(db, module));
}

/* Steps to the frame that called `*context`, outside the bindings. False at the root. */
static bool step_out(struct database *db, uint32_t *context, uint32_t offset,
                     struct mpi_frame *frame)
{
    struct context callee;
    do {
        callee = database_context(db, *context);
        *context = frame_around(db, callee.parent);
    } while (*context && is_in_binding(db, *context));
    if (!*context)
        return false;
    frame->function = database_context(db, *context).scope;
    frame->file = callee.call_file;
    frame->line = callee.call_line;
    frame->offset = frame->line ? 0 : offset;
    return true;
}

uint32_t mpi_site_of(struct mpi_places *places, uint32_t call, uint32_t context, uint32_t offset)
{
    places->frames.key_size = sizeof(struct mpi_frame);
    places->contexts.key_size = 3 * sizeof(uint32_t);
    const uint32_t known = places->contexts.count,
                   number = key_table_add(&places->contexts, (uint32_t[]){ call, context, offset });
    if (number < known)
        return places->sites[number];
    struct mpi_frame frame = { .call = call };
    uint32_t site = key_table_add(&places->frames, &frame);
    context = collected_function(places->job->db, context);
    for (unsigned level = 0;
         level < places->depth && step_out(places->job->db, &context, level ? 0 : offset, &frame);
         level++) {
        frame.callee_plus_one = site + 1;
        site = key_table_add(&places->frames, &frame);
    }
    places->sites = memory_grow(places->sites, &places->capacity, number + 1, sizeof site);
    return places->sites[number] = site;
}

void mpi_places_free(struct mpi_places *places)
{
    key_table_free(&places->frames);
    key_table_free(&places->contexts);
    free(places->sites);
}

struct mpi_frame mpi_caller_of(struct mpi_job *job, uint32_t call, uint32_t context,
                               uint32_t offset)
{
    struct mpi_frame frame = { .call = call };
    context = collected_function(job->db, context);
    step_out(job->db, &context, offset, &frame);
    return frame;
}

void mpi_name_address(struct buffer *out, struct mpi_job *job, const struct mpi_frame *frame)
{
    const uint32_t module = database_scope(job->db, frame->function).module;
    buffer_printf(out, "%s+0x%" PRIx32, module_name(job->db, module), frame->offset);
}

const char *mpi_function_name(struct mpi_job *job, uint32_t function)
{
    return function ? scope_name(job->db, function) : "";
}
